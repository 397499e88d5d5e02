"""Hash index kernels: open addressing over distinct keys, and a chain through the rows that share a key."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import inlined, kernel, prefetch, subkernel
from oxibelief.arrays.types import Ids

EMPTY = -1

_BLOCK = 64  # keys that are looked up together


class Index(NamedTuple):
    columns: Ids  # the columns that make up the key
    slots: Ids  # the newest row of each key; the length is a power of two
    older: Ids  # for each row, the previous row with the same key


@subkernel
def _home_slots(slots: Ids, rows: Ids, keys: Ids, key_columns: Ids, homes: Ids) -> None:
    """Where the search for each key starts. Those slots and their rows are fetched side by side."""
    for at in range(len(keys)):
        mixed = np.uint64(0)
        for position in range(len(key_columns)):
            mixed = (mixed ^ np.uint64(keys[at, key_columns[position]])) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        homes[at] = np.int64(mixed >> np.uint64(1)) & (len(slots) - 1)
        prefetch(slots, homes[at])
    for at in range(len(keys)):
        prefetch(rows, slots[homes[at]] * rows.shape[1])


@inlined
def _find_slot(slots: Ids, columns: Ids, rows: Ids, keys: Ids, at: int, key_columns: Ids, slot: int) -> int:
    """From `slot` on, the one with the key `keys[at, key_columns]`, or the empty one where it belongs."""
    while True:
        row, differs = slots[slot], 0
        if row == EMPTY:
            return slot
        for position in range(len(key_columns)):
            differs |= rows[row, columns[position]] ^ keys[at, key_columns[position]]
        if not differs:
            return slot
        slot = (slot + 1) & (len(slots) - 1)


@kernel
def link_rows(index: Index, rows: Ids, start: int, stop: int) -> None:
    (columns, slots, older), homes = index, np.empty(_BLOCK, np.int32)
    for first in range(start, stop, _BLOCK):
        last = min(first + _BLOCK, stop)
        _home_slots(slots, rows, rows[first:last], columns, homes)
        for row in range(first, last):
            slot = _find_slot(slots, columns, rows, rows, row, columns, homes[row - first])
            older[row], slots[slot] = slots[slot], row


@kernel
def unlink_rows(index: Index, rows: Ids, start: int, stop: int) -> None:
    """Undo `link_rows`. Going backwards leaves no gap in the probes of an older key."""
    (columns, slots, older), homes = index, np.empty(1, np.int32)
    for row in range(stop - 1, start - 1, -1):
        _home_slots(slots, rows, rows[row : row + 1], columns, homes)
        slots[_find_slot(slots, columns, rows, rows, row, columns, homes[0])] = older[row]


@kernel
def intern_rows(index: Index, rows: Ids, size: int, keys: Ids, found: Ids) -> int:
    """Append the keys that are new, note each key's row in `found`, and return the new size."""
    columns, slots, older = index
    for first in range(0, len(keys), _BLOCK):
        last = min(first + _BLOCK, len(keys))
        _home_slots(slots, rows, keys[first:last], columns, found[first:last])
        for at in range(first, last):
            slot = _find_slot(slots, columns, rows, keys, at, columns, found[at])
            if slots[slot] == EMPTY:
                for column in range(len(columns)):
                    rows[size, column] = keys[at, column]
                older[size], slots[slot] = EMPTY, size
                size += 1
            found[at] = slots[slot]
    return size


@kernel
def newest_rows(index: Index, rows: Ids, keys: Ids, key_columns: Ids, found: Ids) -> None:
    columns, slots, _ = index
    for first in range(0, len(keys), _BLOCK):
        last = min(first + _BLOCK, len(keys))
        _home_slots(slots, rows, keys[first:last], key_columns, found[first:last])
        for at in range(first, last):
            found[at] = slots[_find_slot(slots, columns, rows, keys, at, key_columns, found[at])]


@kernel
def follow_chains(older: Ids, heads: Ids, owners: Ids, found: Ids, most: int) -> int:
    """List the rows of each chain as far as there is room, and count them up to just past `most`."""
    count = 0
    for at in range(len(heads)):
        row = heads[at]
        while row != EMPTY and count <= most:
            if count < len(found):
                owners[count] = at
                found[count] = row
            count += 1
            row = older[row]
    return count
