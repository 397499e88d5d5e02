"""Times rename, forget and diff, and checks the store against a fresh load of the edited files.

python -m benchmarks.upkeep [--size 1000000]

The data is the simulated university: that many triples, and as many votes.
"""

import argparse
import csv
import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import university
from benchmarks.speed.timing import span, timed
from oxibelief import KnowledgeBase

TOLERANCE = 0.01


def edit(file, names, forgotten):
    """Make the same changes to it."""
    iri = re.compile(rf"{re.escape(university.NS)}[\w-]+")
    with file.open() as lines:
        kept = "".join(line for line in lines if forgotten.isdisjoint(line.split(",")))
    file.write_text(iri.sub(lambda found: names.get(found[0], found[0]), kept))


def measure(folder, size, show):
    triples, votes = university.write(folder, size)
    with votes.open(newline="") as file:
        rows = [(row["subject"], row["user"]) for row in csv.DictReader(file)]
    (busiest, _), *others = Counter(user for _, user in rows).most_common()
    typical = others[len(others) // 2][0]
    first, second, third = [*dict.fromkeys(subject for subject, _ in rows if "student" in subject)][:3]
    renames = {
        "rename a resource": (first, f"{university.NS}renamed"),
        "merge two resources": (second, third),
        "rename a property": (f"{university.NS}advisor", f"{university.NS}supervisor"),
    }

    with KnowledgeBase(folder / "kb") as kb:
        show("load", timed(lambda: kb.load(triples, votes))[0], f"{kb.status().statements:,} statements")
        kb.backup(folder / "backup")
        changes = [(work, kb.rename, names) for work, names in renames.items()]
        changes += [
            ("forget a typical voter", kb.forget, [typical]),
            ("forget the busiest", kb.forget, [busiest]),
        ]
        for work, method, arguments in changes:
            seconds, outcome = timed(lambda method=method, arguments=arguments: method(*arguments))
            show(work, seconds, f"{outcome.removed:,} quads removed")
        seconds, found = timed(lambda: kb.diff(folder / "backup"))
        counts = f"{found.gained_count:,} gained, {found.lost_count:,} lost, {found.moved_count:,} moved"
        show("diff with the backup", seconds, counts)

    for file in (triples, votes):
        edit(file, dict(renames.values()), {typical, busiest})
    with KnowledgeBase(folder / "fresh") as fresh:
        fresh.load(triples, votes)
    with KnowledgeBase(folder / "kb") as kb:
        return kb.diff(folder / "fresh", min_change=TOLERANCE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    size = parser.parse_args().size
    with TemporaryDirectory() as scratch:  # kernels are compiled once for an installation
        measure(Path(scratch), 3000, lambda *_: None)
    with TemporaryDirectory() as scratch:
        wrong = measure(
            Path(scratch), size, lambda work, seconds, what: print(f"| {work} | {span(seconds)} | {what} |")
        )
    print(
        f"Against a fresh load, within {TOLERANCE}:",
        *(line for tree in wrong.trees() for line in tree.lines()),
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
