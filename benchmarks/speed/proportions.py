"""Small work beside something large, which should cost in proportion to what it changes or returns.

python -m benchmarks.speed.proportions [--scale 1]
"""

import argparse
from io import BytesIO
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import typical, within
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.rdf.terms import to_graph

REPEATS = 5


def loaded(folder, name, lines):
    file = BytesIO("".join(lines).encode())
    file.name = name
    kb = KnowledgeBase(folder)
    kb.load(file)
    kb.catch_up()
    return kb


def facts(size):
    return (f"<x:s{n}> <x:p> <x:o{n}> ." for n in range(size))


def votes(rows):
    for subject, user, value in rows:
        triple = f"<x:s{subject}> <x:p> <x:o{subject}>"
        yield f"<< {triple} >> <urn:oxibelief:vote> {str(value).lower()} ; <urn:oxibelief:by> <x:u{user}> ."


def among_graphs(folder, size):
    """Ours, and Oxigraph's with no graph hidden."""
    query = "SELECT * { ?s <x:p> <x:o> . GRAPH ?g { ?s <x:p> <x:o> } }"
    lines = (f"<x:g{n}> {{ <x:s{n}> <x:p> <x:{'o' if n % (size // 100) == 0 else n}> }}" for n in range(size))
    with loaded(folder, "a.trig", lines) as kb:
        seconds, rows = typical(lambda: list(kb.query(query)), REPEATS)
        store, statements = kb.store, to_graph(v.STATEMENTS)
        theirs = typical(lambda: list(store.query(query, default_graph=statements)), REPEATS)[0]
    assert len(rows) == 100
    return seconds, theirs


def beside_a_prolific_voter(folder, size):
    cast = [(n, 0, n % 5 > 0) for n in range(size)] + [(n, 1 + n % 20, n % 5 > 0) for n in range(2000)]
    numbers = count(7)
    with loaded(folder, "a.ttl", [*facts(size), *votes(cast)]) as kb:

        def vote():
            n = next(numbers)
            kb.vote(f"<x:s{n}>", "<x:p>", f"<x:o{n}>", False, by=f"<x:u{21 + n}>")

        return typical(vote, REPEATS)[0]


def inserting(folder, lines, graph="{}"):
    numbers = count()
    with loaded(folder, "a.trig", lines) as kb:
        insert = f"INSERT DATA {{{{ {graph} }}}}"
        return typical(lambda: kb.update(insert.format(f"<x:new{next(numbers)}> <x:p> <x:o> .")), REPEATS)[0]


def among_sources(folder, size):
    lines = (
        f"<x:g{n}> a <urn:oxibelief:Source> . <x:g{n}> {{ <x:s{n // 4}> <x:p> <x:o{n % 3 % 2}> }}"
        for n in range(size)
    )
    return inserting(folder, lines, "GRAPH <x:g1> {{ {} }}")


def beside_a_popular_statement(folder, size):
    return inserting(folder, [*facts(3000), *votes((0, n, n % 5 > 0) for n in range(size))])


CASES = {
    "A vote beside a voter who has {:,}": (beside_a_prolific_voter, 200_000),
    "An insert among {:,} sources": (among_sources, 20_000),
    "An insert beside a statement with {:,} votes": (beside_a_popular_statement, 50_000),
}


def compare(scratch, scale=1):
    graphs = int(20_000 * scale)
    work = f"A join with `GRAPH ?g` that gives 100 rows, among {graphs:,} graphs"
    within(work, *among_graphs(scratch / "graphs", graphs), "pyoxigraph", 2)
    for name, (measure, size) in CASES.items():
        size = int(size * scale)
        large, small = (measure(scratch / f"{measure.__name__}{n}", n) for n in (size, size // 10))
        within(name.format(size), large, small, "A tenth of them", 3)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    scale = parser.parse_args().scale
    with TemporaryDirectory() as scratch:
        compare(Path(scratch), scale)


if __name__ == "__main__":
    main()
