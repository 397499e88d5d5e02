"""Read tables whose cells have types: workbooks, Parquet files and data frames."""

import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.errors import InputError, OxibeliefError
from oxibelief.formats.columns import find_columns, triple_roles_in
from oxibelief.formats.grid import HEADER_WITHIN, Grid, Row, grid_of_rows, likeliest_header
from oxibelief.formats.inputs import File, Frame, check_expansion
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.rdf.terms import read_term
from oxibelief.rdf.texts import TEXT, as_texts

_MAX_SHEET_ROWS = 2**20  # Excel's own limit


def read_workbook(file: File, options: ReadOptions, remarks: Remarks) -> list[Grid]:
    """Every sheet that has a triple's columns."""
    import openpyxl

    try:
        with ZipFile(file.content) as archive, warnings.catch_warnings(action="ignore"):
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise InputError(
                    f"{file.name} is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV"
                )
            unpacked = sum(member.file_size for member in archive.infolist())
            check_expansion(file.name, file.content.seek(0, os.SEEK_END), unpacked, options)
            workbook = openpyxl.load_workbook(file.content, read_only=True, data_only=True)
            return _grids(file.name, workbook.worksheets, options, remarks)
    except OxibeliefError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise InputError(f"{file.name} is not a readable xlsx workbook: {error}") from error


def read_parquet(file: File, options: ReadOptions) -> Grid:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file.content)
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        unpacked = sum(group.total_byte_size for group in groups)
        packed, batches = file.content.seek(0, os.SEEK_END), []
        check_expansion(file.name, packed, unpacked, options)
        unpacked = 0
        # Parquet stores a repeated value once, so the size that it states can be far below the real one.
        for batch in parquet.iter_batches(4096):
            unpacked += batch.nbytes
            check_expansion(file.name, packed, unpacked, options)
            batches.append(batch)
        table = pa.Table.from_batches(batches, parquet.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name} is not a readable Parquet file: {error}") from None
    return read_frame(Frame(file.name, table), options)


def read_frame(source: Frame, options: ReadOptions) -> Grid:
    labels = list(source.frame.column_names if isinstance(source.frame, pa.Table) else source.frame.columns)
    header = [str(label) for label in labels]
    positions = find_columns(source.name, header, options.columns)
    try:
        columns = {role: _texts(source.frame[labels[position]]) for role, position in positions.items()}
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{source.name} has a column that cannot be read as text: {error}") from None
    return Grid(source.name, header, columns, lambda row: f"{source.name}, row {row + 1}")


def _grids(name: str, sheets: Sequence[Any], options: ReadOptions, remarks: Remarks) -> list[Grid]:
    headers = [likeliest_header(islice(_rows(sheet), HEADER_WITHIN), options.columns) for sheet in sheets]
    fits = [triple_roles_in(header, options.columns) == 3 for _, header in headers]
    if not any(fits):
        find_columns(name, likeliest_header(headers, options.columns)[1], options.columns)
    grids = []
    for sheet, (number, header), fit in zip(sheets, headers, fits, strict=True):
        place = f"{name}, sheet {sheet.title!r}"
        if fit:
            # In a sheet a note beside the table cannot be a cell that has slipped, so it is ignored.
            rows = ((row, cells[: len(header)]) for row, cells in islice(_rows(sheet), number, None))
            grids.append(grid_of_rows(place, "row", header, rows, options.columns, remarks))
        elif header:
            remarks.notes.append(f"{place} was left out: it has no subject, predicate and object")
    return grids


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some writers state a wrong size
    for number, values in enumerate(islice(sheet.values, _MAX_SHEET_ROWS), 1):
        yield number, [_text(value) for value in values]


def _texts(column: Any) -> Any:
    if getattr(column, "dtype", None) == "object":
        present = column.notna()
        return pa.chunked_array(
            [as_texts([_text(x) if is_there else "" for x, is_there in zip(column, present, strict=True)])]
        )
    cells = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    return pa.chunked_array(
        pc.fill_null(cells.cast(TEXT), "")
        if isinstance(cells, pa.ChunkedArray)
        else [pc.fill_null(cells.cast(TEXT), "")]
    )


def _text(value: Any) -> str:
    """A value as it would be typed into a cell."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if type(value).__module__.startswith(("rdflib", "pyoxigraph")):
        return read_term(value, {})
    return str(value)
