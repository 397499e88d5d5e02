"""The paper's own message passing: an AND factor for each derivation and an OR factor for each statement.

It counts a piece of evidence once along every path, and is kept for comparison.
"""

import numpy as np
from scipy.special import expit, log_expit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.rules import clauses
from oxibelief.inference.rules.odds import log_odds_of, weight_odds
from oxibelief.inference.unaries import Unaries

_DAMPING = 0.5
_TOLERANCE = 1e-6
_MOST_PASSES = 500
_TINY = 1e-15
_IMPOSSIBLE = 800.0  # a logarithm that rounds to a probability of 0, and leaves a sum its other terms


class PlainRegion:
    """Every statement, with messages that start afresh."""

    def __init__(self, program: GroundProgram, unaries: Unaries) -> None:
        self._conclusion, counts, self._premises = clauses.listed(program)
        present = program.origin != Origin.ABSENT
        self.judged = ids_where(unaries.judged & present)
        self.converged = False
        self._statements = ids_where(present)
        self._owner = np.arange(len(counts)).repeat(counts)
        self._to_premise = np.zeros(self._premises.shape)
        self._fires = np.zeros(len(counts))  # each derivation's message to its conclusion, as a probability
        self._proved = self._from_consequences = self.confidence = np.zeros(len(present))

    def sweep(self, unaries: Unaries) -> Floats:
        self._pass(unaries)
        return np.asarray((self._forward(unaries) + self._from_consequences + unaries.potential)[self.judged])

    def settle(self, unaries: Unaries) -> None:
        for _ in range(_MOST_PASSES):
            self.converged = self._pass(unaries) < _TOLERANCE
            if self.converged:
                break

    def finish(self, unaries: Unaries) -> tuple[Ids, Floats]:
        self.confidence = self._confidence(unaries)
        return self._statements, self.confidence[self._statements]

    def breakdown(self, unaries: Unaries, statement: int) -> tuple[float, float]:
        return float(self._holds(unaries, self._proved)[statement]), float(
            self._from_consequences[statement] + unaries.potential[statement]
        )

    def _forward(self, unaries: Unaries) -> Floats:
        """The log-odds of each statement from its own variable and its proofs."""
        return log_odds_of(self._holds(unaries, self._proved))

    def _confidence(self, unaries: Unaries) -> Floats:
        return np.asarray(
            expit(
                self._forward(unaries) + self._from_consequences + weight_odds(unaries.evidence(slice(None)))
            )
        )

    @staticmethod
    def _holds(unaries: Unaries, proved: Floats, at: Ids | slice = slice(None)) -> Floats:
        own = unaries.own[at]
        return own + (1 - own) * (1 - unaries.exception[at]) * proved

    def _pass(self, unaries: Unaries) -> float:
        """Update every message at once, and return the largest step."""
        size, conclusion = len(self._proved), self._conclusion
        below = weight_odds(unaries.evidence(slice(None))) + self._from_consequences
        cavity = (self._forward(unaries) + below)[self._premises] - self._to_premise
        premise = np.maximum(log_expit(cavity), -_IMPOSSIBLE)
        all_hold = np.bincount(self._owner, premise, len(conclusion))
        fires_step = np.exp(all_hold) - self._fires
        self._fires += _DAMPING * fires_step
        misses = np.log(np.maximum(1 - self._fires, _TINY))
        all_miss = np.bincount(conclusion, misses, size).astype(np.float64)
        self._proved = -np.expm1(all_miss)

        # With the conclusion's other messages as a probability b, a chance h that it holds has likelihood
        # h b + (1 - h)(1 - b). A true premise fires the derivation if its fellow premises hold.
        b = expit(below[conclusion])
        idle = self._holds(unaries, -np.expm1(all_miss[conclusion] - misses), conclusion)
        fired = self._holds(unaries, np.ones(len(b)), conclusion)
        if_idle, if_fired = (np.maximum(h * b + (1 - h) * (1 - b), _TINY)[self._owner] for h in (idle, fired))
        fellows = np.minimum(np.exp(all_hold[self._owner] - premise), 1)
        message = np.log((fellows * if_fired + (1 - fellows) * if_idle) / if_idle)
        step = message - self._to_premise
        self._to_premise += _DAMPING * step
        sums = np.bincount(self._premises, self._to_premise, size)
        self._from_consequences = sums.astype(np.float64)
        return float(max(np.abs(fires_step).max(initial=0), np.abs(step).max(initial=0)))
