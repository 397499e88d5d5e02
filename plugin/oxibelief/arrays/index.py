"""Hash index kernels: open addressing over distinct keys, and a chain through the rows that share a key."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import inlined, kernel
from oxibelief.arrays.types import Ids

EMPTY = -1


class Index(NamedTuple):
    columns: Ids  # the columns that make up the key
    slots: Ids  # the newest row of each key; the length is a power of two
    older: Ids  # for each row, the previous row with the same key


@inlined
def find_slot(index: Index, rows: Ids, keys: Ids, at: int, key_columns: Ids) -> int:
    """The slot that holds the key `keys[at, key_columns]`, or the empty one where it belongs."""
    mixed = np.uint64(0)
    for column in key_columns:
        mixed = (mixed ^ np.uint64(keys[at, column])) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    mask = len(index.slots) - 1
    slot = np.int64(mixed >> np.uint64(1)) & mask
    while True:
        row = index.slots[slot]
        if row == EMPTY:
            return int(slot)
        same = True
        for position in range(len(key_columns)):
            same &= rows[row, index.columns[position]] == keys[at, key_columns[position]]
        if same:
            return int(slot)
        slot = (slot + 1) & mask


@kernel
def link_rows(index: Index, rows: Ids, start: int, stop: int) -> None:
    for row in range(start, stop):
        slot = find_slot(index, rows, rows, row, index.columns)
        index.older[row] = index.slots[slot]
        index.slots[slot] = row


@kernel
def unlink_rows(index: Index, rows: Ids, start: int, stop: int) -> None:
    """Undo `link_rows`. Going backwards leaves no gap in the probes of an older key."""
    for row in range(stop - 1, start - 1, -1):
        index.slots[find_slot(index, rows, rows, row, index.columns)] = index.older[row]


@kernel
def intern_rows(index: Index, rows: Ids, size: int, keys: Ids, found: Ids) -> int:
    """Append the keys that are new, note each key's row in `found`, and return the new size."""
    for at in range(len(keys)):
        slot = find_slot(index, rows, keys, at, index.columns)
        if index.slots[slot] == EMPTY:
            for column in index.columns:
                rows[size, column] = keys[at, column]
            index.older[size] = EMPTY
            index.slots[slot] = size
            size += 1
        found[at] = index.slots[slot]
    return size


@kernel
def newest_rows(index: Index, rows: Ids, keys: Ids, key_columns: Ids, found: Ids) -> None:
    for at in range(len(keys)):
        found[at] = index.slots[find_slot(index, rows, keys, at, key_columns)]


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
