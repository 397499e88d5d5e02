"""Rebuilds the dataclasses that a server sent as JSON."""

from dataclasses import is_dataclass
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints


def from_json(kind: Any, content: Any) -> Any:
    if content is None:
        return None
    if get_origin(kind) in (Union, UnionType):
        # A dataclass is only ever in a union with None, and comes first.
        return from_json(get_args(kind)[0], content)
    if (sequence := get_origin(kind)) in (list, tuple):
        return sequence(from_json(get_args(kind)[0], item) for item in content)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_json(hint, content[name]) for name, hint in get_type_hints(kind).items()})
    return content
