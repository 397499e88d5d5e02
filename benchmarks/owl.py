"""OWL on real ontologies: each loads, LUBM's queries are complete, and the conclusions are owlrl's.

python -m benchmarks.owl DATA [--quick]

owlrl takes minutes, so its closures are kept in the folder for temporary files. --quick leaves out the
largest ontologies, and compares only pizza with owlrl.
"""

import argparse
import csv
import json
import sys
import time
from collections import Counter
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from benchmarks import lubm
from benchmarks.closures import BASE
from oxibelief import KnowledgeBase
from tests.owl import reference

QUICK_STATEMENTS = 4000
LUBM = "univ-bench.owl university0-0.owl"
BESIDE_OWLRL = ("pizza.owl", LUBM, "wine.owl", "brick11.nt.gz soda_hall.nt")


def groups(folder, quick):
    """The files that are loaded together. Any that the reference counts leave out is loaded alone."""
    rows = list(csv.DictReader((folder / "closures.csv").read_text().splitlines()))
    if quick:
        return [LUBM, *(row["files"] for row in rows if int(row["asserted"]) <= QUICK_STATEMENTS)]
    listed = {"closures.csv", *(name for row in rows for name in row["files"].split())}
    others = sorted({path.name for path in folder.iterdir()} - listed)
    return [LUBM, *(row["files"] for row in rows), *others]


def cached_closure(triples):
    ingredients = [version("owlrl"), Path(reference.__file__).read_text(), sorted(triples)]
    path = Path(gettempdir()) / f"owlrl-{sha256(json.dumps(ingredients).encode()).hexdigest()[:16]}.json"
    if not path.exists():
        path.write_text(json.dumps(list(reference.owlrl_closure(triples))))
    return set(map(tuple, json.loads(path.read_text())))


def beside_owlrl(kb):
    """How many conclusions about individuals owlrl draws, and how ours differ."""
    given = reference.asserted(kb)
    theirs = reference.about_individuals(cached_closure(given))
    ours = reference.about_individuals(reference.closure(kb))
    differences = [
        f"{len(triples):,} {kind}, by property {Counter(t[1] for t in triples).most_common(3)}, "
        f"such as {' '.join(min(triples))}"
        for kind, triples in (("missing", theirs - ours), ("surplus", ours - theirs))
        if triples
    ]
    return len(theirs - given), differences


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    folder, faults = options.data / "data/ontologies", []
    compared = BESIDE_OWLRL[:1] if options.quick else BESIDE_OWLRL
    print("| Files | Statements | Derivations | Seconds | Beside the reference |\n|---|---|---|---|---|")
    for files in groups(folder, options.quick):
        with TemporaryDirectory() as scratch, KnowledgeBase(Path(scratch, "kb")) as kb:
            began = time.perf_counter()
            kb.load(*(folder / name for name in files.split()), base=BASE)
            seconds, status, notes = time.perf_counter() - began, kb.status(), []
            if not status.converged:
                faults.append(f"{files}: inference did not converge")
            if files in compared:
                count, differences = beside_owlrl(kb)
                faults += [f"{files}: {difference}" for difference in differences]
                notes.append(f"{'NOT ' if differences else ''}owlrl's {count:,} conclusions")
            if files == LUBM:
                counts = lubm.answer_counts(kb)
                if counts != lubm.ANSWERS:
                    faults.append(f"LUBM's queries have {counts} answers, not {lubm.ANSWERS}")
                notes.append(f"{sum(map(int.__eq__, counts, lubm.ANSWERS))} of 14 queries complete")
        sizes = f"{status.statements:,} | {status.derivations:,} | {seconds:.1f}"
        print(f"| {files} | {sizes} | {'; '.join(notes)} |", flush=True)
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
