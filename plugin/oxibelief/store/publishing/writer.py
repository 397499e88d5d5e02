"""Writes differences to Oxigraph: in one atomic update while they are small, and else in bulk."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from os import cpu_count
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import DefaultGraph, Literal, NamedNode, RdfFormat, Store, Triple

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags
from oxibelief.progress import Progress
from oxibelief.rdf.limits import MAX_TERM_BYTES
from oxibelief.rdf.terms import to_quads
from oxibelief.rdf.texts import TEXT, flags, joined, offsets, raw_bytes, release_memory
from oxibelief.store.publishing.pieces import Difference, Lines, Piece
from oxibelief.store.state import STALE, State, state_operations

# Past this many quads the bulk loader is the faster.
ATOMIC_QUADS = 20_000
_THREADS = min(4, cpu_count() or 1)
_QUAD_FUNCTION = NamedNode(f"{v.OB}quad")


class Writer:
    """One write. It ends with `commit` or `abandon`."""

    def __init__(
        self,
        store: Store,
        progress: Progress,
        before_bulk: Callable[[], None],
        *,
        on_disk: bool,
        meanwhile: State = STALE,
    ) -> None:
        self._meanwhile = meanwhile  # what the store says of itself during a bulk write
        self._store, self._progress, self._before_bulk = store, progress, before_bulk
        # A store in memory has one write lock, which two loaders and the GIL can deadlock on.
        self._threads = _THREADS if on_disk else 1
        self._waiting = Difference()
        self._whole = Difference()
        self._pool: ThreadPoolExecutor | None = None
        self._loads: list[Future[None]] = []
        self._counting, self._done, self._total = Lock(), 0, 0

    def write(self, difference: Difference, *, whole: bool = False) -> None:
        """Bulk writes go on in the background. Even then, a `whole` first difference is atomic."""
        (self._whole if whole else self._waiting).extend(difference)
        if not self._pool and self._whole.size + self._waiting.size > ATOMIC_QUADS:
            self._before_bulk()
            self._pool = ThreadPoolExecutor(self._threads)
            self._update(self._whole, state_operations(self._meanwhile))
            self._whole = Difference()
        if self._pool:
            release_memory()
            waiting, self._waiting = self._waiting, Difference()
            self._total += waiting.size
            for removal in [self._pool.submit(self._remove, piece) for piece in waiting.remove]:
                removal.result()
            self._loads += [self._pool.submit(self._load, piece) for piece in waiting.add]

    def commit(self, state: State, last: Difference | None = None) -> None:
        """`last` goes with the generation, since each update waits while RocksDB is behind in merging."""
        if self._pool:
            self._progress.stage("Writing")
            for load in self._loads:
                load.result()
            self._pool.shutdown()
        self._whole.extend(self._waiting)
        self._whole.extend(last or Difference())
        self._update(self._whole, state_operations(state))

    def abandon(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _load(self, piece: Piece) -> None:
        load(self._store, piece)
        self._count(piece.size)

    def _remove(self, piece: Piece) -> None:
        lines = piece.render()
        for start in range(0, lines.size, ATOMIC_QUADS):
            part = Lines(*(column[start : start + ATOMIC_QUADS] for column in lines))
            self._update(Difference(remove=[Piece.of(part)]))
        self._count(piece.size)

    def _count(self, quads: int) -> None:
        with self._counting:
            self._done += quads
            self._progress.written(self._done, self._total)

    def _update(self, difference: Difference, after: Sequence[str] = ()) -> None:
        update(self._store, difference, after)


def update(store: Store, difference: Difference, after: Sequence[str] = ()) -> None:
    """Atomically, with the operations `after` it."""
    passed: dict[Literal, Triple] = {}
    operations = _operations("DELETE", difference.remove, passed) + _operations(
        "INSERT", difference.add, passed
    )
    # A built-in method cannot be interrupted, and pyoxigraph would take an exception for "no quad".
    store.update(";\n".join([*operations, *after]), custom_functions={_QUAD_FUNCTION: passed.get})


def load(store: Store, piece: Piece) -> None:
    plain, others = _loadable_and_others(piece)
    if plain:
        store.bulk_load(plain, RdfFormat.N_QUADS, lenient=True)
    if others:
        store.bulk_extend(to_quads(others))


def _loadable_and_others(piece: Piece) -> tuple[bytes, bytes]:
    """As N-Quads. `bulk_load` would rename blank nodes, and fail on a term that its parser cannot hold."""
    lines = piece.render()
    nquads = lines.nquads()
    everything = raw_bytes(nquads)
    if not everything:
        return b"", b""
    apart = np.diff(offsets(nquads)) > MAX_TERM_BYTES
    if b"_:" in everything:
        apart |= _may_hold_blank_node(lines)
    if not apart.any():
        return everything, b""
    return raw_bytes(nquads.filter(~apart)), raw_bytes(nquads.filter(apart))


def _may_hold_blank_node(lines: Lines) -> Flags:
    return flags(pc.match_substring_regex(lines.triples, "(^| )_:")) | flags(
        pc.starts_with(lines.graphs, "_:")
    )


def _operations(verb: str, pieces: list[Piece], passed: dict[Literal, Triple]) -> list[str]:
    """SPARQL for these quads. It cannot name a blank node, so those are `passed` through a function."""
    if not pieces:
        return []
    lines = Lines.concat([piece.render() for piece in pieces])
    has_blank = _may_hold_blank_node(lines)
    plain = lines.where(~has_blank)
    in_default = pc.equal(plain.graphs, pa.scalar(v.DEFAULT_GRAPH, TEXT))
    in_named = joined("GRAPH ", plain.graphs, "{", plain.triples, "}\n")
    blocks = pc.if_else(in_default, joined(plain.triples, " .\n"), in_named)
    operations = [f"{verb} DATA {{\n{raw_bytes(blocks).decode()}}}"]

    numbers: dict[str, list[str]] = {}
    for quad in to_quads(raw_bytes(lines.where(has_blank).nquads())):
        graph = quad.graph_name
        template = "?s ?p ?o" if isinstance(graph, DefaultGraph) else "GRAPH ?g { ?s ?p ?o }"
        numbers.setdefault(template, []).append(str(len(passed)))
        holder = _QUAD_FUNCTION if isinstance(graph, DefaultGraph) else graph
        passed[Literal(len(passed))] = Triple(holder, _QUAD_FUNCTION, quad.triple)
    return operations + [
        f"{verb} {{ {template} }} WHERE {{ VALUES ?n {{ {' '.join(values)} }} "
        f"BIND({_QUAD_FUNCTION}(?n) AS ?q) BIND(SUBJECT(?q) AS ?g) BIND(OBJECT(?q) AS ?t) "
        "BIND(SUBJECT(?t) AS ?s) BIND(PREDICATE(?t) AS ?p) BIND(OBJECT(?t) AS ?o) }"
        for template, values in numbers.items()
    ]
