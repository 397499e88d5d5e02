"""A table's cells as text, before they have a meaning."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.arrays.types import Ids
from oxibelief.rdf.texts import TEXT

# Starts a cell that has no text to give, and is followed by the reason. Unicode keeps it for such uses.
UNREADABLE = "\ufdd0"
SEVERAL = f"{UNREADABLE}it holds several values: "


@dataclass(frozen=True)
class Grid:
    name: str
    header: Sequence[str]
    column: Callable[[int], Any]  # the cells under a header, as chunked Arrow text without nulls
    place: Callable[[int], str]  # the file and line of a row, for messages
    preamble: str = ""  # the lines above the header
    prefixes: Mapping[str, str] = field(default_factory=dict)  # that the table itself declares
    roles: Mapping[str, str] = field(default_factory=dict)  # role -> header, where its format says so
    is_a_source: bool = False  # its rows that name no source are the claims of the file itself
    guesses_prefixes: bool = False  # its format uses prefixes that it never declares
    quotes_enclose: bool | None = None  # in delimited text that has quotes, whether they enclose cells

    def under(self, header: str) -> Any:
        return self.column(self.header.index(header))

    def take(self, rows: Ids) -> "Grid":
        return replace(
            self, column=lambda at: self.column(at).take(rows), place=lambda row: self.place(int(rows[row]))
        )

    def with_column(self, header: str, cells: Any, instead_of: Sequence[str] = ()) -> "Grid":
        kept = [at for at, other in enumerate(self.header) if other not in (header, *instead_of)]
        return replace(
            self,
            header=[*(self.header[at] for at in kept), header],
            column=lambda at: self.column(kept[at]) if at < len(kept) else cells,
        )


def first_filled(grid: Grid, headers: Sequence[str], default: str) -> Any:
    """For each row, the first of its cells under these headers that is not empty."""
    cells = pa.chunked_array([pa.repeat(pa.scalar(default, TEXT), len(grid.column(0)))])
    for header in reversed(headers):
        cells = pc.if_else(pc.equal(grid.under(header), ""), cells, grid.under(header))
    return cells
