"""Knots: groups of tangles that messages cannot solve exactly, and the sampled worlds that stand for them."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Ids, Words, distinct


class Knot(NamedTuple):
    members: Ids  # observed statements
    leaves: Ids  # sorted: the members, and the statements with coins that only they rest on
    worlds: Words  # for each leaf


class Knots:
    def __init__(self) -> None:
        self.number: Ids = np.zeros(0, np.int32)  # for each statement, the knot that has its leaf; or 0
        self._knots: dict[int, Knot] = {}
        self._last = 0

    def __getitem__(self, number: int) -> Knot:
        return self._knots[number]

    def grow(self, size: int) -> None:
        self.number = grown(self.number, size)

    def add(self, knot: Knot) -> None:
        self._last += 1
        self._knots[self._last], self.number[knot.leaves] = knot, self._last

    def of(self, statements: Ids) -> list[int]:
        numbers = self.number[statements] if self._knots else NO_IDS
        return list(distinct(numbers[numbers > 0]).tolist())

    def untie(self, statements: Ids) -> Ids:
        """Forget the knots that have any of these. Returns all their leaves."""
        leaves = distinct(*(self._knots.pop(number).leaves for number in self.of(statements)))
        self.number[leaves] = 0
        return leaves
