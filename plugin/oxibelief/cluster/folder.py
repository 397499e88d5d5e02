"""The folder of results, which appears whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from oxibelief.errors import InputError
from oxibelief.fsync import sync_descriptor

LAST = "run.json"
SCRATCH = "unpacked"


def located(url: str) -> tuple[Any, str]:
    """The file system that a path or URL names, and the place in it."""
    try:
        system, place = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(f"{url} cannot be opened: {error}") from None
    return system, place


@contextmanager
def whole_folder(url: str) -> Iterator[str]:
    """The URL of a hidden folder beside it, which takes its name once all is written.

    An object store cannot rename a folder in one step. There, the file `LAST` arrives last.
    """
    system, place = located(url)
    if system.exists(place) and (not system.isdir(place) or system.ls(place)):
        raise InputError(f"{url} exists already. Remove it, or choose another --out")
    staging = f"{place.rstrip('/').rpartition('/')[0]}/.{secrets.token_hex(8)}.partial"
    try:
        system.makedirs(f"{staging}/{SCRATCH}")
    except OSError as error:
        raise InputError(f"{url} cannot be written: {error.strerror or error}") from None
    try:
        yield system.unstrip_protocol(staging)
        with suppress(FileNotFoundError):
            system.rm(f"{staging}/{SCRATCH}", recursive=True)
        if isinstance(system, LocalFileSystem):
            with suppress(FileNotFoundError):
                system.rmdir(place)
            system.mv(staging, place)
        else:
            for file in sorted(system.find(staging), key=lambda file: file.endswith(LAST)):
                system.mv(file, place + file.removeprefix(staging))
    finally:
        with suppress(OSError):
            system.rm(staging, recursive=True)


@contextmanager
def created(folder: str, name: str) -> Iterator[IO[bytes]]:
    """A task may run twice at once, when its worker is taken for dead. So each writes a file of its own."""
    system, place = located(folder)
    if not system.exists(place) and isinstance(system, LocalFileSystem):
        raise InputError(f"A worker cannot see {place}. --out must be on storage that all of them share")
    system.makedirs(f"{place}/{name}".rpartition("/")[0], exist_ok=True)
    with system.open(partial := f"{place}/{SCRATCH}/{secrets.token_hex(8)}", "wb") as file:
        yield file
        if isinstance(system, LocalFileSystem):
            file.flush()
            sync_descriptor(file.fileno())
    system.mv(partial, f"{place}/{name}")
