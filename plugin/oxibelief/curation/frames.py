"""Lists of results as flat data frames."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from oxibelief.curation.naming import Statement, Term
from oxibelief.formats.optional import import_pandas
from oxibelief.formats.outputs import as_cells
from oxibelief.rdf.texts import as_texts

_hints = cache(get_type_hints)


def to_frame(items: Iterable[Any], kind: type | None = None) -> Any:
    """A pandas data frame with a row for each result. `kind` gives the columns when there are none."""
    rows = [item.record() if hasattr(item, "record") else flat(type(item), item) for item in items]
    return import_pandas().DataFrame(rows, columns=list(flat(kind, None)) if kind and not rows else None)


def flat(kind: Any, value: Any, name: str = "") -> dict[str, Any]:
    """The columns follow from the annotation, so they are the same where the value is None."""
    if get_origin(kind) in (Union, UnionType):
        kind = next(each for each in get_args(kind) if each is not NoneType)
    if kind is Statement:
        prefix = "" if name in ("", "statement") else f"{name}_"
        return {f"{prefix}{column}": cell for column, cell in _statement(value).items()}
    if kind is Term or not (is_dataclass(kind) or hasattr(kind, "_fields")):
        return {name or "value": _cell(value)}
    columns: dict[str, Any] = {}
    for field, hint in _hints(kind).items():
        inner = field if not name else name if field == "mean" else f"{name}_{field}"
        columns |= flat(hint, getattr(value, field, None), inner)
    return columns


def _statement(statement: Statement | None) -> dict[str, Any]:
    """Its terms are written as a vote table has them, so that the frame can be filled in and loaded."""
    names = "subject", "predicate", "object", "statement", "confidence", "is_asserted"
    if statement is None:
        return dict.fromkeys(names)
    terms = as_cells(as_texts(statement.triple)).to_pylist()
    return dict(
        zip(names, (*terms, str(statement), statement.confidence, statement.is_asserted), strict=True)
    )


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return "; ".join(str(_cell(each)) for each in value)
    if isinstance(value, Term):
        return value.name
    if is_dataclass(value) and type(value).__str__ is object.__str__:  # such as a premise
        return _cell(getattr(value, fields(value)[0].name))
    return value.value if isinstance(value, Enum) else value
