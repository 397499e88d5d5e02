"""Read Parquet files and data frames, whose cells have types."""

import os
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.errors import InputError
from oxibelief.formats.grid import SEVERAL, UNREADABLE, Grid
from oxibelief.formats.inputs import File, Frame, check_expansion
from oxibelief.formats.options import ReadOptions
from oxibelief.rdf.terms import read_term
from oxibelief.rdf.texts import TEXT, as_texts

_EXACT = 2.0**53  # a float below this has all the digits of a whole number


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
    return read_frame(Frame(file.name, table))


def read_frame(source: Frame) -> Grid:
    frame = source.frame
    labels = list(frame.column_names if isinstance(frame, pa.Table) else frame.columns)

    @cache
    def column(at: int) -> Any:
        try:
            return _texts(
                frame.iloc[:, at]
                if hasattr(frame, "iloc")
                else frame[at if isinstance(frame, pa.Table) else labels[at]]
            )
        except (pa.ArrowException, UnicodeError) as error:
            return pa.chunked_array(
                [pa.repeat(pa.scalar(f"{UNREADABLE}it is not text: {error}", TEXT), len(frame))]
            )

    return Grid(source.name, list(map(str, labels)), column, lambda row: f"{source.name}, row {row + 1}")


def cell_text(value: Any) -> str:
    """A value as it would be typed into a cell."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT:
        return str(int(value))
    if type(value).__module__.startswith(("rdflib", "pyoxigraph")):
        return read_term(value, {})
    if isinstance(value, dict):
        return f"{UNREADABLE}it holds a record, and not one value"
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim):
        return (SEVERAL if len(value) > 1 else "") + "|".join(map(cell_text, value))
    return str(value)


def _texts(column: Any) -> Any:
    if getattr(column, "dtype", None) == "object":
        return pa.chunked_array([as_texts(list(map(cell_text, column.where(column.notna(), None))))])
    cells = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_nested(cells.type):
        return pa.chunked_array([as_texts(list(map(cell_text, cells.to_pylist())))])
    texts = cells.cast(TEXT)
    if pa.types.is_floating(cells.type):  # one gap turns a column of whole numbers into floats
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), _EXACT))
        texts = pc.if_else(is_whole, cells.cast(pa.int64(), safe=False).cast(TEXT), texts)
    return pc.fill_null(texts, "")
