"""The ground clauses: what the closure records and inference reads."""

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Flags, Ids, distinct, ranges

NO_PREMISE = -1


class Derivations(Table):
    """A conclusion, its rule, and one or more premises. Rows that are not `alive` are history."""

    rule = Column(np.int32)
    alive = Column(np.bool_, True)
    first = Column(np.int32)  # its first row in `premises`
    count = Column(np.int32)

    def __init__(self) -> None:
        super().__init__(width=1)
        self.premises = Table(width=2)  # rows of a premise and its derivation, in the order of the rule

    @property
    def conclusion(self) -> Ids:
        return self.rows[:, 0]

    def add(self, conclusions: Ids, premises: Ids, rule: int = 0) -> Ids:
        """`premises` has a row for each conclusion, in which NO_PREMISE is passed over."""
        used = premises != NO_PREMISE
        return self.add_listed(conclusions, used.sum(axis=1, dtype=np.int32), premises[used], rule)

    def add_listed(self, conclusions: Ids, counts: Ids, premises: Ids, rule: int = 0) -> Ids:
        """The same, from each one's number of premises, and all the premises end to end."""
        ids = self.append(conclusions[:, None])
        self.rule[ids], self.alive[ids], self.count[ids] = rule, True, counts
        self.first[ids] = len(self.premises) + counts.cumsum() - counts
        self.premises.append(np.column_stack([premises, ids.repeat(counts)]))
        return ids

    def premises_of(self, ids: Ids) -> tuple[Ids, Ids]:
        """Every premise of these derivations, in order: its derivation's position in `ids`, and itself."""
        counts = self.count[ids]
        owners = np.arange(len(ids), dtype=np.int32).repeat(counts)
        return owners, self.premises.rows[:, 0][ranges(self.first[ids], counts)]

    def first_premises(self, ids: Ids) -> Ids:
        found: Ids = self.premises.rows[:, 0][self.first[ids]]
        return found

    def last_premises(self, ids: Ids, back: int = 0) -> Ids:
        """Or those that come so many before the last."""
        found: Ids = self.premises.rows[:, 0][self.first[ids] + self.count[ids] - 1 - back]
        return found

    def premise_list(self, derivation: int) -> list[int]:
        first = self.first[derivation]
        return list(self.premises.rows[first : first + self.count[derivation], 0].tolist())

    def fire(self, ids: Ids, holds: Flags) -> Flags:
        """Whether all the premises of each hold."""
        owners, premises = self.premises_of(ids)
        fires = np.ones(len(ids), np.bool_)
        fires[owners[~holds[premises]]] = False
        return fires

    def concluding(self, statements: Ids) -> Ids:
        """The living derivations of these statements."""
        found = self.match((0,), statements)[1]
        return found.compress(self.alive[found])

    def uses(self, statements: Ids) -> tuple[Ids, Ids]:
        """For each use of these as a premise: the statement's position, and the living derivation."""
        owners, rows = self.premises.match((0,), statements)
        found = self.premises.rows[:, 1][rows]
        alive = self.alive[found]
        return owners[alive], found[alive]

    def using(self, statements: Ids) -> Ids:
        """The living derivations with one of these premises, once for each."""
        return self.uses(statements)[1]

    def extend(self, holds: Flags, candidates: Ids, derivable: Flags | None = None) -> None:
        """Make `holds` closed, starting from these derivations, and concluding only what is `derivable`."""
        while len(candidates):
            reached = distinct(self.conclusion[candidates[self.fire(candidates, holds)]])
            reached = reached[~holds[reached]]
            reached = reached if derivable is None else reached[derivable[reached]]
            holds[reached] = True
            candidates = self.using(reached)
