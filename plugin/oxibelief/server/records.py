"""Results as JSON, and back again by their annotations."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from math import isfinite, nan
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from oxibelief.arrays.types import Flags, Floats, Ids

_ARRAYS = {Floats: np.float64, Flags: np.bool_, Ids: np.int32}


def to_json(value: Any, *, whole: bool = False) -> Any:
    """Dataclasses and named tuples become objects of their fields, and a number that is not finite null.

    What has a `record` method is shown as that, unless it is wanted `whole`, for `from_json`.
    """
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if not whole and hasattr(value, "record"):
        value = value.record()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {name: to_json(each, whole=whole) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(each, whole=whole) for each in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def from_json(kind: Any, content: Any) -> Any:
    if content is None:
        return nan if kind is float else None
    if kind in _ARRAYS:
        return np.array(content, _ARRAYS[kind])
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        # What needs rebuilding is only ever in a union with None.
        return from_json(next(each for each in arguments if each is not NoneType), content)
    if origin is tuple and arguments[-1] is not ...:
        return tuple(from_json(*pair) for pair in zip(arguments, content, strict=True))
    if origin and issubclass(origin, list | tuple):
        return origin(from_json(arguments[0], item) for item in content)
    if origin and issubclass(origin, Mapping):
        return {name: from_json(arguments[1], item) for name, item in content.items()}
    if isinstance(kind, type) and issubclass(kind, list):
        return kind(from_json(vars(kind)["item"], item) for item in content)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return kind(content)
    if isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields")):
        return kind(**{name: from_json(_hints(kind)[name], item) for name, item in content.items()})
    return content


_hints = cache(get_type_hints)
