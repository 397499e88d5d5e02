"""Turn paths, folders, streams and data frames into inputs that can be read more than once."""

import bz2
import gzip
import json
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from oxibelief.errors import InputError, LimitError
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.syntax import Format, format_by_extension, format_named, format_of

MB = 2**20

# Real data seldom shrinks more than 50 times; a decompression bomb shrinks 1,000 times or more.
MAX_EXPANSION = 100
ALWAYS_ALLOWED_MB = 256

_START_BYTES = 65_536
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
}


@dataclass(frozen=True)
class File:
    name: str
    content: IO[bytes]  # decompressed and seekable
    format: Format
    encoding: str  # the kind of Unicode that its first bytes show
    in_folder: bool = False  # it was not named itself


@dataclass(frozen=True)
class Frame:
    name: str
    frame: Any


@dataclass(frozen=True)
class Stream:
    """A file that the caller has opened."""

    name: str
    content: IO[bytes]
    in_folder: bool = False


def each_input(sources: Iterable[Any], options: ReadOptions, remarks: Remarks) -> Iterator[File | Frame]:
    """Each file is open until the next one is asked for."""
    for source in sources:
        if isinstance(source, str) and source == "-":
            yield from _opened("standard input", sys.stdin.buffer, options)
        elif isinstance(source, str | os.PathLike):
            for path in _files_at(Path(source), remarks):
                try:
                    stream = path.open("rb")
                except OSError as error:
                    raise InputError(f"{path}: {error.strerror}") from None
                with stream:
                    yield from _opened(str(path), stream, options, in_folder=path != Path(source))
        elif isinstance(source, Stream):
            yield from _opened(source.name, source.content, options, source.in_folder)
        elif isinstance(source, File):
            yield source
        elif hasattr(source, "columns"):
            yield Frame("the data frame", source)
        elif hasattr(source, "read"):
            name = getattr(source, "name", None)
            yield from _opened(name if isinstance(name, str) else "the input", source, options)
        else:
            raise InputError(f"A {type(source).__name__} is not a path, a file object or a data frame")


def as_utf8(file: File, options: ReadOptions) -> bytes:
    """A table's content, without a byte-order mark. Such a mark counts over the user's encoding."""
    content = file.content.read()
    encoding = options.encoding if options.encoding and file.encoding == "utf-8" else file.encoding
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(f"{error.object[: error.start].decode(encoding, 'replace')}.".encode().splitlines())
        raise InputError(
            f"{file.name}, line {line}: the byte {error.object[error.start]:#x} is not {encoding} text. "
            "Mend it, or name the whole file's --encoding, such as cp1252 for Excel's plain CSV"
        ) from None
    except (LookupError, UnicodeError):
        raise InputError(f"{encoding!r} is not a known encoding") from None
    return content if encoding == "utf-8" else text.encode()


def scratch_file() -> IO[bytes]:
    return SpooledTemporaryFile(8 * MB)


def check_expansion(name: str, packed: int, unpacked: int, options: ReadOptions) -> None:
    limit_mb = options.max_size_mb or max(ALWAYS_ALLOWED_MB, MAX_EXPANSION * packed // MB)
    if unpacked > limit_mb * MB:
        raise LimitError(
            f"{name} is larger than the limit of {limit_mb:,} MB once decompressed. "
            "If you trust it, raise the limit with --max-size-mb"
        )


def _files_at(path: Path, remarks: Remarks) -> list[Path]:
    if not os.path.isdir(path):
        return [path]
    inside = (file.relative_to(path) for file in path.rglob("*") if not file.is_dir())
    return [path / file for file in data_files(str(path), inside, remarks)]


def data_files(path: str, inside: Iterable[PurePath], remarks: Remarks) -> list[PurePath]:
    """Those to read of a folder's files, which are named from there."""
    # Hidden files, and the lock files of an open workbook, are not data.
    found = [file for file in sorted(inside) if not any(part.startswith((".", "~$")) for part in file.parts)]
    known = [file for file in found if format_by_extension(file.name)]
    if not known:
        raise InputError(f"The folder {path} holds no RDF file, table or rule")
    if others := [file.name for file in found if not format_by_extension(file.name)]:
        remarks.notes.append(
            f"Files in {path} with no known extension: {len(others):,} left out, such as {others[0]}"
        )
    return known


def _opened(name: str, stream: IO[Any], options: ReadOptions, in_folder: bool = False) -> Iterator[File]:
    with ExitStack() as stack:
        if isinstance(stream.read(0), str) or not getattr(stream, "seekable", bool)() or stream.tell():
            stream = _copied(stream, stack.enter_context(scratch_file()))
        start = _start(stream)
        for magic, decompressor in _DECOMPRESSORS.items():
            if start.startswith(magic):
                stream = _unpacked(name, stream, decompressor, stack.enter_context(scratch_file()), options)
        start = _start(stream)
        encoding = json.detect_encoding(start)
        text = start.decode(encoding, "replace")
        format_ = format_named(options.format) if options.format else format_of(name, start, text)
        yield File(name, stream, format_, encoding, in_folder)


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(_START_BYTES)
    stream.seek(0)
    return start


def _copied(stream: IO[Any], copy: IO[bytes]) -> IO[bytes]:
    while block := stream.read(MB):
        copy.write(block.encode(errors="surrogatepass") if isinstance(block, str) else block)
    return copy


def _unpacked(
    name: str,
    stream: IO[bytes],
    decompressor: Callable[[IO[bytes]], Any],
    copy: IO[bytes],
    options: ReadOptions,
) -> IO[bytes]:
    """Unpacking to disk first refuses a bomb before any of it is parsed or held in memory."""
    packed = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    try:
        with decompressor(stream) as unpacking:
            while block := unpacking.read(MB):
                copy.write(block)
                check_expansion(name, packed, copy.tell(), options)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{name} cannot be decompressed: {error}") from None
    return copy
