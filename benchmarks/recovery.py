"""Times a killed server from its start to a query, a vote, and a query that shows the vote.

python -m benchmarks.recovery [--size 1000000]

The data is the simulated university: that many triples, and as many votes.
"""

import argparse
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPException
from itertools import islice
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.speed import university
from benchmarks.speed.timing import report, span, timed
from oxibelief import KnowledgeBase, LimitError
from oxibelief.store import saving
from tests.server.harness import COMMAND, Server, ballot, eventually

TARGET_SECONDS = 5


def in_a_process(function, *arguments):
    """It ends as if killed, with the store open."""
    script = (
        f"import os; from benchmarks.recovery import *; kb = {function.__name__}(*{arguments!r}); os._exit(0)"
    )
    subprocess.run([sys.executable, "-u", "-c", script], check=True)


def load(folder, *files):
    kb = KnowledgeBase(folder)
    seconds = timed(lambda: kb.load(*files))[0]
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
    report("The load", f"{span(seconds)}, {peak:.2f} GB", outcome="at most 2 GB", met=peak < 2)
    return kb


def fill_the_log(folder, triples):
    """Vote until the log has been replaced once, and is about to be again."""
    kb, chance, times = KnowledgeBase(folder), random.Random(1), []
    saver, facts, checkpoints = kb._manager._saver, sample(triples), 0
    most = max(saving._LEAST_WHILE_OPEN, saving._WHILE_OPEN * sum(kb.model.sizes))
    while not checkpoints or saver.work < 0.9 * most:
        before, cast = saver.work, (*chance.choice(facts), chance.random() < 0.8)
        times.append(timed(lambda cast=cast: kb.vote(*cast, by=f"w{chance.randrange(200)}"))[0])
        checkpoints += saver.work < before
    del times[0]  # which opens the model
    spread = f"median {span(median(times))}, mean {span(mean(times))}, worst {span(max(times))}"
    report(f"{len(times):,} votes in Python, with {checkpoints} checkpoints", spread)
    return kb


def refuse(folder, triples):
    kb, (first, second, *_) = KnowledgeBase(folder), sample(triples)
    kb.vote(*first, True, by="early")
    ring = "".join(f"<x:{n}> <x:near> <x:{(n + 1) % 8000}> ." for n in range(8000))
    began = time.perf_counter()
    with suppress(LimitError):
        kb.update(f"INSERT DATA {{ <x:near> a owl:TransitiveProperty . {ring} }}")
        raise AssertionError("The change was not refused")
    report("Refusing a closure past the limit", span(time.perf_counter() - began))
    report("The next vote", span(timed(lambda: kb.vote(*second, True, by="late"))[0]))
    return kb


def sample(triples):
    with open(triples) as lines:
        return [line.removesuffix(" .\n").split(" ", 2) for line in islice(lines, 100, None, 17)]


def restart(after, folder, fact):
    votes = f"SELECT (ob:votes({', '.join(fact)}) AS ?n) {{}}"
    began = time.perf_counter()
    server = Server(folder, stderr=subprocess.DEVNULL)
    with server.client() as client:
        ((before,),) = client.rows(votes)
        answered = time.perf_counter() - began
        client.vote(ballot(*fact, vote=True, by="newcomer")).json()
        assert client.rows(votes) == [(str(int(before) + 1),)]
    seconds = time.perf_counter() - began
    times = f"a query at {span(answered)}, a vote shows at {span(seconds)}"
    report(f"Killed {after}", times, outcome=f"at most {TARGET_SECONDS} s", met=seconds <= TARGET_SECONDS)
    return server, seconds


def put(server, graph, students):
    with server.client() as client, suppress(OSError, HTTPException):
        text = "".join(f"<x:{graph}{n}> a {university.iri('Graduate')} .\n" for n in range(students))
        client.send("PUT", f"/store?graph=x:{graph}", text, "text/turtle")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    size, times = parser.parse_args().size, []
    with TemporaryDirectory() as scratch:
        folder, files = Path(scratch, "kb"), list(map(str, university.write(Path(scratch), size)))
        facts = sample(files[0])

        def restarted(after):
            server, seconds = restart(after, folder, facts.pop())
            times.append(seconds)
            return server

        # Kernels are compiled once for an installation, which is not what is measured here.
        (small := Path(scratch, "small")).mkdir()
        with KnowledgeBase(small / "kb") as kb:
            kb.load(*university.write(small, 5000))
            kb.vote(*sample(small / "university.nt")[0], True, by="ana")

        in_a_process(load, str(folder), *files)
        restarted("after the load").kill()
        in_a_process(fill_the_log, str(folder), files[0])
        server = restarted("with the longest log")
        put(server, "whole", 2000)
        server.kill()
        server = restarted("after a bulk write of 2,000 triples")
        (writing := threading.Thread(target=put, args=(server, "half", 2000))).start()
        eventually(lambda: any(folder.glob("oxibelief/journal.npz")))
        time.sleep(0.1)
        server.kill()
        writing.join()
        with restarted("in the middle of such a write") as server, server.client() as client:
            assert client.rows("SELECT (COUNT(*) AS ?n) { GRAPH <x:half> { ?s ?p ?o } }") == [("2000",)]

        def command(*arguments):
            line = [*COMMAND, arguments[0], folder, *arguments[1:]]
            return timed(lambda: subprocess.run(line, check=True, capture_output=True))[0]

        report(
            "`oxibelief vote`",
            span(min(command("vote", *facts.pop(), "true", "--by", "ana") for _ in range(3))),
        )
        report("`oxibelief query`", span(min(command("query", "ASK {}") for _ in range(3))))
        in_a_process(refuse, str(folder), files[0])
    return int(max(times) > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
