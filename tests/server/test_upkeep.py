import errno
import json
import os
import shutil
import socket
from contextlib import closing

import psutil

from oxibelief import KnowledgeBase
from oxibelief.server.options import ServerOptions
from oxibelief.server.service import Service
from oxibelief.server.snapshot import Need, SnapshotMaker, SnapshotOpener
from oxibelief.sparql.query import run_query
from tests.server.harness import FLEET, Server, ballot, eventually


def test_commands_work_through_the_server(client, server, cli, tmp_path):
    folder = server.folder
    assert cli("update", folder, "INSERT DATA { :auk a :Skiff }").exit_code == 0
    confidence = cli("vote", folder, ":auk", "a", ":Skiff", "false", "--by", "ana").stdout.strip()
    assert client.ask(f"FILTER(ob:confidence(:auk, rdf:type, :Skiff) = {confidence}e0)")
    assert cli("query", folder, "SELECT ?s { ?s a :Boat } ORDER BY ?s").stdout.split() == [
        "s",
        ":auk",
        ":wren",
    ]
    assert ":Boat" in cli("query", folder, "DESCRIBE :auk", "--format", "turtle").stdout
    assert "line 1" in cli("query", folder, "ASK {").stderr
    assert json.loads(cli("status", folder, "--format", "json").stdout)["votes"] == 1
    assert cli("refresh", folder).exit_code == cli("backup", folder, tmp_path / "copy").exit_code == 0
    with KnowledgeBase(tmp_path / "copy") as copy:
        assert copy.status().votes == 1


def test_a_command_queries_at_any_threshold_and_a_client_only_at_a_view(client, server, cli):
    client.vote(ballot(":wren", ":berths", 3, belief=0.2, by="ana")).json()
    answers = [
        cli("query", server.folder, "ASK { :wren :berths 3 }", "--min-confidence", p) for p in (0.13, 0.77)
    ]
    assert [answer.stdout for answer in answers] == ["true\n", "false\n"]
    assert client.query("ASK {}", "/above/0.77/sparql").status == 404


def test_a_command_on_a_copy_of_a_served_folder_changes_only_the_copy(client, server, cli, tmp_path):
    copy, alias = tmp_path / "copy", tmp_path / "alias"
    cli("backup", server.folder, copy)
    shutil.copy(server.folder / "server.json", copy)  # as `cp -r` would
    assert cli("update", copy, "DROP ALL").exit_code == 0
    assert client.ask(":wren a :Skiff") and "false" in cli("query", copy, "ASK { ?s ?p ?o }").stdout
    alias.symlink_to(server.folder)
    assert cli("update", alias, "DROP ALL").exit_code == 0 and not client.ask("?s ?p ?o")


def test_files_are_loaded_through_the_server(client, server, cli, tmp_path):
    table = tmp_path / "votes.csv"
    table.write_text("subject,predicate,object,vote\n:wren,:berths,3,false\n")
    assert cli("load", server.folder, table, "--by", "ana").exit_code == 0 and client.ask("?r ob:vote false")
    assert cli("load", server.folder, "-", stdin="<urn:a> <urn:b> <urn:c> .").exit_code == 0
    assert client.ask("<urn:a> ?p ?o") and not list(server.folder.glob("oxibelief/spool*"))
    assert "standard input, line 1" in cli("load", server.folder, "-", stdin="<urn:a> <urn:b> .").stderr


def test_a_second_server_says_where_the_first_is(server, cli):
    assert (
        f"{server.folder} is held by the server at {server.url}"
        in cli("serve", server.folder, "--port", 0).stderr
    )


def test_a_taken_port_is_reported_before_a_store_is_made(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", tmp_path / "kb", "--port", taken.getsockname()[1])
    assert "Cannot listen" in result.stderr and not (tmp_path / "kb").exists()


def test_old_snapshots_are_deleted(client, server):
    for value in (True, False, None):
        client.vote(ballot(vote=value, by="ana")).json()
        client.ask("")
    # The last one, its base, and its copy of the store.
    eventually(lambda: len(list(server.folder.glob("oxibelief/snapshots/*"))) == 3)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_acknowledged_writes_survive_a_kill_and_no_worker_does(tmp_path, cli):
    with Server(tmp_path / "kb") as server, server.client() as client:
        client.send("PUT", "/store?default", FLEET, "text/turtle")
        confidence = client.vote(ballot(vote=False, by="ana")).json()["confidence"]
        workers = psutil.Process(server.process.pid).children()
        server.kill()
    eventually(lambda: all(map(has_ended, workers)))
    shown = cli(
        "query", tmp_path / "kb", "SELECT ?c { :wren a :Skiff {| ob:confidence ?c |} }", "--format", "csv"
    )
    assert abs(float(shown.stdout.split()[1]) - confidence) < 0.01


def test_stopping_leaves_nothing_behind(tmp_path):
    with Server(tmp_path / "kb") as server, server.client() as client:
        assert client.ask("")
    assert server.process.returncode == 0
    assert not list(tmp_path.glob("kb/server.json")) + list(tmp_path.glob("kb/oxibelief/snapshots"))


def test_queries_need_no_hard_links(tmp_path, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    with KnowledgeBase(tmp_path / "kb") as kb, closing(SnapshotMaker(kb.folder)) as maker:
        kb.update("INSERT DATA { <a:s> <a:p> <a:o> }")
        snapshot = maker.take(kb, Need())
        assert run_query(
            SnapshotOpener().open(snapshot), "ASK { ?s ?p ?o FILTER(ob:confidence(?s, ?p, ?o) > 0) }"
        )
    assert not snapshot.folder.parent.exists()


def test_a_write_is_synced_without_being_asked(tmp_path, monkeypatch):
    synced, sync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda file: (sync(file), synced.add(os.fstat(file).st_ino)))
    with KnowledgeBase(tmp_path / "kb") as kb, closing(Service(kb, ServerOptions(workers=1))) as service:
        with service.writing():
            kb.vote("urn:s", "a", "urn:o", True, by="a-voter-whose-name-is-too-long-to-inline")
        (holder,) = [file for file in kb.folder.glob("*.*") if b"too-long-to-inline" in file.read_bytes()]
        eventually(lambda: holder.stat().st_ino in synced)
