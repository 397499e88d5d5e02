"""Ranking by confidence over HTTP, beside Virtuoso."""

import csv
import io
import shutil
from subprocess import DEVNULL
from typing import NamedTuple
from urllib.parse import urlencode

from benchmarks.speed import virtuoso
from benchmarks.speed.timing import report, span, typical
from benchmarks.speed.university import NS
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from tests.server.harness import Server

TIMES_AS_FAST, QUICK_ENOUGH = 2, 0.003


class Workload(NamedTuple):
    namespace: str
    ranked: str  # a property
    joins: tuple[str, ...]  # each has two more patterns

    def queries(self):
        """Each one's property, further patterns and modifiers."""
        best = "ORDER BY DESC(?c) LIMIT 100"
        return {
            f"The 100 most likely of `{self.ranked}`": (self.ranked, "", best),
            "The 100 least likely of all statements": ("?p", "", "ORDER BY ?c LIMIT 100"),
            **{f"The top 100, joined with `{join}`": (self.ranked, join, best) for join in self.joins},
            "Those under 0.05": (self.ranked, "FILTER(?c < 0.05)", ""),
            "All of them, ranked": (self.ranked, "", "ORDER BY DESC(?c)"),
        }

    def ours(self, predicate, more, modifiers, annotated=False):
        call = f"BIND(ob:confidence(?s, {predicate}, ?o) AS ?c)"
        pattern = f"?s {predicate} ?o {'{| ob:confidence ?c |}' if annotated else call} . {more}"
        return f"PREFIX : <{self.namespace}> SELECT ?s ?o ?c {{ {pattern} }} {modifiers}"

    def theirs(self, predicate, more, modifiers):
        pattern = (
            f"?r {v.SUBJECT} ?s ; {v.PREDICATE} {predicate} ; {v.OBJECT} ?o ; {v.CONFIDENCE} ?c . {more}"
        )
        head = f"PREFIX : <{self.namespace}> SELECT ?s ?o ?c FROM <{virtuoso.GRAPH}>"
        return f"{head} {{ {pattern} }} {modifiers}"


UNIVERSITY = Workload(NS, ":takes", ("?s a :Graduate . ?t :teaches ?o", "?s :advisor ?t . ?t :teaches ?o"))
DBPEDIA = Workload("http://dbpedia.org/ontology/", "rdf:type", ("?s :birthPlace ?b . ?b :country ?n",))


def answer(client, query, repeats):
    """The median seconds, and the confidences. Small answers are timed more often."""

    def ask():
        form = urlencode({"query": query})
        found = client.send("POST", "/sparql", form, "application/x-www-form-urlencoded", accept="text/csv")
        assert found.status == 200, found.text
        return found.text

    seconds, table = typical(ask, repeats)
    if seconds < 0.5:
        seconds, table = typical(ask, 15 * repeats)
    return seconds, [round(float(row["c"]), 6) for row in csv.DictReader(io.StringIO(table))]


def compare(name, store, workload, repeats):
    if not shutil.which("virtuoso-t"):
        raise SystemExit("This needs Virtuoso 7: apt install virtuoso-opensource-7-bin")
    (folder := store.with_name("virtuoso")).mkdir()
    with KnowledgeBase(store) as kb:
        virtuoso.write_statements(kb.tables, folder / "statements.nt")
    queries = workload.queries()
    with virtuoso.serving(folder) as client:
        theirs = [answer(client, workload.theirs(*parts), repeats) for parts in queries.values()]
    shutil.rmtree(folder)
    with Server(store, stderr=DEVNULL) as server, server.client() as client:
        for (work, parts), (their_seconds, expected) in zip(queries.items(), theirs, strict=True):
            ours = [answer(client, workload.ours(*parts, annotated), repeats) for annotated in (False, True)]
            in_order = list if parts[2] else sorted
            assert all(in_order(found) == in_order(expected) for _, found in ours), work
            slower = max(seconds for seconds, _ in ours)
            report(
                f"{work} ({len(expected):,} rows), {name}",
                f"{span(ours[0][0])}; by annotation {span(ours[1][0])}",
                f"Virtuoso: {span(their_seconds)}",
                f"{their_seconds / slower:.1f} times as fast; {TIMES_AS_FAST}, or {span(QUICK_ENOUGH)}",
                their_seconds >= TIMES_AS_FAST * slower or slower < QUICK_ENOUGH,
            )
