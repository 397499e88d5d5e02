"""Quads in bulk: a column of term texts, and rows of positions in it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.rdf.terms import canonical
from oxibelief.rdf.texts import TEXT, Texts, as_texts, flags, joined, raw_bytes, to_numpy

QuadText: TypeAlias = tuple[str, str, str, str]

_CANONICAL_BATCH = 50_000


@dataclass(frozen=True)
class Quads:
    """`terms` may hold repeats and terms that no row uses. The default graph is the empty text."""

    terms: Texts
    rows: Ids  # subject, predicate, object, graph

    @staticmethod
    def of(quads: Iterable[QuadText] = ()) -> "Quads":
        terms = as_texts([term for quad in quads for term in quad])
        return Quads(terms, np.arange(len(terms), dtype=np.int32).reshape(-1, 4))

    @staticmethod
    def from_columns(*columns: Any) -> "Quads":
        """From four columns. Each is Arrow text, plain or dictionary-encoded, or one `str` for every row."""
        size = max((len(column) for column in columns if not isinstance(column, str)), default=1)
        rows = np.empty((size, 4), np.int32)
        parts: list[Texts] = []
        for position, column in enumerate(columns):
            encoded = pc.dictionary_encode(as_texts([column]) if isinstance(column, str) else column)
            rows[:, position] = to_numpy(encoded.indices) + sum(map(len, parts))
            parts.append(encoded.dictionary.cast(TEXT))
        return Quads(pa.concat_arrays(parts), rows)

    @staticmethod
    def from_nquads(document: bytes) -> "Quads":
        """Split N-Quads as Oxigraph writes them: one space between terms, and " .\\n" after each quad."""
        if not document:
            return Quads.of()
        bounds = pa.py_buffer(np.array([0, len(document) - 3], np.int64))
        whole = pa.Array.from_buffers(TEXT, 1, [None, bounds, pa.py_buffer(document)])
        fields = pc.split_pattern(pc.split_pattern(whole, " .\n").flatten(), " ", max_splits=2)
        subject, predicate, rest = (pc.list_element(fields, position) for position in range(3))
        pieces = pc.split_pattern(rest, " ", max_splits=1, reverse=True)
        bounds = to_numpy(pieces.offsets)
        first, last = pieces.values.take(bounds[:-1]), pieces.values.take(bounds[1:] - 1)
        # The last word is a graph unless it is the whole object, or the end of a literal or triple term.
        named = (np.diff(bounds) == 2) & ~flags(pc.match_substring(last, '"')) & ~flags(pc.equal(last, ")>>"))
        graph = pc.if_else(named, last, pa.scalar("", TEXT))
        return Quads.from_columns(subject, predicate, pc.if_else(named, first, rest), graph)

    @staticmethod
    def concat(parts: Sequence["Quads"]) -> "Quads":
        parts = [part for part in parts if len(part)]
        if len(parts) < 2:
            return parts[0] if parts else Quads.of()
        starts = np.cumsum([0, *(len(part.terms) for part in parts[:-1])], dtype=np.int32)
        rows = np.concatenate([part.rows + start for part, start in zip(parts, starts, strict=True)])
        return Quads(pa.concat_arrays([part.terms for part in parts]), rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[QuadText]:
        for chunk in self.chunks(50_000):
            yield from zip(*(chunk.column(position).to_pylist() for position in range(4)), strict=True)

    def column(self, position: int) -> Texts:
        return self.terms.take(self.rows[:, position])

    def having(self, position: int, texts: Iterable[str]) -> Flags:
        """Which rows have one of these terms at `position`."""
        return flags(pc.is_in(self.terms, as_texts(list(texts))))[self.rows[:, position]]

    def graphs(self) -> list[str]:
        return sorted(set(self.terms.take(distinct(self.rows[:, 3])).to_pylist()))

    def take(self, selection: Flags | Ids | slice) -> "Quads":
        return Quads(self.terms, self.rows[selection])

    def chunks(self, size: int) -> Iterator["Quads"]:
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def used_terms(self) -> Flags:
        used = np.zeros(len(self.terms), np.bool_)
        used[self.rows] = True
        return used

    def compacted(self) -> "Quads":
        """Without the terms that no row uses."""
        used = self.used_terms()
        if used.all():
            return self
        return Quads(self.terms.filter(used), (np.cumsum(used, dtype=np.int32) - 1)[self.rows])

    def into_graph(self, graph: str, selection: Flags | slice = slice(None)) -> "Quads":
        rows = self.rows.copy()
        rows[selection, 3] = len(self.terms)
        return Quads(pa.concat_arrays([self.terms, as_texts([graph])]), rows)

    def canonical(self) -> "Quads":
        """With every literal spelled as the store will spell it, inside triple terms too."""
        typed = flags(pc.match_substring(self.terms, '"^^<'))
        if not typed.any():
            return self
        positions = ids_where(typed)
        batches = np.split(positions, range(_CANONICAL_BATCH, len(positions), _CANONICAL_BATCH))
        spelled = [as_texts(canonical(self.terms.take(batch).to_pylist())) for batch in batches]
        return Quads(pc.replace_with_mask(self.terms, typed, pa.concat_arrays(spelled)), self.rows)

    def to_nquads(self) -> bytes:
        subject, predicate, object_, graph = (self.column(position) for position in range(4))
        return raw_bytes(joined(subject, " ", predicate, " ", object_, " ", graph, " .\n"))
