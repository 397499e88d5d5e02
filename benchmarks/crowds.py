"""Score the default model on ten real crowds: as they are, with spam, with few votes, and with verdicts.

python -m benchmarks.crowds DATA [--quick]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulation import EX, TRIPLE, n_triples
from oxibelief import KnowledgeBase
from oxibelief.knowledge_base import Ballot

MEASURES = ["accuracy", "bits", "brier"]
PEERS = ["SmoothedVote", "DawidSkene", "EBCC", "BWA"]
SPAM_SHARE = 0.3
VERDICTS = 10
REPEATS = 3


def as_triples(table):
    items = f"<{EX}item" + table["item"].astype(str) + ">"
    return pd.DataFrame({"subject": items, "predicate": f"<{EX}is>", "object": f"<{EX}right>"})


def read_crowd(folder):
    votes, truth = pd.read_csv(folder / "votes.csv"), pd.read_csv(folder / "truth.csv")
    return (
        as_triples(votes).assign(user=votes.worker, vote=votes.label == 1),
        as_triples(truth).assign(truth=truth.truth == 1),
    )


def evaluate(votes, truth, verdicts=()):
    """The default model's scores and smoothed voting's, before `verdicts` are given and after."""
    with KnowledgeBase() as kb:
        kb.load(n_triples(votes[TRIPLE].drop_duplicates().to_numpy()), votes)
        before = kb.evaluate(truth)
        kb.vote_many([Ballot(*row, "judge", "verdict") for row in verdicts])
        after = kb.evaluate(truth) if len(verdicts) else before
    return np.array([before.scores[:3], before.voting.scores[:3], after.scores[:3]])


def with_spam(votes, random, share_true):
    """Simulated users, about as active as the real ones, who say true with this chance."""
    statements, count = votes[TRIPLE].drop_duplicates(), round(SPAM_SHARE * len(votes))
    users = round(SPAM_SHARE * votes.user.nunique())
    user, statement = np.divmod(random.choice(users * len(statements), count, replace=False), len(statements))
    spam = statements.iloc[statement].assign(
        user=[f"spammer{n}" for n in user], vote=random.random(count) < share_true
    )
    return pd.concat([votes, spam], ignore_index=True)


def thinned(votes, random, each):
    return votes.sample(frac=1, random_state=random).groupby("subject").head(each)


def trials(votes, truth, random):
    """For each trial: the scores under it, and those that they are held against."""
    clean = evaluate(votes, truth)[0]
    for name, share_true in (("30% more votes, always true", 1), ("30% more votes, at random", 0.5)):
        yield name, "no spam", evaluate(with_spam(votes, random, share_true), truth)[0], clean
    for name, each in (("1 vote a statement", 1), ("2 votes a statement", 2)):
        yield name, "smoothed voting", *evaluate(thinned(votes, random, each), truth)[:2]
    for name, kept in (("all votes", votes), ("2 votes", thinned(votes, random, 2))):
        judged = truth.sample(VERDICTS, random_state=random)
        before, _, after = evaluate(kept, truth.drop(judged.index), judged.to_numpy().tolist())
        yield f"{VERDICTS} verdicts and {name}", "no verdicts", after, before


def compare_with_peers(crowds, peers):
    ours = pd.DataFrame([evaluate(*crowd)[0] for crowd in crowds.values()], list(crowds), MEASURES)
    for measure, best in zip(MEASURES, ("idxmax", "idxmin", "idxmin"), strict=True):
        theirs = peers.pivot(index="dataset", columns="method", values=measure)
        table = pd.concat([ours[measure].rename("Oxibelief"), theirs[PEERS]], axis=1)
        table.loc["mean"] = table.mean()
        winners = getattr(theirs, best)(axis=1)
        table["best peer"] = pd.Series({n: f"{theirs.at[n, peer]:.3f} {peer}" for n, peer in winners.items()})
        print(f"{measure}\n{table.to_string(float_format='%.3f', na_rep='')}\n")
    accuracy, bits, brier = ours.mean()
    print(f"Means: accuracy {accuracy:.4f}, bits {bits:.4f}, Brier {brier:.4f}\n")
    return accuracy >= 0.86 and bits <= 0.52 and brier <= 0.108


def run_trials(crowds):
    rows = [
        (name, against, *scores[:2], *reference[:2])
        for repeat in range(REPEATS)
        for crowd in crowds.values()
        for name, against, scores, reference in trials(*crowd, np.random.default_rng(repeat))
    ]
    table = pd.DataFrame(rows, columns=["trial", "against", "accuracy", "bits", "its accuracy", "its bits"])
    table = table.groupby(["trial", "against"], sort=False).mean().reset_index()
    allowed = {"no spam": (0.01, 0.03), "smoothed voting": (0.01, 0.01), "no verdicts": (0, 0)}
    loss = np.column_stack([table["its accuracy"] - table.accuracy, table.bits - table["its bits"]])
    table["met"] = (loss <= table.against.map(allowed).tolist()).all(axis=1)
    print(table.to_string(index=False, float_format="%.4f"))
    return table.met.all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="only the crowds as they are")
    arguments = parser.parse_args()
    folder = arguments.data / "data" / "crowds"
    crowds = {path.name: read_crowd(path) for path in sorted(folder.iterdir()) if path.is_dir()}
    met = compare_with_peers(crowds, pd.read_csv(folder / "peers.csv").rename(columns={"nls_bits": "bits"}))
    if not arguments.quick:
        met &= run_trials(crowds)
    sys.exit(0 if met else "A target was missed")


if __name__ == "__main__":
    main()
