"""Inference on real ontologies under 10,000 simulated votes: does it converge, and what does it cost?

python -m benchmarks.convergence DATA [--quick] [--knots]

--quick leaves out WordNet and DBpedia, and with them the targets for time and memory.
--knots also compares the confidences with those from sampling every knot, however large.
"""

import csv
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.simulation import answers, cast, crowd
from oxibelief import KnowledgeBase
from oxibelief.arrays.derivations import NO_PREMISE, Derivations
from oxibelief.inference.engine import Engine
from oxibelief.inference.problem import Origin, Votes
from oxibelief.progress import Silent

VOTES, USERS, ON_AXIOMS = 10_000, 50, 500
LARGE = 50_000  # asserted triples
COPIES, MOST_GROWTH, MOST_BYTES = 10, 13, 2e9


class WritingClock(Silent):
    def __init__(self):
        self.times = []

    def written(self, done, total):
        self.times.append(perf_counter())


def true_world(random, problem):
    """One fact in five is false, and one axiom in twenty. What follows from the true ones is true."""
    chance = np.select([problem.origin == Origin.SCHEMA, problem.origin > Origin.DERIVED], [0.95, 0.8])
    holds = np.append(random.random(len(chance)) < chance, True)  # the last is for NO_PREMISE
    rows = problem.derivations.rows[problem.derivations.alive]
    while (fires := holds[rows[:, 1:]].all(axis=1) & ~holds[rows[:, 0]]).any():
        holds[rows[fires, 0]] = True
    return holds[:-1]


def simulated_votes(random, model):
    """Two votes each on random statements; those on axioms go to the axioms in proportion to their use."""
    problem = model.problem()
    premises = problem.derivations.premises[problem.derivations.alive].ravel()
    axioms = premises[(premises != NO_PREMISE) & (problem.origin[premises] == Origin.SCHEMA)]
    present = np.flatnonzero(problem.origin != Origin.ABSENT)
    chosen = np.concatenate(
        [random.choice(axioms, ON_AXIOMS // 2), random.choice(present, (VOTES - ON_AXIOMS) // 2)]
    )
    holds = true_world(random, problem)
    truth = answers([(*model.triple(statement), holds[statement]) for statement in chosen])
    statements = np.arange(VOTES) // 2
    return cast(random, truth, crowd(random, USERS), statements, random.integers(USERS, size=VOTES))


def copies(problem, count):
    """So many copies of a problem side by side, all judged by the same users."""
    size, rows = len(problem.origin), problem.derivations.rows[problem.derivations.alive]
    derivations, votes = Derivations(), Votes()
    for copy in range(count):
        derivations.append(np.where(rows == NO_PREMISE, NO_PREMISE, rows + copy * size))
        added = votes.append(problem.votes.rows + np.array([copy * size, 0]))
        votes.value[added] = problem.votes.value
    columns = ("origin", "given", "is_declaration", "belief", "verdict")
    tiled = {name: np.tile(getattr(problem, name), count) for name in columns}
    seed = np.concatenate([problem.seed * np.uint64(2 * copy + 1) for copy in range(count)])
    return replace(problem, seed=seed, derivations=derivations, votes=votes, **tiled)


def seconds_to_infer(options, problem):
    start = perf_counter()
    Engine(options).run(problem)
    return perf_counter() - start


def cost_is_met(options, problem, writing):
    once, tenfold = seconds_to_infer(options, problem), seconds_to_infer(options, copies(problem, COPIES))
    tracemalloc.start()
    Engine(options).run(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"    inference {once:.1f} s beside {writing:.1f} s of writing, {peak / 1e6:.0f} MB; "
        f"{COPIES} times the data takes {tenfold / once:.1f} times as long"
    )
    return once <= writing and peak < MOST_BYTES and tenfold <= MOST_GROWTH * once


def compare_with_sampling(engine, problem):
    sampled, start = Engine(replace(engine.options, max_knot_statements=VOTES)), perf_counter()
    sampled.run(problem)
    present = np.flatnonzero(problem.origin != Origin.ABSENT)
    distance = np.abs(sampled.confidence[present] - engine.confidence[present])
    print(
        f"    from sampling every knot ({perf_counter() - start:.1f} s): mean {distance.mean():.4f}, "
        f"worst {distance.max():.2f}, and {np.mean(distance > 0.05):.2%} over 0.05"
    )


def is_met(paths, is_large, with_knots):
    clock = WritingClock()
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder) / "kb", progress=clock) as kb:
        kb.load(*paths, base="http://example.org/base")
        writing = clock.times[-1] - clock.times[0] if is_large else 0
        kb.load(simulated_votes(np.random.default_rng(0), kb.model))
        status, engine = kb.status(), kb.model.engine
        sound = status.converged and bool(((engine.confidence >= 0) & (engine.confidence <= 1)).all())
        name, outcome = " ".join(path.name for path in paths), "converged" if sound else "NOT CONVERGED"
        print(f"{name:50} {status.statements:10,} {status.derivations:11,} {status.iterations:6}  {outcome}")
        if with_knots:
            compare_with_sampling(engine, kb.model.problem())
        return (not is_large or cost_is_met(engine.options, kb.model.problem(), writing)) and sound


def main(data, quick, with_knots):
    folder, met = data / "data" / "ontologies", True
    print(f"{'files':50} {'statements':>10} {'derivations':>11} {'sweeps':>6}")
    with open(folder / "closures.csv") as table:
        for group in csv.DictReader(table):
            is_large = int(group["asserted"]) > LARGE
            if not (quick and is_large):
                met &= is_met([folder / name for name in group["files"].split()], is_large, with_knots)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--quick" in sys.argv, "--knots" in sys.argv))
