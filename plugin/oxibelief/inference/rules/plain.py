"""The paper's own message passing: an AND factor for each derivation and an OR factor for each statement.

It counts a piece of evidence once along every path, and is kept for comparison.
"""

import numpy as np
from scipy.special import expit, log_expit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.problem import Origin, Problem
from oxibelief.inference.rules import clauses
from oxibelief.inference.rules.odds import chance_odds, weight_odds

_DAMPING = 0.5
_TOLERANCE = 1e-6
_MOST_PASSES = 500
_TINY = 1e-15
_IMPOSSIBLE = 800.0  # a logarithm that rounds to a probability of 0, and leaves a sum its other terms


class PlainRegion:
    """Every statement, with messages that start afresh."""

    def __init__(self, problem: Problem, chances: Chances) -> None:
        self._conclusion, counts, self._premises = clauses.listed(problem)
        present = problem.origin != Origin.ABSENT
        self.judged = ids_where(chances.judged & present)
        self.converged = False
        self._statements = ids_where(present)
        self._owner = np.arange(len(counts)).repeat(counts)
        self._to_premise = np.zeros(self._premises.shape)
        self._fires = np.zeros(len(counts))  # each derivation's message to its conclusion, as a probability
        self._proved = self._from_consequences = self.confidence = np.zeros(len(present))

    def sweep(self, chances: Chances) -> tuple[Floats, Floats]:
        self._pass(chances)
        cavity = (self._forward(chances) + self._from_consequences + chances.potential)[self.judged]
        holds = self._confidence(chances)[self.judged]
        own = chances.own[self.judged]
        return cavity, holds * own / np.maximum(self._holds(chances, self._proved)[self.judged], _TINY)

    def finish(self, chances: Chances) -> tuple[Ids, Floats]:
        for _ in range(_MOST_PASSES):
            self.converged = self._pass(chances) < _TOLERANCE
            if self.converged:
                break
        self.confidence = self._confidence(chances)
        return self._statements, self.confidence[self._statements]

    def breakdown(self, chances: Chances, statement: int) -> tuple[float, float]:
        return float(self._holds(chances, self._proved)[statement]), float(
            self._from_consequences[statement] + chances.potential[statement]
        )

    def _forward(self, chances: Chances) -> Floats:
        """The log-odds of each statement from its own coin and its proofs."""
        return chance_odds(self._holds(chances, self._proved))

    def _confidence(self, chances: Chances) -> Floats:
        return np.asarray(
            expit(
                self._forward(chances) + self._from_consequences + weight_odds(chances.evidence(slice(None)))
            )
        )

    @staticmethod
    def _holds(chances: Chances, proved: Floats, at: Ids | slice = slice(None)) -> Floats:
        own = chances.own[at]
        return own + (1 - own) * (1 - chances.exception[at]) * proved

    def _pass(self, chances: Chances) -> float:
        """Update every message at once, and return the largest step."""
        size, conclusion = len(self._proved), self._conclusion
        below = weight_odds(chances.evidence(slice(None))) + self._from_consequences
        cavity = (self._forward(chances) + below)[self._premises] - self._to_premise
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
        idle = self._holds(chances, -np.expm1(all_miss[conclusion] - misses), conclusion)
        fired = self._holds(chances, np.ones(len(b)), conclusion)
        if_idle, if_fired = (np.maximum(h * b + (1 - h) * (1 - b), _TINY)[self._owner] for h in (idle, fired))
        fellows = np.minimum(np.exp(all_hold[self._owner] - premise), 1)
        message = np.log((fellows * if_fired + (1 - fellows) * if_idle) / if_idle)
        step = message - self._to_premise
        self._to_premise += _DAMPING * step
        sums = np.bincount(self._premises, self._to_premise, size)
        self._from_consequences = sums.astype(np.float64)
        return float(max(np.abs(fires_step).max(initial=0), np.abs(step).max(initial=0)))
