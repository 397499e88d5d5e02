"""Saves a tree of this package's objects, and maps its arrays back into memory without copying them.

A file is one frame, and a log is many. A frame holds its size, the tree as JSON, the bytes of each array, and
a checksum. Reading one calls no constructor, so opening a stranger's store runs no code of theirs.
"""

import json
import mmap
import struct
from collections.abc import Iterator
from enum import Enum
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

_SIZES = struct.Struct("<QQ")  # of the frame, and of its JSON
_CHECKSUM_BYTES = 16
_ALIGNMENT = 64

_SCALARS = {type(None), bool, int, float, str}
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_DATA_MODULES = tuple(
    f"oxibelief.{name}" for name in ("arrays.", "closure.", "grounding.", "inference.", "settings", "store.")
)


class DamagedFileError(Exception):
    """The file is missing, altered, or was saved under another label."""


def save(content: object, path: Path, label: str = "") -> None:
    """Under a new name, if anyone may have the file mapped: Windows cannot replace such a file."""
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        file.writelines(frame(content, label))


def load(path: Path, label: str = "", *, verify: bool = True) -> Any:
    """Its arrays can be written to, which does not change the file."""
    try:
        with path.open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    except (OSError, ValueError) as error:
        raise DamagedFileError(f"{path}: {error}") from error
    return _read_frame(whole, label, verify)[0]


def frame(content: object, label: str = "") -> list[memoryview]:
    """The parts of its frame, which share the memory of its arrays."""
    encoder = _Encoder()
    tree = json.dumps(encoder.encode(content), separators=(",", ":"), check_circular=False).encode()
    start = _aligned(_SIZES.size + len(tree))
    size = start + encoder.size + _CHECKSUM_BYTES
    parts = [memoryview((_SIZES.pack(size, len(tree)) + tree).ljust(start, b"\0")), *encoder.parts]
    checksum = xxh3_128(label.encode())
    for part in parts:
        checksum.update(part)
    return [*parts, memoryview(checksum.digest())]


def frames(log: bytearray, label: str = "") -> Iterator[tuple[Any, int]]:
    """The content of each frame and where it ends, up to the first that is torn or damaged."""
    whole, end = memoryview(log), 0
    while end < len(whole):
        try:
            content, size = _read_frame(whole[end:], label, verify=True)
        except DamagedFileError:
            return
        end += size
        yield content, end


def array_bytes(content: object) -> int:
    encoder = _Encoder()
    encoder.encode(content)
    return encoder.size


def _read_frame(data: memoryview, label: str, verify: bool) -> tuple[Any, int]:
    try:
        size, tree_size = _SIZES.unpack_from(data)
        body = data[: size - _CHECKSUM_BYTES]
        if verify:
            checksum = xxh3_128(label.encode())
            checksum.update(body)
            if checksum.digest() != data[len(body) : size]:
                raise ValueError("its checksum differs")
        end = _SIZES.size + tree_size
        return _Decoder(body[_aligned(end) :]).decode(json.loads(bytes(body[_SIZES.size : end]))), size
    except (struct.error, ValueError, TypeError, LookupError, ImportError, RecursionError) as error:
        raise DamagedFileError(str(error)) from error


class _Encoder:
    """A scalar is itself, and anything else a list that starts with its kind. What is shared stays shared."""

    def __init__(self) -> None:
        self.parts: list[memoryview] = []
        self.size = 0
        self._seen: dict[int, tuple[int, object]] = {}  # holds on to each value, so that no id is reused

    def encode(self, value: Any) -> Any:
        if type(value) in _SCALARS:
            return value
        if id(value) in self._seen:
            return ["same", self._seen[id(value)][0]]
        node = self._node(value)
        self._seen[id(value)] = len(self._seen), value
        return node

    def _node(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray or isinstance(value, np.generic):
            return ["array" if kind is np.ndarray else "number", *self._array(np.asarray(value, order="C"))]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self.encode, value)]
        if kind is dict:
            return ["dict", *(self.encode(part) for item in value.items() for part in item)]
        name = f"{kind.__module__}:{kind.__qualname__}"
        _data_class(name)
        if isinstance(value, Enum):
            return [name, value.name]
        fields = kind._asdict(value) if issubclass(kind, tuple) else vars(value)  # type: ignore[attr-defined]
        return [name, {field: self.encode(each) for field, each in fields.items()}]

    def _array(self, array: NDArray[Any]) -> list[Any]:
        offset, self.size = self.size, _aligned(self.size + array.nbytes)
        if array.nbytes:
            padding = bytes(self.size - offset - array.nbytes)
            self.parts += array.reshape(-1).view(np.uint8).data, memoryview(padding)
        return [_dtype_tree(array.dtype), array.shape, offset]


class _Decoder:
    def __init__(self, arrays: memoryview) -> None:
        self._arrays = arrays
        self._seen: list[Any] = []

    def decode(self, node: Any) -> Any:
        if type(node) is not list:
            return node
        kind, *parts = node
        if kind == "same":
            return self._seen[parts[0]]
        self._seen.append(value := self._value(kind, parts))
        return value

    def _value(self, kind: str, parts: list[Any]) -> Any:
        if kind in ("array", "number"):
            dtype, shape, offset = parts
            array = np.ndarray(shape, _dtype(dtype), self._arrays, offset)
            return array if kind == "array" else array[()]
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](map(self.decode, parts))
        if kind == "dict":
            each = map(self.decode, parts)
            return dict(zip(each, each, strict=True))
        class_, (content,) = _data_class(kind), parts
        if issubclass(class_, Enum):
            return class_[content]
        fields = {field: self.decode(each) for field, each in dict(content).items()}
        if issubclass(class_, tuple):
            return tuple.__new__(class_, [fields[field] for field in class_._fields])  # type: ignore[attr-defined]
        instance = object.__new__(class_)
        vars(instance).update(fields)
        return instance


@cache
def _data_class(name: str) -> type[Any]:
    module, _, class_name = name.partition(":")
    if module.startswith(_DATA_MODULES):
        found = getattr(import_module(module), class_name, None)
        if isinstance(found, type) and found.__module__ == module:
            return found
    raise TypeError(f"{name} is not plain data")


def _dtype_tree(dtype: np.dtype[Any]) -> Any:
    """Unlike numpy's own description, it keeps whether a record is aligned, which numba compiles for."""
    if dtype.subdtype:
        return [_dtype_tree(dtype.subdtype[0]), dtype.subdtype[1]]
    if dtype.fields:
        return {
            "names": dtype.names,
            "formats": [_dtype_tree(field[0]) for field in dtype.fields.values()],
            "offsets": [field[1] for field in dtype.fields.values()],
            "itemsize": dtype.itemsize,
            "aligned": dtype.isalignedstruct,
        }
    return dtype.str


def _dtype(tree: Any) -> np.dtype[Any]:
    if isinstance(tree, list):
        tree = _dtype(tree[0]), tuple(tree[1])
    elif isinstance(tree, dict):
        tree = tree | {"formats": list(map(_dtype, tree["formats"]))}
    dtype: np.dtype[Any] = np.dtype(tree)
    if dtype.hasobject:
        raise TypeError("An array of objects is not plain data")
    return dtype


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT
