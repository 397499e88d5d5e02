"""The published statements in order of confidence, overall and by property, and by subject.

It needs only numpy.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, ids_where, ranges
from oxibelief.sparql.ranked.order import MILLION, Statements
from oxibelief_functions.identity import content_key


class Spellings(NamedTuple):
    """The texts of some terms."""

    terms: Ids  # sorted
    bounds: NDArray[np.int64]
    characters: NDArray[np.uint8]
    hashes: Words  # the first half of each text's key
    by_hash: Ids
    longest: int

    @staticmethod
    def of(
        terms: Ids, bounds: NDArray[np.int64], characters: NDArray[np.uint8], hashes: Words
    ) -> "Spellings":
        longest = int(np.diff(bounds).max(initial=0))
        return Spellings(terms, bounds, characters, hashes, np.argsort(hashes).astype(np.int32), longest)

    def find(self, text: bytes) -> int:
        wanted = np.frombuffer(content_key(text), np.uint64)[0]
        at = bisect_left(self.by_hash, wanted, key=self.hashes.__getitem__)
        while at < len(self.terms) and self.hashes[row := self.by_hash[at]] == wanted:
            if self.characters[self.bounds[row] : self.bounds[row + 1]].tobytes() == text:
                return int(self.terms[row])
            at += 1
        return -1

    def texts(self, terms: Ids) -> list[bytes]:
        """Empty for a term that it lacks."""
        starts, ends = (self.bounds[self.terms.searchsorted(terms, side)] for side in ("left", "right"))
        whole = self.characters.data
        return [whole[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


NO_SPELLINGS = Spellings.of(NO_IDS, np.zeros(1, np.int64), np.empty(0, np.uint8), np.empty(0, np.uint64))


class Sorted(NamedTuple):
    """The part that many generations share. Ties are in order of id."""

    triples: Ids  # by statement
    millionths: Ids  # by statement; -1 if it does not hold
    overall: Ids
    by_property: Ids
    objects: Ids  # of `by_property`, so that a scan for one reads memory in order
    uses_as_object: Ids  # by term
    by_subject: Ids
    subject_starts: Ids  # by term, in `by_subject`
    spellings: Spellings

    @staticmethod
    def of(triples: Ids, confidences: Floats, spell: Callable[[Ids], Spellings]) -> "Sorted":
        millionths = _in_millionths(confidences)
        holding = ids_where(millionths >= 0)
        overall = _sorted_by(millionths[holding], holding)
        ranked = triples.take(overall, axis=0)
        places = _sorted_by(ranked[:, 1], np.arange(len(overall), dtype=np.int32))
        is_used = np.zeros(int(ranked.max(initial=0)) + 1, np.bool_)
        is_used[ranked.ravel()] = True
        objects = ranked[:, 2].take(places)
        uses = np.bincount(objects).astype(np.int32)
        starts = np.cumulative_sum(np.bincount(ranked[:, 0]), dtype=np.int32, include_initial=True)
        by_subject, spellings = _sorted_by(ranked[:, 0], overall), spell(ids_where(is_used))
        return Sorted(
            triples, millionths, overall, overall[places], objects, uses, by_subject, starts, spellings
        )

    def holds(self, statements: Ids) -> Flags:
        holds: Flags = statements < len(self.millionths)
        holds[holds] = self.millionths[statements[holds]] >= 0
        return holds

    def with_property(self, predicate: int | None) -> slice:
        """A stretch of `by_property`."""
        if predicate is None:
            return slice(0, len(self.by_property))
        return _stretch(self.by_property, self.triples[:, 1], range(predicate, predicate + 1))

    def matching(self, predicate: int | None, object_: int | None, millionths: range) -> Ids:
        stretch = self.with_property(predicate)
        found = self.overall if predicate is None and object_ is None else self.by_property[stretch]
        if object_ is not None:
            found = found[self.objects[stretch] == object_]
            if predicate is None:
                found = _sorted_by(self.millionths[found], found)
        return found[_stretch(found, self.millionths, millionths)]

    def about(self, subjects: Ids, most: int) -> Ids | None:
        subjects = subjects[subjects < len(self.subject_starts) - 1]
        starts = self.subject_starts[subjects]
        counts = self.subject_starts[subjects + 1] - starts
        return self.by_subject[ranges(starts, counts)] if counts.sum() <= most else None


class Ranking:
    """The sorted part, and the statements that have changed since. It is an `Order`."""

    def __init__(
        self, base: Sorted, changed: Ids, triples: Ids, confidences: Floats, spellings: Spellings
    ) -> None:
        self._base, self._spellings = base, spellings
        self._changed, self._recent = changed, Statements(triples, _in_millionths(confidences))
        self.longest_term = max(base.spellings.longest, spellings.longest)

    def term(self, text: str) -> int:
        encoded = text.encode(errors="replace")
        return max(self._base.spellings.find(encoded), self._spellings.find(encoded))

    def texts(self, terms: Ids) -> list[bytes]:
        texts = self._base.spellings.texts(terms)
        if all(texts):
            return texts
        return [old or new for old, new in zip(texts, self._spellings.texts(terms), strict=True)]

    def estimate(self, predicate: int | None, object_: int | None) -> int:
        stretch = self._base.with_property(predicate)
        count: int = stretch.stop - stretch.start
        if object_ is not None:
            count = min(count, int(self._base.uses_as_object[object_ : object_ + 1].sum()))
        return count + len(self._recent_matches(predicate, object_))

    def matching(self, predicate: int | None, object_: int | None, millionths: range) -> "_Matches":
        older = self._base.matching(predicate, object_, millionths)
        return self._with_recent(older, self._recent_matches(predicate, object_), millionths)

    def about(
        self, predicate: int | None, object_: int | None, millionths: range, subjects: Ids, most: int
    ) -> "_Matches | None":
        base, rows = self._base, self._recent_matches(predicate, object_)
        if (older := base.about(subjects, most)) is None:
            return None
        older = older[_fits(base.triples.take(older, axis=0), predicate, object_)]
        older = _sorted_by(base.millionths[older], older)
        older = older[_stretch(older, base.millionths, millionths)]
        return self._with_recent(older, rows[np.isin(self._recent.triples[rows, 0], subjects)], millionths)

    def _with_recent(self, older: Ids, rows: Ids, millionths: range) -> "_Matches":
        values = self._recent.millionths[rows]
        kept = rows[(values >= millionths.start) & (values < millionths.stop)]
        return _Matches(self._base, older, self._changed[rows], self._changed[kept], self._recent.take(kept))

    def _recent_matches(self, predicate: int | None, object_: int | None) -> Ids:
        return ids_where(_fits(self._recent.triples, predicate, object_))


class _Matches(NamedTuple):
    base: Sorted
    older: Ids
    outdated: Ids  # these no longer count where `older` has them
    recent_ids: Ids
    recent: Statements

    @property
    def most(self) -> int:
        return len(self.older) + len(self.recent_ids)

    def first(self, count: int, *, descending: bool = False) -> Statements:
        step, count = -1 if descending else 1, min(count, self.most)
        ids = self.older[::step][: count + len(self.outdated)]
        if len(self.outdated):
            ids = ids[~np.isin(ids, self.outdated)][:count]
        found = Statements(self.base.triples.take(ids, axis=0), self.base.millionths[ids])
        if not len(self.recent_ids):
            return found
        found = Statements(*map(np.concatenate, zip(found, self.recent, strict=True)))
        order = np.argsort(_keys(found.millionths, np.concatenate([ids, self.recent_ids])))
        return found.take(order[::step][:count].astype(np.int32))


def _fits(triples: Ids, predicate: int | None, object_: int | None) -> Flags:
    fits = np.ones(len(triples), np.bool_)
    for column, term in ((1, predicate), (2, object_)):
        if term is not None:
            fits &= triples[:, column] == term
    return fits


def _in_millionths(confidences: Floats) -> Ids:
    return np.where(np.isnan(confidences), -1, np.rint(confidences * MILLION)).astype(np.int32)


def _keys(values: Ids, ids: Ids) -> NDArray[np.int64]:
    return values.astype(np.int64) << 32 | ids


def _sorted_by(values: Ids, ids: Ids) -> Ids:
    """Sorting the two as one number is several times faster than a stable `argsort`."""
    keys = _keys(values, ids)
    keys.sort()
    return keys.astype(np.int32)


def _stretch(ids: Ids, values: Ids, wanted: range) -> slice:
    """Where `ids`, which are in order of their values, have the wanted ones."""
    start = bisect_left(ids, wanted.start, key=values.item)
    return slice(start, bisect_left(ids, wanted.stop, start, key=values.item))
