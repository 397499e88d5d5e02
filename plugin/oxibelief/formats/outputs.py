"""Write quads and tables to a file that appears whole or not at all."""

import bz2
import gzip
import lzma
import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pyoxigraph import RdfFormat

from oxibelief.errors import InputError
from oxibelief.formats.owl import with_cardinality_datatypes
from oxibelief.formats.serializing import write_quads
from oxibelief.formats.syntax import QueryFormat, TableFormat, format_by_extension, format_named
from oxibelief.fsync import sync_descriptor
from oxibelief.rdf.terms import to_quads
from oxibelief.rdf.texts import Texts

_COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", 6, file, mtime=0),
    ".bz2": lambda file: bz2.open(file, "wb"),  # noqa: SIM115
    ".xz": lambda file: lzma.open(file, "wb"),  # noqa: SIM115
}


def output_format(target: Any, name: str | None) -> RdfFormat | TableFormat:
    """The named format, or that of the target's extension. A stream gets TriG."""
    is_path = isinstance(target, str | os.PathLike) and target != "-"
    format_ = format_named(name) if name else format_by_extension(str(target)) if is_path else RdfFormat.TRIG
    if format_ is None:
        raise InputError(f"The name {target} does not show a format; end it in .trig, say, or give --format")
    if isinstance(format_, QueryFormat):
        raise InputError("SPARQL is not written; export TriG, which holds the rules too")
    if format_ == TableFormat.XLSX:
        raise InputError("Workbooks are not written; export CSV, which spreadsheets open")
    if format_ in (TableFormat.JSON, TableFormat.JSON_LINES, TableFormat.ALIGNMENT):
        raise InputError("Alignments and tables in JSON are read but not written; export SSSOM or CSV")
    return format_


@contextmanager
def whole_file(target: Any) -> Iterator[IO[bytes]]:
    """A stream for a path, "-" or a binary file object. A path is replaced only once all is written."""
    if not isinstance(target, str | os.PathLike) or target == "-":
        stream = cast(IO[bytes], sys.stdout.buffer if target == "-" else target)
        yield stream
        stream.flush()
        return
    path = Path(target)
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        with _created(path, "wb", path) as file:
            yield file
        return
    real = path.resolve()
    partial = real.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with _created(partial, "xb", path) as file:
            if real.exists():
                partial.chmod(real.stat().st_mode)
            with ExitStack() as stack:
                compressor = _COMPRESSORS.get(path.suffix.lower())
                yield stack.enter_context(compressor(file)) if compressor else file
            file.flush()
            sync_descriptor(file.fileno())
        partial.replace(real)
    finally:
        partial.unlink(missing_ok=True)


def write_rdf(
    documents: Iterable[bytes], output: IO[bytes], format_: RdfFormat, prefixes: Mapping[str, str]
) -> None:
    """Write pieces of N-Quads as one file in this format."""
    documents = map(with_cardinality_datatypes, documents)
    if format_ in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
        for document in documents:
            output.write(document.replace(b"  .\n", b" .\n"))  # the default graph's empty name leaves a space
    else:
        write_quads(chain.from_iterable(map(to_quads, documents)), output, format_, prefixes)


def write_table(batches: Iterator[Any], output: IO[bytes], format_: TableFormat) -> None:
    """There must be at least one Arrow batch, if only an empty one, to give the columns."""
    first = next(batches)
    if format_ == TableFormat.PARQUET:
        from pyarrow.parquet import ParquetWriter

        writer = ParquetWriter(output, first.schema)
    else:
        separator = "\t" if format_ == TableFormat.TSV else ","
        output.write(f"{separator.join(first.schema.names)}\n".encode())  # Arrow would quote the names
        options = pa.csv.WriteOptions(delimiter=separator, include_header=False)
        writer = pa.csv.CSVWriter(output, first.schema, write_options=options)
    with writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def as_cells(terms: Texts) -> Texts:
    """Terms as the table reader takes them. None can start a formula: each starts with h, <, _ or a quote."""
    return pc.if_else(pc.match_substring_regex(terms, "^<https?://"), pc.ascii_trim(terms, "<>"), terms)


def _created(path: Path, mode: str, shown: Path) -> IO[bytes]:
    try:
        return path.open(mode)
    except OSError as error:
        raise InputError(f"{shown} cannot be written: {error.strerror}") from None
