import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import IncompleteRead

import psutil
import pytest

from oxibelief import KnowledgeBase
from tests.server.harness import ENDLESS, Server, eventually

TRIPLES = "".join(f"<a:s{n}> <a:p> <a:o{n}> .\n" for n in range(500))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("limited") / "kb"
    with KnowledgeBase(path) as kb:
        kb.update(f"INSERT DATA {{ {TRIPLES} }}")
    return path


@pytest.fixture(scope="module")
def impatient(folder):
    with Server(folder, "--timeout", 1, "--max-request", 1) as running:
        yield running


@pytest.fixture
def loaded(client):
    client.send("PUT", "/store?default", TRIPLES, "application/n-triples")
    return client


def busy_workers(server):
    workers = psutil.Process(server.process.pid).children()
    return [worker for worker in workers if is_busy(worker)]


def is_busy(worker):
    try:
        return worker.cpu_percent(0.1) > 0 and worker.status() == psutil.STATUS_RUNNING
    except psutil.NoSuchProcess:
        return False


def test_a_query_is_stopped_at_the_time_limit(impatient):
    with impatient.client() as client:
        stopped = client.query(ENDLESS)
        assert stopped.status == 503 and "time limit of 1 s" in stopped.text
        assert client.ask("")
    eventually(lambda: not busy_workers(impatient))


def test_a_request_that_finds_no_worker_in_time_is_told_so(tmp_path):
    with KnowledgeBase(tmp_path) as kb:
        kb.update(f"INSERT DATA {{ {TRIPLES} }}")

    def ask(_):
        with server.client() as client:
            return client.query(ENDLESS)

    with Server(tmp_path, "--timeout", 1, "--workers", 1) as server, ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(ask, range(10)))
    assert {answer.status for answer in answers} == {503}
    assert any("Every worker is busy" in answer.text for answer in answers)


def test_an_update_that_is_stopped_changes_nothing(impatient):
    with impatient.client() as client:
        update = f"CLEAR SILENT GRAPH <a:g> ; DELETE {{ <a:s1> <a:p> <a:o1> }} WHERE {{ {ENDLESS} }}"
        assert client.update(update).status == 503
        assert client.ask("<a:s1> <a:p> <a:o1>")


def test_a_result_that_is_cut_off_never_looks_complete(impatient):
    with impatient.client() as client, pytest.raises(IncompleteRead) as cut:
        client.query("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }", accept="text/csv")
    assert b"INCOMPLETE" in cut.value.partial[-200:]


def test_a_large_request_is_refused_before_it_is_read(impatient):
    with impatient.client() as client:
        assert client.send("POST", "/update", content_length=str(2**20 + 1)).status == 413


def test_queries_that_crash_oxigraph_leave_the_server_answering(client):
    for pattern in ("{" * 3000 + "}" * 3000, "UNION".join(["{ ?s ?p ?o }"] * 10_000)):
        assert client.query(f"SELECT * {{ {pattern} }}").status == 400
        assert client.update(f"DELETE {{ ?s ?p ?o }} WHERE {{ {pattern} }}").status == 400
    assert client.ask(":wren a :Boat")


def test_others_carry_on_beside_a_slow_update_and_after_its_worker_dies(loaded, server):
    with ThreadPoolExecutor() as pool, server.client() as other:
        slow = pool.submit(
            other.update, f"INSERT DATA {{ :a :b :c }} ; INSERT {{ :a :b ?n }} WHERE {{ {ENDLESS} }}"
        )
        (worker,) = eventually(
            lambda: [w for w in busy_workers(server) if "snapshots" in str(w.open_files())]
        )
        assert loaded.ask(":wren a :Boat") and not loaded.ask(":a :b :c") and not slow.done()
        worker.kill()
        assert slow.result().status == 503 and "crashed" in slow.result().text
    assert not loaded.ask(":a :b :c")


def test_work_stops_when_the_client_goes(loaded, server):
    with server.client() as leaving:
        leaving.connection.request("POST", "/sparql", ENDLESS, {"Content-Type": "application/sparql-query"})
        eventually(lambda: busy_workers(server))
    eventually(lambda: not busy_workers(server))


def test_a_query_is_stopped_at_the_memory_limit(tmp_path):
    numbers = f"{{ {' '.join(map(str, range(500)))} }}"
    with Server(tmp_path / "kb", "--max-memory", 150) as server, server.client() as client:
        stopped = client.query(
            f"SELECT * {{ VALUES ?a {numbers} VALUES ?b {numbers} VALUES ?c {numbers} }} ORDER BY ?c"
        )
        assert stopped.status == 503 and "memory limit of 150 MB" in stopped.text
        assert client.ask("")


def test_the_server_chooses_its_allocator_before_arrow_does(tmp_path, monkeypatch):
    monkeypatch.delenv("ARROW_DEFAULT_MEMORY_POOL", raising=False)
    program = """
import atexit, sys
from oxibelief.cli import main
atexit.register(lambda: print(__import__("pyarrow").default_memory_pool().backend_name))
main(sys.argv[1:])
"""
    command = [sys.executable, "-c", program, "serve", tmp_path / "kb", "--base-url", "nowhere"]
    assert subprocess.run(command, capture_output=True, text=True, check=False).stdout == "system\n"
