"""Queries on a loaded store of the university data."""

import subprocess
import sys
from pathlib import Path

from pyoxigraph import NamedNode, QueryResultsFormat

from benchmarks.speed.timing import report, span, timed, typical, within
from benchmarks.speed.university import iri
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v

OXIBELIEF = Path(sys.executable).with_name("oxibelief")
TAKES = iri("takes")


def compacted(store):
    """Let RocksDB finish merging what was bulk-loaded, as it would in the background."""
    with KnowledgeBase(store) as kb:
        report("Compaction left over after the load", span(timed(kb.store.optimize)[0]))


def in_python(store, repeats):
    statements = NamedNode(v.STATEMENTS[1:-1])
    with KnowledgeBase(store) as kb:
        for name, query, runs in (
            ("A small query", f"SELECT ?p ?o {{ {iri('d0-student7')} ?p ?o }}", 2000),
            ("A large query", f"SELECT ?s ?o {{ ?s {iri('advisor')} ?o }}", 5 * repeats),
        ):
            theirs, expected = typical(
                lambda q=query: len(list(kb.store.query(q, default_graph=statements))), runs
            )
            ours, count = typical(lambda q=query: len(list(kb.query(q))), runs)
            assert count == expected > 0
            within(f"{name} with no function, in Python", ours, theirs, "pyoxigraph", 1.2, 50e-6)

        def pairs(expression):
            kind = f"?s, {v.TYPE}, {iri('Student')}"
            value = expression.format(f"?s, {TAKES}, ?o", kind)
            query = f"SELECT ({value} AS ?c) {{ ?s {TAKES} ?o }} LIMIT 100000"
            return typical(lambda: kb.query(query).serialize(format=QueryResultsFormat.CSV), 1)

        joint, answer = pairs("ob:jointConfidence({}, {})")
        product = pairs("ob:confidence({}) * ob:confidence({})")[0]
        assert all(answer.splitlines())
        within(
            f"`ob:jointConfidence` on {len(answer.splitlines()) - 1:,} rows", joint, product, "A product", 5
        )


def on_the_command_line(store, rebuild, repeats):
    def command(*arguments):
        return typical(lambda: subprocess.run(arguments, check=True, capture_output=True), 5 * repeats)[0]

    within(
        "`oxibelief --help`",
        command(OXIBELIEF, "--help"),
        command(sys.executable, "-c", ""),
        "Empty Python",
        10,
    )
    student = iri("d0-student7")
    query = f"SELECT * {{ {student} ?p ?o BIND(ob:confidence({student}, ?p, ?o) AS ?c) }} ORDER BY DESC(?c)"
    seconds = command(OXIBELIEF, "query", store, query)
    share = f"1/{rebuild / seconds:.0f} of that; at most 1/50"
    report(
        "Open and rank, on the command line",
        span(seconds),
        f"Loading: {span(rebuild)}",
        share,
        seconds < rebuild / 50,
    )
