"""A sweep of messages over some statements: from voters, through the rules, and back to what is learned."""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where
from oxibelief.inference.learning.learner import Learner
from oxibelief.inference.learning.lesson import Lesson
from oxibelief.inference.priors import Priors, stated_log_odds, verdict_log_odds
from oxibelief.inference.program import GroundProgram
from oxibelief.inference.unaries import Unaries
from oxibelief.inference.voters.base import Fit


class Sweep:
    """Making one sends the first messages to the statements, which the rules need before they can start."""

    def __init__(
        self,
        program: GroundProgram,
        ids: Ids,
        fit: Fit | None,
        unaries: Unaries,
        learner: Learner,
        followers: Ids = NO_IDS,
    ) -> None:
        """`fit` is None where none of the statements has a vote."""
        self.ids, self.fit, self.unaries = ids, fit, unaries
        self._priors = Priors(program, learner.options, ids, learner.consensus.position(ids) >= 0)
        self._verdict, self._stated = verdict_log_odds(program, ids), stated_log_odds(program, ids)
        if fit:
            fit.copies = ids_where(program.is_copy(fit.block.statements))
        self.lesson = Lesson(learner, program, ids, fit.block if fit else None, followers)
        unaries.judged[ids] = self.lesson.has_votes | (self._stated != 0)
        self._learned = [self.lesson.parameters, *([fit.parameters] if fit else [])]
        self.to_statements()

    def positions(self, ids: Ids) -> Ids:
        position = np.empty(len(self.unaries.own), np.int32)
        position[self.ids] = np.arange(len(self.ids))
        return position[ids]

    def to_statements(self) -> None:
        """Write each one's weight, and the priors that follow from it, for the rules to read."""
        unaries, ids, lesson = self.unaries, self.ids, self.lesson
        votes = np.zeros(len(ids))
        if self.fit:
            votes[self.fit.block.at] = self.fit.to_truth(lesson.shared.base_log_odds)
        self.votes_weight = lesson.calibrated(votes * lesson.has_votes)
        self._weight = self._stated + self.votes_weight
        self._own, exception = self._priors.given(lesson.own(), self._verdict + self.votes_weight)
        unaries.own[ids], unaries.exception[ids], unaries.weight[ids] = self._own, exception, self._weight
        unaries.own[lesson.followers] = lesson.followers_own()

    def to_voters(self, at: Ids, from_rules: Floats) -> Floats:
        """The rules give the cavity of the statements `at` these positions. Returns all the confidences."""
        cavity = np.full(len(self.ids), np.nan)
        cavity[at] = from_rules
        absent = ids_where(np.isnan(cavity))  # outside the closure, where there is only the prior
        cavity[absent] = logit(self._own[absent])
        selection = self.lesson.hear(cavity)
        with np.errstate(invalid="ignore"):  # a verdict against a certainty
            if self.fit:
                self.fit.to_voters((cavity + self._stated + selection)[self.fit.block.at])
            return np.asarray(expit(cavity + self._weight))

    def parameters(self) -> Floats:
        """All that is learned, as one vector."""
        return np.concatenate(self._learned)

    def set_parameters(self, parameters: Floats) -> None:
        for part, values in zip(self._learned, np.split(parameters, [len(self._learned[0])]), strict=False):
            part[:] = values
