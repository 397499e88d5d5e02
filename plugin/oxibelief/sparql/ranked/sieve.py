"""Joins candidates with the query's other triple patterns, as arrays.

Where that only saves Oxigraph work, it can pass over any pattern that would cost too much.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Ids, distinct, ids_where, ranges
from oxibelief.sparql.ranked.order import Matches, Statements
from oxibelief.sparql.triples import Pattern


class Joined(NamedTuple):
    """Solutions, in the order of their candidates."""

    owners: Ids  # the candidate of each
    terms: dict[str, Ids]  # by variable
    is_exact: bool  # every pattern was tried


class _Step(NamedTuple):
    places: list[tuple[str, int]]  # each variable, with its place in the triple; the first is bound by then
    triples: Ids

    def column(self, name: str) -> Ids:
        return self.triples[:, dict(self.places)[name]]


class Sieve:
    def __init__(self, ranked: Pattern, others: Sequence[tuple[Pattern, Matches]], most_rows: int) -> None:
        self._ranked, self._most_rows = ranked, most_rows
        steps = _reduced(list(self._plan(sorted(others, key=lambda other: other[1].most))))
        self._steps = [
            _Step(places, triples.take(np.argsort(triples[:, places[0][1]]), axis=0))
            for places, triples in steps
        ]
        self._keys = [triples[:, places[0][1]].copy() for places, triples in self._steps]
        self.is_whole = len(steps) == len(others)

    def __call__(self, candidates: Statements) -> tuple[Statements, bool]:
        """Those that pass, and whether every pattern was tried."""
        owners, _, is_exact = self.join(candidates, self._most_rows)
        return candidates.take(distinct(owners)), is_exact

    def subjects(self) -> Ids | None:
        """All that a candidate that passes can have, unless it can have any."""
        name = self._ranked.subject.value
        columns = [step.column(name) for step in self._steps if name in dict(step.places)]
        return distinct(min(columns, key=len)) if columns else None

    def join(self, candidates: Statements, most_rows: int) -> Joined:
        owners = np.arange(candidates.size, dtype=np.int32)
        bound = bindings(self._ranked, candidates)
        for (places, triples), keys in zip(self._steps, self._keys, strict=True):
            starts, ends = (keys.searchsorted(bound[places[0][0]], side) for side in ("left", "right"))
            if (counts := ends - starts).sum() > most_rows:
                return Joined(owners, bound, is_exact=False)
            rows = np.arange(len(owners)).repeat(counts)
            found = triples.take(ranges(starts.astype(np.int32), counts.astype(np.int32)), axis=0)
            bound, agree = {name: terms[rows] for name, terms in bound.items()}, np.ones(len(rows), np.bool_)
            for name, at in places:
                agree &= bound.setdefault(name, found[:, at]) == found[:, at]
            kept = ids_where(agree)
            owners, bound = owners[rows[kept]], {name: terms[kept] for name, terms in bound.items()}
        return Joined(owners, bound, self.is_whole)

    def _plan(self, waiting: list[tuple[Pattern, Matches]]) -> Iterator[_Step]:
        """Each time the smallest that shares a variable with those before it."""
        known, room = {name for name, _ in _places(self._ranked)}, self._most_rows
        while joined := [each for each in waiting if any(name in known for name, _ in _places(each[0]))]:
            pattern, matches = joined[0]
            if (room := room - matches.most) < 0:
                return
            waiting = [each for each in waiting if each is not joined[0]]
            places = sorted(_places(pattern), key=lambda place: place[0] not in known)
            yield _Step(places, matches.first(matches.most).triples)
            known.update(name for name, _ in places)


def bindings(pattern: Pattern, statements: Statements) -> dict[str, Ids]:
    return {name: statements.triples[:, at] for name, at in _places(pattern)}


def _reduced(steps: list[_Step]) -> list[_Step]:
    """Semi-joins from the last step back: each loses the triples that no later one goes on from."""
    for later in reversed(range(len(steps))):
        name = steps[later].places[0][0]
        for at, step in enumerate(steps[:later]):
            if name in dict(step.places):
                goes_on = np.isin(step.column(name), steps[later].column(name), kind="table")
                steps[at] = step._replace(triples=step.triples.compress(goes_on, axis=0))
    return steps


def _places(pattern: Pattern) -> list[tuple[str, int]]:
    return [(node.value, at) for at, node in enumerate(pattern) if node.kind in ("variable", "blank")]
