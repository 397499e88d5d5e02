"""Names for the array types that recur."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[np.int32]
Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.int8]
Words: TypeAlias = NDArray[np.uint64]

NO_IDS: Ids = np.empty(0, np.int32)


def ids_where(flags: Flags) -> Ids:
    return np.flatnonzero(flags).astype(np.int32)


def distinct(*groups: Ids) -> Ids:
    """The sorted union. Sorting is several times faster here than the hashing in `np.unique`."""
    ids = np.sort(np.concatenate([NO_IDS, *groups], axis=None))
    first = np.ones(len(ids), np.bool_)
    first[1:] = ids[1:] != ids[:-1]
    return ids[first]


def ranges(starts: Ids, lengths: Ids) -> Ids:
    """`range(start, start + length)` for each pair, end to end."""
    shift: Ids = starts + lengths - lengths.cumsum(dtype=np.int32)
    return shift.repeat(lengths) + np.arange(lengths.sum(), dtype=np.int32)
