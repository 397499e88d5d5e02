"""Read JSON Lines, and JSON lists of records or of rows."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa

from oxibelief.errors import InputError, LimitError
from oxibelief.formats.columns import TRIPLE, header_merit, listed, names_a_triple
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
            unit, values = "line", _lines(file.name, content, remarks)
        else:
            unit, values = "item", _document(file.name, content)
        numbered = list(_unwrapped(file.name, values, options, remarks))
        if unit == "item" and len(values) == 1:
            numbered = list(enumerate((item for _, item in numbered), 1))
    except RecursionError:
        raise LimitError(f"{file.name}: its JSON nests too deeply for a table") from None
    header: list[str] = list(options.header)
    first = numbered[0][1] if numbered else None
    if isinstance(first, list) and not header:
        if all(isinstance(cell, str) for cell in first) and names_a_triple(first, options.columns):
            header = numbered.pop(0)[1]
        else:  # a fourth value of 0 or 1 could as well be a vote
            has_score = any(isinstance(row, list) and "." in str(row[3:4]) for _, row in numbered)
            header = [*TRIPLE, "score"] if has_score else [*TRIPLE]
    numbers, records = [], []
    for number, item in numbered:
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


def _document(name: str, content: bytes) -> dict[int, Any]:
    try:
        document = _decode(content.decode())
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: bad JSON: {error.msg}") from None
    return dict(enumerate(document if isinstance(document, list) else [document], 1))


def _unwrapped(
    name: str, values: Mapping[int, Any], options: ReadOptions, remarks: Remarks
) -> Iterator[tuple[int, Any]]:
    """Each value itself, or the triples in it if it is like {"text": …, "triples": […]}."""
    is_triple = cache(lambda keys: names_a_triple(keys, options.columns))

    def holds_triples(value: Any) -> bool:
        first = value[0] if isinstance(value, list) and value else None
        return isinstance(first, list) or (isinstance(first, dict) and is_triple(tuple(first)))

    unused: dict[str, None] = {}
    for number, value in values.items():
        if not isinstance(value, dict) or is_triple(tuple(value)):
            yield number, value
            continue
        keys = [key for key, each in value.items() if holds_triples(each)]
        if len(keys) > 1:
            raise InputError(f"{name} has lists of triples under both {keys[0]!r} and {keys[1]!r}; keep one")
        # A text may have given no triple.
        if keys or ([] in value.values() and not header_merit([*value], options.columns)[0]):
            unused |= {key: None for key, each in value.items() if key not in keys and each != []}
            yield from ((number, item) for key in keys for item in value[key])
        else:
            yield number, value
    if unused:
        remarks.notes.append(f"Keys of {name} that were not used: {listed(list(unused))}")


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
