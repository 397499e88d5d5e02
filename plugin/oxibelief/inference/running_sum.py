"""A sum over many rows that is kept current as a few of them change."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where


class RunningSum:
    def __init__(self, width: int) -> None:
        self.total: Floats = np.zeros(width)
        self._slot: Ids = NO_IDS  # by id. Most ids never add anything, and share slot 0
        self._rows: Floats = np.zeros((1, width))
        self._used = 1

    def replace(self, ids: Ids, rows: Floats) -> None:
        self._slot = grown(self._slot, int(ids.max(initial=0)) + 1)
        new = ids[ids_where((self._slot[ids] == 0) & rows.any(axis=1))]
        self._slot[new] = np.arange(self._used, self._used + len(new))
        self._used += len(new)
        self._rows, slots = grown(self._rows, self._used), self._slot[ids]
        self.total += np.einsum("rc->c", rows - self._rows.take(slots, axis=0))
        self._rows[slots] = rows
