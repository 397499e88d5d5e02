"""Read JSON Lines, and JSON lists of records or of rows."""

import json
from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from oxibelief.errors import InputError, LimitError
from oxibelief.formats.columns import TRIPLE, names_a_triple
from oxibelief.formats.grid import Grid
from oxibelief.formats.inputs import File, as_utf8
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.syntax import TableFormat
from oxibelief.formats.typed_tables import cell_text
from oxibelief.rdf.texts import as_texts

MAX_KEYS = 1_000

# Numbers keep the digits that they were written with.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode


def read_json_table(file: File, options: ReadOptions, remarks: Remarks) -> Grid:
    content = as_utf8(file, options)
    try:
        if file.format == TableFormat.JSON_LINES:
            unit, numbered = "line", _lines(file.name, content, remarks)
        else:
            unit, numbered = "item", dict(enumerate(_items(file.name, content, options, remarks), 1))
    except RecursionError:
        raise LimitError(f"{file.name}: its JSON nests too deeply for a table") from None
    header: list[str] = list(options.header)
    first = next(iter(numbered.values()), None)
    if isinstance(first, list) and not header:
        if all(isinstance(cell, str) for cell in first) and names_a_triple(first, options.columns):
            header = numbered.pop(next(iter(numbered)))
        else:  # a fourth value of 0 or 1 could as well be a vote
            has_score = any(isinstance(row, list) and "." in str(row[3:4]) for row in numbered.values())
            header = [*TRIPLE, "score"] if has_score else [*TRIPLE]
    numbers, records = [], []
    for number, item in numbered.items():
        if isinstance(item, list) and len(item) <= len(header):
            item = dict(zip(header, item, strict=False))
        if isinstance(item, dict):
            numbers.append(number)
            records.append(item)
        else:
            cause = f"it is no record, nor a list of up to {len(header) or 3} values; name them with --header"
            remarks.reject(f"{file.name}, {unit} {number}", cause)
    return _grid(file.name, records, lambda row: f"{file.name}, {unit} {numbers[row]}")


def _lines(name: str, content: bytes, remarks: Remarks) -> dict[int, Any]:
    items = {}
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if line.strip():
                items[number] = _decode(line.decode())
        except json.JSONDecodeError as error:
            remarks.reject(f"{name}, line {number}", f"bad JSON: {error.msg}")
    return items


def _items(name: str, content: bytes, options: ReadOptions, remarks: Remarks) -> list[Any]:
    """The list itself, or the one in an object such as {"triples": […]}, or a lone record."""
    try:
        document = _decode(content.decode())
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: bad JSON: {error.msg}") from None
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]

    def holds_triples(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else None
        return isinstance(first, list) or (
            isinstance(first, dict) and names_a_triple([*first], options.columns)
        )

    keys = [key for key, value in document.items() if holds_triples(value)]
    if len(keys) > 1:
        raise InputError(f"{name} has lists of triples under both {keys[0]!r} and {keys[1]!r}; keep one")
    if keys and (others := [key for key in document if key not in keys]):
        remarks.notes.append(f"Keys of {name} that were not used: {', '.join(map(repr, others[:20]))}")
    return document[keys[0]] if keys else [document]


def _grid(name: str, records: list[dict[str, Any]], place: Callable[[int], str]) -> Grid:
    header = list(dict.fromkeys(chain.from_iterable(records))) or list(TRIPLE)
    if len(header) > MAX_KEYS:
        raise LimitError(f"{name}: its records have more than {MAX_KEYS:,} different keys")

    @cache
    def column(at: int) -> Any:
        key = header[at]
        try:
            return pa.chunked_array([as_texts([cell_text(record.get(key)) for record in records])])
        except (UnicodeError, RecursionError):
            raise InputError(f"{name} has half a surrogate pair, or too deep a list, under {key!r}") from None

    return Grid(name, header, column, place)
