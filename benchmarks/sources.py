"""Score sources as voters: on real web claims, on simulated communities, and at scale.

python -m benchmarks.sources DATA [--quick]
"""

import argparse
import sys
import time
import tracemalloc
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.simulation import EX, TRIPLE, n_triples, unrelated_statements
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.curation.scores import score
from oxibelief.inference.engine import Engine

# Schwarzkopf's communities: the shares of users who define a relationship that is valid, and one that is not.
COMMUNITIES = [(0.19, 0.05), (0.14, 0.04), (0.08, 0.02)]
RELATIONSHIPS = 1_000
SOURCES, STATEMENTS, CLAIMS = 10_000, 100_000, 500_000


def heritages(folder):
    with KnowledgeBase() as kb:
        kb.load(folder / "places.nt", prior=1)
        kb.load(folder / "claims.nq", graphs_as_sources=True)
        methods = kb.evaluate(folder / "truth.csv").methods
    table = pd.DataFrame([forecast.scores for forecast in methods.values()], list(methods))
    print(f"Where heritage sites lie\n{table.to_string(float_format='%.4f')}\n")
    return table.auc.calibrated >= 0.955 and table.bits.calibrated <= 0.39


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


def cost_of_inference(*files):
    """CPU seconds and peak megabytes of one run of the engine, once the files are loaded."""
    with KnowledgeBase() as kb:
        kb.load(*files)
        options, problem = kb.settings.model_options, kb.model.program()
    start = time.process_time()
    Engine(options).run(problem)
    seconds = time.process_time() - start
    tracemalloc.start()
    Engine(options).run(problem)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def scale():
    random = np.random.default_rng(0)
    statements = unrelated_statements(random.random(STATEMENTS) < 0.5)
    popularity = np.where(statements.truth, 4, 1)
    rows = []
    for claims in (CLAIMS // 2, CLAIMS):
        repeated = random.choice(STATEMENTS, claims - STATEMENTS, p=popularity / popularity.sum())
        statement, source = np.append(np.arange(STATEMENTS), repeated), random.integers(0, SOURCES, claims)
        says = statements.truth.to_numpy()[statement] == (random.random(claims) < 0.8)
        votes = statements[TRIPLE].iloc[statement].assign(user=[f"user{n}" for n in source], vote=says)
        as_votes = cost_of_inference(
            n_triples(statements.to_numpy()), votes.drop_duplicates(["subject", "user"])
        )
        rows.append((claims, *cost_of_inference(collections(statements, statement, source)), *as_votes))
    table = pd.DataFrame(rows, columns=["claims", "seconds", "MB", "seconds as votes", "MB as votes"])
    print(f"{SOURCES:,} simulated sources that cover {STATEMENTS:,} statements")
    print(table.to_string(index=False, float_format="%.2f"))
    return all((table[cost] <= 3 * table[f"{cost} as votes"]).all() for cost in ("seconds", "MB"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="only the real claims")
    arguments = parser.parse_args()
    met = [heritages(arguments.data / "data" / "heritages")]
    if not arguments.quick:
        met += [communities(), scale()]
    sys.exit(0 if all(met) else "A target was missed")


if __name__ == "__main__":
    main()
