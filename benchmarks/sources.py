"""Score sources in simulated communities, and time a million scored claims beside a million votes.

python -m benchmarks.sources [--claims N]
"""

import argparse
import sys
import time
import tracemalloc
from dataclasses import replace
from io import StringIO

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.simulation import EX, TRIPLE, unrelated_statements
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.curation.scores import score
from oxibelief.inference.engine import Engine
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import Coverage, Origin
from tests.inference.problems import problem_of

# Schwarzkopf's communities: the shares of users who define a relationship that is valid, and one that is not.
COMMUNITIES = [(0.19, 0.05), (0.14, 0.04), (0.08, 0.02)]
RELATIONSHIPS = 1_000
VALUES = 4  # for each subject


def collections(statements, statement, source):
    """N-Quads in which each source asserts its statements and covers everything."""
    triples = statements[TRIPLE].agg(" ".join, axis=1).to_numpy()
    lines = [f"{triple} <{EX}user{n}> ." for triple, n in zip(triples[statement], source, strict=True)]
    for n in np.unique(source):
        lines += [f"<{EX}user{n}> {v.TYPE} {v.SOURCE} .", f"<{EX}user{n}> {v.COVERS} {v.EVERYTHING} ."]
    file = StringIO("\n".join(lines))
    file.name = "collections.nq"
    return file


def community(rates, users, random):
    """The accuracy with learned rates, and with each community's taken as given."""
    valid = random.random(RELATIONSHIPS) < 0.5
    defines = random.random((RELATIONSHIPS, users)) < np.where(valid, *rates)[:, None]
    # A relationship that nobody defines is in no collection, so there is nothing to score.
    defines, valid = defines[defines.any(axis=1)], valid[defines.any(axis=1)]
    statements, count = unrelated_statements(valid), defines.sum(axis=1)
    with KnowledgeBase() as kb:
        kb.load(collections(statements, *np.nonzero(defines)))
        yield kb.evaluate(statements).scores.accuracy
    for if_valid, if_not in COMMUNITIES:
        log_odds = count * np.log(if_valid / if_not) + (users - count) * np.log((1 - if_valid) / (1 - if_not))
        yield score(expit(log_odds), valid).accuracy


def communities():
    names = ["{:.0%} and {:.0%}".format(*rates) for rates in COMMUNITIES]
    random = np.random.default_rng(0)
    rows = [
        (name, users, *community(rates, users, random))
        for name, rates in zip(names, COMMUNITIES, strict=True)
        for users in (100, 1_000)
    ]
    table = pd.DataFrame(rows, columns=["community", "users", "learned", *(f"told {n}" for n in names)])
    print(f"Accuracy in simulated communities\n{table.to_string(index=False, float_format='%.3f')}\n")
    return all(row.learned >= row[f"told {row.community}"] - 0.02 for _, row in table.iterrows())


def simulated(claims, sources, coverage):
    """Each source gives a subject one scored value, mostly the first. With no coverage, they vote instead."""
    random, subjects = np.random.default_rng(0), claims // 5
    subject, source = np.divmod(random.choice(subjects * sources, claims, replace=False), sources)
    value = np.where(random.random(claims) < 0.7, 0, random.integers(1, VALUES, claims))
    keys, statement = np.unique(subject * VALUES + value, return_inverse=True)
    says = (value == 0) == (random.random(claims) < 0.8)
    problem = problem_of(len(keys), sources, [] if coverage else np.column_stack([statement, source, says]))
    problem.claims.triples[:] = np.column_stack(
        [VALUES + 1 + keys // VALUES, np.full(len(keys), VALUES), keys % VALUES]
    )
    if coverage:
        said = problem.claims.table
        rows = said.intern(np.column_stack([statement, source]))
        said.is_asserted[rows], said.score[rows] = True, expit(random.normal(1.0 * (value == 0))).round(3)
        problem.origin[:], problem.claims.is_plain[:], problem.coverage[:sources] = (
            Origin.SCORE,
            False,
            coverage,
        )
        problem = replace(problem, claims=replace(problem.claims, has_sources=True))
    return problem


def cost_of_inference(problem):
    """Seconds and peak megabytes of one run of the engine."""
    start = time.perf_counter()
    Engine(ModelOptions()).run(problem)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    Engine(ModelOptions()).run(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def scale(claims):
    kinds = {
        "votes": Coverage.NEVER,
        "same-property": Coverage.SAME_PROPERTY,
        "everything": Coverage.EVERYTHING,
    }
    for coverage in kinds.values():  # to compile
        Engine(ModelOptions()).run(simulated(1000, 10, coverage))
    rows = [
        (size, sources, name, *cost_of_inference(simulated(size, sources, coverage)))
        for size, sources in ((claims // 10, 10), (claims, 10), (claims, 10_000))
        for name, coverage in kinds.items()
    ]
    table = pd.DataFrame(rows, columns=["claims", "sources", "as", "seconds", "MB"])
    print(table.to_string(index=False, float_format="%.2f"))
    seconds = table[table.claims == claims].pivot(index="sources", columns="as", values="seconds")
    return (seconds.max(axis=1) <= 2 * seconds.votes).all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--claims", type=int, default=1_000_000)
    met = [communities(), scale(parser.parse_args().claims)]
    sys.exit(0 if all(met) else "A target was missed")


if __name__ == "__main__":
    main()
