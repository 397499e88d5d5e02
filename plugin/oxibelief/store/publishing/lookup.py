"""The published results of one generation, by statement key: what the SPARQL functions read.

It never changes, so a query that is still running keeps its own generation. The next one shares the large
sorted base and copies only a small overlay.
"""

from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import Flags, Floats, Ids, Words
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


class Base(NamedTuple):
    rows: NDArray[Any]  # `Records` row by row, which a search finds in one cache line; sorted by `high`
    starts: Ids  # where each value of the key's leading bits starts, which leaves a search a step or two
    users: dict[str, Reliability | None]

    @staticmethod
    def of(records: Records, users: dict[str, Reliability | None]) -> "Base":
        order = np.argsort(records.high)
        columns = records._asdict()
        layout = [(name, column.dtype) for name, column in columns.items()]
        rows = np.zeros(len(order), np.dtype(layout, align=True))
        for name, column in columns.items():
            rows[name] = column.take(order)
        bits = max(1, len(order).bit_length())
        sizes = np.bincount((records.high >> np.uint64(64 - bits)).astype(np.intp), minlength=1 << bits)
        return Base(rows, np.cumulative_sum(sizes, dtype=np.int32, include_initial=True), users)


class Overlay(NamedTuple):
    records: dict[int, Record | None]
    statements: dict[int, int]
    users: dict[str, Reliability | None]

    @property
    def size(self) -> int:
        return len(self.records) + len(self.users)


class Lookup:
    def __init__(self, base: Base, overlay: Overlay | None = None) -> None:
        self.base = base
        self.overlay = overlay or Overlay({}, {}, {})
        self._recent = self.overlay.records
        # A memoryview gives up one element several times faster than numpy does.
        views: list[Any] = [base.starts.data, *(base.rows[name].data for name in Records._fields)]
        self._starts, self._high, self._low, *self._fields, self._statement = views
        self._confidence, self._size = self._fields[0], len(base.rows)
        self._shift = 65 - len(base.starts).bit_length()

    def __reduce__(self) -> tuple[Any, ...]:
        return Lookup, (self.base, self.overlay)

    def overlaid(self, changed: Records, users: dict[str, Reliability | None]) -> "Lookup":
        records, statements = dict(self._recent), dict(self.overlay.statements)
        for high, low, *fields, statement in zip(*(column.tolist() for column in changed), strict=True):
            records[high << 64 | low] = None if isnan(fields[0]) else Record(*fields)
            statements[high << 64 | low] = statement
        return Lookup(self.base, Overlay(records, statements, self.overlay.users | users))

    def confidence(self, key: int) -> float | None:
        if key in self._recent:
            record = self._recent[key]
            return record and record.confidence
        row = self._row(key)
        return None if row is None else self._confidence[row]

    def record(self, key: int) -> Record | None:
        if key in self._recent:
            return self._recent[key]
        row = self._row(key)
        return None if row is None else Record(*[field[row] for field in self._fields])

    def statement(self, key: int) -> int:
        """Its id in the model."""
        row = self._row(key)
        return self.overlay.statements[key] if row is None else int(self._statement[row])

    def reliability(self, user: str) -> Reliability | None:
        return self.overlay.users.get(user, self.base.users.get(user))

    def _row(self, key: int) -> int | None:
        high, highs, size = key >> 64, self._high, self._size
        row: int = self._starts[high >> self._shift]
        while row < size and (met := highs[row]) <= high:
            if met == high and self._low[row] == key & _LOW_BITS:
                return row
            row += 1
        return None
