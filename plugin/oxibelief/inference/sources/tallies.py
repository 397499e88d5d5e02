"""Each source's record: how much of what it said, and of what it left out, is now thought to be true."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Codes, Floats, Ids
from oxibelief.inference.program import Coverage
from oxibelief.inference.sources.answers import Answers
from oxibelief.inference.sources.silence import Scope

_PSEUDO_COUNT = 3.0  # of answers at the community's rates, in a published reliability


class Record(NamedTuple):
    """Sums by [claimed or left out, source]. Those of several partitions add up."""

    voters: Ids
    coverage: Codes
    every: Floats
    true: Floats

    def totals(self) -> Floats:
        """By source, its claims and its silences."""
        return self.every.T.round(9)

    def reliabilities(self) -> Floats:
        """Beta parameters, by [source, (overall, on true statements, on false ones), (right, wrong)]."""
        on_true, on_false = self.true.T, (self.every - self.true).T[:, ::-1]
        counts = np.stack([on_true + on_false, on_true, on_false], axis=1).clip(0)
        community = counts[self.coverage != Coverage.NEVER].sum(axis=0) + 1
        return np.asarray(counts + _PSEUDO_COUNT * community / community.sum(axis=1, keepdims=True))


class Tallies:
    """Sources are numbered as in the answers."""

    def __init__(self, answers: Answers, scopes: dict[Coverage, Scope]) -> None:
        self.voters, self.coverage, self.scopes = answers.voters, answers.coverage, scopes
        self.firsts = answers.statements[answers.first]
        self.support = Table(width=2)
        self.support.append(np.column_stack([answers.answer, answers.source]))
        self._counted = np.zeros(answers.size)
        self._totals = self._sums(np.arange(answers.size, dtype=np.int32), np.ones(answers.size))
        self._true = np.zeros_like(self._totals)

    def follow(self, answers: Ids, confidence: Floats) -> None:
        """These answers may have moved. `confidence` is by statement."""
        change = confidence[self.firsts[answers]] - self._counted[answers]
        self._counted[answers] += change
        self._true += self._sums(answers, change)

    @property
    def record(self) -> Record:
        return Record(self.voters, self.coverage, self._totals, self._true)

    def _sums(self, answers: Ids, values: Floats) -> Floats:
        """Of these answers' values, by source: over those that it supports, and those that it leaves out."""
        at, rows = self.support.match((0,), answers)
        source, size = self.support.rows[rows, 1], len(self.voters)
        everywhere, left_out = np.zeros(len(self.firsts)), np.zeros(size)
        everywhere[answers] = values
        for kind, scope in self.scopes.items():
            supported = np.bincount(source, (values * scope.weight[answers])[at], size)
            left_out += (scope.over_answers(everywhere, size) - supported) * (self.coverage == kind)
        return np.array([np.bincount(source, values[at], size), left_out])
