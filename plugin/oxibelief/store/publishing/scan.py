"""Reads whole graphs out of Oxigraph. Its N-Quads dump is the fastest way out."""

from collections.abc import Callable, Iterable

from pyoxigraph import RdfFormat, Store

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import graph_text, to_graph

_CHUNK_BYTES = 32 << 20


def graph_names(store: Store) -> list[str]:
    return [v.DEFAULT_GRAPH, *map(graph_text, store.named_graphs())]


def scan(store: Store, graphs: Iterable[str], consume: Callable[[bytes], None]) -> None:
    """Hand these graphs to `consume` as N-Quads, whole lines at a time."""
    chunks = _Chunks(consume)
    for graph in graphs:
        chunks.ending = f" {graph} .\n".encode() if graph else b" .\n"
        store.dump(chunks, RdfFormat.N_TRIPLES, from_graph=to_graph(graph))  # type: ignore[arg-type]
    chunks.hand_over()


class _Chunks:
    """A file for `dump` to write N-Triples to."""

    def __init__(self, consume: Callable[[bytes], None]) -> None:
        self.ending = b""
        self._consume = consume
        self._lines = bytearray()
        self._unfinished = bytearray()

    def write(self, data: bytes) -> int:
        lines, newline, rest = data.rpartition(b"\n")
        if newline:
            self._lines += (self._unfinished + lines + newline).replace(b" .\n", self.ending)
            self._unfinished.clear()
        self._unfinished += rest
        if len(self._lines) > _CHUNK_BYTES:
            self.hand_over()
        return len(data)

    def flush(self) -> None:
        pass

    def hand_over(self) -> None:
        lines, self._lines = bytes(self._lines), bytearray()
        if lines:
            self._consume(lines)
