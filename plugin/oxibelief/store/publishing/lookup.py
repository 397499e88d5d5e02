"""The published results of one generation, by statement key: what the SPARQL functions read.

It never changes, so a query that is still running keeps its own generation. The next one shares the large
sorted base and copies only a small overlay.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct
from oxibelief.store.publishing.ranking import NO_SPELLINGS, Ranking, Sorted, Spellings
from oxibelief_functions.protocol import Record, Reliability

_LOW_BITS = 2**64 - 1


class Records(NamedTuple):
    """Columns: the two halves of the key, then the fields of `Record`, and the id in the model."""

    high: Words
    low: Words
    confidence: Floats  # NaN for a statement that is gone
    is_asserted: Flags
    is_derived: Flags
    true_votes: Ids
    false_votes: Ids
    statement: Ids


class Users(NamedTuple):
    names: tuple[str, ...]
    reliabilities: Floats  # rows of the fields of `Reliability`; NaN for someone who has no votes left


class Base(NamedTuple):
    rows: NDArray[Any]  # `Records` row by row, which a search finds in one cache line; sorted by `high`
    starts: Ids  # where each value of the key's leading bits starts, which leaves a search a step or two
    users: Users
    ranked: Sorted

    @staticmethod
    def of(records: Records, users: Users, ranked: Sorted) -> "Base":
        order = np.argsort(records.high)
        columns = records._asdict()
        layout = [(name, column.dtype) for name, column in columns.items()]
        rows = np.zeros(len(order), np.dtype(layout, align=True))
        for name, column in columns.items():
            rows[name] = column.take(order)
        bits = max(1, len(order).bit_length())
        sizes = np.bincount((records.high >> np.uint64(64 - bits)).astype(np.intp), minlength=1 << bits)
        return Base(rows, np.cumulative_sum(sizes, dtype=np.int32, include_initial=True), users, ranked)


class Overlay(NamedTuple):
    """What has changed since the base was made."""

    records: Records
    users: Users
    triples: Ids  # of the records
    spellings: Spellings = NO_SPELLINGS  # for the statements that the base lacks

    @property
    def size(self) -> int:
        return len(self.records.statement) + len(self.users.names)

    def then(self, later: "Overlay") -> "Overlay":
        kept = ~np.isin(self.records.statement, later.records.statement)
        columns: Iterable[tuple[Any, Any]] = zip(self.records, later.records, strict=True)
        names = self.users.names + later.users.names
        rows = dict(zip(names, range(len(names)), strict=True))
        reliabilities = np.concatenate([self.users.reliabilities, later.users.reliabilities])
        return Overlay(
            Records._make(np.concatenate([old[kept], new]) for old, new in columns),
            Users(tuple(rows), reliabilities[list(rows.values())]),
            np.concatenate([self.triples.compress(kept, axis=0), later.triples]),
            self.spellings,
        )


class Lookup:
    def __init__(self, base: Base, overlay: Overlay | None = None) -> None:
        self.base = base
        self.overlay = overlay or Overlay(
            Records(*(base.rows[name][:0] for name in Records._fields)),
            Users((), np.empty((0, 3))),
            base.ranked.triples[:0],
        )
        records = self.overlay.records
        keys = np.stack([records.high, records.low], axis=1).astype(">u8").view("V16").ravel()
        self._recent = dict(zip(keys.tolist(), range(len(keys)), strict=True))
        self._recent_fields: list[Any] = [column.data for column in records[2:-1]]
        # A memoryview gives up one element several times faster than numpy does.
        views: list[Any] = [base.starts.data, *(base.rows[name].data for name in Records._fields)]
        self._starts, self._high, self._low, *self._fields, self._statement = views
        self._confidence, self._size = self._fields[0], len(base.rows)
        self._shift = 65 - len(base.starts).bit_length()

    def overlaid(self, changed: Overlay, spell: Callable[[Ids], Spellings]) -> "Lookup":
        overlay, holds = self.overlay.then(changed), self.base.ranked.holds
        if not holds(changed.records.statement).all():
            terms = distinct(overlay.triples[~holds(overlay.records.statement)])
            overlay = overlay._replace(spellings=spell(terms))
        return Lookup(self.base, overlay)

    @cached_property
    def ranking(self) -> Ranking:
        records, _, triples, spellings = self.overlay
        return Ranking(self.base.ranked, records.statement, triples, records.confidence, spellings)

    def has_statements_of(self, other: "Lookup") -> bool:
        """Whether it is clear that the same statements hold in both."""
        return self.base is other.base and np.array_equal(self._toggled, other._toggled)

    def confidence(self, key: int) -> float | None:
        if self._recent and (row := self._recent.get(key.to_bytes(16))) is not None:
            value: float = self._recent_fields[0][row]
            return None if isnan(value) else value
        row = self._row(key)
        return None if row is None else self._confidence[row]

    def record(self, key: int) -> Record | None:
        row, fields = self._recent.get(key.to_bytes(16)), self._recent_fields
        if row is None:
            row, fields = self._row(key), self._fields
        return None if row is None or isnan(fields[0][row]) else Record(*[field[row] for field in fields])

    def statement(self, key: int) -> int:
        """Its id in the model."""
        if (row := self._row(key)) is None:
            return int(self.overlay.records.statement[self._recent[key.to_bytes(16)]])
        return int(self._statement[row])

    def reliability(self, user: str) -> Reliability | None:
        return self._users.get(user)

    @cached_property
    def _toggled(self) -> Ids:
        """The statements that have come or gone since the base."""
        records = self.overlay.records
        return np.sort(
            records.statement[self.base.ranked.holds(records.statement) == np.isnan(records.confidence)]
        )

    @cached_property
    def _users(self) -> dict[str, Reliability | None]:
        return {
            name: None if isnan(row[0]) else Reliability(*row)
            for names, reliabilities in (self.base.users, self.overlay.users)
            for name, row in zip(names, reliabilities.tolist(), strict=True)
        }

    def _row(self, key: int) -> int | None:
        high, highs, size = key >> 64, self._high, self._size
        row: int = self._starts[high >> self._shift]
        while row < size and (met := highs[row]) <= high:
            if met == high and self._low[row] == key & _LOW_BITS:
                return row
            row += 1
        return None
