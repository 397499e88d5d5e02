"""What a ranked query asks of the statements of one generation. Terms are ids."""

from typing import NamedTuple, Protocol

from oxibelief.arrays.types import Ids

MILLION = 10**6  # confidences have six decimals, and are counted in millionths here
ANY_CONFIDENCE = range(MILLION + 1)


class Statements(NamedTuple):
    triples: Ids
    millionths: Ids

    @property
    def size(self) -> int:
        return len(self.millionths)

    def take(self, chosen: Ids | slice) -> "Statements":
        return Statements(self.triples[chosen], self.millionths[chosen])


class Matches(Protocol):
    @property
    def most(self) -> int:
        """How many there are, or a few more."""

    def first(self, count: int, *, descending: bool = False) -> Statements:
        """By confidence. Ties always come in the same order."""


class Order(Protocol):
    @property
    def longest_term(self) -> int:
        """In bytes."""

    def term(self, text: str) -> int:
        """Or -1, which matches nothing."""

    def texts(self, terms: Ids) -> list[bytes]:
        """In N-Triples."""

    def estimate(self, predicate: int | None, object_: int | None) -> int:
        """Quickly, about how many statements match at most."""

    def matching(self, predicate: int | None, object_: int | None, millionths: range) -> Matches: ...
    def about(
        self, predicate: int | None, object_: int | None, millionths: range, subjects: Ids, most: int
    ) -> Matches | None:
        """The matches that have these distinct subjects. None if those have over `most` statements."""
