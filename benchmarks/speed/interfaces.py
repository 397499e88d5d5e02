"""Every feature through every interface that has it, on a tiny store and a large one."""

import json
import subprocess
from itertools import count, cycle
from urllib.parse import urlencode

import rdflib

from benchmarks.speed.querying import OXIBELIEF
from benchmarks.speed.timing import report, span, timed, typical
from benchmarks.speed.university import TYPE, iri
from oxibelief import KnowledgeBase
from tests.server.harness import Server, ballot

STUDENT = iri("d2-student8")
FACT = STUDENT, TYPE, iri("Student")
RANKED = f"SELECT * {{ {STUDENT} ?p ?o BIND(ob:confidence({STUDENT}, ?p, ?o) AS ?c) }} ORDER BY DESC(?c)"
ANNOTATED = f"SELECT ?p ?o ?c {{ {STUDENT} ?p ?o {{| ob:confidence ?c |}} }}"
JOINT = f"SELECT (ob:jointConfidence({', '.join(FACT)}, {STUDENT}, {TYPE}, {iri('Person')}) AS ?c) {{}}"
TOP = f"SELECT * {{ ?s {iri('takes')} ?o {{| ob:confidence ?c |}} }} ORDER BY DESC(?c) LIMIT 100"

_numbers, _students = count(), count()
_voters = cycle(range(19, 9, -1))


def fresh(size=1):
    return "".join(f"{iri(f'guest{next(_numbers)}')} {TYPE} {iri('Graduate')} .\n" for _ in range(size))


def insertion():
    return f"INSERT DATA {{ {fresh()} }}"


def deletion():
    return f"DELETE DATA {{ {iri(f'd1-student{next(_students)}')} {iri('memberOf')} {iri('d1')} }}"


def source():
    return f"http://example.org/source{next(_numbers)}"


def rule(kind):
    """A rule or a constraint of the user's, which matches once for each department."""
    name = f"rule{next(_numbers)}"
    pattern = f"?d a {iri('Department')} ; {iri('partOf')} ?u"
    texts = {
        "construct": f"CONSTRUCT {{ ?u {iri(name)} ?d }} {{ {pattern} }}",
        "forbid": f"ASK {{ {pattern} }}",
    }
    return f'INSERT DATA {{ {iri(name)} ob:{kind} "{texts[kind]}" ; ob:strength 0.1 }}'


def claims(scratch):
    """A table in which two sources score a hundred facts each."""
    name, path = next(_numbers), scratch / "claims.csv"
    rows = (
        f"s{name}-{n % 2},{iri(f'g{name}-{n // 2}')},{iri('rank')},{iri(n % 3)},0.7\n" for n in range(200)
    )
    path.write_text("source,subject,predicate,object,score\n" + "".join(rows))
    return path


def renaming():
    student = f"d0-student{100 + next(_students)}"
    return iri(student), iri(f"{student}-renamed")


def past_voter():
    """One of the least active of the twenty that every size has."""
    return f"w{next(_voters)}"


def truth(scratch):
    (path := scratch / "truth.csv").write_text(f"subject,predicate,object,truth\n{','.join(FACT)},true\n")
    return path


def voter():
    return f"visitor{next(_numbers)}"


def measure(features):
    """The second of two runs."""
    return {name: typical(action, 1)[0] for name, action in features.items()}


def measure_once(features):
    """A command starts afresh each time."""
    return {name: timed(action)[0] for name, action in features.items()}


def on_the_command_line(store, old, scratch):
    def run(name, *arguments, stdin="", folder=store):
        done = subprocess.run(
            [OXIBELIEF, name, folder, *arguments], input=stdin, text=True, capture_output=True
        )
        assert done.returncode == 0 or (name == "check" and done.stdout), done.stderr

    return measure_once(
        {
            "Ranked query": lambda: run("query", RANKED),
            "The top 100": lambda: run("query", TOP),
            "Annotation query": lambda: run("query", ANNOTATED),
            "Joint confidence": lambda: run("query", JOINT),
            "Insert a fact": lambda: run("update", insertion()),
            "Delete a fact": lambda: run("update", deletion()),
            "Load 1,000 facts": lambda: run("load", "-", "--format", "nt", stdin=fresh(1000)),
            "Load a source": lambda: run("load", "-", "--format=nt", "--source", source(), stdin=fresh(100)),
            "Vote": lambda: run("vote", *FACT, "true", "--by", voter()),
            "Load a table of claims": lambda: run("load", claims(scratch)),
            "Comment": lambda: run("comment", *FACT, "Checked", "--by", voter()),
            "Add a rule": lambda: run("update", rule("construct")),
            "Add a constraint": lambda: run("update", rule("forbid")),
            "Rename": lambda: run("rename", *renaming()),
            "Forget a voter": lambda: run("forget", past_voter()),
            "Diff": lambda: run("diff", store, folder=old),
            "Explain": lambda: run("explain", *FACT),
            "Review": lambda: run("review"),
            "Users": lambda: run("users"),
            "Status": lambda: run("status"),
            "Check": lambda: run("check"),
            "Draw a sample": lambda: run("sample", "--size=200"),
            "Audit": lambda: run("audit"),
            "Evaluate": lambda: run("evaluate", truth(scratch)),
            "Export N-Quads": lambda: run("export", scratch / "out.nq"),
            "Export a table": lambda: run("export", scratch / "out.parquet"),
            "Back up": lambda: run("backup", scratch / voter()),
        }
    )


def in_python(store, old, scratch):
    def load(text, **options):
        (scratch / "more.nt").write_text(text)
        kb.load(scratch / "more.nt", **options)

    with KnowledgeBase(store) as kb:
        return measure(
            {
                "Ranked query": lambda: list(kb.query(RANKED)),
                "The top 100": lambda: list(kb.query(TOP)),
                "Annotation query": lambda: list(kb.query(ANNOTATED)),
                "Joint confidence": lambda: list(kb.query(JOINT)),
                "Insert a fact": lambda: kb.update(insertion()),
                "Delete a fact": lambda: kb.update(deletion()),
                "Load 1,000 facts": lambda: load(fresh(1000)),
                "Load a source": lambda: load(fresh(100), source=source()),
                "Vote": lambda: kb.vote(*FACT, True, by=voter()),
                "Load a table of claims": lambda: kb.load(claims(scratch)),
                "Comment": lambda: kb.comment(*FACT, "Checked", by=voter()),
                "Add a rule": lambda: kb.update(rule("construct")),
                "Add a constraint": lambda: kb.update(rule("forbid")),
                "Rename": lambda: kb.rename(*renaming()),
                "Forget a voter": lambda: kb.forget(past_voter()),
                "Diff": lambda: kb.diff(old),
                "Explain": lambda: kb.explain(*FACT),
                "Review": kb.review,
                "Users": kb.users,
                "Status": kb.status,
                "Check": kb.check,
                "Draw a sample": kb.sample,
                "Audit": kb.audit,
                "Evaluate": lambda: kb.evaluate(truth(scratch)),
                "Export N-Quads": lambda: kb.export(scratch / "out.nq"),
                "Export a table": lambda: kb.export(scratch / "out.parquet"),
                "Back up": lambda: kb.backup(scratch / voter()),
            }
        )


def through_rdflib(store, *_):
    with KnowledgeBase(store) as kb:
        graph = rdflib.Graph(store="Oxibelief")
        graph.open(kb)
        return measure(
            {
                "Ranked query": lambda: list(graph.query(RANKED)),
                "The top 100": lambda: list(graph.query(TOP)),
                "Add a rule": lambda: graph.update(rule("construct")),
                "Add a constraint": lambda: graph.update(rule("forbid")),
                "Annotation query": lambda: list(graph.query(ANNOTATED)),
                "Joint confidence": lambda: list(graph.query(JOINT)),
                "Insert a fact": lambda: graph.update(insertion()),
                "Delete a fact": lambda: graph.update(deletion()),
                "Load 1,000 facts": lambda: graph.parse(data=fresh(1000), format="nt").commit(),
            }
        )


def over_http(store, *_):
    def succeeds(answer):
        assert answer.status < 300, answer.text

    def call(name, **arguments):
        succeeds(client.send("POST", f"/api/{name}", json.dumps(arguments), "application/json"))

    statement = urlencode(dict(zip("spo", FACT, strict=True)))
    with Server(store, stderr=subprocess.DEVNULL) as server, server.client() as client:
        return measure(
            {
                "Ranked query": lambda: client.rows(RANKED),
                "The top 100": lambda: client.rows(TOP),
                "Annotation query": lambda: client.rows(ANNOTATED),
                "Joint confidence": lambda: client.rows(JOINT),
                "Insert a fact": lambda: succeeds(client.update(insertion())),
                "Delete a fact": lambda: succeeds(client.update(deletion())),
                "Load 1,000 facts": lambda: succeeds(
                    client.send("POST", "/store?default", fresh(1000), "application/n-triples")
                ),
                "Vote": lambda: succeeds(client.vote(ballot(*FACT, vote=True, by=voter()))),
                "Comment": lambda: succeeds(client.vote(ballot(*FACT, comment="Checked", by=voter()))),
                "Add a rule": lambda: succeeds(client.update(rule("construct"))),
                "Add a constraint": lambda: succeeds(client.update(rule("forbid"))),
                "Rename": lambda: call("rename", **dict(zip(("old", "new"), renaming(), strict=True))),
                "Forget a voter": lambda: call("forget", user=past_voter()),
                "Explain": lambda: succeeds(client.get(f"/statement?{statement}")),
                "Review": lambda: succeeds(client.get("/review")),
                "Users": lambda: succeeds(client.get("/users")),
                "Status": lambda: succeeds(client.get("/")),
                "Check": lambda: succeeds(client.get("/findings")),
                "Draw a sample": lambda: call("sample"),
                "Audit": lambda: call("audit"),
            }
        )


def whole_store(store):
    """Work that reads or rewrites most of a store. Every interface runs the same code, and it is run once."""
    with KnowledgeBase(store) as kb:
        features = {
            "A first query above a threshold": lambda: list(kb.query(RANKED, min_confidence=0.5)),
            "Refresh, or open after another tool has written": kb.refresh,
            "Change the prior": lambda: kb.configure(prior=0.7),
            "Then ob:beliefs shows it": kb.catch_up,
        }
        for name, action in features.items():
            report(name, span(timed(action)[0]))


def compare(stores, scratch):
    """Each of `stores` is a folder to change, and one to compare it with."""
    interfaces = {
        "Command line": on_the_command_line,
        "Python": in_python,
        "rdflib": through_rdflib,
        "HTTP": over_http,
    }
    columns = [[run(*pair, scratch) for pair in stores.values()] for run in interfaces.values()]
    print(
        f"\n| At {' / '.join(stores)} triples | {' | '.join(interfaces)} |\n|{'---|' * (len(interfaces) + 1)}"
    )
    for feature in columns[0][0]:
        cells = (
            " / ".join(span(times[feature]) for times in column if feature in times) for column in columns
        )
        print(f"| {feature} | {' | '.join(cells)} |")
