"""Inference on real ontologies under 10,000 simulated votes, against an independent sampler and after edits.

python -m benchmarks.convergence DATA [--quick] [--only FILE] [--rules SETTING] [--samples N] [--keep FOLDER]

The sampler is given the probabilities and weights that the engine ends with, so it checks inference through
the rules, and not what is learned of the voters.
"""

import argparse
import csv
import hashlib
import sys
import tracemalloc
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from benchmarks.reference_sampler import Program, two_chains
from benchmarks.simulation import EX, answers, cast, crowd
from oxibelief import KnowledgeBase
from oxibelief.arrays.derivations import Derivations
from oxibelief.inference.engine import Engine
from oxibelief.inference.priors import applicability
from oxibelief.inference.program import Hidden, Origin, Votes
from oxibelief.inference.rules.clauses import listed
from oxibelief.progress import Silent

VOTES, USERS, ON_AXIOMS = 10_000, 50, 500
CLOSE, SHARE_CLOSE = 0.05, 0.999
CHAINS_CLOSE, SAME_INPUT = 0.03, 0.005
EDITS_OF_A_KIND, SLOWEST_EDIT = 5, 0.5
LARGE = 50_000  # asserted triples
COPIES, MOST_GROWTH, MOST_BYTES = 10, 13, 2e9


class WritingClock(Silent):
    def __init__(self):
        self.times = []

    def written(self, done, total):
        self.times.append(perf_counter())


def clauses(problem):
    """Their conclusions, where each one's premises start, and the premises. Constraints have clauses too."""
    conclusions, counts, premises = listed(problem)
    return conclusions, np.append(0, counts.cumsum()), premises


def axioms_by_use(problem):
    """Each axiom, once for each derivation that uses it."""
    *_, premises = clauses(problem)
    return premises[problem.origin[premises] == Origin.SCHEMA]


def present(problem):
    return np.flatnonzero(problem.origin > Origin.ABSENT)


def true_world(random, problem):
    """One fact in five is false, and one axiom in twenty. What follows from the true ones is true."""
    chance = np.select([problem.origin == Origin.SCHEMA, problem.origin > Origin.DERIVED], [0.95, 0.8])
    holds = random.random(len(chance)) < chance
    problem.derivations.extend(holds, np.flatnonzero(problem.derivations.alive))
    return holds


def simulated_votes(random, model):
    """Two votes each on random statements; those on axioms go to the axioms in proportion to their use."""
    problem = model.program()
    axioms = random.choice(axioms_by_use(problem), ON_AXIOMS // 2)
    chosen = np.concatenate([axioms, random.choice(present(problem), (VOTES - ON_AXIOMS) // 2)])
    holds = true_world(random, problem)
    truth = answers([(*model.triple(statement), holds[statement]) for statement in chosen])
    statements = np.arange(VOTES) // 2
    return cast(random, truth, crowd(random, USERS), statements, random.integers(USERS, size=VOTES))


def is_close(name, problem, found, expected, within=CLOSE):
    distance = np.abs(found[present(problem)] - expected[present(problem)])
    share = np.mean(distance <= within)
    print(f"    {name}: {share:.3%} within {within}, mean {distance.mean():.4f}, worst {distance.max():.3f}")
    return share >= SHARE_CLOSE


def reference(program, most, folder):
    """The sampler's two chains. They take minutes, so they are kept while their input stays alike."""
    given, structure = np.array(program[:3]), b"".join(part.tobytes() for part in program[3:])
    path = folder / f"{hashlib.sha256(structure).hexdigest()}-{most}.npz"
    if not (path.exists() and np.allclose(np.load(path)["given"], given, rtol=0, atol=SAME_INPUT)):
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, given=given, chains=two_chains(program, within=CHAINS_CLOSE, most=most))
    return np.load(path)["chains"]


def agrees_with_sampler(engine, problem, most, folder):
    chances = engine.unaries(problem)
    chains = reference(
        Program(chances.own, chances.exception, chances.evidence(slice(None)), *clauses(problem)),
        most,
        folder,
    )
    chains = chains * applicability(
        problem, np.arange(len(problem.origin))
    )  # as a generalisation is published
    is_settled = is_close("the sampler's two chains", problem, *chains, CHAINS_CLOSE)
    return is_close("engine and sampler", problem, engine.confidence, chains.mean(axis=0)) and is_settled


def edits(random, kb):
    """Calls that vote on axioms and on any statements, insert facts like those there, and delete triples."""
    problem = kb.model.program()

    def triples(among):
        # SPARQL cannot name a blank node.
        found = (kb.model.triple(statement) for statement in random.permutation(among))
        named = (triple for triple in found if not any(term.startswith("_:") for term in triple))
        return [triple for _, triple in zip(range(EDITS_OF_A_KIND), named, strict=False)]

    asserted = np.flatnonzero(problem.origin > Origin.DERIVED)
    calls = [
        partial(kb.vote, *triple, bool(random.integers(2)), by=f"user{random.integers(USERS)}")
        for triple in triples(axioms_by_use(problem)) + triples(present(problem))
    ]
    calls += [
        partial(kb.update, f"INSERT DATA {{ <{EX}new{number}> {predicate} {object_} }}")
        for number, (_, predicate, object_) in enumerate(triples(asserted))
    ]
    calls += [partial(kb.update, f"DELETE DATA {{ {' '.join(triple)} }}") for triple in triples(asserted)]
    return random.permutation(calls)


def seconds(call, *arguments):
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def takes_edits(kb):
    times = [seconds(call) for call in edits(np.random.default_rng(1), kb)]
    print(f"    {len(times)} edits: median {np.median(times):.3f} s, worst {max(times):.3f} s")
    edited, problem = kb.model.engine, kb.model.program()
    fresh = Engine(edited.options)
    print(f"    inference from scratch: {seconds(fresh.run, problem):.2f} s")
    is_current = is_close("edited and fresh", problem, edited.confidence, fresh.confidence)
    return is_current and max(times) < SLOWEST_EDIT


def copies(problem, count):
    """So many copies of a problem side by side, all judged by the same users."""
    size, hidden, votes = len(problem.origin), problem.hidden, Votes()

    def repeated(table):
        ids, result = np.flatnonzero(table.alive), Derivations()
        premises = table.premises_of(ids)[1]
        for shift in range(0, count * size, size):
            result.add_listed(table.conclusion[ids] + shift, table.count[ids], premises + shift)
        return result

    for copy in range(count):
        added = votes.append(problem.votes.rows + np.array([copy * size, 0]))
        votes.value[added] = problem.votes.value
    variable = hidden.variable[problem.derivations.alive] if len(hidden.variable) else hidden.variable
    hidden = Hidden(repeated(hidden.clauses), np.tile(variable, count), np.tile(hidden.potential, count))
    columns = ("origin", "given", "is_declaration", "belief", "verdict", "is_sampled")
    tiled = {name: np.tile(getattr(problem, name), count) for name in columns}
    by_statement = {
        name: np.concatenate([getattr(problem.claims, name)[:size]] * count)
        for name in ("triples", "is_plain", "graph_prior")
    }
    tiled |= {
        "claims": replace(problem.claims, **by_statement),
        "features": lambda ids: problem.features(ids % size),
    }
    seed = np.concatenate([problem.seed * np.uint64(2 * copy + 1) for copy in range(count)])
    return replace(
        problem, seed=seed, derivations=repeated(problem.derivations), votes=votes, hidden=hidden, **tiled
    )


def scales(options, problem, writing):
    once, tenfold = (seconds(Engine(options).run, each) for each in (problem, copies(problem, COPIES)))
    tracemalloc.start()
    Engine(options).run(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"    inference {once:.1f} s beside {writing:.1f} s of writing, {peak / 1e6:.0f} MB; "
        f"{COPIES} times the data takes {tenfold / once:.1f} times as long"
    )
    return once <= writing and peak < MOST_BYTES and tenfold <= MOST_GROWTH * once


def is_met(paths, is_large, arguments):
    clock = WritingClock()
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder) / "kb", progress=clock) as kb:
        kb.configure(rules=arguments.rules)
        clock.times.clear()
        kb.load(*paths, base=f"{EX}base")
        writing = clock.times[-1] - clock.times[0] if is_large else 0
        kb.load(simulated_votes(np.random.default_rng(0), kb.model))
        status = kb.status()
        print(
            f"{' '.join(path.name for path in paths)}: {status.statements:,} statements, "
            f"{status.derivations:,} derivations, {status.iterations} sweeps, "
            f"{'converged' if status.converged else 'NOT CONVERGED'}"
        )
        met = [
            status.converged,
            agrees_with_sampler(
                kb.model.engine, kb.model.program(), arguments.samples, arguments.keep or Path(folder)
            ),
            takes_edits(kb),
            not is_large or scales(kb.model.engine.options, kb.model.program(), writing),
        ]
    print("    met" if all(met) else "    MISSED", flush=True)
    return all(met)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="leave out WordNet and DBpedia")
    parser.add_argument("--only", metavar="FILE", help="only the group that has this file, such as po.nt")
    parser.add_argument("--rules", default="owl", metavar="SETTING", help="the store's setting `rules`")
    parser.add_argument("--samples", type=int, default=65_536, help="the most that each chain keeps")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to keep the sampler's runs")
    arguments = parser.parse_args()
    folder, met = arguments.data / "data" / "ontologies", []
    with open(folder / "closures.csv") as table:
        for group in csv.DictReader(table):
            files, is_large = group["files"].split(), int(group["asserted"]) > LARGE
            if arguments.only in (None, *files) and not (arguments.quick and is_large):
                met.append(is_met([folder / name for name in files], is_large, arguments))
    if not met:
        parser.error(f"no group that is run has the file {arguments.only}")
    sys.exit(0 if all(met) else "A target was missed")


if __name__ == "__main__":
    main()
