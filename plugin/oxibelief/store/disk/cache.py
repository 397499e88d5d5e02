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
_SMALL_ARRAY, _BLOCK = 1 << 18, 1 << 16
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


def save(content: object, path: Path, label: str = "", *, in_place: bool = False) -> None:
    """With `in_place`, which nobody else may have mapped, a file that differs little is only patched."""
    parts = _parts(content, label)
    if in_place and path.exists() and _patched(path, parts):
        return
    unfinished = path.with_suffix(".part")
    try:
        with unfinished.open("wb") as file:
            file.writelines(parts)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _parts(content: object, label: str) -> list[memoryview]:
    """Each large array, the pickle, their sizes, the number of sizes, and a checksum.

    Small arrays change size at every edit. They stay in the pickle, where they displace nothing.
    """
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if not (is_small := buffer.raw().nbytes < _SMALL_ARRAY):
            arrays.append(buffer.raw())
        return is_small

    arrays.append(memoryview(pickle.dumps(content, protocol=5, buffer_callback=stays_inside)))
    parts = [data for array in arrays for data in (array, memoryview(bytes(-len(array) % _ALIGNMENT)))]
    parts.append(memoryview(b"".join(map(_SIZE.pack, [*map(len, arrays), len(arrays)]))))
    checksum = xxh3_128(label.encode())
    for data in parts:
        checksum.update(data)
    return [*parts, memoryview(checksum.digest())]


def _patched(path: Path, parts: list[memoryview]) -> bool:
    """The parts may be mapped from this very file, so all of them are read before anything is written."""
    size, patches = sum(map(len, parts)), {}
    with path.open("r+b", buffering=0) as file:
        offset = 0
        for block in (part[at : at + _BLOCK] for part in parts for at in range(0, len(part), _BLOCK)):
            if file.read(len(block)) != (data := block.tobytes()):
                patches[offset] = data
                if len(patches) * _BLOCK > size // 4:
                    return False
            offset += len(block)
    with path.open("r+b") as file:
        for offset, data in patches.items():
            file.seek(offset)
            file.write(data)
        file.truncate(size)
    return True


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
        *arrays, head = (data[start : start + size] for size, start in zip(sizes, starts, strict=False))
        return _DataUnpickler(BytesIO(head), buffers=arrays).load()
    except (OSError, ValueError, struct.error, pickle.UnpicklingError) as error:
        raise DamagedCacheError(f"{path}: {error}") from error
