"""How fast the workbench answers: `python -m benchmarks.pages [--triples N] [--store KB]`.

The data is the simulated university of the speed benchmark. A vote is cast before each request, so nothing
is answered from what the last one worked out. A statement's page is `explain` with its HTML.
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from benchmarks.served import seconds
from benchmarks.speed import university
from benchmarks.speed.timing import span
from benchmarks.speed.university import TYPE, iri
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from tests.server.harness import Server, ballot

REPEATS = 5
TIMES_A_SMALL_QUERY = 200
QUEUE_SECONDS = 1
STUDENT = iri("d2-student8")


def statement(*triple):
    return "/statement?" + urlencode(dict(zip("spo", triple, strict=True)))


PAGES = {
    "Overview": "/",
    "Findings": "/findings",
    "Search, for one name": "/search?q=d2-staff3-paper",
    "Search, for a common word": "/search?q=student",
    "A resource": "/resource?" + urlencode({"term": STUDENT}),
    "A large class": "/resource?" + urlencode({"term": iri("Person"), "role": "object"}),
    "A band of confidence": "/statements?band=8",
    "A fact": statement(STUDENT, iri("memberOf"), iri("d2")),
    "A statement with many derivations": statement(iri("d2"), TYPE, iri("Organisation")),
    "An axiom with many consequences": statement(iri("Student"), v.SUBCLASS_OF, iri("Person")),
    "A misspelt triple": statement(iri("d2-studnet8"), TYPE, iri("Person")),
    "Voters": "/users",
    "What has been learned": "/rates",
    "A voter": "/user?term=curator",
    "A filtered list": "/statements?band=8&filter=student8",
    "Query editor": "/editor",
    "Review queue": "/review",
}


def measure(client):
    query = f"SELECT ?p ?o {{ {STUDENT} ?p ?o }}"
    small_query = median(seconds(lambda: client.query(query).json()) for _ in range(200))
    print(f"A small query takes {span(small_query)}.\n")
    print("| Page | First time | After a vote | Limit |\n|---|---|---|---|")
    for name, path in PAGES.items():

        def get(path=path, name=name):
            # A queue's rows come when its script posts what the tab remembers.
            request = ("POST", path, "{}", "application/json") if path == "/review" else ("GET", path)
            answer = client.send(*request, cookie="oxibelief-voter=curator")
            assert answer.status == (404 if "misspelt" in name else 200), (name, answer.status)

        first, times = seconds(get), []
        for repeat in range(REPEATS):
            client.vote(
                ballot(STUDENT, iri("memberOf"), iri("d2"), vote=repeat % 2 == 0, by="curator")
            ).json()
            times.append(seconds(get))
        limit = QUEUE_SECONDS if path == "/review" else TIMES_A_SMALL_QUERY * small_query
        verdict = "met" if median(times) <= limit else "MISSED"
        print(f"| {name} | {span(first)} | {span(median(times))} | {span(limit)} ({verdict}) |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, default=1_000_000)
    parser.add_argument("--store", type=Path, help="run on a copy of this store of the university data")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "kb"
        with KnowledgeBase(options.store or folder, create=not options.store) as kb:
            if options.store:
                kb.backup(folder)
            else:
                kb.load(*university.write(Path(scratch), options.triples))
        with Server(folder) as server, server.client() as client:
            measure(client)


if __name__ == "__main__":
    main()
