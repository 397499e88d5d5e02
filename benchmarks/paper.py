"""Repeat section 4 of Kasneci, Van Gael, Herbrich and Graepel (2010) on real and on simulated votes.

python -m benchmarks.paper DATA [--figures FOLDER] [--repeats N]
"""

import argparse
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from benchmarks import simulation
from benchmarks.simulation import TRIPLE, n_triples
from oxibelief import KnowledgeBase
from oxibelief.curation import plots
from oxibelief.curation.users import Habit

MODELS = ["voting", "I1", "I2", "D1", "D2", "default"]
SHARES = [0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1]
ROC_SHARES = [0, 0.1, 0.3, 0.5, 1]
PRIORS = [0.5, 0.8]  # the paper does not give its own
EXAMS = 20
LIARS = 3
BUSY = 50
SURE = 0.99


class Run(NamedTuple):
    forecasts: dict  # by model and share of the votes
    users: dict  # by model, after all the votes
    liars_found: dict  # by model
    saved_by_rules: dict  # bits before any vote, by prior


def use(kb, model, prior=None):
    if model == "default":
        kb.configure(model=None, inference=None, prior=prior)
    else:
        kb.configure(model=model, inference="plain", prior=prior)


def total_bits(kb, truth, model, prior=None):
    use(kb, model, prior)
    evaluation = kb.evaluate(truth)
    return evaluation.scores.bits * len(evaluation.forecast)


def open_simulated(experiment):
    kb = KnowledgeBase()
    kb.load(n_triples([*experiment.schema, *experiment.truth.itertuples(index=False)]))
    return kb


def simulated(_data, random):
    experiment = simulation.paper_experiment(random)
    return open_simulated(experiment), experiment.votes, experiment.truth


def dbpedia(data, _random):
    """The answers are those whose statements have votes."""
    folder, kb = data / "data" / "dbpedia", KnowledgeBase()
    kb.configure(rules="rdfs")  # the paper's
    kb.load(folder / "facts.nt", folder / "ontology.nt")
    votes, truth = (pd.read_csv(folder / name) for name in ("votes.csv", "truth.csv"))
    return kb, votes, truth.merge(votes[TRIPLE].drop_duplicates())


def measure(kb, votes, truth, random):
    """Load the votes in a random order and in steps. Each change of model runs inference afresh."""
    saved = {p: total_bits(kb, truth, "I1", p) - total_bits(kb, truth, "D1", p) for p in PRIORS}
    run, votes = Run({}, {}, {}, saved), votes.sample(frac=1, random_state=random)
    ends = [round(share * len(votes)) for share in SHARES]
    for share, start, end in zip(SHARES, [0, *ends], ends, strict=False):
        if end > start:
            kb.load(votes[start:end])
        for model in MODELS:
            use(kb, model)
            run.forecasts[model, share] = kb.evaluate(truth).forecast
            run.users[model] = kb.users()

    sound = [user.name for user in run.users["D2"] if min(user.on_true.mean, user.on_false.mean) > 0.5]
    liars = sound[:LIARS]
    kb.load(votes[votes.user.isin(liars)].assign(vote=lambda table: ~table.vote))
    for model in ("D2", "default"):
        use(kb, model)
        run.liars_found[model] = len(set(liars) & set(marked(kb.users(), Habit.SAYS_OPPOSITE)))
    return run


def marked(users, habit):
    return [user.name for user in users if user.habit == habit]


def mean_scores(runs):
    """Scores by model and share, with the bits also summed over the statements, as the paper gives them."""
    rows = [
        {"model": model, "share": share, "total": forecast.scores.bits * len(forecast)}
        | forecast.scores._asdict()
        for run in runs
        for (model, share), forecast in run.forecasts.items()
    ]
    return pd.DataFrame(rows).groupby(["share", "model"]).mean().unstack().reindex(columns=MODELS, level=1)


def report(title, runs):
    scores, first = mean_scores(runs), runs[0]
    print(f"\n{title}; mean of {len(runs)} runs\n\nNegative log score in bits, by share of the votes")
    print(scores["total"].round(1).to_string())
    for name in ("auc", "accuracy"):
        print(f"\n{name}\n{scores[name].round(3).to_string()}")

    print("\nBits that the rules save before any vote")
    for prior in PRIORS:
        print(f"  prior={prior}{np.mean([run.saved_by_rules[prior] for run in runs]):6.1f}")

    def sure_and_wrong(forecast):
        return np.sum(np.abs(forecast.confidence - forecast.truth) > SURE)

    print(f"\nAfter all the votes, statements that are wrongly over {SURE} or under {1 - SURE:.2f}")
    for model in MODELS:
        print(f"  {model:<8}{np.mean([sure_and_wrong(run.forecasts[model, 1]) for run in runs]):6.1f}")
    print(f"\nUsers marked in the first run, of {len(first.users['D2'])}")
    for model, found in first.liars_found.items():
        counts = ", ".join(f"{habit} {len(marked(first.users[model], habit))}" for habit in Habit)
        print(f"  {model:<8}{counts}. Found {found} of {LIARS} whose votes were then inverted")
    return scores


def report_recovery(runs):
    """Compare what was learned of the simulated users with how they were drawn, from each run's seed."""
    print("\nSimulated users, all runs: habits found, false marks, and 90% intervals that hold the real rate")
    for model in ("D2", "default"):
        users = pd.concat(
            pd.DataFrame(user.record() for user in run.users[model]).merge(
                simulation.paper_experiment(np.random.default_rng(seed)).users,
                left_on="name",
                right_on="user",
                suffixes=("", "_real"),
            )
            for seed, run in enumerate(runs)
        )
        is_found = users.habit == users.habit_real
        planted = users.habit_real.notna() & (users.true_votes + users.false_votes >= BUSY)
        covered = np.mean(
            [
                users[f"{s}_real"].between(users[f"{s}_low"], users[f"{s}_high"])
                for s in ("on_true", "on_false")
            ]
        )
        print(
            f"  {model:<8}{(planted & is_found).sum()} of the {planted.sum()} with {BUSY} votes or more; "
            f"{(users.habit.notna() & ~is_found).sum()} among {len(users)} users; {covered:.0%}"
        )


def figure_7(panels):
    figure = Figure((10, 4.2), layout="constrained")
    for axes, (title, runs) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        totals = mean_scores(runs)["total"]
        for model, style, colour in zip(
            MODELS, (":", "--", "--", "-", "-", "-"), ("grey", "C0", "C1", "C0", "C1", "black"), strict=True
        ):
            marker = "x" if model.startswith("I") else "."  # I and D coincide where the rules say nothing
            axes.plot(100 * totals.index, totals[model], style, color=colour, marker=marker, label=model)
        axes.set(title=title, xlabel="Votes used, %", ylabel="Negative log score, bits", ylim=0)
        axes.legend(ncols=3)
    return figure


def grid(panels, paper_model, draw):
    """The first run on each data set, under the paper's model and under the default."""
    figure = Figure((9, 9), layout="constrained")
    for row, model in zip(figure.subplots(2, 2), (paper_model, "default"), strict=True):
        for axes, (title, runs) in zip(row, panels.items(), strict=True):
            draw(axes, runs[0], model)
            axes.set_title(f"{title}: {model}", fontsize="medium")
    return figure


def draw_roc(axes, run, model):
    plots.draw_roc(axes, {f"{share:.0%} of votes": run.forecasts[model, share] for share in ROC_SHARES})


def draw_users(axes, run, model):
    plots.draw_users(axes, run.users[model])


def sit_exams(trick_questions):
    """The summed bits of each model on each exam."""
    rows = []
    for seed in range(EXAMS):
        exam = simulation.exam(np.random.default_rng(seed), trick_questions=trick_questions)
        with open_simulated(exam) as kb:
            kb.load(exam.votes)
            rows.append({model: total_bits(kb, exam.truth, model) for model in ("voting", "D1", "default")})
    return pd.DataFrame(rows)


def read_arguments(usage):
    parser = argparse.ArgumentParser(description=usage.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--figures", type=Path, default=Path("docs/figures"))
    parser.add_argument("--repeats", type=int, default=3)
    return parser.parse_args()


def main():
    arguments = read_arguments(__doc__)
    panels, targets = {}, {}
    for title, source in (("Real votes on DBpedia", dbpedia), ("Simulated, the paper's shape", simulated)):
        runs = panels[title] = []
        for seed in range(arguments.repeats):
            random = np.random.default_rng(seed)
            kb, votes, truth = source(arguments.data, random)
            with kb:
                runs.append(measure(kb, votes, truth, random))
        bits = report(f"{title}: {len(votes):,} votes, {len(truth):,} answers", runs)["bits"]
        targets[f"{title}: the default beats voting throughout"] = (bits["default"] < bits["voting"]).all()
    # Only these two describe the simulated users. I1 and D1 take one who always says true to be reliable.
    targets[f"{title}: so do I2 and D2"] = (bits[["I2", "D2"]].max(axis=1) < bits["voting"]).all()
    report_recovery(runs)

    for tricks in (0, 1):
        bits = sit_exams(tricks)
        print(f"\nSimulated test, 15 questions by 86 pupils; trick questions: {tricks}; bits in {EXAMS} runs")
        print(bits.agg(["min", "median", "max"]).to_string(float_format="{:.3g}".format))
        if not tricks:
            targets["Simulated test: D1 and the default beat voting"] = bits.median().idxmax() == "voting"

    arguments.figures.mkdir(parents=True, exist_ok=True)
    figures = {7: figure_7(panels), 8: grid(panels, "D1", draw_roc), 9: grid(panels, "D2", draw_users)}
    for number, figure in figures.items():
        plots.save(figure, arguments.figures / f"figure-{number}.png")
    print()
    for target, is_met in targets.items():
        print(f"{'met' if is_met else 'MISSED':<8}{target}")
    return 0 if all(targets.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
