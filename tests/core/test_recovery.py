"""A store whose process was killed opens from its checkpoint and log, and holds what it held."""

import random
from itertools import count
from types import SimpleNamespace

import pytest
from pyoxigraph import NamedNode, Quad, Store

from oxibelief import KnowledgeBase, StoreError
from oxibelief import vocabulary as v
from oxibelief.store import follow_up, model, rebuilding, saving, transaction
from oxibelief.store.disk import checkpoints, serialization
from oxibelief.store.publishing import idling, pieces, publisher, writer
from tests.core.support import as_if_killed, contents, rows, turtle
from tests.core.test_editing import assert_equals_a_rebuild, random_edit

FOREIGN = Quad(NamedNode("http://example.org/y"), NamedNode(v.TYPE[1:-1]), NamedNode("http://example.org/A"))


@pytest.fixture
def rebuilds(monkeypatch):
    """A list that grows when a folder is rebuilt."""
    calls, rebuild = [], rebuilding.rebuild

    def counted(store, *arguments, limited):
        calls.extend([] if limited else [None])
        return rebuild(store, *arguments, limited=limited)

    monkeypatch.setattr(rebuilding, "rebuild", counted)
    return calls


@pytest.fixture
def folder(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(":A rdfs:subClassOf :B . :x a :A . :z a :A ."))
        kb.configure(views="0.7")
        kb.vote(":x", "a", ":B", True, by="ana")
    return tmp_path / "kb"


def held(kb):
    return contents(kb.reader().store)


def users_quads(kb):
    return {str(quad) for quad in kb.reader().store if not v.is_computed(str(quad.graph_name))}


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_with_kills_between(tmp_path, monkeypatch, rebuilds, seed):
    monkeypatch.setattr(publisher, "_LARGEST_OVERLAY", 20)
    monkeypatch.setattr(saving, "_LEAST_WHILE_OPEN", 400)
    monkeypatch.setattr(saving, "_ON_CLOSING", 1)
    monkeypatch.setattr(saving, "_GROWTH", 100)
    chance, kb = random.Random(seed), KnowledgeBase(tmp_path / "kb")
    kb.load(turtle(""))
    kb.configure(views="0.7")
    for step in range(6):
        with monkeypatch.context() as patch:
            patch.setattr(model, "SMALL_STORE", 0)
            patch.setattr(model, "_LARGE_SHARE", 1)
            for _ in range(chance.randrange(1, 12)):
                random_edit(kb, chance)
            rows(kb, "SELECT * { ?s ?p ?o }", min_confidence=chance.choice([0.7, 0.3, 0.9]))
            before, folder = (held(kb), kb.generation), kb.folder
            if step % 3:
                folder = as_if_killed(kb, tmp_path / str(step))
            kb.close()
            kb = KnowledgeBase(folder)
            kb.status()
        assert (held(kb), kb.generation) == before
        assert_equals_a_rebuild(SimpleNamespace(store=kb.reader().store, query=kb.query))
    kb.close()
    assert not rebuilds


def small_change(kb):
    kb.update("DELETE DATA { :x a :A } ; INSERT DATA { :y a :A . << :z a :B >> ob:vote false ; ob:by :ben }")


def batch_that_reads(kb):
    with kb.batch():
        kb.update("DELETE DATA { :x a :A } ; INSERT DATA { [] a :A }")
        assert kb.confidence(":x", "a", ":B") is None
        kb.update("INSERT DATA { << :z a :B >> ob:vote false ; ob:by :ben }")


@pytest.mark.parametrize(
    ("change", "in_bulk", "saved_as"),
    [
        (small_change, False, "entry"),
        (small_change, False, "entry and checkpoint"),
        (small_change, False, "checkpoint"),
        (small_change, True, "entry and checkpoint"),
        (small_change, True, "checkpoint"),
        (batch_that_reads, False, "entry"),
        (batch_that_reads, True, "entry"),
    ],
)
def test_a_kill_at_any_step_leaves_all_or_nothing(folder, monkeypatch, rebuilds, change, in_bulk, saved_as):
    steps = [
        (writer.Writer, "_update"),
        (writer.Writer, "_load"),
        (serialization, "save"),
        (checkpoints.Checkpoints, "log"),
        (checkpoints.Checkpoints, "write"),
        (checkpoints, "_delete"),
        (transaction, "write_journal"),
        (transaction, "discard_journal"),
    ]
    copies, numbers = [], count()

    def then_killed(step):
        def take(*arguments):
            result = step(*arguments)
            copies.append(as_if_killed(kb, folder.with_name(str(next(numbers))), store))
            return result

        return take

    with KnowledgeBase(folder) as kb, monkeypatch.context() as patch:
        store, before = kb.reader().store, users_quads(kb)
        patch.setattr(writer, "_THREADS", 1)
        patch.setattr(writer, "ATOMIC_QUADS", 12 if in_bulk else 1000)
        patch.setattr(pieces, "PIECE_QUADS", 100)
        patch.setattr(saving, "_LEAST_WHILE_OPEN", 10**6 if saved_as == "entry" else 0)
        patch.setattr(saving, "_TOO_LARGE_TO_LOG", 0 if saved_as == "checkpoint" else 100)
        for owner, name in steps:
            patch.setattr(owner, name, then_killed(getattr(owner, name)))
        change(kb)
        patch.undo()
        after = users_quads(kb)

    outcomes = []
    for copy in copies:
        with KnowledgeBase(copy) as kb:
            outcomes.append([before, after].index(users_quads(kb)))
            # On so small a store inference is exact, so a rebuild must find nothing to mend.
            kb.status()
            recovered = len(rebuilds)
            assert kb.refresh() == 0
            del rebuilds[recovered:]
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}
    assert bool(rebuilds) == (in_bulk and saved_as == "checkpoint")


def test_a_torn_entry_is_cut_off(folder, rebuilds):
    with KnowledgeBase(folder) as kb:
        small_change(kb)
        killed = as_if_killed(kb, folder.with_name("killed"))
    (log,) = killed.glob("oxibelief/saved/*.changes")
    log.write_bytes(log.read_bytes() + log.read_bytes()[:100])
    with KnowledgeBase(killed) as kb:
        kb.vote(":y", "a", ":A", False, by="ana")
        expected, killed = held(kb), as_if_killed(kb, folder.with_name("again"))
    with KnowledgeBase(killed) as kb:
        assert (held(kb), kb.status().votes, rebuilds) == (expected, 3, [])


def test_a_long_log_gives_way_to_a_checkpoint(folder, monkeypatch):
    monkeypatch.setattr(saving, "_LEAST_WHILE_OPEN", 100)
    with KnowledgeBase(folder) as kb:
        for number in range(20):
            kb.vote(":x", "a", ":A", True, by=f"user{number}")
            (log,) = folder.glob("oxibelief/saved/*.changes")
            assert (
                len(list(serialization.frames(bytearray(log.read_bytes()), checkpoints._label(log.stem))))
                <= 4
            )
    assert len(list(folder.glob("oxibelief/saved/*"))) == 3


@pytest.mark.parametrize("writes", [19, 20])
def test_writes_without_a_pause_leave_rocksdb_a_short_log(tmp_path, monkeypatch, writes):
    monkeypatch.setattr(follow_up, "WRITES_TO_A_FLUSH", 20)
    monkeypatch.setattr(idling, "PAUSE_SECONDS", 60)
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb._manager._follow_up._unflushed = 0
        for n in range(writes):
            kb.update(f"INSERT DATA {{ <x:{n}> <x:p> <x:o> }}")
        kb._manager._follow_up._flusher.wait()
        assert (max((tmp_path / "kb").glob("*.log")).stat().st_size < 1000) == (writes == 20)


def test_a_vote_from_the_command_line_leaves_a_large_checkpoint_alone(cli, tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle("".join(f":x{n} :p :y{n} ." for n in range(12_000))))
    (tables,) = tmp_path.glob("oxibelief/saved/*.tables")
    before = tables.stat()
    assert cli("vote", tmp_path, ":x1", ":p", ":y1", "false", "--by", "ana").exit_code == 0
    assert tables.stat().st_mtime_ns == before.st_mtime_ns
    with KnowledgeBase(tmp_path) as kb:
        ((both,),) = kb.query("SELECT (ob:jointConfidence(<<( :x1 :p :y1 )>>, <<( :x1 :p :y1 )>>) AS ?c) {}")
        assert float(both.value) == pytest.approx(kb.confidence(":x1", ":p", ":y1"), abs=1e-4)
        assert kb.status().votes == 1


def test_another_tools_writes_after_a_kill_are_noticed(folder):
    with KnowledgeBase(folder) as kb:
        small_change(kb)
        killed = as_if_killed(kb, folder.with_name("killed"))
    Store(killed).bulk_extend([Quad(NamedNode("http://example.org/w"), *list(FOREIGN)[1:3])])
    with KnowledgeBase(killed) as kb:
        assert kb.confidence(":w", "a", ":B") == kb.confidence(":y", "a", ":B") > 0


@pytest.mark.parametrize("how", ["add", "bulk_extend"])
@pytest.mark.parametrize("then", ["close", "vote", "kill", "backup", "after closing"])
def test_a_direct_write_counts_at_the_next_opening(folder, how, then):
    def write():
        getattr(store, how)(FOREIGN if how == "add" else [FOREIGN])

    with KnowledgeBase(folder) as kb:
        store = kb.store
        if then != "after closing":
            write()
        if then == "vote":
            kb.vote(":x", "a", ":A", True, by="ben")
        elif then == "kill":
            folder = as_if_killed(kb, folder.with_name("copy"))
        elif then == "backup":
            kb.backup(folder := folder.with_name("copy"))
    if then == "after closing":
        write()
    store = None
    with KnowledgeBase(folder) as kb:
        assert kb.confidence(":y", "a", ":B") > 0
        assert kb.unnoticed_writes() == (0, 0)


def test_a_direct_write_counts_though_no_log_has_grown(folder):
    with KnowledgeBase(folder) as kb:
        store = kb.store
        for n in range(3):  # after which RocksDB writes over an old log
            kb.update(f"INSERT DATA {{ :x :says '{str(n) * 5000}' }}")
            store.flush()
    store.add(FOREIGN)
    store = None
    with KnowledgeBase(folder) as kb:
        assert kb.confidence(":y", "a", ":B") > 0


def test_reading_the_store_directly_costs_no_rebuild(folder, rebuilds):
    with KnowledgeBase(folder) as kb:
        assert len(kb.store)
        small_change(kb)
    with KnowledgeBase(folder) as kb:
        assert (kb.status().votes, rebuilds) == (2, [])


@pytest.mark.parametrize("is_newer", [False, True])
def test_only_a_new_schema_version_recomputes(folder, monkeypatch, rebuilds, is_newer):
    monkeypatch.setattr(checkpoints, "SCHEMA_VERSION", checkpoints.SCHEMA_VERSION + is_newer)
    for _ in range(2):
        with KnowledgeBase(folder) as kb:
            assert (kb.status().votes, kb.repaired, len(rebuilds)) == (1, 0, is_newer)


def test_a_store_works_where_nothing_can_be_saved(folder, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    with KnowledgeBase(folder) as kb, monkeypatch.context() as patch:
        patch.setattr(serialization, "frame", fail)
        small_change(kb)
        patch.undo()
        kb.vote(":y", "a", ":A", False, by="ana")
        expected, killed = held(kb), as_if_killed(kb, folder.with_name("killed"))
    for each in (folder, killed):
        with KnowledgeBase(each) as kb:
            assert (held(kb), kb.status().votes) == (expected, 3)


def test_a_log_that_cannot_be_replayed_does_not_lock_the_store(folder, monkeypatch, rebuilds):
    with KnowledgeBase(folder) as kb:
        small_change(kb)
        killed = as_if_killed(kb, folder.with_name("killed"))
    monkeypatch.delattr(publisher.Publication, "merged")
    with KnowledgeBase(killed) as kb:
        assert (kb.status().votes, len(rebuilds)) == (2, 1)


@pytest.mark.parametrize("fails", [(writer.Writer, "commit"), (transaction, "write_journal")])
def test_a_write_that_fails_before_it_begins_costs_no_rebuild(folder, monkeypatch, rebuilds, fails):
    def fail(*arguments):
        raise OSError("No space left on device")

    with KnowledgeBase(folder) as kb, monkeypatch.context() as patch:
        kb.vote(":x", "a", ":A", True, by="ben")
        before = held(kb)
        patch.setattr(saving, "_LEAST_WHILE_OPEN", 0)
        patch.setattr(saving, "_TOO_LARGE_TO_LOG", 0)
        patch.setattr(writer, "ATOMIC_QUADS", 1 if transaction in fails else 1000)
        patch.setattr(*fails, fail)
        with pytest.raises(StoreError, match="No space"):
            small_change(kb)
    with KnowledgeBase(folder) as kb:
        assert (held(kb), kb.status().votes, rebuilds) == (before, 2, [])


def test_constraints_and_strengths_survive_kills(folder, tmp_path, monkeypatch, rebuilds):
    monkeypatch.setattr(model, "SMALL_STORE", 0)
    monkeypatch.setattr(model, "_LARGE_SHARE", 1)
    kb = KnowledgeBase(folder)
    edits = (
        "INSERT DATA { :p a owl:FunctionalProperty . :x :p 1, 2 } ; INSERT DATA { :z :p 1, 2, 3 }",
        'INSERT DATA { :r ob:construct "CONSTRUCT { ?s a :C } { ?s :p ?o }" ; ob:strength 0.5 }',
        "INSERT DATA { :C owl:disjointWith :B . :y :p 1, 2 }",
        "DELETE DATA { :y :p 1, 2 . :z :p 3 }",
        "INSERT DATA { :y :p 2, 3 }",
        "DELETE DATA { :p a owl:FunctionalProperty }",
    )
    for step, (first, second) in enumerate(zip(edits[::2], edits[1::2], strict=True)):
        kb.update(first)
        kb.update(second)
        before, copy = held(kb), as_if_killed(kb, tmp_path / str(step))
        kb.close()
        kb = KnowledgeBase(copy)
        assert kb.status().converged
        assert (held(kb), rebuilds) == (before, [])
    assert_equals_a_rebuild(SimpleNamespace(store=kb.reader().store, query=kb.query))
    kb.close()
