"""Hidden atoms, and the clauses that only inference reads."""

from bisect import bisect_left

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Floats, Ids, Words, distinct, ids_where

_UNIT = 2.0**-30  # weights are multiples of this, so that adding and taking away leaves no trace


def mixed(*keys: Words | int) -> Words:
    """One key for a sequence of keys."""
    total = np.zeros(1, np.uint64)
    for key in keys:
        total = (total ^ np.asarray(key, np.uint64)) * np.uint64(0xBF58476D1CE4E5B9) + np.uint64(1)
        total ^= total >> np.uint64(29)
    return total


class HiddenAtoms(Table):
    """Rows of a key's two halves and its atom. Atoms are numbered with the statements, and never hold."""

    def __init__(self) -> None:
        super().__init__(width=3)

    def since(self, first: int) -> tuple[Ids, Words]:
        """The atoms from this id on, and their keys."""
        rows = self.rows[bisect_left(self.rows[:, 2], first) :]
        return rows[:, 2], rows[:, :2].copy().view(np.uint64)[:, 0]


class Values(Table):
    """For each atom."""

    own = Column(np.float64)  # a hidden atom's prior
    potential = Column(np.float64)  # the log-odds by which constraints weigh its holding

    def __init__(self) -> None:
        super().__init__(width=0)


class Penalties(Table):
    """Rows of an owner, and an atom that it weighs."""

    weight = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=2)


class HiddenProgram:
    """Clauses and weights each have an owner, which is the atom of a clash, or a derivation's complement."""

    def __init__(self, statements: Table, placeholder: int) -> None:
        """A hidden atom's row in `statements` has the term `placeholder` three times."""
        self._statements, self._placeholder = statements, placeholder
        self.atoms, self.values = HiddenAtoms(), Values()
        self.clauses, self._owners = Derivations(), Table(width=1)
        self._penalties = Penalties()
        self._touched: tuple[Ids, ...] = ()

    def find(self, keys: Words) -> Ids:
        """Or -1."""
        rows = self.atoms.find(np.ascontiguousarray(keys).view(np.int32), (0, 1))
        found = np.full(len(rows), -1, np.int32)
        found[rows >= 0] = self.atoms.rows[rows[rows >= 0], 2]
        return found

    def name(self, keys: Words, own: Floats | float = 0.0) -> Ids:
        """The atom of each key, new or known."""
        if len(new := np.unique(keys[self.find(keys) < 0])):
            ids = self._statements.append(np.full((len(new), 3), self._placeholder, np.int32))
            self.atoms.append(np.column_stack([new.view(np.int32).reshape(-1, 2), ids]))
        atoms, self.values.size = self.find(keys), len(self._statements)
        self.values.remember(atoms)
        self.values.own[atoms] = own
        self._touched += (atoms,)
        return atoms

    def add_clauses(self, owners: Ids, conclusions: Ids, counts: Ids, premises: Ids) -> None:
        self.clauses.add_listed(conclusions, counts, premises)
        self._owners.append(owners[:, None])
        self._touched += (conclusions,)

    def weigh(self, owners: Ids, atoms: Ids, weights: Floats) -> None:
        rows, weights = (
            self._penalties.append(np.column_stack([owners, atoms])),
            np.round(weights / _UNIT) * _UNIT,
        )
        self._penalties.weight[rows] = weights
        self._add(atoms, weights)

    def clear(self, owners: Ids) -> None:
        """Take away the clauses and weights of these distinct owners."""
        clauses, penalties = self._owners.match((0,), owners)[1], self._penalties
        clauses = clauses[self.clauses.alive[clauses]]
        self.clauses.remember(clauses)
        self.clauses.alive[clauses] = False
        self._touched += (self.clauses.conclusion[clauses],)
        rows = penalties.match((0,), owners)[1]
        rows = rows[ids_where(penalties.weight[rows] != 0)]
        self._add(penalties.rows[rows, 1], -penalties.weight[rows])
        penalties.remember(rows)
        penalties.weight[rows] = 0

    def take_touched(self) -> Ids:
        """The atoms whose prior, weight or hidden clauses may have changed since this was last asked."""
        touched, self._touched, self.values.size = self._touched, (), len(self._statements)
        return distinct(NO_IDS, *touched)

    def _add(self, atoms: Ids, weights: Floats) -> None:
        self.values.size = len(self._statements)
        self.values.remember(atoms)
        np.add.at(self.values.potential, atoms, weights)
        self._touched += (atoms,)
