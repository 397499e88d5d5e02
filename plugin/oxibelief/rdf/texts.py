"""Columns of text, held by Arrow."""

import ctypes
import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oxibelief.arrays.types import Flags, Ids, Words
from oxibelief_functions.identity import content_key

Texts: TypeAlias = Any  # a pyarrow.LargeStringArray; pyarrow ships no usable types

TEXT = pa.large_string()

_HASH_BATCH = 100_000


def as_texts(texts: Sequence[str]) -> Texts:
    return pa.array(texts, TEXT)


def release_memory() -> None:
    """Arrow's allocator and the system's each keep what they have freed, where the other cannot use it."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):  # glibc has it
        trim(0)


def to_numpy(array: Any) -> NDArray[Any]:
    return np.asarray(array.to_numpy(zero_copy_only=False))


def flags(booleans: Any) -> Flags:
    return to_numpy(booleans)


def joined(*parts: Texts | str) -> Texts:
    """Concatenate columns and constants, row by row."""
    columns = [pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*columns)


def offsets(texts: Texts) -> NDArray[np.int64]:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def characters(texts: Texts) -> NDArray[np.uint8]:
    """All the texts, end to end, without a copy."""
    if not len(texts):
        return np.empty(0, np.uint8)
    bounds = offsets(texts)
    return np.frombuffer(texts.buffers()[2], np.uint8, bounds[-1] - bounds[0], bounds[0])


def raw_bytes(texts: Texts) -> bytes:
    return characters(texts).tobytes()


def content_keys(texts: Texts) -> Ids:
    """The 128-bit key of each text, as rows of four integers."""
    binary = texts.cast(pa.large_binary())
    keys = bytearray()
    for start in range(0, len(texts), _HASH_BATCH):
        keys += b"".join(map(content_key, to_numpy(binary[start : start + _HASH_BATCH])))
    return np.frombuffer(keys, np.int32).reshape(-1, 4)


def key_iris(namespace: str, keys: Ids | Words) -> Texts:
    """An IRI for each 128-bit key: the namespace and 32 hexadecimal digits."""
    digits = pa.py_buffer(keys.tobytes().hex().encode())
    bounds = pa.py_buffer(np.arange(len(keys) + 1, dtype=np.int64) * 32)
    return joined(f"<{namespace}", pa.Array.from_buffers(TEXT, len(keys), [None, bounds, digits]), ">")
