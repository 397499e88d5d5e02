"""The derivation graph: what the closure records and inference reads."""

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Ids

NO_PREMISE = -1


class Derivations(Table):
    """Rows of statement ids: a conclusion and up to three premises. Rows that are not `alive` are history."""

    rule = Column(np.int8)
    alive = Column(np.bool_, True)

    def __init__(self) -> None:
        super().__init__(width=4)

    @property
    def conclusion(self) -> Ids:
        return self.rows[:, 0]

    @property
    def premises(self) -> Ids:
        return self.rows[:, 1:]

    def concluding(self, statements: Ids) -> Ids:
        """The living derivations of these statements."""
        found = self.match((0,), statements)[1]
        return found.compress(self.alive[found])

    def using(self, statements: Ids) -> Ids:
        """The living derivations with one of these premises, once for each."""
        found = np.concatenate([self.match((column,), statements)[1] for column in (1, 2, 3)])
        return found.compress(self.alive[found])
