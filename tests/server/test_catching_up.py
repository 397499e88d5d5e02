"""The server answers from the least that a query needs, and never from what is outdated."""

import threading
from contextlib import closing
from functools import partial
from types import SimpleNamespace

from oxibelief import KnowledgeBase
from oxibelief.server import jobs
from oxibelief.server.options import ServerOptions
from oxibelief.server.pool import Deadline
from oxibelief.server.service import Service
from oxibelief.server.snapshot import Need, SnapshotMaker, SnapshotOpener
from oxibelief.sparql.query import run_query
from oxibelief.sparql.update import parse_update
from oxibelief.store.publishing import catching_up, idling
from tests.core.support import turtle
from tests.core.test_catching_up import FLEET


def test_a_query_that_waits_for_the_beliefs_holds_up_nobody(tmp_path, monkeypatch):
    began, may_end, write = threading.Event(), threading.Event(), catching_up.CatchUp._write
    monkeypatch.setattr(idling, "PAUSE_SECONDS", 3600)
    monkeypatch.setattr(catching_up.CatchUp, "_write", lambda *a: (began.set(), may_end.wait(60), write(*a)))

    def count(pattern):
        query = f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}"
        job = partial(jobs.answer_query, query, None, ["text/csv"], [], {"base_iri": None})
        (reply,) = service.read(job, Deadline(60, bool))
        return int(reply.value.content.split()[1])

    with KnowledgeBase(tmp_path) as kb, closing(Service(kb, ServerOptions(workers=1))) as service:
        with service.writing():
            kb.load(turtle(FLEET))
        doubted, found = "FILTER(?c < 0.8)", []
        waiting = threading.Thread(
            target=lambda: found.append(count(f"GRAPH ob:beliefs {{ ?r ob:confidence ?c }} {doubted}"))
        )
        waiting.start()
        assert began.wait(60)
        for number in (1, 2):
            service.group_commit.post([(f":boat{number}", "a", ":Skiff", False, "ana")]).result()
            assert count(f"?s a :Boat {{| ob:confidence ?c |}} {doubted} FILTER(?c < 0.7)") == number
            assert count("?r ob:vote false") == number
        with service.writing():
            kb.update("INSERT DATA { :auk a :Skiff }")
        assert count("?s a :Boat") == 1201 and not found
        may_end.set()
        waiting.join()
        assert found == [count(f"?s ?p ?o BIND(ob:confidence(?s, ?p, ?o) AS ?c) {doubted}")] != [0]

        with service.writing():
            kb.vote(":Skiff", "rdfs:subClassOf", ":Boat", False, by="ana", kind="verdict")
        refuted = "INSERT { ?s a :Raft } WHERE { << ?s a :Boat >> ob:confidence ?c FILTER(?c = 0) }"
        assert service.update(parse_update(refuted, kb.prefixes), Deadline(60, bool)).added == 1201


def test_a_query_does_not_wait_for_a_flush(tmp_path):
    may_flush = threading.Event()
    with KnowledgeBase(tmp_path) as kb, closing(SnapshotMaker(kb.folder)) as maker:
        # As when RocksDB is behind in merging.
        assert not maker._flusher.flush(SimpleNamespace(flush=may_flush.wait), 0)
        kb.update("INSERT DATA { <a:s> <a:p> <a:o> }")
        snapshot = maker.take(kb, Need())
        may_flush.set()
        assert run_query(SnapshotOpener().open(snapshot), "ASK { <a:s> <a:p> <a:o> }")
