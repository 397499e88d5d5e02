"""A killed server, from its start to a query, a vote, and a query that shows the vote."""

import os
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPException
from itertools import islice
from statistics import mean, median

from benchmarks.speed import university
from benchmarks.speed.timing import report, span, timed
from oxibelief import KnowledgeBase, LimitError
from oxibelief.store import saving
from tests.server.harness import Server, ballot, eventually

TARGET_SECONDS = 5


def sample(triples):
    with open(triples) as lines:
        return [line.removesuffix(" .\n").split(" ", 2) for line in islice(lines, 100, None, 17)]


def vote_and_see(client, fact, by):
    votes = f"SELECT (ob:votes({', '.join(fact)}) AS ?n) {{ {' '.join(fact)} }}"
    ((before,),) = client.rows(votes)
    client.vote(ballot(*fact, vote=True, by=by)).json()
    assert client.rows(votes) == [(str(int(before) + 1),)]


def restart(after, folder, fact):
    began = time.perf_counter()
    server = Server(folder, stderr=subprocess.DEVNULL)
    with server.client() as client:
        assert client.ask(" ".join(fact))
        answered = time.perf_counter() - began
        vote_and_see(client, fact, "newcomer")
    seconds = time.perf_counter() - began
    times = f"a query at {span(answered)}, a vote shows at {span(seconds)}"
    report(f"Killed {after}", times, outcome=f"at most {TARGET_SECONDS} s", met=seconds <= TARGET_SECONDS)
    return server


def after_a_load(folder, triples):
    """Its server was killed before it had written ob:beliefs. A voter goes on while the next one does."""
    facts, times = sample(triples), []
    with restart("straight after the load", folder, facts.pop()) as server, server.client() as client:
        began = time.perf_counter()
        while not times or client.ask("GRAPH ob:state { ?state ob:isBehind true }"):
            times.append(timed(lambda: vote_and_see(client, facts.pop(), "early"))[0])
            time.sleep(2)  # a vote leaves the learned rates behind, until the next pause
        work = f"{len(times)} votes in the {span(time.perf_counter() - began)} that it takes to catch up"
        report(work, f"median {span(median(times))}, worst {span(max(times))}")
        server.kill()


def fill_the_log(folder, triples):
    """Vote without a pause until the log is about to be replaced, and end as if killed."""
    kb, chance, times, facts = KnowledgeBase(folder), random.Random(1), [], sample(triples)
    saver, most = kb._manager._saver, saving._log_limit(kb.publisher)
    while saver.work < 0.95 * most:
        cast = *chance.choice(facts), chance.random() < 0.8
        times.append(timed(lambda cast=cast: kb.vote(*cast, by=f"w{chance.randrange(200)}"))[0])
    spread = f"median {span(median(times))}, mean {span(mean(times))}, worst {span(max(times[1:]))}"
    report(f"{len(times):,} votes in a row, in Python", spread)
    os._exit(0)


def put(server, graph):
    with server.client() as client, suppress(OSError, HTTPException):
        text = "".join(f"<x:{graph}{n}> a {university.iri('Graduate')} .\n" for n in range(5000))
        client.send("PUT", f"/store?graph=x:{graph}", text, "text/turtle")


def after_edits(folder, triples):
    facts = sample(triples)
    with Server(folder, stderr=subprocess.DEVNULL) as server:
        put(server, "whole")
        server.kill()
    server = restart("after a write of 5,000 triples", folder, facts.pop())
    (writing := threading.Thread(target=put, args=(server, "half"))).start()
    eventually(lambda: any(folder.glob("oxibelief/journal.npz")))
    server.kill()
    writing.join()
    with restart("in the middle of such a write", folder, facts.pop()) as server, server.client() as client:
        assert client.rows("SELECT (COUNT(*) AS ?n) { GRAPH <x:half> { ?s ?p ?o } }") == [("5000",)]
    script = f"from {__name__} import fill_the_log; fill_the_log({str(folder)!r}, {str(triples)!r})"
    subprocess.run([sys.executable, "-c", script], check=True)
    restart("with the longest log", folder, facts.pop()).kill()


def refusal(folder, triples):
    first, second, *_ = sample(triples)
    ring = "".join(f"<x:{n}> <x:near> <x:{(n + 1) % 8000}> ." for n in range(8000))
    with KnowledgeBase(folder) as kb:
        kb.vote(*first, True, by="early")
        began = time.perf_counter()
        with suppress(LimitError):
            kb.update(f"INSERT DATA {{ <x:near> a owl:TransitiveProperty . {ring} }}")
            raise AssertionError("The change was not refused")
        report("Refusing a closure past the limit", span(time.perf_counter() - began))
        report("The next vote", span(timed(lambda: kb.vote(*second, True, by="late"))[0]))
