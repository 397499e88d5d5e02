"""Gives every term an integer id, and keeps what is known about it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import TEXT, Texts, as_texts, characters, content_keys, flags, joined, offsets
from oxibelief_functions.identity import content_key

_COPY_BATCH = 100_000
_NAMED = [v.DEFAULT_GRAPH, *(text for text in vars(v).values() if isinstance(text, str) and text[:1] == "<")]


class Spelled(NamedTuple):
    """Texts as plain arrays."""

    characters: NDArray[np.uint8]
    lengths: NDArray[np.int64]

    @property
    def texts(self) -> Texts:
        bounds = np.cumulative_sum(self.lengths, include_initial=True)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(self.characters)]
        return pa.Array.from_buffers(TEXT, len(self.lengths), buffers, null_count=0)


class Terms(Table):
    """Rows are the 128-bit keys of the texts, which lie end to end in one buffer."""

    kind = Column(np.int8)
    in_ob = Column(np.bool_)
    in_owl = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=4)
        self._bytes = np.empty(0, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self.named: dict[str, int] = dict(zip(_NAMED, self.add(as_texts(_NAMED)).tolist(), strict=True))

    @property
    def texts(self) -> Texts:
        buffers = [None, pa.py_buffer(self._offsets), pa.py_buffer(self._bytes)]
        return pa.Array.from_buffers(TEXT, self.size, buffers, null_count=0)

    def text(self, term: int) -> str:
        return self._bytes[self._offsets[term] : self._offsets[term + 1]].tobytes().decode()

    def triple_texts(self, rows: Ids) -> Texts:
        """Each row of three terms as "s p o"."""
        texts = self.texts
        return joined(texts.take(rows[:, 0]), " ", texts.take(rows[:, 1]), " ", texts.take(rows[:, 2]))

    def ids(self, *named: str) -> Ids:
        """The ids of terms of the vocabulary."""
        return np.array([self.named[text] for text in named], np.int32)

    def lookup(self, texts: Texts) -> Ids:
        """The id of each text, or -1."""
        return self.find(content_keys(texts))

    def id_of(self, text: str) -> int:
        """Or -1."""
        return int(self.find(np.frombuffer(content_key(text.encode()), np.int32))[0])

    def add(self, texts: Texts, chosen: Ids | None = None, keys: Ids | None = None) -> Ids:
        """The id of each text, or of each chosen one, new or known. Their `keys` may be known already."""
        first, keys = self.size, content_keys(texts) if keys is None else keys
        chosen = np.arange(len(texts), dtype=np.int32) if chosen is None else chosen
        ids = self.intern(keys.take(chosen, axis=0))
        if self.size > first:
            new = ids_where(ids >= first)
            position = np.empty(self.size - first, np.int32)
            position[ids[new] - first] = chosen[new]
            room = self._offsets[first] + int(np.diff(offsets(texts))[position].sum())
            self._bytes, self._offsets = grown(self._bytes, room), grown(self._offsets, self.size + 1)
            for start in range(0, len(position), _COPY_BATCH):
                self._keep(texts.take(position[start : start + _COPY_BATCH]), first + start)
        return ids

    def encode(self, quads: Quads) -> Ids:
        """Rows of term ids."""
        used, ids = ids_where(quads.used_terms()), np.empty(len(quads.terms), np.int32)
        ids[used] = self.add(quads.terms, used)
        return ids[quads.rows]

    def since(self, first: int) -> Spelled:
        """The terms from this id on."""
        bounds = self._offsets[first : self.size + 1]
        return Spelled(self._bytes[bounds[0] : bounds[-1]], np.diff(bounds))

    def _keep(self, texts: Texts, first: int) -> None:
        start, data, rows = self._offsets[first], characters(texts), slice(first, first + len(texts))
        self._bytes[start : start + len(data)] = data
        self._offsets[1:][rows] = offsets(texts)[1:] + start
        for opening, kind in (("_:", Kind.BLANK), ('"', Kind.LITERAL), ("<<", Kind.TRIPLE)):
            self.kind[rows][flags(pc.starts_with(texts, opening))] = kind
        self.in_ob[rows] = flags(pc.starts_with(texts, f"<{v.OB}"))
        self.in_owl[rows] = flags(pc.starts_with(texts, f"<{v.OWL}"))
