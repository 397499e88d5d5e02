"""Kills the server and the loader at random moments, and makes their writes fail. The data is made up.

python -m benchmarks.faults [--kills 200] [--limits 20]

After each fault the store must hold every acknowledged write, no part of any other, and what a rebuild gives.
"""

import argparse
import random
import resource
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from pyoxigraph import NamedNode, RdfFormat, Store

from oxibelief import KnowledgeBase, OxibeliefError
from oxibelief import vocabulary as v
from tests.server.harness import COMMAND, Server, ballot

SCHEMA = (
    "<x:Skiff> rdfs:subClassOf <x:Boat> . <x:Boat> rdfs:subClassOf <x:Vessel> . <x:in> rdfs:domain <x:Listed>"
)
BOATS = 20
SIZES = (30, 1000)  # boats in a file: written atomically, and in bulk


class Ledger:
    """For each thing written, the values that it may now have: the last acknowledged, and any tried since."""

    def __init__(self):
        self.allowed = defaultdict(lambda: {None})
        self.versions = count()
        self.tally = Counter()

    def attempt(self, key, value, write):
        self.allowed[key].add(value)
        if succeeded := write():
            self.allowed[key] = {value}
        self.tally["writes acknowledged" if succeeded else "writes refused"] += 1

    def verify(self, found):
        for key in {*self.allowed, *found}:
            assert found.get(key) in self.allowed[key], f"{key} is {found.get(key)}, not {self.allowed[key]}"
            self.allowed[key] = {found.get(key)}


def document(version, size):
    return "".join(f"<x:b{n}> a <x:Skiff> ; <x:in> {version} .\n" for n in range(size))


def vote(client, ledger, chance):
    boat, user, value = (
        chance.randrange(BOATS),
        f"u{chance.randrange(5)}",
        chance.choice((True, True, False, None)),
    )
    body = ballot(f"<x:v{boat}>", "a", "<x:Skiff>", vote=value, by=user)
    ledger.attempt((f"x:v{boat}", user), value, lambda: client.vote(body).status == 200)


def update(client, ledger, chance):
    """The last operation reads the others, so they reach the store before the request is complete."""
    version = next(ledger.versions)
    text = f"""DELETE WHERE {{ <x:pair> ?p ?o }} ; INSERT DATA {{ <x:pair> <x:left> {version} }} ;
        INSERT {{ <x:pair> <x:right> ?n }} WHERE {{ <x:pair> <x:left> ?n }}"""
    ledger.attempt("pair", (version, version), lambda: client.update(text).status == 200)


def put(client, ledger, chance):
    time.sleep(chance.uniform(0, 0.5))
    content = next(ledger.versions), chance.choice(SIZES)
    send = partial(client.send, "PUT", "/store?graph=x:put", document(*content), "text/turtle")
    ledger.attempt("x:put", content, lambda: send().status in (201, 204))


def let_work(process, chance):
    """Wait a random processor time, so that a busy machine does not bunch the kills at the start."""
    with suppress(psutil.NoSuchProcess):
        times = psutil.Process(process.pid).cpu_times
        until = sum(times()[:2]) + chance.uniform(0, 1.2)
        while process.poll() is None and sum(times()[:2]) < until:
            time.sleep(0.005)


def strain_server(folder, ledger, chance, size_limit):
    stop, started = threading.Event(), threading.Event()

    def keep_writing(write, own_chance):
        with server.client() as client, suppress(OSError, HTTPException):
            while not stop.is_set():
                write(client, ledger, own_chance)
                started.set()

    with Server(folder, stderr=subprocess.PIPE) as server, ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_writing, w, random.Random(chance.random())) for w in (vote, update, put)]
        started.wait()
        if size_limit:
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size_limit, size_limit))
            time.sleep(2)
        else:
            let_work(server.process, chance)
            server.kill()
        stop.set()
        for writer in writers:
            writer.result()
    return server.process.communicate()[1]


def strain_loader(folder, ledger, chance, size_limit):
    content, file = (next(ledger.versions), chance.choice([*SIZES, SIZES[1]])), folder.with_suffix(".ttl")
    file.write_text(document(*content))
    limit = (
        partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size_limit, size_limit)) if size_limit else None
    )
    command = [*COMMAND, "load", folder, file, "--graph", "<x:loaded>", "--replace"]
    logs = set(folder.glob("*.log"))
    loader = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=limit)
    if not size_limit:
        while set(folder.glob("*.log")) == logs and loader.poll() is None:
            time.sleep(0.01)  # until it opens the store
        let_work(loader, chance)
        loader.kill()
    errors = loader.communicate()[1]
    ledger.allowed["x:loaded"].add(content)
    if loader.returncode >= 0:
        ledger.attempt("x:loaded", content, lambda: loader.returncode == 0)
    return errors if size_limit or loader.returncode < 0 else None


def contents(kb):
    found = {}
    for row in kb.query("SELECT * { ?r rdf:reifies <<( ?s ?p ?o )>> ; ob:by ?u ; ob:vote ?v }"):
        found[row["s"].value, row["u"].value.removeprefix(v.USER_NAMESPACE)] = row["v"].value == "true"
    if pair := tuple(int(row["n"].value) for row in kb.query("SELECT ?n { <x:pair> ?p ?n }")):
        found["pair"] = pair
    for graph in ("x:put", "x:loaded"):
        quads = list(kb.store.quads_for_pattern(None, None, None, NamedNode(graph)))
        if versions := {int(quad.object.value) for quad in quads if quad.predicate.value == "x:in"}:
            found[graph] = (*versions, len(quads) / 2)
        assert bool(versions) == bool(quads), f"{graph} is half loaded"
    return found


def computed(kb):
    graphs = [NamedNode(name[1:-1]) for name in (v.STATEMENTS, v.INFERRED, v.DERIVATIONS, v.ANNOTATIONS)]
    dump = partial(kb.store.dump, format=RdfFormat.N_TRIPLES)
    structure = {(graph.value, line) for graph in graphs for line in dump(from_graph=graph).splitlines()}
    query = (
        "SELECT * { GRAPH ob:beliefs { ?r rdf:reifies ?t ; ob:confidence ?c } BIND(ob:confidence(?t) AS ?f) }"
    )
    rows = list(kb.query(query))
    assert all(row["c"] == row["f"] for row in rows), "the function and the annotation differ"
    return structure, {row["t"]: float(row["c"].value) for row in rows}


def check(folder, ledger):
    with KnowledgeBase(folder) as kb:
        ledger.verify(contents(kb))
        source = Store()
        source.extend(quad for quad in kb.store if not v.is_computed(str(quad.graph_name)))
        with KnowledgeBase(source) as rebuilt:
            (structure, confidences), (right_structure, right) = computed(kb), computed(rebuilt)
    surplus, missing = sorted(structure - right_structure), sorted(right_structure - structure)
    assert not surplus + missing, (
        f"{len(surplus)} surplus and {len(missing)} missing: {surplus[:2] + missing[:2]}"
    )
    assert confidences.keys() == right.keys(), "the confidences are not of the statements"
    assert all(abs(confidences[t] - right[t]) <= 0.01 for t in right), "the confidences are not a rebuild's"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--limits", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, ledger = random.Random(options.seed), Ledger()
    tally = ledger.tally
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "kb")
        with KnowledgeBase(folder) as kb:
            kb.update(
                f"INSERT DATA {{ {SCHEMA} {''.join(f'. <x:v{n}> a <x:Skiff>' for n in range(BOATS))} }}"
            )
        for fault, times in (("killed", options.kills), ("under a file-size limit", options.limits)):
            for number in range(times):
                name, strain = (("server", strain_server), ("loader", strain_loader))[number % 2]
                size_limit = None if fault == "killed" else int(10 ** chance.uniform(3.5, 6.3))
                while (errors := strain(folder, ledger, chance, size_limit)) is None:
                    check(folder, ledger)  # it finished before the kill, which does not count
                tally[f"{name} {fault}"] += 1
                tally["faults that left a journal"] += any(folder.glob("oxibelief/journal.*"))
                try:
                    check(folder, ledger)
                    assert b"Traceback" not in errors, errors.decode()
                except (AssertionError, OxibeliefError) as error:
                    tally["failures"] += 1
                    print(f"FAILED, {name} {fault} ({number}, {size_limit}): {error}", flush=True)
    for name in sorted({*tally, "failures"}):
        print(f"{name:34}{tally[name]:,}")
    return int(tally["failures"] > 0)


if __name__ == "__main__":
    sys.exit(main())
