"""Quads on their way to the store, as text that is only made when it is needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oxibelief.arrays.types import Flags, Ids
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import TEXT, Texts, as_texts, joined

# Each piece becomes a set of files that RocksDB must merge, and stalls for if there are too many. But the
# loader holds about a kilobyte for each quad of a piece, and is slower for each quad of a large one.
PIECE_QUADS = 220_000
_LAST_PIECES = 20


class Lines(NamedTuple):
    triples: Texts  # "s p o"
    graphs: Texts

    @staticmethod
    def in_graph(graph: str, *triples: Texts) -> "Lines":
        together = pa.concat_arrays(triples)
        return Lines(together, pa.repeat(pa.scalar(graph, TEXT), len(together)))

    @staticmethod
    def of(quads: Quads) -> "Lines":
        return Lines(joined(quads.column(0), " ", quads.column(1), " ", quads.column(2)), quads.column(3))

    @staticmethod
    def concat(parts: Sequence["Lines"]) -> "Lines":
        return Lines(*(pa.concat_arrays([as_texts([]), *(part[at] for part in parts)]) for at in (0, 1)))

    @property
    def size(self) -> int:
        return len(self.triples)

    def where(self, keep: Flags) -> "Lines":
        return self if keep.all() else Lines(self.triples.filter(keep), self.graphs.filter(keep))

    def nquads(self) -> Texts:
        return joined(self.triples, " ", self.graphs, " .\n")


class Piece(NamedTuple):
    size: int  # about how many quads
    render: Callable[[], Lines]

    @staticmethod
    def of(lines: Lines) -> "Piece":
        return Piece(lines.size, lambda: lines)


@dataclass
class Difference:
    """Removals come first."""

    remove: list[Piece] = field(default_factory=list)
    add: list[Piece] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.remove + self.add)

    def extend(self, other: "Difference") -> None:
        self.remove += other.remove
        self.add += other.add


def pieces(
    render: Callable[[Ids], Lines], ids: Ids, quads_each: int = 1, most: int | None = None
) -> list[Piece]:
    if not len(ids):
        return []
    parts = np.array_split(ids, -(-len(ids) * quads_each // (most or PIECE_QUADS)))
    return [Piece(len(part) * quads_each, partial(render, part)) for part in parts]


def last_pieces(render: Callable[[Ids], Lines], ids: Ids) -> list[Piece]:
    """For the end of a write. They are small, which the loader is faster with, unless they would be many:
    the commit waits until RocksDB has fewer than 36 files to merge.
    """
    return pieces(render, ids, most=min(max(len(ids) // _LAST_PIECES, PIECE_QUADS // 2), 3 * PIECE_QUADS))


def quad_pieces(quads: Quads) -> list[Piece]:
    return pieces(lambda rows: Lines.of(quads.take(rows)), np.arange(len(quads), dtype=np.int32))
