"""Read CSV and TSV as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from oxibelief.errors import InputError
from oxibelief.formats.columns import find_columns
from oxibelief.formats.grid import HEADER_WITHIN, Grid, Row, grid_of_rows, likeliest_header
from oxibelief.formats.inputs import MB, File
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.rdf.texts import TEXT

_SEPARATORS = ",;\t|"


def read_delimited(file: File, options: ReadOptions, remarks: Remarks) -> Grid:
    content = _as_utf8(file, options, remarks)
    top = io.StringIO(content[:MB].decode("utf-8-sig", "ignore"), newline="")
    lines = list(islice(top, HEADER_WITHIN))
    readings = {
        (number, tuple(next(csv.reader([line[:100_000]], delimiter=separator)))): separator
        for separator in reversed(_SEPARATORS)
        for number, line in enumerate(lines, 1)
    }
    header_line, header = likeliest_header(sorted(readings), options.columns)
    positions = find_columns(file.name, header, options.columns)
    separator = readings[header_line, tuple(header)]
    content = _with_literals_quoted(content, separator)

    def rows() -> Iterator[Row]:
        return _rows(file.name, content, separator, header_line)

    # Arrow is far quicker, but takes only rows of equal length, and lets an open quote swallow the rest.
    if content.count(b'"') % 2 == 0:
        with suppress(pa.ArrowInvalid):
            names = [str(position) for position in range(len(header))]
            table = pyarrow.csv.read_csv(
                pa.py_buffer(content),
                pyarrow.csv.ReadOptions(skip_rows=header_line, column_names=names, block_size=4 * MB),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in content),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, TEXT),
                    include_columns=[names[position] for position in set(positions.values())],
                ),
            )
            numbers = cache(lambda: [number for number, cells in rows() if cells])
            columns = {role: table[names[position]] for role, position in positions.items()}
            return Grid(file.name, header, columns, lambda row: f"{file.name}, line {numbers()[row]}")
    return grid_of_rows(file.name, "line", header, rows(), options.columns, remarks)


def _as_utf8(file: File, options: ReadOptions, remarks: Remarks) -> bytes:
    content = file.content.read()
    # A short table's code page is often guessed wrong, so only one is tried.
    unicode, legacy = file.encoding.removesuffix("-sig").replace("-", "_"), options.encoding or "cp1252"
    matches = charset_normalizer.from_bytes(content, cp_isolation=[unicode, legacy], threshold=100)
    # The library ranks by how natural the text looks, but other text is hardly ever valid UTF-8 by chance.
    match = min(matches, key=lambda match: unicode not in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{file.name} is neither Unicode nor {legacy} text; name its --encoding")
    if unicode == "utf_8" and unicode in match.could_be_from_charset:
        return content
    if match.encoding == "cp1252" and not options.encoding:
        remarks.notes.append(f"{file.name} was read as Windows-1252. If that is wrong, name its --encoding")
    return str(match).encode()


def _with_literals_quoted(content: bytes, separator: str) -> bytes:
    """People type `"chat"@fr` into a cell without CSV's own quotes, and CSV would read that as chat@fr."""
    edge = re.escape(separator)
    literal = rf'{edge}("(?>(?:[^"\\\n]+|\\.)*)"(?:@|\^\^)[^{edge}\s"]++)(?!")'.encode()
    return re.sub(literal, lambda cell: b'%s"%s"' % (cell[0][:1], cell[1].replace(b'"', b'""')), content)


def _rows(name: str, content: bytes, separator: str, skipped_lines: int) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    reader = csv.reader(islice(lines, skipped_lines, None), delimiter=separator, strict=True)
    number = skipped_lines + 1
    try:
        for cells in reader:
            yield number, cells
            number = skipped_lines + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {number}: a quote is not closed, or not doubled ({error})") from None
