"""Drops candidates that the query's other triple patterns cannot match, by joining arrays.

It only saves Oxigraph work, so it can pass over any pattern that would cost too much.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Ids, distinct, ids_where, ranges
from oxibelief.sparql.ranked.order import Matches, Statements
from oxibelief.sparql.triples import Pattern


class _Step(NamedTuple):
    places: list[tuple[str, int]]  # each variable, with its place in the triple
    triples: Ids  # sorted by the first of those, which is bound by then
    keys: Ids


class Sieve:
    def __init__(self, ranked: Pattern, others: Sequence[tuple[Pattern, Matches]], most_rows: int) -> None:
        self._ranked, self._most_rows = _places(ranked), most_rows
        self._steps = list(self._plan(sorted(others, key=lambda other: other[1].most)))
        self._is_whole = len(self._steps) == len(others)

    def __call__(self, candidates: Statements) -> tuple[Statements, bool]:
        """Those that pass, and whether every pattern was tried."""
        owners = np.arange(candidates.size, dtype=np.int32)
        bound = {name: candidates.triples[:, at] for name, at in self._ranked}
        for places, triples, keys in self._steps:
            starts, ends = (keys.searchsorted(bound[places[0][0]], side) for side in ("left", "right"))
            if (counts := ends - starts).sum() > self._most_rows:
                return candidates.take(distinct(owners)), False
            rows = np.arange(len(owners)).repeat(counts)
            found = triples.take(ranges(starts.astype(np.int32), counts.astype(np.int32)), axis=0)
            bound, agree = {name: terms[rows] for name, terms in bound.items()}, np.ones(len(rows), np.bool_)
            for name, at in places:
                agree &= bound.setdefault(name, found[:, at]) == found[:, at]
            kept = ids_where(agree)
            owners, bound = owners[rows[kept]], {name: terms[kept] for name, terms in bound.items()}
        return candidates.take(distinct(owners)), self._is_whole

    def _plan(self, waiting: list[tuple[Pattern, Matches]]) -> Iterator[_Step]:
        """Each time the smallest that shares a variable with those before it."""
        known, room = {name for name, _ in self._ranked}, self._most_rows
        while joined := [each for each in waiting if any(name in known for name, _ in _places(each[0]))]:
            pattern, matches = joined[0]
            if (room := room - matches.most) < 0:
                return
            waiting = [each for each in waiting if each is not joined[0]]
            places = sorted(_places(pattern), key=lambda place: place[0] not in known)
            triples = matches.first(matches.most).triples
            triples = triples.take(np.argsort(triples[:, places[0][1]]), axis=0)
            yield _Step(places, triples, triples[:, places[0][1]].copy())
            known.update(name for name, _ in places)


def _places(pattern: Pattern) -> list[tuple[str, int]]:
    return [(node.value, at) for at, node in enumerate(pattern) if node.kind in ("variable", "blank")]
