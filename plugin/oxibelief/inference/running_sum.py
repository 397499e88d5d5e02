"""A sum over many rows that is kept current as a few of them change."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids


class RunningSum:
    def __init__(self, width: int) -> None:
        self.total: Floats = np.zeros(width)
        self._rows: Floats = np.empty((0, width))

    def replace(self, ids: Ids, rows: Floats) -> None:
        self._rows = grown(self._rows, int(ids.max(initial=0)) + 1)
        self.total += np.einsum("rc->c", rows - self._rows.take(ids, axis=0))
        self._rows[ids] = rows
