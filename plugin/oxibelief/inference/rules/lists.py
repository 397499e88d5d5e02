"""A list of rows for each atom, stored end to end so that kernels can read it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Ids, ids_where, ranges


class Lists:
    """Atom a has `rows[span[a, 0] : span[a, 1]]`. Replaced lists are reclaimed in bulk."""

    def __init__(self, no_rows: NDArray[Any]) -> None:
        self.rows = no_rows
        self.span: Ids = np.zeros((0, 2), np.int32)
        self.living = 0
        self._used = 0

    def grow(self, atoms: int) -> None:
        self.span = grown(self.span, atoms)

    def lengths(self, atoms: Ids) -> Ids:
        lengths: Ids = self.span[atoms, 1] - self.span[atoms, 0]
        return lengths

    def positions(self, atoms: Ids) -> Ids:
        """Where in `rows` the lists of these atoms are, one after another."""
        return ranges(self.span[atoms, 0], self.lengths(atoms))

    def clear(self, atoms: Ids) -> None:
        self.living -= int(self.lengths(atoms).sum())
        self.span[atoms] = 0

    def put(self, atoms: Ids, lengths: Ids, rows: NDArray[Any]) -> None:
        """Replace the lists of distinct atoms."""
        self.clear(atoms)
        if self._used > 2 * self.living + len(self.span):
            kept = ids_where(self.span[:, 1] > self.span[:, 0])
            self._used = 0
            self._append(kept, self.lengths(kept), self.rows[self.positions(kept)])
        self._append(atoms, lengths, rows)
        self.living += len(rows)

    def _append(self, atoms: Ids, lengths: Ids, rows: NDArray[Any]) -> None:
        start, self._used = self._used, self._used + len(rows)
        self.rows = grown(self.rows, self._used)
        self.rows[start : self._used] = rows
        ends = start + lengths.cumsum()
        self.span[atoms, 0], self.span[atoms, 1] = ends - lengths, ends
