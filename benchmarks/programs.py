"""Confidences under OWL, users' rules and constraints, against exact posteriors.

python -m benchmarks.programs DATA [--quick] [--orders N]

Each case is loaded whole, and also built by single edits in random order. With --quick, a large case gets
only its last edits one at a time.
"""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path
from random import Random

import numpy as np
from pyoxigraph import DefaultGraph, parse

from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.rdf.terms import canonical
from oxibelief_functions.identity import term_text
from tests.core.support import turtle
from tests.owl.support import always_incremental, edit

MEAN, WORST = 0.01, 0.05
QUICK_EDITS = 60


def edits(path):
    """One quad at a time, also within lists and rules. Only what is said of one reifier goes together."""
    quads = [
        (
            *canonical(list(map(term_text, quad.triple))),
            v.DEFAULT_GRAPH if quad.graph_name == DefaultGraph() else str(quad.graph_name),
        )
        for quad in parse(path=path)
    ]
    reifiers, groups = {quad[0] for quad in quads if quad[1] == v.REIFIES}, defaultdict(list)
    for quad in quads:
        groups[quad[0] if quad[0] in reifiers else quad].append(quad)
    return list(groups.values())


def on_loading(path):
    with KnowledgeBase() as kb:
        kb.load(path)
        return errors(kb, path)


def after_edits(path, seed, quick):
    steps = edits(path)
    Random(seed).shuffle(steps)
    together = max(0, len(steps) - QUICK_EDITS) if quick else 0
    with KnowledgeBase() as kb, always_incremental():
        kb.load(turtle(""))  # the prefixes that the rules use
        edit(kb, add=[quad for step in steps[:together] for quad in step])
        for step in steps[together:]:
            edit(kb, add=step)
        return errors(kb, path)


def errors(kb, path):
    """The mean error where the truth is uncertain, and the worst of all. A missing statement gives NaN."""
    rows = list(csv.reader(path.with_suffix(".tsv").read_text().splitlines(), delimiter="\t"))[1:]
    found, expected = np.array([(kb.confidence(*row[:3]), float(row[3])) for row in rows], float).T
    error = np.abs(found - expected)
    return error[(expected > 0) & (expected < 1)].mean(), error.max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--orders", type=int, default=1, help="how many orders of edits; the worst counts")
    options = parser.parse_args()
    paths, missed = sorted((options.data / "cases/programs").glob("*.trig")), 0
    print(f"{'':20} {'on loading':>15} {'after edits':>15}\n{'':20}", *["   mean   worst"] * 2)
    for path in paths:
        orders = [after_edits(path, f"{path.stem} {n}", options.quick) for n in range(options.orders)]
        results = np.array([on_loading(path), np.max(orders, axis=0)])
        is_met = (results <= (MEAN, WORST)).all()
        print(
            f"{path.stem:20}", *(f"{e:7.4f}" for e in results.flat), "" if is_met else " MISSED", flush=True
        )
        missed += not is_met
    return missed if paths else f"{options.data} has no cases"


if __name__ == "__main__":
    sys.exit(main())
