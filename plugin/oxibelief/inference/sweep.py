"""A sweep of messages over some statements: from voters, through the rules, and back to voters and rates."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.base_rate import Rates
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import Priors, stated_log_odds, verdict_log_odds
from oxibelief.inference.program import Coverage, GroundProgram
from oxibelief.inference.unaries import Unaries
from oxibelief.inference.voter_models import PEOPLE
from oxibelief.inference.voters.base import Fit
from oxibelief.inference.voters.votes import SINGLE

# Sparse collections fit "all false" as well as "all true", so this much of each of their statements stays at
# the prior when the rates are learned. With 0, random small collections score 1.95 bits in place of 1.70.
_HELD_BACK = 0.03


class Posteriors(NamedTuple):
    confidence: Floats
    excess: Floats  # by [rate, statement]: what it adds to that rate, beyond the prior


class Sweep:
    """Making one sends the first messages to the statements, which the rules need before they can start."""

    def __init__(
        self,
        program: GroundProgram,
        options: ModelOptions,
        ids: Ids,
        fits: dict[Coverage, Fit],
        unaries: Unaries,
        rates: Rates,
    ) -> None:
        self.ids, self.fits, self.unaries, self.rates = ids, fits, unaries, rates
        self._priors = Priors(program, options, ids)
        self._verdict, self._stated = verdict_log_odds(program, ids), stated_log_odds(program, ids)

        judged = self._stated != 0
        has_feedback, moves_rates = judged.astype(np.float64), judged.astype(np.float64)
        for kind, fit in fits.items():
            block, at = fit.block, fit.block.at
            judged[at] |= block.has_votes
            # That a source claims a statement is why it is there, so an uncontested claim is no feedback.
            counts = (
                block.has_votes if kind == PEOPLE else block.learning_weight * (block.agreement != SINGLE)
            )
            has_feedback[at] = np.maximum(has_feedback[at], counts)
            moves_rates[at] = np.maximum(moves_rates[at], counts * (1 - _HELD_BACK * block.is_truncated))
        unaries.judged[ids] = judged
        # How far each statement counts among those with feedback, and how far its posterior moves the rates.
        self._has_feedback = has_feedback * self._priors.at_base_rate
        self._moves_rates = moves_rates * self._priors.at_base_rate
        self.to_statements()

    def to_statements(self) -> None:
        """Write each one's weight, and the priors that follow from it, for the rules to read."""
        base_log_odds, unaries, ids = self.rates.base.log_odds, self.unaries, self.ids
        self._messages: list[Floats] = []
        self._weight, self.votes_weight = self._stated.copy(), np.zeros(len(ids))
        for kind, fit in self.fits.items():
            message = fit.to_truth(base_log_odds) * fit.block.has_votes
            self._messages.append(message)
            self._weight[fit.block.at] += message
            if kind == PEOPLE:
                self.votes_weight[fit.block.at] = message
        self._own, exception = self._priors.given(
            float(expit(base_log_odds)), self._verdict + self.votes_weight
        )
        unaries.own[ids], unaries.exception[ids], unaries.weight[ids] = self._own, exception, self._weight

    def to_voters(self, at: Ids, from_rules: tuple[Floats, Floats]) -> Posteriors:
        """The rules give the cavity, and the own variable's posterior, of those `at` these positions."""
        cavity, own_posterior = np.full(len(self.ids), np.nan), np.zeros(len(self.ids))
        cavity[at], own_posterior[at] = from_rules
        absent = ids_where(np.isnan(cavity))  # outside the closure, where there is only the prior
        cavity[absent] = logit(self._own[absent])
        log_odds = cavity + self._weight

        # As in a case–control study, being chosen for feedback shifts a statement's log-odds by a constant.
        selection = self.rates.with_feedback.log_odds - self.rates.base.log_odds
        if_selected = log_odds + selection * self._priors.follows_rate
        own_if_selected = own_posterior / (own_posterior + (1 - own_posterior) * np.exp(-selection))
        for fit, message in zip(self.fits.values(), self._messages, strict=True):
            fit.to_voters(if_selected[fit.block.at] - message)
        excess = self._moves_rates * (np.array([own_posterior, own_if_selected]) - self.rates.base.prior)
        return Posteriors(expit(log_odds), excess)

    def to_rates(self, excess: Floats) -> None:
        self.rates.base.observe(self.ids, self._priors.at_base_rate.astype(np.float64), excess[0])
        self.rates.with_feedback.observe(self.ids, self._has_feedback, excess[1])

    def parameters(self) -> Floats:
        """All that is learned, as one vector. The two rates come first."""
        rates = [rate.log_odds for rate in self.rates]
        return np.concatenate([rates, *(fit.parameters for fit in self.fits.values())])

    def set_parameters(self, parameters: Floats) -> None:
        self.rates.base.log_odds, self.rates.with_feedback.log_odds = parameters[:2].tolist()
        start = 2
        for fit in self.fits.values():
            fit.parameters[:] = parameters[start : start + len(fit.parameters)]
            start += len(fit.parameters)
