"""Every feature through every interface that has it, on a tiny store and a large one."""

import subprocess
from itertools import count
from urllib.parse import urlencode

import rdflib

from benchmarks.speed.querying import OXIBELIEF
from benchmarks.speed.timing import span, typical
from benchmarks.speed.university import TYPE, iri
from oxibelief import KnowledgeBase
from tests.server.harness import Server, ballot

STUDENT = iri("d2-student8")
FACT = STUDENT, TYPE, iri("Student")
RANKED = f"SELECT * {{ {STUDENT} ?p ?o BIND(ob:confidence({STUDENT}, ?p, ?o) AS ?c) }} ORDER BY DESC(?c)"
ANNOTATED = f"SELECT ?p ?o ?c {{ {STUDENT} ?p ?o {{| ob:confidence ?c |}} }}"

_numbers = count()


def fresh(size=1):
    return "".join(f"{iri(f'guest{next(_numbers)}')} {TYPE} {iri('Graduate')} .\n" for _ in range(size))


def insertion():
    return f"INSERT DATA {{ {fresh()} }}"


def voter():
    return f"visitor{next(_numbers)}"


def measure(features):
    return {name: typical(action, 1)[0] for name, action in features.items()}


def on_the_command_line(store, scratch):
    def run(name, *arguments, stdin=""):
        done = subprocess.run(
            [OXIBELIEF, name, store, *arguments], input=stdin, text=True, capture_output=True
        )
        assert done.returncode == 0 or (name == "check" and done.stdout), done.stderr

    return measure(
        {
            "Ranked query": lambda: run("query", RANKED),
            "Annotation query": lambda: run("query", ANNOTATED),
            "Insert a fact": lambda: run("update", insertion()),
            "Load 1,000 facts": lambda: run("load", "-", "--format", "nt", stdin=fresh(1000)),
            "Vote": lambda: run("vote", *FACT, "true", "--by", voter()),
            "Explain": lambda: run("explain", *FACT),
            "Review": lambda: run("review"),
            "Users": lambda: run("users"),
            "Status": lambda: run("status"),
            "Check": lambda: run("check"),
            "Export a table": lambda: run("export", scratch / "out.parquet"),
            "Back up": lambda: run("backup", scratch / voter()),
        }
    )


def in_python(store, scratch):
    def load(text):
        (scratch / "more.nt").write_text(text)
        kb.load(scratch / "more.nt")

    with KnowledgeBase(store) as kb:
        return measure(
            {
                "Ranked query": lambda: list(kb.query(RANKED)),
                "Annotation query": lambda: list(kb.query(ANNOTATED)),
                "Insert a fact": lambda: kb.update(insertion()),
                "Load 1,000 facts": lambda: load(fresh(1000)),
                "Vote": lambda: kb.vote(*FACT, True, by=voter()),
                "Explain": lambda: kb.explain(*FACT),
                "Review": kb.review,
                "Users": kb.users,
                "Status": kb.status,
                "Check": kb.check,
                "Export a table": lambda: kb.export(scratch / "out.parquet"),
                "Back up": lambda: kb.backup(scratch / voter()),
            }
        )


def through_rdflib(store, _):
    with KnowledgeBase(store) as kb:
        graph = rdflib.Graph(store="Oxibelief")
        graph.open(kb)
        return measure(
            {
                "Ranked query": lambda: list(graph.query(RANKED)),
                "Annotation query": lambda: list(graph.query(ANNOTATED)),
                "Insert a fact": lambda: graph.update(insertion()),
                "Load 1,000 facts": lambda: graph.parse(data=fresh(1000), format="nt").commit(),
            }
        )


def over_http(store, _):
    def succeeds(answer):
        assert answer.status < 300, answer.text

    statement = urlencode(dict(zip("spo", FACT, strict=True)))
    with Server(store, stderr=subprocess.DEVNULL) as server, server.client() as client:
        return measure(
            {
                "Ranked query": lambda: client.rows(RANKED),
                "Annotation query": lambda: client.rows(ANNOTATED),
                "Insert a fact": lambda: succeeds(client.update(insertion())),
                "Load 1,000 facts": lambda: succeeds(
                    client.send("POST", "/store?default", fresh(1000), "application/n-triples")
                ),
                "Vote": lambda: succeeds(client.vote(ballot(*FACT, vote=True, by=voter()))),
                "Explain": lambda: succeeds(client.get(f"/statement?{statement}")),
                "Review": lambda: succeeds(client.get("/review")),
                "Users": lambda: succeeds(client.get("/users")),
                "Status": lambda: succeeds(client.get("/")),
            }
        )


def compare(stores, scratch):
    interfaces = {
        "Command line": on_the_command_line,
        "Python": in_python,
        "rdflib": through_rdflib,
        "HTTP": over_http,
    }
    columns = [[run(store, scratch) for store in stores.values()] for run in interfaces.values()]
    print(
        f"\n| At {' / '.join(stores)} triples | {' | '.join(interfaces)} |\n|{'---|' * (len(interfaces) + 1)}"
    )
    for feature in columns[0][0]:
        cells = (
            " / ".join(span(times[feature]) for times in column if feature in times) for column in columns
        )
        print(f"| {feature} | {' | '.join(cells)} |")
