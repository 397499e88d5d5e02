"""What must be written to the user's graphs if this process dies before it has finished a change."""

from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa

from oxibelief.errors import StoreError
from oxibelief.fsync import sync_descriptor, sync_folder
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import TEXT, characters, offsets


class Entry(NamedTuple):
    remove: Quads
    add: Quads


def write_journal(path: Path, entry: Entry) -> None:
    """Durably, and replacing any earlier entry in one step."""
    arrays: dict[str, Any] = {}
    for name, side in zip(Entry._fields, entry, strict=True):
        quads = side.compacted() if len(side) < len(side.terms) else side  # else a copy would save little
        bounds = offsets(quads.terms) if len(quads.terms) else np.zeros(1, np.int64)
        text = characters(quads.terms)
        arrays |= {f"{name}_text": text, f"{name}_bounds": bounds - bounds[0], f"{name}_rows": quads.rows}
    unfinished = path.with_suffix(".part")
    try:
        with unfinished.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
            file.flush()
            sync_descriptor(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
    sync_folder(path.parent)


def read_journal(path: Path) -> Entry:
    try:
        with np.load(path) as arrays:
            sides = []
            for name in Entry._fields:
                bounds = arrays[f"{name}_bounds"]
                buffers = [None, pa.py_buffer(bounds), pa.py_buffer(arrays[f"{name}_text"])]
                sides.append(
                    Quads(pa.Array.from_buffers(TEXT, len(bounds) - 1, buffers), arrays[f"{name}_rows"])
                )
    except (BadZipFile, KeyError, ValueError, EOFError) as error:
        raise StoreError(
            f"A change to the store was interrupted, and its journal {path} is damaged ({error}). "
            "Delete that file to open the store as it is, then make the change again"
        ) from error
    return Entry(*sides)


def discard_journal(path: Path) -> None:
    if path.exists():
        path.unlink()
        sync_folder(path.parent)
