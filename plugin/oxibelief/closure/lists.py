"""The lists that OWL's axioms point to, as one relation that rules can join.

A row is a list, a place in it, and the member there. A rule names the place where a triple has its predicate:
`MEMBER` for any, or `place(i, n)` for the i-th of a list of exactly n. The place of an unnamed inverse, among
properties, is negative. A list is part of its axiom, so no row is a premise.
"""

from collections.abc import Mapping, Sequence, Set

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Ids, distinct, ids_where

MEMBER = "#0"

Shape = tuple[bool, ...]  # for each member of a list, whether it is an unnamed inverse


def place(index: int, length: int, is_inverse: bool = False) -> str:
    return f"#{'-' * is_inverse}{length * (length - 1) // 2 + index + 1}"


def item_rows(lists: Mapping[int, Sequence[int]], ordered: Set[tuple[int, Shape]]) -> Ids:
    """Only the `ordered` lists get a row for each place."""
    rows = [(head, 0, member) for head, members in lists.items() for member in members]
    rows += [
        (head, int(place(index, len(shape), shape[index])[1:]), member)
        for head, shape in ordered
        for index, member in enumerate(lists[head])
    ]
    return np.array(rows, np.int32).reshape(-1, 3)


class Items(Table):
    alive = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=3)

    def replace(self, rows: Ids) -> Ids:
        """Returns the lists that are now different."""
        wanted = self.intern(rows)
        flipped = np.setxor1d(wanted, ids_where(self.alive))
        self.remember(flipped)
        self.alive[flipped] ^= True
        return distinct(self.rows[flipped, 0])
