"""The outer loop of expectation propagation: voters and rules take turns until they agree."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.acceleration import Extrapolator
from oxibelief.inference.base_rate import Rates
from oxibelief.inference.chances import Chances
from oxibelief.inference.coins import Coins
from oxibelief.inference.electorate import PEOPLE
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Coverage, Problem
from oxibelief.inference.reports import Convergence
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.voters.ballots import LONE
from oxibelief.inference.voters.panel import Hearing

TOLERANCE = 2e-4
_MOST_SWEEPS = 300
_PATIENCE = 12  # sweeps without progress before steps are damped
# Sparse collections fit "all false" as well as "all true", so this much of each of their statements stays at
# the prior when the rates are learned.
_HELD_BACK = 0.03
_VERDICT_LOG_ODDS = np.array([0, np.inf, -np.inf])  # indexed by 0, 1 and -1


def stated_log_odds(problem: Problem, ids: Ids) -> Floats:
    """Of each statement's verdict or, if it has none, its beliefs."""
    verdict = problem.verdict[ids]
    return np.where(verdict != 0, _VERDICT_LOG_ODDS[verdict], problem.belief[ids])


class Settling:
    """One round of inference over some statements. Making one writes a first estimate of their chances."""

    def __init__(
        self,
        problem: Problem,
        options: ModelOptions,
        ids: Ids,
        hearings: dict[Coverage, Hearing],
        chances: Chances,
        rates: Rates,
    ) -> None:
        self.ids, self.hearings, self._chances, self._rates = ids, hearings, chances, rates
        self._coins = Coins(problem, options, ids)
        self._verdict, self._stated = _VERDICT_LOG_ODDS[problem.verdict[ids]], stated_log_odds(problem, ids)

        judged = self._stated != 0
        informs, moves = judged.astype(np.float64), judged.astype(np.float64)
        for kind, hearing in hearings.items():
            block = hearing.block
            judged[block.at] |= block.has_votes
            # That a source claims a statement is why it is there, so an uncontested claim is no feedback.
            counts = block.has_votes if kind == PEOPLE else block.teaches * (block.company != LONE)
            informs[block.at] = np.maximum(informs[block.at], counts)
            moves[block.at] = np.maximum(moves[block.at], counts * (1 - _HELD_BACK * block.is_proposed))
        chances.judged[ids] = judged
        # How far each statement counts among those with feedback, and how far its posterior moves the rates.
        self._informs, self._moves = informs * self._coins.at_base_rate, moves * self._coins.at_base_rate
        self._weigh()

    def run(self, region: Region, follow_rate: Callable[[], None] | None) -> Convergence:
        """The rates are learned only if there is someone to `follow_rate`."""
        place = np.empty(len(self._chances.own), np.int32)
        place[self.ids] = np.arange(len(self.ids))
        ruled = place[region.judged]
        stakes = [
            np.full(2, np.count_nonzero(self._informs)),
            *(hearing.stake for hearing in self.hearings.values()),
        ]
        extrapolator = Extrapolator(np.concatenate(stakes))
        confidence, damping, least, stalled = np.full(len(self.ids), np.inf), 1.0, np.inf, 0

        self._count_in_rates(np.zeros((2, len(self.ids))))
        for sweeps in range(1, _MOST_SWEEPS + 1):
            guess, before = self._guess(), confidence
            confidence, excess = self._learn(region, ruled, damping)
            result = self._guess()
            if follow_rate:
                result[:2] = [
                    rate.implied(part.sum()) for rate, part in zip(self._rates, excess, strict=True)
                ]
            residual = min(1, max(np.abs(result - guess).max(), np.abs(confidence - before).max(initial=0)))
            if residual < TOLERANCE * damping or sweeps == _MOST_SWEEPS:
                break
            least, stalled = (residual, 0) if residual < least else (least, stalled + 1)
            if stalled == _PATIENCE:
                damping = 0.5
            self._adopt(extrapolator.next_guess(guess, result))
            if follow_rate:
                follow_rate()
            self._weigh()
        self._count_in_rates(excess)
        return Convergence(bool(residual < TOLERANCE), sweeps, float(residual))

    def _weigh(self) -> None:
        """From voters to statements."""
        self._weights: list[Floats] = []
        self._total, self.votes_weight = self._stated.copy(), np.zeros(len(self.ids))
        for kind, hearing in self.hearings.items():
            weight = hearing.weigh(self._rates.base.log_odds) * hearing.block.has_votes
            self._weights.append(weight)
            self._total[hearing.block.at] += weight
            if kind == PEOPLE:
                self.votes_weight[hearing.block.at] = weight
        testimony = self._verdict + self.votes_weight
        self._own, exception = self._coins.chances(float(expit(self._rates.base.log_odds)), testimony)
        chances, ids = self._chances, self.ids
        chances.own[ids], chances.exception[ids], chances.weight[ids] = self._own, exception, self._total

    def _learn(self, region: Region, ruled: Ids, damping: float) -> tuple[Floats, Floats]:
        """Through the rules and back to the voters. Returns confidences, and what each adds to the rates."""
        # Statements outside the closure are in no region, and have only their own chance.
        cavity, own_posterior = np.full(len(self.ids), np.nan), np.zeros(len(self.ids))
        cavity[ruled], own_posterior[ruled] = region.sweep(self._chances)
        absent = ids_where(np.isnan(cavity))
        cavity[absent] = logit(self._own[absent])
        base, judged = self._rates
        selection = judged.log_odds - base.log_odds
        log_odds = cavity + self._total
        among_judged = log_odds + selection * self._coins.follows_rate
        for hearing, weight in zip(self.hearings.values(), self._weights, strict=True):
            hearing.learn(among_judged[hearing.block.at] - weight, damping)
        selected = own_posterior / (own_posterior + (1 - own_posterior) * np.exp(-selection))
        return expit(log_odds), self._moves * (np.array([own_posterior, selected]) - base.prior)

    def _count_in_rates(self, excess: Floats) -> None:
        self._rates.base.observe(self.ids, self._coins.at_base_rate.astype(np.float64), excess[0])
        self._rates.judged.observe(self.ids, self._informs, excess[1])

    def _guess(self) -> Floats:
        rates = [rate.log_odds for rate in self._rates]
        return np.concatenate([rates, *(hearing.guess for hearing in self.hearings.values())])

    def _adopt(self, guess: Floats) -> None:
        self._rates.base.log_odds, self._rates.judged.log_odds = guess[:2].tolist()
        start = 2
        for hearing in self.hearings.values():
            hearing.guess[:] = guess[start : start + len(hearing.guess)]
            start += len(hearing.guess)
