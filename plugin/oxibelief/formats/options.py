"""How to read files, and what becomes of the parts that cannot be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError

# One base for every file, so that moving or renaming a file does not rename what it describes.
DEFAULT_BASE = "https://oxibelief.invalid/"

COVERAGE = {"same-property": v.SAME_PROPERTY, "both-items": v.BOTH_ITEMS, "everything": v.EVERYTHING}

MAX_SKIPPED = 100_000


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None  # a name, extension or media type; by default from the file's name or start
    base: str | None = None  # for relative IRIs, by default DEFAULT_BASE; and for plain names
    prefixes: Mapping[str, str] = field(default_factory=dict)  # for these tables, whatever else declares them
    header: Sequence[str] = ()  # of tables that have none
    source: Any = None  # a graph that is replaced, and marked as a source
    encoding: str | None = None  # of tables that have no byte-order mark; by default UTF-8
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> header; "" ignores the role
    by: str | None = None  # the user of rows that name none
    random_sample: bool = False  # the statements that the tables judge were drawn at random
    day_first: bool | None = None  # how to read 03/04/2026
    skip_bad: bool = False
    max_size_mb: int | None = None  # of a file once decompressed


@dataclass
class Remarks:
    """What the readers have to tell the user."""

    skip_bad: bool = False
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def reject(self, place: str, cause: str) -> None:
        """Refuse the load for a bad row or line, or list it if those are to be skipped."""
        if not self.skip_bad:
            raise InputError(f"{place}: {cause}")
        if len(self.skipped) == MAX_SKIPPED:
            raise LimitError(
                f"More than {MAX_SKIPPED:,} rows or lines are bad. The first is {self.skipped[0]}"
            )
        self.skipped.append(f"{place}: {cause}")
