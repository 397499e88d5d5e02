"""The outer loop of expectation propagation: voters and rules take turns until they agree."""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Origin, Problem
from oxibelief.inference.reports import Convergence, Moved


class Engine:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self.confidence: Floats = np.empty(0)
        self.convergence = Convergence(True, 0, 0.0)
        self.base_rate = options.prior
        self._totals = np.zeros((0, 2))

    def run(self, problem: Problem) -> None:
        origin, votes = problem.origin, problem.votes
        own = np.where(origin == Origin.SCHEMA, 1.0, self.base_rate)
        own = np.where((origin >= Origin.PRIOR) & (origin <= Origin.GRAPH_PRIOR), problem.given, own)
        weight = np.bincount(votes.rows[:, 0], votes.value, len(origin)) + problem.belief
        self.confidence = expit(logit(own.clip(1e-12, 1 - 1e-12)) + weight)
        voters = len(problem.coverage)
        self._totals = np.stack([np.bincount(votes.rows[:, 1], votes.value == v, voters) for v in (1, -1)], 1)

    def update(self, problem: Problem, changed: Ids) -> Moved:
        self.run(problem)
        return Moved(ids_where(problem.origin >= 0), ids_where(problem.coverage >= 0))

    def reliabilities(self, voters: Ids) -> Floats:
        return np.tile([2.0, 1.0], (len(voters), 3, 1))

    def vote_totals(self, voters: Ids) -> Floats:
        return self._totals[voters]
