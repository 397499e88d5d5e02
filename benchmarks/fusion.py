"""Score the fusion of real extractors, matchers and web sources, without verdicts and with 100.

python -m benchmarks.fusion DATA [--quick] [--fit]

With --fit, choose each group of constants on a grid, leaving out one family of data at a time.
"""

import argparse
import sys
from contextlib import ExitStack
from dataclasses import replace
from io import StringIO
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.simulation import TRIPLE
from oxibelief import KnowledgeBase
from oxibelief.curation.scores import score
from oxibelief.inference.engine import Engine
from oxibelief.inference.learning import terms
from oxibelief.inference.learning.terms import Kind
from oxibelief.inference.program import Votes
from oxibelief.inference.sources import reports, rivals, support
from oxibelief.rdf.texts import as_texts

ANSWERING = ("flights", "population")
VERDICTS, DRAWS = 100, 5
GRIDS = {
    "support": (
        ("conference", "anatomy", "indra"),
        {
            (support, "SLOPE"): (2.0, 2.3, 2.6),
            (support, "EVEN_SHARE"): (0.35, 0.4, 0.45),
            (support, "RATE_WEIGHT"): (0.15, 0.3),
            (support, "SCORE_WEIGHT"): (0.0, 0.15),
        },
    ),
    "rivals": (
        ("flights", "population", "heritages", "nell"),
        {
            (reports, "CORRELATION"): (0.4, 0.5, 0.6),
            (reports, "AGREEMENT"): (3.0, 4.0, 5.0),
            (rivals, "SOURCE_DEVIATION"): (0.7, 1.4, 2.1),
        },
    ),
    "verdicts": (
        ("conference", "anatomy", "indra", "flights", "population"),
        {
            (terms, "RIVAL_CLAIM"): (1.0, 1.5),
            (terms, Kind.COMPARED): (0.4, 0.8),
            (terms, Kind.CONSENSUS): (0.15, 0.3),
            (terms, Kind.SCORES): (0.2, 0.4),
        },
    ),
}


def fused(folder, dealt=0):
    """A knowledge base of one set's claims, and the answers. Heritages' can be dealt to so many sources."""
    kb = KnowledgeBase()
    if folder.name == "heritages":
        kb.load(folder / "places.nt", prior=1)
        lines, random = (folder / "claims.nq").read_text().splitlines(), np.random.default_rng(0)
        if dealt:
            lines = [f"{line.rsplit(' ', 2)[0]} <urn:source:{random.integers(dealt)}> ." for line in lines]
        claims = StringIO("\n".join(lines))
        claims.name = "claims.nq"
        kb.load(claims, graphs_as_sources=True)
        return kb, pd.read_csv(folder / "truth.csv")
    if (folder / "schema.ttl").exists():
        kb.load(folder / "schema.ttl")
    kb.load(folder / "claims.csv.gz", covers="same-property" if folder.name in ANSWERING else "everything")
    return kb, pd.read_csv(folder / "truth.csv.gz")


def drawn(size, seed):
    return np.random.default_rng(seed).choice(size, VERDICTS, replace=False)


def measured(kb, truth, draws):
    """AUC and bits without verdicts; the same with them, on the rest; and the bits that they cost there."""
    rows, rests = [], [truth.drop(drawn(len(truth), seed)) for seed in range(draws)]
    alone, before = kb.evaluate(truth).scores, [kb.evaluate(rest).scores for rest in rests]
    for rest, without in zip(rests, before, strict=True):
        kb.load(truth.drop(rest.index).rename(columns={"truth": "verdict"}).assign(user="judge"))
        scores = kb.evaluate(rest).scores
        rows.append((scores.auc, scores.bits, scores.bits - without.bits))
        kb.forget("judge")
    return alone.auc, alone.bits, *np.mean(rows, axis=0)


def share_of_sources(folder, kb, truth):
    """Of those that answer for a site, the share that name the place or one within it, by Laplace's rule."""
    within = dict(line.split()[::2][:2] for line in (folder / "places.nt").read_text().splitlines())
    rows = []
    for claim in kb.query("SELECT ?s ?o ?g { ?g a ob:Source GRAPH ?g { ?s ?p ?o } }"):
        place = str(claim["o"])
        while place:
            rows.append((claim["s"].value, place[1:-1], claim["g"].value))
            place = within.get(place)
    claims = pd.DataFrame(rows, columns=["subject", "object", "source"])
    naming = claims.groupby(["subject", "object"]).source.nunique()[
        zip(truth.subject, truth.object, strict=True)
    ]
    answering = claims.groupby("subject").source.nunique()[truth.subject]
    return score((naming.to_numpy() + 1) / (answering.to_numpy() + 2), truth.truth.to_numpy())


def report(data, draws):
    folders = sorted(path for path in (data / "fusion").iterdir() if path.is_dir())
    rows = {folder.name: measured(*fused(folder), draws) for folder in folders}
    table = pd.DataFrame(rows, ["auc", "bits", "auc with verdicts", "bits with verdicts", "cost"]).T
    table.loc["mean"] = auc, bits, auc_after, bits_after, _ = table.mean()
    print(table.to_string(float_format="%.3f"), "\n")
    met = auc >= 0.925 and bits <= 0.44 and table.cost.max() <= 0.02
    met &= draws < DRAWS or (auc_after >= 0.938 and bits_after <= 0.34)
    for dealt in 0, 3, 7:
        kb, truth = fused(data / "heritages", dealt)
        ours, share = kb.evaluate(truth).scores, share_of_sources(data / "heritages", kb, truth)
        print(
            f"heritages, {dealt or 'all'} sources: AUC {ours.auc:.3f} and {ours.bits:.3f} bits;",
            f"the share of sources has {share.auc:.3f} and {share.bits:.3f}",
        )
        met &= (
            (ours.auc > share.auc and ours.bits < share.bits)
            if dealt
            else (ours.auc >= 0.957 and ours.bits <= 0.37)
        )
    return met


class Problem:
    """One set as inference sees it, so that it can be solved many times."""

    def __init__(self, kb, truth):
        self.program, self.options, self.truth = (
            kb.model.program(),
            kb.settings.model_options,
            truth.truth.to_numpy(),
        )
        texts = as_texts([f"<{term}>" for term in truth[TRIPLE].to_numpy().ravel()])
        self.ids = kb.tables.statements.find(kb.tables.terms.lookup(texts))

    def scores(self, seed=None):
        program, judged = self.program, drawn(len(self.ids), seed)[: 0 if seed is None else None]
        verdict, verdicts = program.verdict.copy(), Votes()
        rows = verdicts.intern(np.column_stack([self.ids[judged], 0 * judged]))
        verdicts.value[rows] = verdict[self.ids[judged]] = 2 * self.truth[judged] - 1
        engine = Engine(self.options)
        engine.run(replace(program, verdict=verdict, verdicts=verdicts))
        scores = score(engine.confidence[np.delete(self.ids, judged)], np.delete(self.truth, judged))
        return scores.auc, scores.bits


def fit(data, groups):
    folders = [*sorted(path for path in (data / "fusion").iterdir() if path.is_dir()), data / "heritages"]
    for group in groups:
        families, grid = GRIDS[group]
        problems = {each.name: Problem(*fused(each)) for each in folders if each.name.startswith(families)}
        family = np.array([name.split("-")[0] for name in problems])
        # Other draws than the ones that are reported.
        seeds = range(DRAWS, DRAWS + 3) if group == "verdicts" else [None]
        settings, results = list(product(*grid.values())), []
        for values in settings:
            with ExitStack() as stack:
                for (home, name), value in zip(grid, values, strict=True):
                    stack.enter_context(
                        patch.dict(terms.DEVIATIONS if isinstance(name, Kind) else vars(home), {name: value})
                    )
                results.append(
                    [np.mean([each.scores(seed) for seed in seeds], axis=0) for each in problems.values()]
                )
        results = np.array(results)
        print(group, [getattr(name, "name", name) for _, name in grid], "best on all:")
        print("   ", settings[results[..., 1].mean(axis=1).argmin()])
        for column, name in enumerate(problems):
            best = results[:, family != family[column], 1].mean(axis=1).argmin()
            print(
                f"    {name}, left out:",
                settings[best],
                "AUC {:.3f}, {:.3f} bits".format(*results[best, column]),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="one draw of verdicts")
    parser.add_argument("--fit", nargs="*", choices=list(GRIDS))
    arguments = parser.parse_args()
    if arguments.fit is not None:
        fit(arguments.data / "data", arguments.fit or list(GRIDS))
    elif not report(arguments.data / "data", 1 if arguments.quick else DRAWS):
        sys.exit("A target was missed")


if __name__ == "__main__":
    main()
