"""Gives every term an integer id, and keeps what is known about it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.closure.facts import Kind, Lexicon
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import TEXT, Texts, as_texts, content_keys, flags, offsets, raw_bytes
from oxibelief_functions.identity import content_key

_NAMED = [v.DEFAULT_GRAPH, *(text for text in vars(v).values() if isinstance(text, str) and text[:1] == "<")]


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

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.named, self.kind)

    def text(self, term: int) -> str:
        return self._bytes[self._offsets[term] : self._offsets[term + 1]].tobytes().decode()

    def ids(self, *named: str) -> Ids:
        """The ids of terms of the vocabulary."""
        return np.array([self.named[text] for text in named], np.int32)

    def lookup(self, texts: Texts) -> Ids:
        """The id of each text, or -1."""
        return self.find(content_keys(texts))

    def id_of(self, text: str) -> int:
        """Or -1."""
        return int(self.find(np.frombuffer(content_key(text.encode()), np.int32))[0])

    def add(self, texts: Texts) -> Ids:
        """The id of each text, new or known."""
        first = self.size
        ids = self.intern(content_keys(texts))
        if self.size > first:
            new = ids_where(ids >= first)
            position = np.empty(self.size - first, np.int32)
            position[ids[new] - first] = new
            self._keep(texts.take(position), first)
        return ids

    def encode(self, quads: Quads) -> Ids:
        """Rows of term ids."""
        quads = quads.compacted()
        return self.add(quads.terms)[quads.rows]

    def _keep(self, texts: Texts, first: int) -> None:
        start, data = self._offsets[first], np.frombuffer(raw_bytes(texts), np.uint8)
        self._bytes = grown(self._bytes, start + len(data))
        self._bytes[start : start + len(data)] = data
        self._offsets = grown(self._offsets, self.size + 1)
        self._offsets[first + 1 : self.size + 1] = offsets(texts)[1:] + start
        for opening, kind in (("_:", Kind.BLANK), ('"', Kind.LITERAL), ("<<", Kind.TRIPLE)):
            self.kind[first:][flags(pc.starts_with(texts, opening))] = kind
        self.in_ob[first:] = flags(pc.starts_with(texts, f"<{v.OB}"))
        self.in_owl[first:] = flags(pc.starts_with(texts, f"<{v.OWL}"))
