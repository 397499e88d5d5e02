"""An append-only table of integer rows with hash indexes.

A row's number is its id and never changes. Every operation takes whole arrays and costs in proportion to
what goes in and comes out, so the same code serves a million rows and a single edit.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oxibelief.arrays.index import (
    EMPTY,
    Index,
    follow_chains,
    intern_rows,
    link_rows,
    newest_rows,
    unlink_rows,
)
from oxibelief.arrays.types import Ids

T = TypeVar("T", bound=np.generic)

_UNLIMITED = 2**62


class TooManyMatchesError(Exception):
    """A join would return more rows than its caller allows."""


def grown(array: NDArray[T], size: int, fill: Any = 0) -> NDArray[T]:
    """`array` if it has `size` rows, or else a copy with room to spare, padded with `fill`."""
    if len(array) >= size:
        return array
    larger = np.zeros(
        (size + size // 4 + 16, *array.shape[1:]), array.dtype
    )  # takes memory only once written
    larger[: len(array)] = array
    if np.any(fill):
        larger[len(array) :] = fill
    return larger


def read_only(array: NDArray[T]) -> NDArray[T]:
    view = array.view()
    view.flags.writeable = False
    return view


class Column(Generic[T]):
    """A value for each row of a table. Reading gives a writable view, valid until rows are added."""

    def __init__(self, dtype: type[T], fill: Any = 0) -> None:
        self.dtype = dtype
        self.fill = fill

    def __set_name__(self, owner: "type[Table]", name: str) -> None:
        self._name = name
        owner.columns = owner.columns | {name: self}

    def __get__(self, table: "Table", owner: type) -> NDArray[T]:
        values = table.values.get(self._name)
        if values is None or len(values) < table.size:
            before = np.empty(0, self.dtype) if values is None else values
            values = table.values[self._name] = grown(before, table.size, self.fill)
        return values[: table.size] if table.is_writable else read_only(values[: table.size])


class Table:
    columns: ClassVar[dict[str, Column[Any]]] = {}
    is_writable: ClassVar[bool] = True

    def __init__(self, width: int) -> None:
        self.size = 0
        self.values: dict[str, NDArray[Any]] = {}
        self._rows: Ids = np.empty((0, width), np.int32)
        self._whole = tuple(range(width))
        self._indexes: dict[tuple[int, ...], tuple[Index, int]] = {}
        self._undo: tuple[int, list[tuple[Ids, dict[str, NDArray[Any]]]]] | None = None  # see `savepoint`

    def __len__(self) -> int:
        return self.size

    @property
    def rows(self) -> Ids:
        return self._rows[: self.size] if self.is_writable else read_only(self._rows[: self.size])

    def read_only(self) -> Self:
        """The same table, whose rows and columns cannot be written to."""
        class_: type = type(self)
        view: Self = object.__new__(_read_only_class(class_))
        view.__dict__ = self.__dict__
        return view

    def bare(self) -> dict[str, Any]:
        """Its attributes, without the room to grow and the indexes, both of which come back when needed."""
        values = {name: column[: self.size] for name, column in self.values.items()}
        return vars(self) | {"_rows": self._rows[: self.size], "values": values, "_indexes": {}}

    def append(self, rows: Ids) -> Ids:
        assert self.is_writable
        start, self.size = self.size, self.size + len(rows)
        self._rows = grown(self._rows, self.size)
        self._rows[start : self.size] = rows
        return np.arange(start, self.size, dtype=np.int32)

    def intern(self, rows: ArrayLike) -> Ids:
        """The id of each row, appending those that are new."""
        assert self.is_writable
        keys = _as_keys(rows, len(self._whole))
        found = np.empty(len(keys), np.int32)
        if len(keys):
            index = self._index(self._whole, self.size + len(keys))
            self._rows = grown(self._rows, self.size + len(keys))
            self.size = intern_rows(index, self._rows, self.size, keys, found)
            self._indexes[self._whole] = index, self.size
        return found

    def find(self, keys: ArrayLike, columns: tuple[int, ...] | None = None) -> Ids:
        """The newest row with each key in `columns` (by default, all of them), or -1."""
        columns = columns or self._whole
        wanted = _as_keys(keys, len(columns))
        found = np.empty(len(wanted), np.int32)
        if not self.size:
            found[:] = EMPTY
        elif len(wanted):
            key_columns = np.arange(len(columns), dtype=np.int32)
            newest_rows(self._index(columns, self.size), self._rows, wanted, key_columns, found)
        return found

    def match(self, columns: tuple[int, ...], keys: ArrayLike, most: int = _UNLIMITED) -> tuple[Ids, Ids]:
        """Join: for every row that has one of `keys` in `columns`, the key's position and the row's id."""
        heads = self.find(keys, columns)
        if not len(heads) or not self.size:
            return heads[:0], heads[:0]
        older = self._indexes[columns][0].older
        room = 2 * len(heads) + 64
        while True:
            owners, found = np.empty(room, np.int32), np.empty(room, np.int32)
            count = follow_chains(older, heads, owners, found, most)
            if count > most:
                raise TooManyMatchesError
            if count <= room:
                return owners[:count], found[:count]
            room = count

    def truncate(self, size: int) -> None:
        """Forget the rows from `size` on. Nothing may refer to them."""
        assert self.is_writable
        for columns, (index, linked) in self._indexes.items():
            if linked > size:
                unlink_rows(index, self._rows, size, linked)
                self._indexes[columns] = index, size
        for name, values in self.values.items():
            values[size : self.size] = self.columns[name].fill
        self.size = size

    def remember(self, ids: Ids) -> None:
        """Call this before changing the values of rows, so that a `savepoint` can restore them."""
        if self._undo and len(ids := ids[ids < self._undo[0]]):
            self._undo[1].append((ids, {name: getattr(self, name)[ids] for name in self.columns}))

    @contextmanager
    def savepoint(self, refusal: type[Exception]) -> Iterator[None]:
        """If the block raises `refusal`, drop the rows that it added and restore those it remembered."""
        size, remembered = self._undo = self.size, []
        try:
            yield
        except refusal:
            self.truncate(size)
            for ids, before in reversed(remembered):
                for name, values in before.items():
                    getattr(self, name)[ids] = values
            raise
        finally:
            self._undo = None

    def _index(self, columns: tuple[int, ...], room: int) -> Index:
        """The index on `columns`, built on first use and brought up to date, with room for `room` rows."""
        index, linked = self._indexes.get(columns, (None, 0))
        if index is None or 4 * room > 3 * len(index.slots):
            slots = np.full(1 << (room + room // 2 + 8).bit_length(), EMPTY, np.int32)
            index, linked = Index(np.array(columns, np.int32), slots, np.empty(0, np.int32)), 0
        if len(index.older) < room:
            index = index._replace(older=grown(index.older, room))
        if linked < self.size:
            link_rows(index, self._rows, linked, self.size)
        self._indexes[columns] = index, self.size
        return index


@contextmanager
def savepoint(refusal: type[Exception], *owners: object) -> Iterator[None]:
    """The same for these objects: their tables, those tables' own, and which value each attribute has."""
    attributes = [(owner, dict(vars(owner))) for owner in owners]
    tables = [value for _, values in attributes for value in values.values() if isinstance(value, Table)]
    tables += [value for table in tables for value in vars(table).values() if isinstance(value, Table)]
    with ExitStack() as stack:
        for table in dict.fromkeys(tables):
            stack.enter_context(table.savepoint(refusal))
        try:
            yield
        except refusal:
            for owner, values in attributes:
                vars(owner).update(values)
            raise


@cache
def _read_only_class(class_: type) -> Any:
    return type(class_.__name__, (class_,), {"is_writable": False})


def _as_keys(keys: ArrayLike, width: int) -> Ids:
    # One layout, and writable, so that each kernel compiles once.
    return np.require(keys, np.int32, ["C", "W"]).reshape(-1, width)
