"""Draw many samples from graphs whose truth is known, and see whether audits and exports keep their word.

python -m benchmarks.audit DATA [--draws 1000] [--whole 2] [--constants]

The many draws run the product's own design and estimators on arrays, from the confidences of one load. That
is all that an audit uses, since it goes by the confidences at the draw. A few more go through the store.
"""

import argparse
import itertools
import sys
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import binom, norm

from oxibelief import InputError, KnowledgeBase
from oxibelief.auditing import design, interval
from oxibelief.auditing.precision import curve_of, top_part
from oxibelief.auditing.sampling import draw_rows
from oxibelief.auditing.survey import Now, survey_of
from oxibelief.store.samples import Draw

SETS = "anatomy-2011", "anatomy-2018", "conference-2011", "conference-2018", "flights", "indra", "nell"
TRIPLE = ["subject", "predicate", "object"]
CHECKS = 200
PRECISIONS = 0.9, 0.95
CONSTANTS = {
    (design, "VARIANCE_FLOOR"): (0.02, 0.05),
    (design, "TOP_SHARE"): (0.5, 0.62),
    (design, "TOP_BOOST"): (1.5, 2.5),
    (interval, "CHECKS_PER_STRATUM"): (15, 25),
}


class Simulation:
    """A graph as arrays, with a judge who knows the truth."""

    def __init__(self, confidence, truth, rng):
        self.confidence, self.truth, self.rng = confidence, truth, rng
        self.key = np.random.default_rng(0).permutation(len(truth)).astype(np.uint64)
        self.verdict, self.is_present = np.zeros(len(truth), np.int8), np.ones(len(truth), bool)
        self.draws = []

    def survey(self):
        return survey_of(self.draws, Now(self.key, self.confidence, self.verdict, self.is_present))

    def draw(self, size, within=True):
        survey = self.survey()
        frame, rows = draw_rows(survey, np.broadcast_to(within, len(self.key))[survey.place], size, self.rng)
        self.draws.append(Draw(frame, survey.key[rows], is_shuffled=True))
        return survey.place[rows]

    def judge(self, statements):
        self.verdict[statements] = np.where(self.truth[statements], 1, -1)

    def export(self, precision):
        return exports(self.survey(), [precision], len(self.key))[0]


def exports(survey, precisions, size):
    """For each precision, which statements go out. None is a refusal."""
    curve, results = curve_of(survey), []
    for best in map(curve.largest, precisions):
        chosen = None
        if best is not None:
            chosen = np.zeros(size, bool)
            chosen[survey.place[top_part(survey, curve.threshold[best])]] = True
        results.append(chosen)
    return results


def hindsight(confidence, truth, precision):
    """The true statements above the lowest threshold that has the precision."""
    order = np.argsort(-confidence)
    true = np.cumsum(truth[order])
    reaches = (true >= precision * np.arange(1, len(true) + 1)) & (np.diff(confidence[order], append=-1) != 0)
    return true[reaches].max() if reaches.any() else np.nan


def simple_width(share, checks):
    """The mean width of Wilson's interval for a simple random sample."""
    z, seen = norm.ppf(0.975), np.arange(checks + 1)
    widths = 2 * z * np.sqrt(seen * (checks - seen) / checks + z * z / 4) / (checks + z * z)
    return binom.pmf(seen, checks, share) @ widths


def measure(confidence, truth, draws):
    rng, rows = np.random.default_rng(1), []
    best = [hindsight(confidence, truth, precision) for precision in PRECISIONS]
    for _ in range(draws):
        simulation = Simulation(confidence, truth, rng)
        simulation.judge(simulation.draw(CHECKS))
        survey = simulation.survey()
        _, low, high = interval.share_true(survey)
        row = {"covers": low <= truth.mean() <= high, "width": high - low}
        for precision, chosen, most in zip(
            PRECISIONS, exports(survey, PRECISIONS, len(truth)), best, strict=True
        ):
            row[f"safe {precision}"] = chosen is None or truth[chosen].mean() >= precision
            row[f"refused {precision}"] = chosen is None
            row[f"kept {precision}"] = (0 if chosen is None else truth[chosen].sum()) / most
        rows.append(row)
    means = pd.DataFrame(rows).mean()
    means["to simple"] = means.width / simple_width(truth.mean(), CHECKS)
    means["to 3 x simple"] = means.width / simple_width(truth.mean(), 3 * CHECKS)
    return means


def loaded(folder, claims):
    kb = KnowledgeBase()
    kb.load(claims, *folder.glob("schema.ttl"), covers=None if folder.name == "flights" else "everything")
    return kb


def exported(kb, answers, **options):
    """The exported statements that have an answer, with it."""
    kb.export(file := BytesIO(), format="csv", asserted_only=True, **options)
    return pd.read_csv(BytesIO(file.getvalue())).merge(answers, on=TRIPLE).sort_values(TRIPLE)


def variants(folder, spoiled):
    """Confidences and truths: as they are, and with the sources' scores or the confidences spoiled."""
    claims, answers = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("claims", "truth"))
    rng, tables = np.random.default_rng(0), {"": claims}
    if spoiled and "score" in claims:
        tables["scores shuffled"] = claims.assign(score=rng.permutation(claims.score))
        tables["scores reversed"] = claims.assign(score=(1 - claims.score).round(6))
    for name, table in tables.items():
        with loaded(folder, table) as kb:
            rows = exported(kb, answers)
        confidence, truth = rows.confidence.to_numpy(), rows.truth.to_numpy()
        yield name, confidence, truth
        if spoiled and not name:
            yield "confidences shuffled", rng.permutation(confidence), truth
            yield "confidences reversed", 1 - confidence, truth


def through_the_store(folder, seed):
    """One draw as a user makes it. The hindsight is on the confidences that have learned from the sheet."""
    claims, answers = (pd.read_csv(folder / f"{name}.csv.gz") for name in ("claims", "truth"))
    with loaded(folder, claims) as kb:
        sheet = pd.read_csv(BytesIO(kb.sample(CHECKS, seed=seed).sheet("judge")))[[*TRIPLE, "user"]]
        sheet[TRIPLE] = sheet[TRIPLE].map(lambda iri: iri.strip("<>"))
        kb.load(sheet.merge(answers.rename(columns={"truth": "verdict"})))
        audit, everything = kb.audit(), exported(kb, answers)
        row = {
            "true": everything.truth.mean(),
            "accuracy": audit.accuracy,
            "low": audit.low,
            "high": audit.high,
        }
        for precision in PRECISIONS:
            try:
                truth = exported(kb, answers, precision=precision).truth
            except InputError:
                continue
            most = hindsight(everything.confidence.to_numpy(), everything.truth.to_numpy(), precision)
            row |= {f"precision {precision}": truth.mean(), f"kept {precision}": truth.sum() / most}
    return row


def choose_constants(graphs, draws):
    """Score each choice on every set, and show what the best on the other families does on each."""
    results = {}
    for values in itertools.product(*CONSTANTS.values()):
        patches = [patch.object(*constant, value) for constant, value in zip(CONSTANTS, values, strict=True)]
        for each in patches:
            each.start()
        results |= {(values, name): measure(*graph, draws) for name, graph in graphs.items()}
        patch.stopall()
    table = pd.DataFrame(results.values(), pd.MultiIndex.from_tuples(results, names=["choice", "set"]))
    # A narrower interval and a larger export count alike.
    kept = table[[f"kept {precision}" for precision in PRECISIONS]].clip(upper=1).mean(axis=1).fillna(0)
    merit = (kept - np.log(table["to simple"])).unstack()
    print(*(name for _, name in CONSTANTS), sep=", ")
    show("Merit", merit.assign(mean=merit.mean(axis=1)))
    chosen = {
        name: merit[[other for other in graphs if other.split("-")[0] != name.split("-")[0]]]
        .mean(axis=1)
        .idxmax()
        for name in graphs
    }
    show("With its family left out", table.loc[[(choice, name) for name, choice in chosen.items()]])


def show(title, table):
    print(f"{title}\n{table.to_string(float_format='%.3f')}\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--whole", type=int, default=2, help="draws on each set that go through the store")
    parser.add_argument("--constants", action="store_true", help="compare the choices of constants instead")
    arguments = parser.parse_args()
    folders = [arguments.data / "data/fusion" / name for name in SETS]
    graphs = {
        (variant, folder.name): graph
        for folder in folders
        for variant, *graph in variants(folder, not arguments.constants)
    }
    if arguments.constants:
        return choose_constants({name: graph for (_, name), graph in graphs.items()}, arguments.draws)

    table = pd.DataFrame({name: measure(*graph, arguments.draws) for name, graph in graphs.items()}).T
    plain, safe = table.loc[""], [f"safe {precision}" for precision in PRECISIONS]
    show(f"{arguments.draws} draws of {CHECKS} checks", plain)
    show("Spoiled", table.sort_index().drop("")[["covers", "to simple", *safe]])
    runs = itertools.product(folders, range(arguments.whole))
    show(
        "Through the store", pd.DataFrame({(run[0].name, run[1]): through_the_store(*run) for run in runs}).T
    )
    kept = plain["kept 0.95"][["anatomy-2011", "anatomy-2018"]].mean()
    targets = [
        ("Least coverage", table.covers.min(), 0.93, 1),
        ("Median width, to that of 3 times the checks", plain["to 3 x simple"].median(), 0, 1),
        ("Greatest width, to that of the same checks", plain["to simple"].max(), 0, 1.05),
        ("Least share of safe exports", table[safe].min(axis=None), 0.9, 1),
        ("Kept of anatomy at 0.95", kept, 0.85, np.inf),
    ]
    for name, value, least, most in targets:
        print(f"{name}: {value:.3f}{'' if least <= value <= most else ', which misses its target'}")
    return not all(least <= value <= most for _, value, least, most in targets)


if __name__ == "__main__":
    sys.exit(main())
