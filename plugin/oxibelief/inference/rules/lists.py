"""A list of rows for each statement, stored end to end so that kernels can read it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Ids, ids_where


class Lists:
    """Statement s has `rows[span[s, 0] : span[s, 1]]`. Replaced lists are reclaimed in bulk."""

    def __init__(self, no_rows: NDArray[Any]) -> None:
        self.rows = no_rows
        self.span: Ids = np.zeros((0, 2), np.int32)
        self.living = 0
        self._used = 0

    def grow(self, statements: int) -> None:
        self.span = grown(self.span, statements)

    def lengths(self, statements: Ids) -> Ids:
        lengths: Ids = self.span[statements, 1] - self.span[statements, 0]
        return lengths

    def positions(self, statements: Ids) -> Ids:
        """Where in `rows` the lists of these statements are, one after another."""
        lengths = self.lengths(statements)
        shift: Ids = self.span[statements, 1] - lengths.cumsum(dtype=np.int32)
        return shift.repeat(lengths) + np.arange(lengths.sum(), dtype=np.int32)

    def clear(self, statements: Ids) -> None:
        self.living -= int(self.lengths(statements).sum())
        self.span[statements] = 0

    def put(self, statements: Ids, lengths: Ids, rows: NDArray[Any]) -> None:
        """Replace the lists of distinct statements."""
        self.clear(statements)
        if self._used > 2 * self.living + len(self.span):
            kept = ids_where(self.span[:, 1] > self.span[:, 0])
            self._used = 0
            self._append(kept, self.lengths(kept), self.rows[self.positions(kept)])
        self._append(statements, lengths, rows)
        self.living += len(rows)

    def _append(self, statements: Ids, lengths: Ids, rows: NDArray[Any]) -> None:
        start, self._used = self._used, self._used + len(rows)
        self.rows = grown(self.rows, self._used)
        self.rows[start : self._used] = rows
        ends = start + lengths.cumsum()
        self.span[statements, 0], self.span[statements, 1] = ends - lengths, ends
