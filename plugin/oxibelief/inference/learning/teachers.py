"""Whose feedback says anything about statements that nobody has judged.

Someone who nearly always says one thing, such as a person who flags errors, shows only what they looked for.
"""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Codes, Flags, Floats, Ids, distinct, ids_where
from oxibelief.inference.program import Votes
from oxibelief.inference.ramp import ramp

_MINORITY_SHARE = (0.04, 0.12)  # of an author's rarer answer, from teaching nothing to teaching in full
_ENOUGH_MINORITY = 5  # so that one true and one false verdict do not move a whole store far
_OCCASIONAL = 10  # authors with fewer judgments show no habit alone, and are assessed together
_STEPS = 4  # weights are multiples of a quarter, so that they seldom change


def stepped(weight: Floats) -> Floats:
    return np.floor(_STEPS * weight + 1e-9) / _STEPS


class Teachers:
    """Assesses authors on one kind of statement, by their votes and verdicts together."""

    def __init__(self) -> None:
        self._counted: list[Codes] = [np.empty(0, np.int8), np.empty(0, np.int8)]  # by row of each table
        self.said = np.empty((0, 2), np.int64)  # by author: false and true
        self._weight: Floats = np.empty(0)

    def follow(self, tables: tuple[Votes, Votes], authors: int, changed: Ids, counts: Flags) -> Ids:
        """`counts` tells which of the `changed` statements are of the kind.

        Returns the other statements whose weight may have changed.
        """
        self.said, self._weight = grown(self.said, authors), grown(self._weight, authors)
        had_spoken = self.said.any(axis=1)
        for number, table in enumerate(tables):
            counted = self._counted[number] = grown(self._counted[number], len(table))
            at, rows = table.match((0,), changed)
            new, author = table.value[rows] * counts[at], table.rows[:, 1][rows]
            for value, sign in (counted[rows], -1), (new, 1):
                cells = (2 * author + (value > 0))[value != 0]
                self.said += sign * np.bincount(cells, minlength=self.said.size).reshape(-1, 2)
            counted[rows] = new

        is_occasional = self.said.sum(axis=1, keepdims=True) < _OCCASIONAL
        said = np.where(is_occasional, (self.said * is_occasional).sum(axis=0), self.said)
        minority = said.min(axis=1)
        weight = ramp(minority / np.maximum(said.sum(axis=1), 1), *_MINORITY_SHARE)
        weight = stepped(weight * ramp(minority, 0, _ENOUGH_MINORITY))
        revised, self._weight = ids_where((weight != self._weight) & had_spoken), weight
        return distinct(*(table.rows[table.match((1,), revised)[1], 0] for table in tables if len(revised)))

    def weights(self, tables: tuple[Votes, ...], ids: Ids, is_sampled: Flags) -> Floats:
        """From 0 to 1, for each statement: that of its best author, or 1 if it was drawn at random."""
        found = np.zeros(len(ids))
        for table in tables:
            at, rows = table.match((0,), ids)
            weight = np.where(is_sampled[ids[at]], 1, self._weight[table.rows[:, 1][rows]])
            np.maximum.at(found, at, weight * (table.value[rows] != 0))
        return found

    def one_sided(self) -> Ids:
        """The authors who have judged enough to show a habit, and teach nothing."""
        return ids_where((self._weight == 0) & (self.said.sum(axis=1) >= _OCCASIONAL))
