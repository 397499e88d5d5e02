"""Cast the last 5,000 DBpedia votes one at a time, and compare the confidences with those of a fresh load.

python -m benchmarks.replay DATA [--model NAME]
"""

import argparse
import sys
from pathlib import Path

import pandas as pd

from oxibelief import KnowledgeBase

VOTES, CHECK_EVERY = 5_000, 500
CONFIDENCES = "SELECT ?r ?c { GRAPH ob:beliefs { ?r ob:confidence ?c } }"


def loaded(folder, model, votes):
    kb = KnowledgeBase()
    kb.configure(model=model)
    kb.load(folder / "ontology.nt", folder / "facts.nt", votes)
    return kb


def published(kb):
    return pd.Series({statement.value: float(value.value) for statement, value in kb.query(CONFIDENCES)})


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="calibrated")
    arguments = parser.parse_args()
    folder = arguments.data / "data" / "dbpedia"
    votes = pd.read_csv(folder / "votes.csv", dtype=str, keep_default_na=False)
    first, worst = len(votes) - VOTES, 0.0
    print(f"{'votes':>6}{'mean difference':>17}{'worst':>8}")
    with loaded(folder, arguments.model, votes[:first]) as kb:
        for done in range(CHECK_EVERY, VOTES + 1, CHECK_EVERY):
            for row in votes[first + done - CHECK_EVERY : first + done].itertuples():
                kb.vote(row.subject, row.predicate, row.object, row.vote == "true", by=row.user)
            with loaded(folder, arguments.model, votes[: first + done]) as fresh:
                difference = (published(kb) - published(fresh)).abs().fillna(1)
            print(f"{done:>6}{difference.mean():>17.4f}{difference.max():>8.4f}", flush=True)
            worst = max(worst, difference.max())
    sys.exit(0 if worst <= 0.01 else "A confidence drifted by more than 0.01")


if __name__ == "__main__":
    main()
