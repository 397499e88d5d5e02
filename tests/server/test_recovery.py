import resource
import shutil
import socket
from contextlib import ExitStack
from functools import partial
from urllib.parse import urlsplit

import psutil
import pytest

from oxibelief import KnowledgeBase
from tests.server.harness import FLEET, Server, ballot, eventually

FILES = 256


@pytest.fixture(scope="module")
def cramped(tmp_path_factory):
    limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (FILES, FILES))
    with Server(tmp_path_factory.mktemp("cramped") / "kb", "--workers", 2, preexec_fn=limit) as running:
        with running.client() as client:
            client.send("PUT", "/store?default", FLEET, "text/turtle")
        yield running


def takes_a_vote(client, name):
    return client.vote(ballot(vote=True, by=name)).status == 200 and client.ask(
        f"?r ob:by <urn:oxibelief:user:{name}>"
    )


def test_idle_clients_starve_neither_the_store_nor_other_clients(cramped):
    url = urlsplit(cramped.url)
    with ExitStack() as stack:
        for _ in range(FILES - 40):
            stack.enter_context(socket.create_connection((url.hostname, url.port)))
        with cramped.client() as client:
            client.connection.timeout = 30
            assert takes_a_vote(client, "ana")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="it limits a running process")
@pytest.mark.parametrize(("kind", "shortage"), [(resource.RLIMIT_NOFILE, 20), (resource.RLIMIT_FSIZE, 0)])
def test_it_recovers_once_files_can_be_written_again(cramped, kind, shortage):
    process = psutil.Process(cramped.process.pid)
    usual = process.rlimit(kind)
    with cramped.client() as client:
        assert takes_a_vote(client, f"before{kind}")
        process.rlimit(kind, (shortage, usual[1]))
        try:
            statuses = [client.vote(ballot(vote=False, by="bo")).status, client.query("ASK {}").status]
            assert max(statuses) >= 500 and client.get("/health").status == 503
        finally:
            process.rlimit(kind, usual)
        eventually(lambda: client.get("/health").status == 200)
        assert takes_a_vote(client, f"after{kind}") and client.ask(
            f"?r ob:by <urn:oxibelief:user:before{kind}>"
        )


def test_it_makes_its_snapshots_again_if_they_are_tidied_away(cramped):
    with cramped.client() as client:
        assert client.ask("")
        shutil.rmtree(cramped.folder / "oxibelief" / "snapshots")
        assert client.ask(":wren a :Boat") and takes_a_vote(client, "cy")


def test_a_moved_folder_is_reported_and_nothing_is_written_in_its_place(tmp_path, cli):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    folder, moved = tmp_path / "kb", tmp_path / "moved"
    with Server(folder) as server, server.client() as client:
        client.headers["Authorization"] = f"Bearer {cli('accounts', folder, 'add', 'ana').stdout.strip()}"
        folder.rename(moved)
        refusal = client.query("ASK {}")
        assert (refusal.status, client.get("/health").status) == (503, 503) and "moved" in refusal.text
        moved.rename(folder)
        assert client.get("/health").status == 200
        assert client.vote(ballot("urn:s", "a", "urn:o", vote=True)).status == 200
        folder.rename(moved)
        KnowledgeBase(folder).close()
        another_store = contents()
        assert client.vote(ballot("urn:s", "a", "urn:o", vote=False)).status == 503
    assert contents() == another_store
    with KnowledgeBase(moved) as kb:
        assert kb.query("ASK { ?r ob:vote true }")
