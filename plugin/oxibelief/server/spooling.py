"""Files that a command shares with the server. What only the command can reach goes through a copy."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, TypeAlias

# A path, or the `path` of a temporary file with the `name` of the stream that it stands for.
Shared: TypeAlias = str | dict[str, str]

_OWN_STREAMS = ("/dev/std", "/dev/fd/", "/proc/self/")


@contextmanager
def to_read(source: str | os.PathLike[str], folder: Path) -> Iterator[Shared]:
    if not _is_stream(source):
        yield str(Path(source).absolute())
        return
    with _temporary(folder) as copy, ExitStack() as stack:
        shutil.copyfileobj(
            sys.stdin.buffer if source == "-" else stack.enter_context(open(source, "rb")), copy
        )
        copy.flush()
        yield {"path": copy.name, "name": "standard input" if source == "-" else os.fspath(source)}


@contextmanager
def to_write(target: str | os.PathLike[str], folder: Path) -> Iterator[Shared]:
    if not _is_stream(target):
        yield str(Path(target).absolute())
        return
    with _temporary(folder) as copy, ExitStack() as stack:
        yield {"path": copy.name, "name": os.fspath(target)}
        stream = sys.stdout.buffer if target == "-" else stack.enter_context(open(target, "wb"))
        shutil.copyfileobj(copy, stream)
        stream.flush()


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """The server would also hold up every write while it waited for a pipe."""
    return path == "-" or os.fspath(path).startswith(_OWN_STREAMS) or Path(path).is_fifo()


@contextmanager
def _temporary(folder: Path) -> Iterator[IO[bytes]]:
    """In the store's folder, since a service may have a temporary folder of its own."""
    with ExitStack() as stack:
        # Windows lets no other process open a file that is to be deleted on closing.
        file = NamedTemporaryFile(prefix="spool-", dir=folder / "oxibelief", delete=False)  # noqa: SIM115
        stack.callback(os.unlink, file.name)
        yield stack.enter_context(file)
