"""Refuse the quotes that a CSV parser would drop, or let swallow other rows, without a word."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.grid import Grid

_ADVICE = "Put the whole cell in quotes, and double each quote inside it"


def is_quoted(name: str, body: bytes, separator: str, first_line: int) -> bool:
    """Whether quotes enclose cells, as in RFC 4180, or are text, as in `"chat"@fr`. A file keeps to one."""
    if b'"' not in body or (body.startswith(b"?") and separator == "\t"):  # SPARQL's results hold Turtle
        return False
    ends, whole = rf"\{separator}\r\n", pa.array([body], pa.large_binary())
    enclosed, typed = r'"(?:[^"]|"")*" *', rf'"(?:[^"\\{ends}]|\\[^{ends}])*"(?:[^"{ends}][^{ends}]*)?'
    faults = []
    for cell in (enclosed, typed):
        good = rf'\A(?:(?:{cell}|[^"{ends}][^{ends}]*)?(?:[{ends}]|\z))*'
        if not (rest := len(pc.replace_substring_regex(whole, good, "")[0].as_py())):
            return cell is enclosed
        faults.append(first_line + len(body[: len(body) - rest + 1].splitlines()) - 1)
    raise InputError(f"{name}, line {faults[0]}: a quote is not closed, or not doubled. {_ADVICE}")


def merges_cells(row: Any, separator: str) -> bool:
    """Whether a short row would have the header's width but for its quotes, which may then be stray."""
    fits: bool = row.actual_columns < row.expected_columns == row.text.count(separator) + 1
    return fits and (separator == "\t" or f"{separator} " not in row.text)


def refuse_swallowed_rows(grid: Grid, separator: str) -> None:
    """Two stray quotes make one valid cell of all between them.

    Such a cell has a full row's separators for each line break, or some that are not spaced as in prose.
    """
    per_row, tight = len(grid.header) - 1, r"\t" if separator == "\t" else rf"\{separator}(?:\S|\z)"
    for at in range(len(grid.header)):
        cells = grid.column(at)
        rows = pc.indices_nonzero(pc.match_substring_regex(cells, r"[\r\n]").combine_chunks())
        breaks, every, unspaced = (
            pc.count_substring_regex(cells.take(rows), pattern).to_numpy()
            for pattern in (r"\r\n?|\n", rf"\{separator}", tight)
        )
        is_rows = (every == breaks * per_row) | (unspaced >= min(max(at, 3), per_row))
        for row in rows.filter(is_rows)[:1].to_pylist():
            raise InputError(
                f"{grid.place(row)}: a quote opens a cell that takes in what look like further rows. "
                f"{_ADVICE}. If it is one cell, save the table as xlsx, Parquet or JSON Lines"
            )
