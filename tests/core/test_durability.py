"""Whatever happens to the process or the caches, the store opens whole."""

import fcntl
import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pyoxigraph import NamedNode, Quad, Store

from oxibelief import KnowledgeBase, StoreError, StoreInUseError
from oxibelief import vocabulary as v
from oxibelief.progress import Silent
from oxibelief.store.publishing.writer import Writer
from oxibelief.store.rebuilding import rebuild
from oxibelief.store.state import STALE
from tests.core.support import as_if_killed, confidences, contents, turtle

EX = "http://example.org/"
FOREIGN = Quad(NamedNode(f"{EX}y"), NamedNode(v.TYPE[1:-1]), NamedNode(f"{EX}A"))


@pytest.fixture
def folder(tmp_path):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(":A rdfs:subClassOf :B . :x a :A ."))
    return tmp_path / "kb"


def run_until_killed(folder, script):
    preamble = f"import os\nfrom oxibelief import KnowledgeBase\nkb = KnowledgeBase({str(folder)!r})\n"
    assert subprocess.run([sys.executable, "-c", preamble + script], check=False).returncode == 9


def test_a_query_on_a_closed_store_needs_no_compiler(folder):
    script = f"""
import sys
from oxibelief import KnowledgeBase
with KnowledgeBase({str(folder)!r}) as kb:
    assert kb.query("ASK {{ FILTER(ob:confidence(:x, rdf:type, :B) = 0.8e0) }}")
assert not {{"numba", "pyarrow"}} & set(sys.modules)
"""
    for _ in range(2):
        subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("kind", ["tables", "changes", "lookup"])
@pytest.mark.parametrize("damage", ["missing", "empty", "flipped", "old"])
def test_what_was_saved_can_be_damaged(folder, kind, damage):
    old = next(folder.glob(f"oxibelief/saved/*.{kind}")).read_bytes()
    with KnowledgeBase(folder) as kb:
        kb.vote(":x", "a", ":A", True, by="ana")
    with KnowledgeBase(folder) as kb:
        kb.vote(":x", "a", ":A", False, by="ana")
        expected = confidences(kb)
        killed = as_if_killed(kb, folder.with_name("killed"))
    for file in killed.glob(f"oxibelief/saved/*.{kind}"):
        flipped = bytearray(file.read_bytes())
        flipped[len(flipped) // 2] ^= 1
        file.unlink()
        if damage != "missing":
            file.write_bytes({"empty": b"", "flipped": flipped, "old": old}[damage])
    with KnowledgeBase(killed) as kb:
        assert kb.confidence(":x", "a", ":B") == expected[":x rdf:type :B"]
        assert (kb.status().votes, confidences(kb), kb.repaired) == (1, expected, 0)


def test_another_tools_writes_are_noticed_on_opening(folder):
    store = Store(folder)
    store.add(FOREIGN)
    store.clear_graph(NamedNode(v.DERIVATIONS[1:-1]))
    store.add(Quad(*FOREIGN.triple, NamedNode(v.BELIEFS[1:-1])))
    del store
    with KnowledgeBase(folder) as kb:
        assert (kb.confidence(":y", "a", ":B"), kb.status().derivations) == (0.8, 2)
        assert kb.repaired > 0
        assert kb.refresh() == 0


def test_a_rebuild_keeps_what_it_has_just_written(kb):
    kb.load(turtle(":A rdfs:subClassOf :B . :x a :A ."))
    kb.store.update(f"CLEAR DEFAULT ; INSERT DATA {{ {''.join(f'<a:{n}> <a:p> 1 .' for n in range(50))} }}")
    rebuild(kb.store, lambda difference: write_at_once(kb.store, difference), Silent(), limited=False)
    assert len(confidences(kb)) == 50
    assert kb.refresh() == 0


def write_at_once(store, difference):
    writer = Writer(store, Silent(), lambda: None, on_disk=False)
    writer.write(difference)
    writer.commit(STALE)


def test_direct_writes_wait_for_refresh(kb):
    kb.load(turtle(":A rdfs:subClassOf :B ."))
    kb.store.add(FOREIGN)
    assert (kb.unnoticed_writes(), kb.confidence(":y", "a", ":B")) == ((1, 0), None)
    kb.refresh()
    assert (kb.unnoticed_writes(), kb.confidence(":y", "a", ":B")) == ((0, 0), 0.8)


def test_a_killed_reader_costs_no_rebuild(folder):
    with KnowledgeBase(folder) as kb:
        generation = kb.generation
    run_until_killed(folder, "kb.query('ASK {}')\nos._exit(9)")
    with KnowledgeBase(folder) as kb:
        assert kb.generation == generation


def test_a_vote_survives_the_death_of_its_process(folder):
    run_until_killed(folder, "kb.vote(':x', 'a', ':A', False, by='ana')\nos._exit(9)")
    with KnowledgeBase(folder) as kb:
        assert (kb.status().votes, kb.repaired) == (1, 0)


@pytest.mark.parametrize("pieces_written", [0, 1, 4])
def test_an_interrupted_load_is_finished(folder, pieces_written):
    script = f"""
from oxibelief.store.publishing import pieces
from oxibelief.store.publishing import writer
writer.ATOMIC_QUADS, pieces.PIECE_QUADS, writer._THREADS = 10, 20, 1
load, count = writer.Writer._load, iter(range(100))
writer.Writer._load = lambda *args: os._exit(9) if next(count) == {pieces_written} else load(*args)
kb.update("DELETE DATA {{ :x a :A }} ; INSERT DATA {{ " + "[] a :A . " * 50 + "}}")
"""
    run_until_killed(folder, script)
    with KnowledgeBase(folder) as kb:
        assert (kb.status().asserted, kb.status().inferred, kb.confidence(":x", "a", ":A")) == (51, 50, None)
        assert len(confidences(kb)) == 101
    assert not (folder / "oxibelief" / "journal.npz").exists()


@pytest.mark.parametrize("last", [":z a :A", ":x a :A"])
@pytest.mark.parametrize("dies_in", ["transaction.discard_journal", "writer.Writer.commit"])
def test_a_batch_that_dies_before_its_end_is_undone(folder, last, dies_in):
    with KnowledgeBase(folder) as kb:
        before = contents(kb.store)
    script = f"""
from oxibelief.store import transaction
from oxibelief.store.publishing import writer
with kb.batch():
    kb.update("DELETE DATA {{ :x a :A }} ; INSERT DATA {{ :y a :A }}")
    assert kb.confidence(":y", "a", ":B")
    kb.update("INSERT DATA {{ {last} }}")
    {dies_in} = lambda *args: os._exit(9)
"""
    run_until_killed(folder, script)
    with KnowledgeBase(folder) as kb:
        assert contents(kb.store) == before


def test_blank_nodes_load_in_bulk_into_memory(kb):
    kb.load(turtle(":A rdfs:subClassOf :B ." + "[] a :A . " * 10_000))
    assert len(confidences(kb)) == 20_001


def test_a_newer_format_is_refused_and_left_alone(folder):
    store = Store(folder)
    store.update(
        f"WITH {v.STATE} DELETE {{ ?s ?p ?o }} INSERT {{ ?s {v.FORMAT_VERSION} 3 }} WHERE {{ ?s ?p ?o }}"
    )
    before = set(store)
    del store
    with pytest.raises(StoreError, match="format version 3"):
        KnowledgeBase(folder)
    assert set(Store(folder)) == before


def test_a_store_opens_once_at_a_time(folder):
    with KnowledgeBase(folder), pytest.raises(StoreInUseError, match="Close it there first"):
        KnowledgeBase(folder)


def test_a_folder_of_other_files_is_not_made_a_store(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(StoreError, match="holds other files"):
        KnowledgeBase(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_backup_stands_alone(folder, tmp_path):
    with KnowledgeBase(folder) as kb:
        kb.backup(tmp_path / "copy")
        before, generation = contents(kb.store), kb.generation
        kb.update("CLEAR ALL")
    with KnowledgeBase(tmp_path / "copy") as copy:
        assert (contents(copy.store), copy.generation) == (before, generation)


def test_a_closed_knowledge_base_says_so(folder):
    with KnowledgeBase(folder) as kb:
        pass
    with pytest.raises(StoreError, match="closed"):
        kb.query("ASK {}")


def test_a_backup_shares_no_file_with_the_original(folder, tmp_path):
    with KnowledgeBase(folder) as kb:
        kb.backup(tmp_path / "copy")
        before, generation = contents(kb.store), kb.generation
    for file in folder.rglob("*"):
        if file.is_file():
            file.write_bytes(b"damaged")
    with KnowledgeBase(tmp_path / "copy") as copy:
        assert (contents(copy.store), copy.status().statements, copy.generation) == (before, 3, generation)


def test_a_backup_that_fails_leaves_nothing(folder, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copy", fail)
    with KnowledgeBase(folder) as kb, pytest.raises(StoreError, match="No space left"):
        kb.backup(tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [folder]


def test_a_forked_process_is_refused_and_does_no_harm(folder):
    script = f"""
import atexit, gc, multiprocessing, os
from oxibelief import KnowledgeBase, StoreError
kb, in_memory = KnowledgeBase({str(folder)!r}), KnowledgeBase()
in_memory.update("INSERT DATA {{ <a:a> <a:b> <a:c> }}")
kb.vote(":x", "a", ":A", True, by="ana")
actions = [
    lambda: kb.vote(":x", "a", ":A", True, by="child"),
    lambda: kb.query("ASK {{}}"),
    lambda: kb.store,
    kb.refresh,
    kb.flush,
    lambda: KnowledgeBase({str(folder)!r}),
    lambda: in_memory.update("CLEAR ALL"),
]
def is_refused(number):
    assert in_memory.confidence("<a:a>", "<a:b>", "<a:c>") == 0.8
    try:
        actions[number]()
    except StoreError:
        return True
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert all(pool.map(is_refused, range(len(actions))))
files = sorted(kb.folder.rglob("[!0-9]*"))
if not os.fork():
    atexit._run_exitfuncs()
    del kb, actions
    gc.collect()
    os._exit(0)  # RocksDB's own exit handler would wait for threads that are not there
assert os.wait()[1] == 0 and files == sorted(kb.folder.rglob("[!0-9]*"))
kb.vote(":x", "a", ":A", True, by="ben")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    with KnowledgeBase(folder) as kb:
        assert (kb.status().votes, kb.refresh()) == (2, 0)


@pytest.mark.parametrize("is_supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(folder, monkeypatch, is_supported):
    calls = []

    def control(descriptor, command):
        if not is_supported:
            raise OSError("Operation not supported")
        calls.append(command)

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", "full", raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("plain"))
    monkeypatch.setattr("oxibelief.store.publishing.writer.ATOMIC_QUADS", 1)
    with KnowledgeBase(folder) as kb:
        kb.vote(":x", "a", ":A", True, by="ana")
        kb.export(folder.with_name("out.nq"))
    assert set(calls) == {"full" if is_supported else "plain"}


def test_no_mapped_file_need_be_replaced_or_deleted(folder, monkeypatch):
    """Windows refuses both."""

    def unless_mapped(change):
        def guarded(*paths, **options):
            mapped = Path("/proc/self/maps").read_text()
            if any(f"{path}\n" in mapped for path in paths):
                refused.append(paths)
                raise PermissionError("The file is in use")
            return change(*paths, **options)

        return guarded

    refused, generation = [], None
    monkeypatch.setattr(Path, "unlink", unless_mapped(Path.unlink))
    monkeypatch.setattr(Path, "replace", unless_mapped(Path.replace))
    for votes in range(3):
        with KnowledgeBase(folder) as kb:
            assert (kb.status().votes, kb.generation) == (votes, generation or kb.generation)
            kb.vote(":x", "a", ":A", True, by=f"user{votes}")
            generation = kb.generation
        gc.collect()
    assert refused
    assert len(list(folder.glob("oxibelief/saved/*.tables"))) <= 2


def test_a_store_does_not_open_twice_under_two_names(folder):
    (link := folder.with_name("link")).symlink_to(folder)
    with KnowledgeBase(folder):
        for name in (link, folder / ".." / folder.name):
            with pytest.raises(StoreInUseError):
                KnowledgeBase(name)
