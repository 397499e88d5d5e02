"""From files to a queryable store."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from subprocess import DEVNULL
from time import perf_counter
from typing import NamedTuple

from pyoxigraph import RdfFormat, Store

from benchmarks.speed import glue, stages
from benchmarks.speed.timing import faster, isolated, report, timed, within
from oxibelief import KnowledgeBase
from oxibelief.rdf.texts import raw_bytes
from oxibelief.store.model import Model
from oxibelief.store.publishing.pieces import quad_pieces
from oxibelief.store.publishing.publisher import Publisher
from tests.server.harness import COMMAND, Server

CHUNK_QUADS = 500_000
FIRST_QUERY = "SELECT * { ?s ?p ?o BIND(ob:confidence(?s, ?p, ?o) AS ?c) } ORDER BY DESC(?c) LIMIT 100"


class Loaded(NamedTuple):
    answered: float  # seconds from the start to a ranked answer
    complete: float  # and to a closed folder
    users: int


def our_load(files, folder):
    began = perf_counter()
    with KnowledgeBase(folder) as kb:
        kb.load(*files)
        assert len(list(kb.query(FIRST_QUERY))) == 100
        answered, status = perf_counter() - began, kb.status()
    assert status.converged
    return Loaded(answered, perf_counter() - began, status.users)


def served_load(files, folder):
    """Seconds to a ranked answer. The server is then killed."""
    with Server(folder, stderr=DEVNULL) as server, server.client() as client:
        began = perf_counter()
        subprocess.run([*COMMAND, "load", folder, *files], check=True, capture_output=True)
        assert len(client.rows(FIRST_QUERY)) == 100
        answered = perf_counter() - began
        server.kill()
    return answered


def their_load(files, folder):
    import crowdkit.aggregation  # noqa: F401  (its import takes seconds, which are not counted)

    folder.mkdir()
    seconds, store = timed(lambda: glue.build(files, folder))
    return seconds, len(store)


def finished_quads(files, folder):
    """Write all that a load would, as N-Quads files of about `CHUNK_QUADS` each, and count the quads."""
    folder.mkdir()
    publisher = Publisher(model := Model())
    model.edit(edit := model.quads.resolve(stages.read(files), [], model.terms))
    reasoned = model.reason(edit)
    pieces = quad_pieces(model.as_quads(edit.added)) + publisher.structure(reasoned).add
    publication = publisher.choose(model.infer(reasoned.statements), reasoned.statements)
    pieces += publisher.show(publication).add + publisher.run(publication).add
    chunk, count = min(CHUNK_QUADS, sum(piece.size for piece in pieces) // 2 + 1), 0
    for piece in pieces:
        lines = piece.render()
        with (folder / f"{count // chunk}.nq").open("ab") as file:
            file.write(raw_bytes(lines.nquads()))
        count += lines.size
    return count


def bulk_load(folder):
    def load():
        store = Store(folder / "store")
        with ThreadPoolExecutor(2) as pool:
            list(
                pool.map(
                    lambda file: store.bulk_load(path=file, format=RdfFormat.N_QUADS, lenient=True), files
                )
            )

    files = sorted(folder.glob("*.nq"), key=lambda file: int(file.stem))
    return timed(load)[0]


def writing_alone(files, scratch):
    """How many quads a load writes, and the seconds that Oxigraph takes for them when they lie ready."""
    quads = isolated(finished_quads, files, scratch)[0]
    seconds = isolated(bulk_load, scratch)[0]
    shutil.rmtree(scratch)
    return quads, seconds


def compare(name, files, scratch, loaded, peak):
    """`loaded` and `peak` are of `our_load`. It leaves the store of `served_load` in `scratch`."""
    quads, writing = writing_alone(files, scratch)
    work = f"Files to a closed store of {quads:,} quads, {name}"
    within(work, loaded.complete, writing, "Two-thread bulk load", 1.3)
    report("Its peak memory", f"{peak:.2f} GB", outcome="at most 2", met=peak < 2)
    (theirs, their_quads), their_peak = isolated(their_load, files, scratch)
    shutil.rmtree(scratch)
    # Apart from the users' reliabilities, the prefixes and a few lines about the run.
    assert 0 <= quads - their_quads - 9 * loaded.users < 100, f"{quads} quads here, {their_quads} there"
    notes = "", f", {their_peak:.1f} GB"
    faster("Files to a first ranked answer, in Python", loaded.answered, theirs, "Glued pipeline", 2, notes)
    faster("The same through the server", served_load(files, scratch), theirs, "Glued pipeline", 2)


def tenfold(files, store, usual):
    loaded, peak = isolated(our_load, files, store)
    shutil.rmtree(store)
    within("Ten times the triples and votes", loaded.complete, usual, "The usual size", 13)
    report("Its peak memory", f"{peak:.1f} GB", outcome="at most 12", met=peak < 12)
