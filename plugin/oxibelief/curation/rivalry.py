"""How much a vote on one side of a clash says about the others.

Two statements that exclude each other have a squared correlation of the product of their odds. So a group
of k rivals takes one sum, and not k² terms.
"""

import numpy as np

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, Ids
from oxibelief.store.tables import Tables

_SLACK = 0.1  # a clash whose confidences add up to this much more than it allows has been overruled
_SUREST = 1 - 1e-9


class Rivalry:
    def __init__(self, tables: Tables, confidence: Floats) -> None:
        matches, pairs = tables.clashes, Table(width=2)
        ids = matches.clashing() if tables.posteriors.options.uses_rules else np.empty(0, np.int32)
        clash = Table(width=1).intern(matches.clash[ids])
        owners, rivals = matches.rivals(ids)
        pairs.intern(np.column_stack([clash[owners], rivals]))
        self._clash, self._rival = pairs.rows.T
        allowed = np.bincount(self._clash) - 1  # all but one of a set
        counted = matches.is_counted(ids)
        allowed[clash[counted]] = matches.allowed[ids[counted]]

        others = np.bincount(self._clash)[self._clash] - 1
        self.rivals = np.bincount(self._rival, others, len(confidence)).astype(np.int32)

        chance = np.minimum(confidence[self._rival], _SUREST)
        binds = (allowed > 0) & (np.bincount(self._clash, chance) <= allowed + _SLACK)
        self._odds = chance / (1 - chance) * (binds / np.maximum(allowed, 1))[self._clash]
        self._is_exclusive = (binds & (allowed == 1))[self._clash]

    def settled(self, worth: Floats) -> Floats:
        """For each statement, the sum over its rivals of their worth times their squared correlation."""

        def of_the_others(values: Floats) -> Floats:
            return np.asarray(np.maximum(np.bincount(self._clash, values)[self._clash] - values, 0))

        worths = worth[self._rival]
        shares = np.minimum(self._odds * of_the_others(self._odds * worths), of_the_others(worths))
        return np.bincount(self._rival, shares, len(worth)).astype(np.float64)

    def one_of_each(self, ordered: Ids, size: int) -> Ids:
        """Without the statements that come after a rival, whose answer may settle them."""
        rank = np.full(size, len(ordered))
        rank[ordered] = np.arange(len(ordered))
        clash, rival = self._clash[self._is_exclusive], self._rival[self._is_exclusive]
        best = np.full(clash.max(initial=-1) + 1, len(ordered))
        np.minimum.at(best, clash, rank[rival])
        rank[rival[rank[rival] > best[clash]]] = -1
        return ordered[rank[ordered] >= 0]
