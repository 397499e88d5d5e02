"""A table's cells as text, before they have a meaning."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeAlias

import pyarrow as pa

from oxibelief.formats.columns import find_columns, triple_roles_in
from oxibelief.formats.options import Remarks
from oxibelief.rdf.texts import TEXT, as_texts

Row: TypeAlias = tuple[int, Sequence[str]]  # its number in the file, and its cells

# Titles and notes may fill this many rows above the header.
HEADER_WITHIN = 50

_BATCH = 50_000


@dataclass(frozen=True)
class Grid:
    name: str
    header: Sequence[str]
    columns: Mapping[str, Any]  # role -> chunked Arrow text without nulls
    place: Callable[[int], str]  # the file and line of a row, for messages


def likeliest_header(rows: Iterable[Row], named: Mapping[str, str]) -> Row:
    """The first row that names most of a triple's columns; failing that, the widest."""

    def merit(row: Row) -> tuple[int, int]:
        roles = triple_roles_in(row[1], named)
        return roles, 0 if roles == 3 else sum(map(bool, row[1]))

    return max(rows, key=merit, default=(0, ()))


def grid_of_rows(
    name: str,
    unit: str,
    header: Sequence[str],
    rows: Iterator[Row],
    named: Mapping[str, str],
    remarks: Remarks,
) -> Grid:
    """From the rows below the header. Short rows are filled up with empty cells."""
    positions = find_columns(name, header, named)
    numbers = array("q")

    def fitting() -> Iterator[list[str]]:
        for number, cells in rows:
            if any(cell.strip() for cell in cells[len(header) :]):
                cause = (
                    f"it has {len(cells)} cells and the header has {len(header)}; is a separator not quoted?"
                )
                remarks.reject(f"{name}, {unit} {number}", cause)
            elif any(cells):
                numbers.append(number)
                yield [cells[position] if position < len(cells) else "" for position in positions.values()]

    chunks: dict[str, list[Any]] = {role: [] for role in positions}
    remaining = fitting()
    while batch := list(islice(remaining, _BATCH)):
        for role, cells in zip(positions, zip(*batch, strict=True), strict=True):
            chunks[role].append(as_texts(cells))
    columns = {role: pa.chunked_array(parts, TEXT) for role, parts in chunks.items()}
    return Grid(name, header, columns, lambda row: f"{name}, {unit} {numbers[row]}")
