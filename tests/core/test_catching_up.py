"""A large change reaches ob:beliefs and ob:derivations later. No reader can tell, and no kill loses it."""

import random
import subprocess
import sys
import threading

import pytest
from pyoxigraph import Store

from oxibelief import KnowledgeBase, StoreError
from oxibelief import vocabulary as v
from oxibelief.progress import Silent
from oxibelief.sparql.scope import Extent
from oxibelief.store import rebuilding, saving
from oxibelief.store.publishing import backlog, catching_up, idling, pieces, writer
from oxibelief.store.state import read_state
from tests.core.support import as_if_killed, confidences, rows, turtle
from tests.core.test_editing import random_edit
from tests.server.harness import eventually

FLEET = ":Skiff rdfs:subClassOf :Boat ." + "".join(f":boat{n} a :Skiff ." for n in range(1200))
COUNT = "SELECT (COUNT(*) AS ?n) {{ GRAPH {} {{ ?s {} ?o }} }}"


@pytest.fixture
def never_idle(monkeypatch):
    monkeypatch.setattr(idling, "PAUSE_SECONDS", 3600)


def unhurried(kb):
    return kb.reader().store_for(Extent.PROMPT)


def counts(store):
    asked = (v.BELIEFS, v.CONFIDENCE), (v.DERIVATIONS, v.CONCLUSION)
    return [int(next(store.query(COUNT.format(*each)))[0].value) for each in asked]


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_late_writes_and_kills(tmp_path, monkeypatch, never_idle, seed):
    chance, late, kb = random.Random(seed), [], KnowledgeBase(tmp_path / "kb")
    kb.load(turtle(""))
    monkeypatch.setattr(catching_up, "STEP_IDS", 6)
    monkeypatch.setattr(pieces, "PIECE_QUADS", 25)
    rebuilds, rebuild = [], rebuilding.rebuild
    monkeypatch.setattr(rebuilding, "rebuild", lambda *a, **k: rebuilds.append(None) or rebuild(*a, **k))
    for turn in range(1, 7):
        with monkeypatch.context() as patch:
            patch.setattr(catching_up, "_started", lambda write: late.append(write) or True)
            for _ in range(12):
                patch.setattr(backlog, "AT_ONCE", chance.choice([0, 0, 8, 1000]))
                patch.setattr(saving, "_LEAST_WHILE_OPEN", chance.choice([0, 1000, 1000]))
                random_edit(kb, chance)
                follow_up = kb._manager._follow_up
                for _ in range(chance.choice([0, 3, 9, 30])):
                    if late and chance.random() < 0.15:
                        late.pop(chance.randrange(len(late)))()
                    elif follow_up.is_behind:
                        follow_up._step(Silent(), hurries=True)
            killed = as_if_killed(kb, tmp_path / str(turn))
            while late:
                late.pop()()
        rebuilds.clear()
        with kb, KnowledgeBase(killed) as reopened:
            survivor = as_if_killed(reopened, tmp_path / f"next{turn}")
            assert (reopened.generation, rebuilds) == (kb.generation, [])
            # Inference is exact on so small a store, so a rebuild must find nothing to mend.
            assert (reopened.refresh(), kb.refresh()) == (0, 0)
        kb = KnowledgeBase(survivor)
    kb.close()


def test_functions_show_a_load_first_and_each_reader_of_the_graphs_waits(tmp_path, never_idle):
    def fresh(name):
        kb = KnowledgeBase(tmp_path / name)
        kb.load(turtle(FLEET))
        return kb

    with fresh("asked") as kb:
        generation = kb.generation
        ranked = "SELECT ?c { ?s a :Boat {| ob:confidence ?c |} } ORDER BY ?c LIMIT 1"
        assert [row["c"].value for row in kb.query(ranked)] == ["0.8"]
        assert rows(kb, "SELECT ?s { ?s a :Boat }", min_confidence=0.9) == []
        assert counts(unhurried(kb)) == [0, 0]
        assert len(confidences(kb)) == 2401
        kb.vote(":Skiff", "rdfs:subClassOf", ":Boat", False, by="ana", kind="verdict")
        assert read_state(unhurried(kb)).is_behind and kb.generation != generation
        generation = kb.generation
        assert rows(kb, "SELECT DISTINCT ?c { << ?s a :Boat >> ob:confidence ?c }") == [('"0"^^xsd:double',)]
        assert len(rows(kb, "SELECT ?s { ?s a :Skiff }", min_confidence=0.1)) == 1200
        assert kb.generation == generation
    with fresh("shared") as kb:
        store = kb.store
        assert counts(store) == [2401, 1200]
        kb.update("CLEAR ALL")
        assert counts(store) == [0, 0]
    with fresh("closed") as kb:
        kb.backup(tmp_path / "copy")
        kb.update("DELETE DATA { :Skiff rdfs:subClassOf :Boat }")
    assert [counts(Store(tmp_path / name)) for name in ("copy", "closed")] == [[2401, 1200], [1200, 0]]


def test_a_pause_is_enough_and_holds_up_no_vote(tmp_path, monkeypatch):
    began, may_end, write = threading.Event(), threading.Event(), catching_up.CatchUp._write
    monkeypatch.setattr(idling, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(catching_up.CatchUp, "_write", lambda *a: (began.set(), may_end.wait(30), write(*a)))
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(FLEET))
        assert began.wait(30)
        monkeypatch.setattr(saving, "_log_limit", lambda _: 0)  # a checkpoint, while the write is under way
        kb.vote(":boat1", "a", ":Skiff", False, by="ana")
        assert kb.confidence(":boat1", "a", ":Boat") < 0.8 and counts(unhurried(kb)) == [0, 0]
        killed = as_if_killed(kb, tmp_path / "killed")
        may_end.set()
        eventually(lambda: not read_state(unhurried(kb)).is_behind)
        assert counts(unhurried(kb)) == [2401, 1200]
        assert confidences(kb)[":boat1 rdf:type :Boat"] == kb.confidence(":boat1", "a", ":Boat")
    KnowledgeBase(killed).close()
    assert counts(Store(killed)) == [2401, 1200]


def test_a_full_disk_is_reported_and_loses_nothing(tmp_path, monkeypatch, never_idle):
    def fail(*arguments):
        raise OSError("No space left on device")

    with KnowledgeBase(tmp_path) as kb:
        kb.load(turtle(FLEET))
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="No space"):
            patch.setattr(writer, "update", fail)
            confidences(kb)
        assert len(confidences(kb)) == 2401


def test_a_program_that_ends_without_closing_leaves_a_complete_folder(tmp_path):
    script = f"""
from oxibelief import KnowledgeBase
kb = KnowledgeBase({str(tmp_path)!r})
kb.update("PREFIX : <a:> INSERT DATA {{ {FLEET} }}")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert counts(Store(tmp_path)) == [2401, 1200]


def test_a_view_that_was_cut_short_is_made_again(tmp_path, monkeypatch):
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.load(turtle(":a :p 1 {| ob:prior 0.3 |}, 2 {| ob:prior 0.6 |}, 3 ."))
        assert len(rows(kb, "SELECT * { ?s ?p ?o }", min_confidence=0.7)) == 1
        store, commit = unhurried(kb), writer.Writer.commit

        def killed_first(self, *arguments):
            self._loads[0].result()
            as_if_killed(kb, tmp_path / "killed", store)
            commit(self, *arguments)

        with monkeypatch.context() as patch:
            patch.setattr(writer, "ATOMIC_QUADS", 1)
            patch.setattr(writer.Writer, "commit", killed_first)
            assert len(rows(kb, "SELECT * { ?s ?p ?o }", min_confidence=0.1)) == 3
    with KnowledgeBase(tmp_path / "killed") as kb:
        assert len(rows(kb, "SELECT * { ?s ?p ?o }", min_confidence=0.7)) == 1
