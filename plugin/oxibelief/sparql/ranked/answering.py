"""Chooses how to answer a ranked query, and gives up early if the plain way would be as quick.

The choice never depends on OFFSET, so all the pages of an answer break ties alike.
"""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import Any, TypeAlias

from oxibelief.sparql.ranked.feeding import Feeder
from oxibelief.sparql.ranked.joining import joined
from oxibelief.sparql.ranked.listing import from_tsv, listed
from oxibelief.sparql.ranked.order import ANY_CONFIDENCE, Matches, Order, Statements
from oxibelief.sparql.ranked.shape import Shape, is_same
from oxibelief.sparql.ranked.sieve import Sieve, bindings
from oxibelief.sparql.triples import Pattern

# The plain way reads at least the matches of the rarest pattern, at 3 to 15 µs each. For each of those, so
# many candidates may be fed (17 µs each) and scanned, and so many rows of other patterns sorted.
FED_SHARE, SCANNED_SHARE, SIEVE_SHARE = 1 / 24, 4.0, 16
ROUND = 25  # a round of feeding takes as long as this many more candidates
FEWEST_LISTED = 50  # the function is as quick for fewer
JOINED_PER_ROW = 500  # other patterns are sorted at once if they have no more for each row that is wanted
_GROWTH, _MARGIN = 4, 1.25
_LONGEST_TERM = 2**20  # Oxigraph reads no line of results over 16 MB

_Others: TypeAlias = Sequence[tuple[Pattern, Matches]]


def ranked_results(shape: Shape, order: Order, feeder: Feeder, *, sees_all: bool) -> Any:
    """None if the query should run the plain way. `sees_all` is false for a query on a view."""
    patterns = [triple for block in shape.blocks for triple in block.triples]
    if order.longest_term > _LONGEST_TERM or not all(map(_can_be_counted, patterns)):
        return None
    constants = {pattern: _constants(pattern, order) for pattern in patterns}
    estimate = min(order.estimate(*terms) for terms in constants.values())
    is_listed, (_, _, limit, offset) = shape.columns and sees_all and len(patterns) == 1, shape.modifiers
    if (estimate < FEWEST_LISTED) if is_listed else (estimate * FED_SHARE < ROUND):
        return None

    ranked = next(pattern for pattern in patterns if is_same(pattern, shape.triple))
    matches = order.matching(*constants[ranked], shape.millionths)
    if shape.columns and is_listed:
        end = matches.most if limit is None else offset + limit
        found = matches.first(end, descending=bool(shape.descending))
        found = found.take(slice(min(offset, found.size), None))
        return listed(order, shape.columns, bindings(shape.triple, found), found.millionths)

    every = {pattern: order.matching(*terms, ANY_CONFIDENCE) for pattern, terms in constants.items()}
    rarest = min(each.most for each in every.values())
    others = [(pattern, each) for pattern, each in every.items() if pattern != ranked]
    wanted = matches.most if limit is None else min(limit, matches.most)
    most_joined = min(rarest * SIEVE_SHARE, (wanted + ROUND) * JOINED_PER_ROW)
    if shape.columns and sees_all and sum(each.most for _, each in others) <= most_joined:
        about = partial(order.about, *constants[ranked], shape.millionths)
        sieve = Sieve(shape.triple, others, most_joined)
        if sieve.is_whole and (results := joined(shape, order, matches, about, sieve, rarest)) is not None:
            return results
    if shape.descending is None or limit is None:
        is_few = matches.most + ROUND <= rarest * FED_SHARE
        return feeder.results(matches.first(matches.most), offset) if is_few else None
    return _best(shape, limit, feeder, _Candidates(shape, matches, others, rarest))


class _Candidates:
    """The best statements of the ranked pattern, for as long as finding them costs little."""

    def __init__(self, shape: Shape, matches: Matches, others: _Others, rarest: int) -> None:
        self._shape, self._matches, self._others, self._rarest = shape, matches, others, rarest
        self._sieve: Sieve | None = None
        self._may_feed, self._may_scan, self._fed = rarest * FED_SHARE, rarest * SCANNED_SHARE, 0

    def start_sieving(self) -> bool:
        """Whether that changes anything."""
        if self._sieve or not self._others:
            return False
        self._sieve = Sieve(self._shape.triple, self._others, self._rarest * SIEVE_SHARE)
        return True

    def lift_limits(self) -> None:
        self._may_feed = self._may_scan = inf

    def best(self, count: int) -> tuple[Statements, bool] | None:
        """At least so many unless they are all, and whether they are."""
        scanned = min(count, self._matches.most) + 1
        while scanned <= self._may_scan:
            found = self._matches.first(scanned, descending=bool(self._shape.descending))
            is_all = found.size < scanned
            self._may_scan -= found.size
            if self._sieve:
                found, is_exact = self._sieve(found)
                if is_exact:  # the plain way would make all these rows, and as many for the rest
                    self._may_feed = max(
                        self._may_feed, found.size / scanned * self._matches.most * FED_SHARE
                    )
            if self._shape.breaks_ties and found.size > count:  # any of the tied could come first
                count += int((found.millionths[count:] == found.millionths[count - 1]).sum())
            if (fed := self._fed + min(count, found.size) + ROUND) > self._may_feed:
                return None
            if found.size > count or is_all:
                self._fed = fed
                return found.take(slice(count)), found.size <= count
            scanned *= _GROWTH
        return None


def _best(shape: Shape, limit: int, feeder: Feeder, candidates: _Candidates) -> Any:
    """A full page is final, since the rows of any further candidate would come after it."""

    def page(offset: int) -> bytes | None:
        count = int((offset + limit) * _MARGIN) + 1
        while True:
            if found := candidates.best(count):
                table = feeder.table(found[0], offset)
                if (rows := table.count(b"\n") - 1) == limit or found[1]:
                    return table
            if not candidates.start_sieving():
                if not found:
                    return None
                count = int(found[0].size * _MARGIN * max(2, (offset + limit) / (offset + rows + 1)))

    if (table := page(0)) and shape.modifiers.offset:
        candidates.lift_limits()
        table = page(shape.modifiers.offset)
    return from_tsv(table) if table else None


def _can_be_counted(pattern: Pattern) -> bool:
    """A given subject or literal seldom has many matches."""
    return pattern.subject.kind in ("variable", "blank") and pattern.object.kind != "literal"


def _constants(pattern: Pattern, order: Order) -> tuple[int | None, int | None]:
    predicate, object_ = (
        order.term(f"<{node.value}>") if node.kind == "iri" else None for node in pattern[1:]
    )
    return predicate, object_
