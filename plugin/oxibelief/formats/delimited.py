"""Split CSV and TSV into cells."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from oxibelief.formats.columns import find_header
from oxibelief.formats.grid import Grid
from oxibelief.formats.inputs import MB, File, as_utf8
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.quoting import is_quoted, merges_cells, refuse_swallowed_rows
from oxibelief.rdf.texts import TEXT


def read_delimited(file: File, options: ReadOptions, remarks: Remarks) -> Grid:
    content = as_utf8(file, options)
    above, header, separator = find_header(file.name, content, options)
    body, first, width = content[len(above) :], len(above.splitlines()) + 1, len(header)
    quote, end = is_quoted(file.name, body, separator, first) and '"', "\n" if b"\n" in body else "\r"
    table, ragged = _split(body or b"\n", width, separator, quote)
    faults, fitted = {}, []
    for row in ragged:  # writers leave out the empty cells at the end of a row, or add some
        text = row.text.rstrip(f"{separator} ") if row.actual_columns > width else row.text
        count = row.actual_columns - row.text.count(separator, len(text))
        if count > width or merges_cells(row, separator):
            faults[row.number - 1] = f"it has {count} cells, not {width}; is a quote missing, or stray?"
            text, count = f'"{end * text.count(end)}"' if quote else "", 1
        fitted.append(f"{text}{separator * (width - count)}\n")
    if ragged:
        gaps = [row.number - 1 - at for at, row in enumerate(ragged)]
        order = np.insert(np.arange(len(table)), gaps, len(table) + np.arange(len(ragged)))
        table = pa.concat_tables([table, _split("".join(fitted).encode(), width, separator, quote)[0]]).take(
            order
        )

    lines = cache(
        lambda: np.cumsum([first, *(1 + np.sum([pc.count_substring(each, end) for each in table], 0))])
    )
    top = 0 if options.header else 1
    grid = Grid(
        file.name,
        header,
        lambda at: table[at][top:],
        lambda row: f"{file.name}, line {lines()[top + row]}",
        above.decode(),
        quotes_enclose=bool(quote) if b'"' in body else None,
    )
    if quote and body.count(end.encode(), 0, -1) >= len(table):
        refuse_swallowed_rows(grid, separator)
    for at, cause in faults.items():
        remarks.reject(grid.place(at - top), cause)
    return grid


def _split(text: bytes, width: int, separator: str, quote: str | bool) -> tuple[Any, list[Any]]:
    """The rows of this width, and the others. Only on one thread does Arrow say where those were."""
    names = list(map(str, range(width)))
    ragged: list[Any] = []
    reading = csv.ReadOptions(
        column_names=names, block_size=min(len(text) + MB, 1024 * MB), use_threads=False
    )
    parsing = csv.ParseOptions(
        delimiter=separator, quote_char=quote, newlines_in_values=True, ignore_empty_lines=False
    )
    parsing.invalid_row_handler = lambda row: ragged.append(row) or "skip"  # type: ignore[func-returns-value]
    types = csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT))
    return csv.read_csv(pa.py_buffer(text), reading, parsing, types), ragged
