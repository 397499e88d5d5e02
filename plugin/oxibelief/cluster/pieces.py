"""Find the files that paths name, and cut the large ones into pieces that can be read apart."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import IO, Any

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
from pyoxigraph import RdfFormat
from xxhash import xxh3_128_hexdigest

from oxibelief import vocabulary as v
from oxibelief.cluster.folder import located
from oxibelief.cluster.tasks import Result
from oxibelief.errors import InputError
from oxibelief.formats.columns import find_header
from oxibelief.formats.inputs import MB, File, Stream, check_expansion, data_files, each_input
from oxibelief.formats.options import Remarks
from oxibelief.formats.syntax import TableFormat
from oxibelief.store.transfer.loading import LoadOptions

_LINES = RdfFormat.N_TRIPLES, RdfFormat.N_QUADS
_DELIMITED = TableFormat.CSV, TableFormat.TSV
# In Oxibelief's own exports, what one line means depends on others.
_OF_EXPORTS = [text.encode() for text in (v.STATE, f"<{v.STATEMENT_NAMESPACE}", v.REIFIER, v.TRIPLE_TERM)]

# Tables may use the prefixes of RDF files, and plain tables those of any other file.
RDF, DECLARING, PLAIN = TURNS = range(3)


@dataclass(frozen=True)
class Piece:
    name: str  # of its file, as the user gave it
    url: str
    in_folder: bool
    turn: int = RDF
    size: int = 0  # in bytes, once decompressed
    # For a part of a file:
    span: tuple[int, int] | None = None  # of bytes, or of Parquet's row groups
    format: str | None = None
    header: bytes = b""
    before: int = 0  # lines or rows that it lacks
    scope: str = ""  # of its file's blank nodes

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        system, place = located(self.url)  # an archive stays open only while its file system lives
        try:
            file = system.open(place, "rb")
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or error}") from None
        with file:
            yield self._part(file, *self.span) if self.span else file

    def _part(self, file: IO[bytes], start: int, stop: int) -> IO[bytes]:
        if self.format != TableFormat.PARQUET.value:
            file.seek(start)
            return io.BytesIO(self.header + file.read(stop - start))
        rows, content = pq.ParquetFile(file).read_row_groups(range(start, stop)), io.BytesIO()
        pq.write_table(rows, content, compression="none")
        content.seek(0)
        return content


def find_files(paths: Iterable[Any], remarks: Remarks) -> list[Piece]:
    """Each file, whole. A path may be a folder, or a pattern with `*`."""
    found = []
    for path in paths:
        if not isinstance(path, str | os.PathLike) or path == "-":
            raise InputError("A batch reads files by their paths, and no streams or data frames")
        system, place = located(name := os.fspath(path))
        chain = (
            "".join(name.partition("::")[1:]) if "://" in name else ""
        )  # as in zip://data::s3://bucket/a.zip
        if system.isdir(place):
            inside = [PurePosixPath(file).relative_to(place) for file in system.find(place)]
            for file in data_files(name, inside, remarks):
                found.append(
                    Piece(
                        f"{name.rstrip('/')}/{file}", system.unstrip_protocol(f"{place}/{file}") + chain, True
                    )
                )
        elif system.exists(place):
            found.append(Piece(name, system.unstrip_protocol(place) if "://" not in name else name, False))
        elif matches := sorted(filter(system.isfile, system.glob(place))):
            found += [Piece(file, system.unstrip_protocol(file) + chain, False) for file in matches]
        else:
            raise InputError(f"{name}: No such file or directory")
    if not found:
        raise InputError("There are no files to read")
    return found


def cut(whole: Piece, options: LoadOptions, size: int, scratch: str) -> Result:
    """Reports the file's pieces. A large file that is compressed is first unpacked to `scratch`."""
    with whole.open() as stream:
        for file in each_input([Stream(whole.name, stream)], options, Remarks()):
            assert isinstance(file, File)
            return Result(report=_pieces(whole, file, file.content is not stream, options, size, scratch))
    raise AssertionError


def _pieces(
    whole: Piece, file: File, is_copy: bool, options: LoadOptions, size: int, scratch: str
) -> list[Piece]:
    is_plain = file.format in (*_DELIMITED, TableFormat.PARQUET)
    turn = RDF if isinstance(file.format, RdfFormat) else PLAIN if is_plain else DECLARING
    whole = replace(whole, turn=turn, size=file.content.seek(0, os.SEEK_END))
    file.content.seek(0)
    pieces = []
    has_lines = file.format in _DELIMITED or (file.format in _LINES and options.score_from is None)
    if file.format == TableFormat.PARQUET:
        pieces = list(_row_groups(whole, file, options, size))
    elif has_lines and whole.size > size and file.encoding.startswith("utf-8"):
        pieces = _lines(whole, file, options, size)
    if len(pieces) < 2:
        return [replace(whole, size=pieces[0].size) if pieces else whole]
    if not is_copy:
        return pieces
    file.content.seek(0)
    with fsspec.open(scratch, "wb") as copy:
        shutil.copyfileobj(file.content, copy, MB)
    return [replace(piece, url=scratch) for piece in pieces]


def _lines(whole: Piece, file: File, options: LoadOptions, size: int) -> list[Piece]:
    """Or none, if the file must be read whole."""
    content, is_table = file.content, file.format in _DELIMITED
    start = content.read(MB)
    header = _header(file, start, options) if is_table else b""
    scope = xxh3_128_hexdigest(
        f"{PurePosixPath(file.name).name} {whole.size}".encode(errors="replace") + start
    )
    format_ = file.format.file_extension if isinstance(file.format, RdfFormat) else file.format.value
    part = replace(whole, format=format_, header=header, scope=scope)
    pieces, position, lines = list[Piece](), content.seek(len(header)), 0
    while block := content.read(size) + content.readline():
        if is_table:
            block += _rest_of_cell(content, block.count(b'"'))
        elif f"<{v.OB}".encode() in block and any(mark in block for mark in _OF_EXPORTS):
            return []
        span = position, position + len(block)
        pieces.append(replace(part, size=len(block), span=span, before=lines))
        position, lines = span[1], lines + block.count(b"\n")
    return pieces


def _header(file: File, start: bytes, options: LoadOptions) -> bytes:
    """All that stands above the first row."""
    text = start.removeprefix("\ufeff".encode())
    above = find_header(file.name, text, options)[0]
    rest = io.BytesIO(text[len(above) :])
    line = b"" if options.header else rest.readline()
    return start[: len(start) - len(text)] + above + line + _rest_of_cell(rest, line.count(b'"'))


def _rest_of_cell(content: IO[bytes], quotes: int) -> bytes:
    """The lines up to a closing quote. Where none comes soon, the odd one was only text."""
    lines, start = [], content.tell()
    while quotes % 2:
        if content.tell() - start > MB or not (line := content.readline()):
            content.seek(start)
            return b""
        lines.append(line)
        quotes += line.count(b'"')
    return b"".join(lines)


def _row_groups(whole: Piece, file: File, options: LoadOptions, size: int) -> Iterator[Piece]:
    try:
        metadata = pq.ParquetFile(file.content).metadata
    except (pa.ArrowException, OSError):
        return  # reading it says what is wrong
    groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
    check_expansion(file.name, whole.size, sum(group.total_byte_size for group in groups), options)
    start = before = rows = unpacked = 0
    for stop, group in enumerate(groups, 1):
        # A repeated value is stored once, so a row counts for at least a short line of text.
        rows, unpacked = rows + group.num_rows, unpacked + max(group.total_byte_size, 100 * group.num_rows)
        if unpacked >= size or stop == len(groups):
            yield replace(
                whole, size=unpacked, span=(start, stop), format=TableFormat.PARQUET.value, before=before
            )
            start, before, unpacked = stop, rows, 0
