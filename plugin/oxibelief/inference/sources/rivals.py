"""Sources that answer one question choose among its values, so a value gains what its rivals lose.

With odds o for each value from its pooled reports, a value has probability o / (1 + Σ o): the 1 is for their
all being wrong. A more specific value competes with its siblings, given that their parent holds.
"""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, distinct, ids_where
from oxibelief.inference.program import Coverage, GroundProgram
from oxibelief.inference.sources.answers import NO_ANSWER, Answers
from oxibelief.inference.sources.completeness import completeness
from oxibelief.inference.sources.reports import pool_terms, pooled, summed
from oxibelief.inference.sources.silence import Scope

SOURCE_DEVIATION = 1.4  # of the log-odds that a source is right; see `benchmarks.fusion --fit`
_ROUNDS = 12  # 50 move no figure of that benchmark by 0.001
_TYPICAL_VARIANCE = 0.2  # of a claim's truth
# A constraint lets two values hold at a hundredth of their odds, so the runner-up's must stay far below 100.
_MOST_RIVAL_ODDS = 5.0


class Rivals:
    def __init__(self, program: GroundProgram, answers: Answers) -> None:
        self._answers, firsts = answers, answers.statements[answers.first]
        self._peers = program.peers
        self._rows = ids_where(answers.coverage[answers.source] == Coverage.SAME_PROPERTY)
        covering = Table(width=2)
        group = answers.group[answers.answer[self._rows]]
        self._covering_row = covering.intern(np.column_stack([group, answers.source[self._rows]]))
        self.scope = Scope(answers.group, np.ones(answers.size), covering.rows)
        speakers = self.scope.over_sources(np.ones(len(answers.voters)))
        self._is_disputed = speakers > np.bincount(answers.answer[self._rows], minlength=answers.size)
        self._compared = self._rows[speakers[answers.answer[self._rows]] > 1]
        self.scope = self.scope._replace(weight=self._omission_weights(program))
        is_free = (program.hidden.potential[firsts] >= 0) if len(program.hidden.potential) else firsts >= 0
        self._is_constrained = np.bincount(answers.group, is_free)[answers.group] == 0
        self._offsets = np.zeros(len(answers.answer))  # by row of support

    def fit(self) -> None:
        """A source is as good as its answers are likelier than the others' on the same questions."""
        answers, rows = self._answers, self._compared
        answer, source = answers.answer[rows], answers.source[rows]
        group, sources = answers.group[answer], len(answers.voters)
        claims = np.bincount(group)[group]
        total = self._peers.total
        answered = total(np.bincount(source, minlength=sources))
        precision = _TYPICAL_VARIANCE * answered + SOURCE_DEVIATION**-2
        for _ in range(_ROUNDS if self._peers.any(self._is_disputed[answer]) else 0):
            odds, against = self._odds()
            right = (odds / (1 + odds + against))[answer]
            # Easy questions earn some credit too, or a source that keeps clear of disputes would earn none.
            expected = (np.bincount(group, right)[group] / claims + total(right.sum()) / answered.sum()) / 2
            self._offsets[rows] = (total(np.bincount(source, right - expected, sources)) / precision)[source]

    def reports(self) -> Floats:
        """The log-odds of each row of support, once its source's record is allowed for."""
        return np.asarray(self._answers.log_odds + self._offsets)

    def log_odds(self) -> Floats:
        """Of each answer. Where a declared constraint makes the rivals compete, that is left to it."""
        answers, (odds, against) = self._answers, self._odds()
        highest = np.zeros(answers.size)
        np.maximum.at(highest, answers.group, odds)
        excess = (np.bincount(answers.group, odds, answers.size) - highest) / _MOST_RIVAL_ODDS
        scale = np.maximum(excess, 1)[answers.group] ** self._is_disputed
        given_parent = np.log(odds / np.where(self._is_constrained, scale, 1 + against))

        found = given_parent.copy()
        has_parent = (answers.parent != NO_ANSWER) & np.isin(answers.group, self.scope.covering[:, 0])
        for depth in np.unique(answers.depth[has_parent]):
            level = ids_where(has_parent & (answers.depth == depth))
            found[level] = logit(expit(given_parent[level]) * expit(found[answers.parent[level]]))
        return found

    def _odds(self) -> tuple[Floats, Floats]:
        """Of each answer, and of those that its disputers give instead."""
        answers, terms = self._answers, pool_terms(self.reports())
        odds = np.exp(pooled(summed(answers.answer, terms, answers.size)))
        disputed = ids_where(self._is_disputed)
        if not len(disputed):
            return odds, np.zeros(answers.size)
        # Values that are listed together are no rivals. So the others count for no more than the sources that
        # leave this one out would, if they all agreed.
        values = np.bincount(self._covering_row)
        by_source = summed(self._covering_row, terms[:, self._rows], len(values)) / values
        everyone = summed(self.scope.covering[:, 0], by_source, answers.size)
        supporters = summed(answers.answer[self._rows], by_source[:, self._covering_row], answers.size)
        group, against = answers.group[disputed], np.zeros(answers.size)
        against[disputed] = np.minimum(
            np.exp(pooled(everyone[:, group] - supporters[:, disputed])),
            (np.bincount(answers.group, odds)[group] - odds[disputed]).clip(0),
        )
        return odds, np.expm1(np.log1p(against) * self.scope.weight)

    def _omission_weights(self, program: GroundProgram) -> Floats:
        answers = self._answers
        if not self._peers.any(self._is_disputed):
            return np.zeros(answers.size)
        firsts = answers.statements[answers.first]
        predicate = program.claims.triples[firsts, 1]
        rows = distinct(self._rows, ids_where(answers.coverage[answers.source] == Coverage.NEVER))
        answer = answers.answer[rows]
        lists = np.column_stack([answers.group[answer], predicate[answer], answers.source[rows]])
        properties, weight = completeness(lists, program.seed[firsts[answer]], self._peers)
        return np.asarray(np.append(weight, 0)[properties.find(predicate)])
