"""From files to a queryable store."""

import shutil
from concurrent.futures import ThreadPoolExecutor

from pyoxigraph import RdfFormat, Store

from benchmarks.speed import glue, stages
from benchmarks.speed.timing import faster, isolated, report, span, timed, within
from oxibelief import KnowledgeBase
from oxibelief.rdf.texts import raw_bytes
from oxibelief.store.model import Model
from oxibelief.store.publishing.pieces import quad_pieces
from oxibelief.store.publishing.publisher import Publisher

CHUNK_QUADS = 500_000


def our_load(files, folder, derivations=None):
    def load():
        with KnowledgeBase(folder) as kb:
            if derivations:
                kb.configure(derivations=derivations)
            kb.load(*files)
            return kb.status()

    seconds, status = timed(load)
    assert status.converged
    return seconds, status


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


def compare(name, files, store, *, with_peers):
    """Leaves the store for later measurements. Returns the seconds to load, and to write the quads alone."""
    (ours, status), peak = isolated(our_load, files, store)
    scratch = store.with_name("scratch")
    quads, writing = writing_alone(files, scratch)
    within(f"Files to a store of {quads:,} quads, {name}", ours, writing, "Two-thread bulk load", 1.3)
    if with_peers:
        (theirs, their_quads), their_peak = isolated(their_load, files, scratch)
        shutil.rmtree(scratch)
        # Apart from the users' reliabilities, the prefixes and a few lines about the run.
        assert 0 <= quads - their_quads - 9 * status.users < 100, f"{quads} quads here, {their_quads} there"
        faster("The same", ours, theirs, "Glued pipeline", 2, (f", {peak:.2f} GB", f", {their_peak:.1f} GB"))
    report("Its peak memory", f"{peak:.2f} GB", outcome="at most 2", met=peak < 2)
    return ours, writing


def tenfold(files, store, usual):
    (seconds, _), peak = isolated(our_load, files, store)
    shutil.rmtree(store)
    within("Ten times the triples and votes", seconds, usual, "The usual size", 13)
    report("Its peak memory", f"{peak:.1f} GB", outcome="at most 12", met=peak < 12)


def alone(work, files, store, derivations=None):
    (seconds, _), peak = isolated(our_load, files, store, derivations)
    shutil.rmtree(store)
    report(work, f"{span(seconds)}, {peak:.2f} GB")


def growth(seconds, smaller, smaller_peak):
    within(
        "The load's growth from a tenth of the data",
        seconds,
        smaller[0],
        f"A tenth, in {smaller_peak:.1f} GB",
        13,
    )
