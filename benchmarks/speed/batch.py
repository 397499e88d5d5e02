"""A batch's speed on university data with as many votes as triples: by size, by workers, and beside glue.

python -m benchmarks.speed.batch [--size TRIPLES] [--only growth|workers|hubs|glue] [--scratch FOLDER]

`growth` runs three times the size, and a tenth of that. `workers` repeats that tenth on one worker, and with
`glue` also the size itself.
`hubs` has a subject with a tenth of the size as neighbours, and an axiom with as many judged conclusions.
"""

import argparse
import shutil
import sys
import tempfile
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from threading import Event, Thread

import psutil

from benchmarks.speed import glue, university
from benchmarks.speed.timing import faster, isolated, report, span, timed
from oxibelief import batch

PARTS = "growth", "workers", "hubs", "glue"
MOST_GROWTH = 13
DISK = 900  # bytes for each triple: its files, what Dask spills, and the results
RULES = {"rules": "rdfs"}  # as in the glue


def ours(files, folder, workers, memory):
    """Seconds, the report, and the most memory that a worker had, in GB."""
    peak, done = [0], Event()

    def watch():
        while not done.wait(0.5):
            for child in psutil.Process().children(recursive=True):
                try:
                    peak[0] = max(peak[0], child.memory_info().rss)
                except psutil.Error:
                    continue

    Thread(target=watch, daemon=True).start()
    seconds, result = timed(
        lambda: batch(*files, out=folder / "out", workers=workers, memory=memory, settings=RULES)
    )
    done.set()
    shutil.rmtree(folder / "out")
    return seconds, result, peak[0] / 1e9


def theirs(files, folder):
    """Statements with Dawid and Skene's confidences, which ignore the rules, and derivations."""
    database, _ = glue.tables(files, folder)
    scored = "SELECT a AS subject, b AS predicate, c AS object, coalesce(p, 0.8) AS confidence, "
    scored += "triple(a, b, c) IN (FROM asserted) AS asserted "
    scored += "FROM t LEFT JOIN posterior ON posterior.t = triple(a, b, c)"
    database.execute(f"COPY ({scored}) TO '{folder}/statements.parquet'")
    for name in glue.SHAPES:
        database.execute(f"COPY {name} TO '{folder}/{name}.parquet'")
    return database.sql("SELECT count(*) FROM t").fetchall()[0][0]


def timed_glue(files, folder):
    return timed(lambda: theirs(files, folder))


def described(seconds, result, peak):
    shuffled = f"{result.shuffled_bytes / 1e9:.2f} GB shuffled"
    return f"{span(seconds)}, {peak:.1f} GB a worker, {shuffled} among {result.partitions} partitions"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=10_000_000)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--memory", default="4GB")
    parser.add_argument("--scratch", type=Path)
    arguments = parser.parse_args()
    size, parts = arguments.size, arguments.only or PARTS
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as name:
        folder = Path(name)
        if shutil.disk_usage(folder).free < (needed := DISK * size * (3 if "growth" in parts else 1)):
            sys.exit(f"This needs {needed / 1e9:.0f} GB of disk")
        tempfile.tempdir = name  # where the workers spill

        def run(files, workers=2):
            return ours(files, folder, workers, arguments.memory)

        run(university.write(folder, 2000))  # compiles the kernels
        if {"growth", "workers"} & set(parts):
            small = run(files := university.write(folder, 3 * size // 10))
            report(f"{3 * size // 10:,} triples on two workers", described(*small))
        if "workers" in parts:
            faster("The same", small[0], run(files, workers=1)[0], "One worker", target=1.6)
        if "growth" in parts:
            large = run(university.write(folder, 3 * size))
            outcome = f"{large[0] / small[0]:.1f} times a tenth; at most {MOST_GROWTH}"
            report(
                f"{3 * size:,} triples", described(*large), "", outcome, large[0] <= MOST_GROWTH * small[0]
            )
            hours, shuffled = (
                each * 1e9 / (3 * size) for each in (2 * large[0] / 3600, large[1].shuffled_bytes)
            )
            report(
                "A billion, projected in proportion", f"{hours:.0f} worker-hours, {shuffled / 1e12:.1f} TB"
            )
        if "hubs" in parts:
            report(
                f"Two hubs with {size // 10:,} neighbours",
                described(*run(university.write_hubs(folder, size // 10))),
            )
        while "glue" in parts:
            files = university.write(folder, size)
            try:
                (seconds, statements), peak = isolated(timed_glue, files, folder)
            except (BrokenProcessPool, MemoryError):
                report(f"{size:,} triples", "", "The glue ran out of memory")
                size //= 2
                continue
            own, result, own_peak = run(files)
            assert statements == result.statements
            notes = f", {own_peak:.1f} GB a worker", f", {peak:.1f} GB"
            faster(f"{size:,} triples to Parquet", own, seconds, "Nemo, crowd-kit and DuckDB", 2, notes)
            report("The same", described(own, result, own_peak))
            if "workers" in parts:
                faster("The same", own, run(files, workers=1)[0], "One worker", target=1.6)
            break


if __name__ == "__main__":
    main()
