"""Saves objects made of numpy arrays, and maps them back into memory without copying."""

import mmap
import pickle
import struct
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

_ALIGNMENT = 64
_CHECKSUM_BYTES = 16
_SIZE = struct.Struct("<Q")

_NUMPY_NAMES = {"dtype", "ndarray", "scalar", "_frombuffer", "_reconstruct"}
_DATA_MODULES = (
    *(f"oxibelief.{name}" for name in ("arrays.", "closure.", "inference.", "settings")),
    *(f"oxibelief.store.{name}" for name in ("evidence.", "model")),
    *(f"oxibelief.store.publishing.{name}" for name in ("lookup", "publisher")),
    "oxibelief_functions.protocol",
)


class DamagedCacheError(Exception):
    """The file is missing, altered, or was saved under another label."""


class _DataUnpickler(pickle.Unpickler):
    """Builds only arrays and this package's data classes, so that opening a stranger's store runs no code."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _NUMPY_NAMES:
            return super().find_class(module, name)
        if module.startswith(_DATA_MODULES) and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not plain data")


def save(content: object, path: Path, label: str = "") -> None:
    """The file holds the pickle, each array, their sizes, the number of sizes, and a checksum."""
    buffers: list[pickle.PickleBuffer] = []
    parts = [memoryview(pickle.dumps(content, protocol=5, buffer_callback=buffers.append))]
    parts += [buffer.raw() for buffer in buffers]
    sizes = b"".join(map(_SIZE.pack, [*map(len, parts), len(parts)]))
    checksum, unfinished = xxh3_128(label.encode()), path.with_suffix(".part")
    try:
        with unfinished.open("wb") as file:
            for data in (*(data for part in parts for data in (part, bytes(-len(part) % _ALIGNMENT))), sizes):
                checksum.update(data)
                file.write(data)
            file.write(checksum.digest())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def load(path: Path, label: str = "") -> Any:
    """Its arrays can be written to, which does not change the file."""
    try:
        with path.open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        data, checksum = whole[:-_CHECKSUM_BYTES], xxh3_128(label.encode())
        checksum.update(data)
        if checksum.digest() != whole[-_CHECKSUM_BYTES:]:
            raise ValueError("its checksum differs")
        (count,) = _SIZE.unpack(data[-_SIZE.size :])
        sizes = [size for (size,) in _SIZE.iter_unpack(data[-_SIZE.size * (count + 1) : -_SIZE.size])]
        starts = accumulate((size + -size % _ALIGNMENT for size in sizes), initial=0)
        head, *arrays = (data[start : start + size] for size, start in zip(sizes, starts, strict=False))
        return _DataUnpickler(BytesIO(head), buffers=arrays).load()
    except (OSError, ValueError, struct.error, pickle.UnpicklingError) as error:
        raise DamagedCacheError(f"{path}: {error}") from error
