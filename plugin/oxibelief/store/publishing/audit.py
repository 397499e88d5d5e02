"""Compares what the computed graphs really hold with what they should."""

from concurrent.futures import Executor
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyoxigraph import Store

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Words
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import content_keys
from oxibelief.store.publishing.pieces import Difference, Lines, Piece, quad_pieces
from oxibelief.store.publishing.scan import graph_names, scan

_LARGEST = (v.BELIEFS, v.DERIVATIONS)


class Audit:
    """Holds eight bytes of hash for each computed quad in the store, and ticks off those that belong."""

    def __init__(self, store: Store, pool: Executor) -> None:
        """The graphs are read in the background, until the first question."""
        self._store = store
        self._graphs = [graph for graph in graph_names(store) if v.is_computed(graph) and graph != v.STATE]
        self._found: list[Words] = [np.empty(0, np.uint64)]
        self._scans = [
            pool.submit(scan, store, [graph], lambda document: self._found.append(_line_hashes(document)))
            for graph in sorted(self._graphs, key=lambda graph: graph not in _LARGEST)
        ]

    @cached_property
    def _hashes(self) -> Words:
        for each in self._scans:
            each.result()
        hashes, self._found = np.concatenate(self._found), []
        hashes.sort()
        return hashes

    @cached_property
    def _belongs(self) -> Flags:
        return np.zeros(len(self._hashes), np.bool_)

    def missing(self, wanted: Difference) -> Difference:
        """Those of the wanted quads that the store lacks."""
        if not len(self._hashes):
            return wanted
        return Difference(
            add=[Piece.of(lines) for piece in wanted.add if (lines := self._absent(piece)).size]
        )

    def surplus(self) -> Difference:
        """The quads that no call of `missing` has wanted."""
        difference = Difference()

        def collect(document: bytes) -> None:
            # What was missing may have been written by now, and is no surplus.
            places, was_there = self._find(_line_hashes(document))
            unwanted = was_there & ~self._belongs[places]
            if unwanted.any():
                difference.remove += quad_pieces(Quads.from_nquads(document).take(unwanted).compacted())

        if not self._belongs.all():
            scan(self._store, self._graphs, collect)
        return difference

    def _absent(self, piece: Piece) -> Lines:
        lines = piece.render()
        places, present = self._find(_hashes(lines.nquads()))
        self._belongs[places[present]] = True
        return lines.where(~present)

    def _find(self, hashes: Words) -> tuple[NDArray[np.intp], Flags]:
        order = np.argsort(hashes)  # searching in order is kinder to the processor's cache
        places = np.empty(len(hashes), np.intp)
        places[order] = np.minimum(np.searchsorted(self._hashes, hashes[order]), len(self._hashes) - 1)
        return places, self._hashes[places] == hashes


def _line_hashes(document: bytes) -> Words:
    return _hashes(pa.array(document.splitlines(keepends=True), pa.large_binary()))


def _hashes(lines: pa.Array) -> Words:
    return content_keys(lines).view(np.uint64)[:, 0].copy()
