"""Count the simulated votes that the rules save over two real hierarchies, for the same log score.

python -m benchmarks.rules_save_votes DATA [--figures FOLDER] [--repeats N]
"""

import sys
from io import StringIO

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import simulation
from benchmarks.paper import read_arguments
from benchmarks.simulation import TRIPLE, n_triples
from oxibelief import KnowledgeBase
from oxibelief import vocabulary as v
from oxibelief.curation import plots

VOTES_EACH = [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 6]
BUDGETS = [1, 2, 3, 5]
USERS = 50
THINGS, ERROR_RATE = 500, 0.2


def places(data, _random):
    """Real claims of where heritage sites lie, with their real errors, under the tree of places."""
    folder = data / "data" / "heritages"
    truth = pd.read_csv(folder / "truth.csv")
    truth[TRIPLE] = "<" + truth[TRIPLE] + ">"
    return (folder / "places.nt").read_text("utf-8"), truth, None


def classes(data, random):
    """Simulated things under DBpedia's classes. Every type that follows is scored, bar owl:Thing."""
    path = data / "data" / "dbpedia" / "ontology.nt"
    asserted, truth = simulation.typed_things(random, simulation.superclasses(path), THINGS, ERROR_RATE)
    axioms = "".join(line for line in path.read_text("utf-8").splitlines(True) if v.SUBCLASS_OF in line)
    return axioms, truth[truth.object != f"<{v.OWL}Thing>"], asserted


def learning_curve(hierarchy, asserted, votes, truth):
    """The default model's bits a statement after each of `VOTES_EACH`."""
    with KnowledgeBase() as kb:
        kb.load(n_triples(asserted))
        if hierarchy:
            kb.load(StringIO(hierarchy), graph=f"{simulation.EX}hierarchy", prior=1)
        ends = [round(each * len(truth)) for each in VOTES_EACH]
        for start, end in zip([0, *ends], ends, strict=False):
            if end > start:
                kb.load(votes[start:end])
            yield kb.evaluate(truth).scores.bits


def compare(source, data, seed):
    """The same statements get the same votes with and without the hierarchy."""
    random = np.random.default_rng(seed)
    hierarchy, truth, most_specific = source(data, random)
    votes = simulation.even_votes(random, truth, simulation.crowd(random, USERS), VOTES_EACH[-1])
    curves = {
        "no rules": learning_curve(None, truth.to_numpy(), votes, truth),
        "rules": learning_curve(hierarchy, truth.to_numpy(), votes, truth),
    }
    if most_specific:
        curves["rules, one type asserted"] = learning_curve(hierarchy, most_specific, votes, truth)
    return pd.DataFrame({name: list(curve) for name, curve in curves.items()}, VOTES_EACH), len(truth)


def votes_needed(curve, bits):
    """Where the curve first falls to each of these scores, interpolated; infinite if it never does."""
    best = curve.cummin()[::-1]
    return np.interp(bits, best.to_numpy(), best.index, left=np.inf)


def main():
    arguments = read_arguments(__doc__)
    figure, good = Figure((10, 3.8), layout="constrained"), True
    panels = {"Heritage sites in places": places, "Things in DBpedia's classes": classes}
    for axes, (title, source) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        runs, sizes = zip(
            *(compare(source, arguments.data, seed) for seed in range(arguments.repeats)), strict=True
        )
        curves = sum(runs) / len(runs)
        print(f"\n{title}: {np.mean(sizes):,.0f} statements, simulated votes, mean of {len(runs)} runs")
        baseline = curves["no rules"][BUDGETS]
        needed = curves.drop(columns="no rules").apply(votes_needed, bits=baseline).set_axis(BUDGETS)
        saved = 1 - needed.div(BUDGETS, axis=0)
        print(f"\nBits a statement, by votes a statement\n{curves.round(3)}")
        print(f"\nVotes a statement that match 'no rules' at each budget\n{needed.round(2)}")
        print(f"\nVotes saved\n{saved.map('{:.0%}'.format)}")
        good &= (saved["rules"] > 0).all()
        curves.plot(ax=axes, marker=".", title=title, ylim=0)
        axes.set(xlabel="Simulated votes a statement", ylabel="Bits a statement")
    arguments.figures.mkdir(parents=True, exist_ok=True)
    plots.save(figure, arguments.figures / "rules-save-votes.png")
    return 0 if good else 1


if __name__ == "__main__":
    sys.exit(main())
