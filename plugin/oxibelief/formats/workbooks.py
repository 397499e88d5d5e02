"""Read the sheets of an xlsx workbook."""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any
from zipfile import ZipFile

import pyarrow as pa

from oxibelief.errors import InputError, OxibeliefError
from oxibelief.formats.columns import HEADER_WITHIN, find_columns, header_merit, names_a_triple
from oxibelief.formats.grid import UNREADABLE, Grid
from oxibelief.formats.inputs import File, check_expansion
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.typed_tables import cell_text
from oxibelief.rdf.texts import as_texts

_MAX_SHEET_ROWS = 2**20  # Excel's own limit
_NO_VALUE = f"{UNREADABLE}it is a formula with no saved value; open the workbook in a spreadsheet and save it"


def read_workbook(file: File, options: ReadOptions, remarks: Remarks) -> list[Grid]:
    """Every visible sheet that has a triple's columns."""
    import openpyxl

    try:
        with ZipFile(file.content) as archive, warnings.catch_warnings(action="ignore"):
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise InputError(
                    f"{file.name} is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV"
                )
            unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(file.name, file.content.seek(0, os.SEEK_END), unpacked, options)
            values = openpyxl.load_workbook(file.content, read_only=True, data_only=True)
            formulas = cache(lambda: openpyxl.load_workbook(file.content, read_only=True))
            return _grids(file.name, values.worksheets, formulas, options, remarks)
    except OxibeliefError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(f"{file.name} is not a readable xlsx workbook: {error}") from error


def _grids(
    name: str, sheets: list[Any], formulas: Callable[[], Any], options: ReadOptions, remarks: Remarks
) -> list[Grid]:
    grids, headers = [], []
    for sheet in sheets:
        place = f"{name}, sheet {sheet.title!r}"
        if sheet.sheet_state != "visible":
            remarks.notes.append(f"{place} was left out: it is hidden")
            continue
        top = [(0, list(options.header))] if options.header else []
        top = top or list(enumerate(([*map(_text, row)] for row in islice(_rows(sheet), HEADER_WITHIN)), 1))
        above, header = max(top, key=lambda row: header_merit(row[1], options.columns), default=(0, []))
        headers.append(header)
        if names_a_triple(header, options.columns):
            grids.append(_grid(place, sheet, formulas, header, above))
        elif header:
            remarks.notes.append(f"{place} was left out: it has no subject, predicate and object")
    if not grids:
        likeliest = max(headers, key=lambda row: header_merit(row, options.columns), default=[])
        find_columns(f"{name}, in its visible sheets,", likeliest, options.columns)
    return grids


def _grid(place: str, sheet: Any, formulas: Callable[[], Any], header: list[str], above: int) -> Grid:
    """A note beside the table cannot be a cell that has slipped, so it is ignored."""
    numbers, blanks = [], set()
    columns: list[list[str]] = [[] for _ in header]
    for number, row in islice(enumerate(_rows(sheet), 1), above, None):
        if row:
            for at, cells in enumerate(columns):
                cells.append(_text(row[at]) if at < len(row) else "")
                if (
                    at < len(row)
                    and row[at].value is None
                    and row[at].data_type == "n"
                    and hasattr(row[at], "row")
                ):
                    blanks.add((number, at))
            numbers.append(number)
    if (
        blanks
    ):  # only a second reading tells a formula that was never calculated from a cell with just a style
        position = {number: at for at, number in enumerate(numbers)}
        for number, row in enumerate(_rows(formulas()[sheet.title]), 1):
            for at, cell in enumerate(row):
                if cell.data_type == "f" and (number, at) in blanks:
                    columns[at][position[number]] = _NO_VALUE
    texts = [pa.chunked_array([as_texts(cells)]) for cells in columns]
    return Grid(place, header, texts.__getitem__, lambda row: f"{place}, row {numbers[row]}")


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some writers state a wrong size
    return islice(sheet.rows, _MAX_SHEET_ROWS)


def _text(cell: Any) -> str:
    if type(cell.value) is int and cell.value >= 0 and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))  # a code, shown with its leading zeros
    return cell_text(cell.value)
