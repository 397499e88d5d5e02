"""Check that the public ontologies load, and time reading a vote table and exporting against their peers.

python -m benchmarks.files DATA [--rows N] [--no-timings]
"""

import argparse
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
from pyoxigraph import RdfFormat, Store

from oxibelief import vocabulary as v
from oxibelief.errors import OxibeliefError
from oxibelief.formats.grids import read_grids
from oxibelief.formats.inputs import each_input
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.tables import read_table
from oxibelief.knowledge_base import KnowledgeBase

READ_TARGET = 3
EXPORT_TARGET = 2
VOTES_PER_TRIPLE = 3


def check_ontologies(folder):
    good = True
    print(f"{'file':<24}{'quads':>10}  again")
    for path in sorted(path for path in folder.iterdir() if path.name != "closures.csv"):
        with KnowledgeBase() as kb:
            try:
                first, second = kb.load(path), kb.load(path)
            except OxibeliefError as error:
                print(f"{path.name:<24}refused: {error}")
                good = False
                continue
        print(f"{path.name:<24}{first.added:>10,}  {second.added + second.removed} changed")
        good &= first.added > 0 and second.added == second.removed == 0
    return good


def simulate(folder, rows):
    """Facts under a small schema, and votes on them by 1,000 users."""
    random = np.random.default_rng(0)
    count = rows // VOTES_PER_TRIPLE
    things = random.integers(count // 2, size=(count, 2)).tolist()
    space = "http://example.org/"
    triples = [(f"{space}thing{s}", f"{space}link{s * o % 20}", f"{space}thing{o}") for s, o in things]
    with open(folder / "facts.nt", "w") as facts:
        facts.writelines(f"<{space}link{n}> {v.DOMAIN} <{space}Class{n % 4}> .\n" for n in range(20))
        facts.writelines(f"<{s}> <{p}> <{o}> .\n" for s, p, o in triples)
    with open(folder / "votes.csv", "w") as votes:
        votes.write("subject,predicate,object,user,vote\n")
        for triple, user, coin in random.integers((count, 1000, 5), size=(rows, 3)).tolist():
            votes.write(f"{','.join(triples[triple])},user{user},{'true' if coin else 'false'}\n")


def read_votes(path):
    """From the file to checked columns of canonical terms."""
    options, remarks = ReadOptions(), Remarks()
    for source in each_input([path], options, remarks):
        for grid in read_grids(source, options, remarks):
            read_table(grid, v.PREFIXES, options, remarks)


def read_with_duckdb(path):
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE votes AS FROM read_csv(?)", [str(path)])


def compare(name, ours, peer, target, repeats):
    def seconds(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    own, theirs = np.median([(seconds(ours), seconds(peer)) for _ in range(repeats)], axis=0)
    print(f"{name:<44}{own:>9.2f}{theirs:>9.2f}{own / theirs:>7.2f}{target:>8}", flush=True)
    return own <= target * theirs


def check_speed(folder, rows):
    simulate(folder, rows)
    votes = folder / "votes.csv"
    print(f"\n{'simulated data, median':<44}{'own, s':>9}{'peer, s':>9}{'ratio':>7}{'target':>8}")
    name = f"read {rows:,} votes, against DuckDB"
    good = compare(name, lambda: read_votes(votes), lambda: read_with_duckdb(votes), READ_TARGET, 5)
    with KnowledgeBase(folder / "kb") as kb:
        kb.load(folder / "facts.nt", votes)
        # The peer dumps a store of just the exported quads, so that both write the same.
        kb.export(folder / "all.nq")
        peer = Store(folder / "peer")
        peer.bulk_load(path=folder / "all.nq")
        peer.optimize()
        for format_ in (RdfFormat.N_QUADS, RdfFormat.TRIG):
            out = folder / f"out.{format_.file_extension}"
            name = f"export {format_.name}, against Oxigraph's dump"
            good &= compare(
                name, lambda out=out: kb.export(out), lambda out=out: peer.dump(out), EXPORT_TARGET, 3
            )
    return good


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--no-timings", action="store_true")
    arguments = parser.parse_args()
    good = check_ontologies(arguments.data / "data" / "ontologies")
    if not arguments.no_timings:
        with TemporaryDirectory() as folder:
            good &= check_speed(Path(folder), arguments.rows)
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
