"""Score what real votes teach about DBpedia triples that nobody judged, and what verdicts teach about votes.

python -m benchmarks.unjudged DATA [--quick]
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.crowds import as_triples
from benchmarks.fusion import measured
from benchmarks.simulation import TRIPLE, n_triples
from oxibelief import KnowledgeBase

DRAWS = 20  # of verdicts. The mean of five varies by 0.02 bits


def dbpedia(folder):
    """On the experts' answers with all the votes on them left out, and then on those that have votes."""
    votes, truth = (
        pd.read_csv(folder / name, dtype=str, keep_default_na=False) for name in ("votes.csv", "truth.csv")
    )
    is_answered = votes.set_index(TRIPLE).index.isin(truth.set_index(TRIPLE).index)
    with KnowledgeBase() as kb:
        kb.load(folder / "ontology.nt", folder / "facts.nt", votes[~is_answered])
        unjudged = kb.evaluate(truth).scores
        kb.load(votes[is_answered])
        return unjudged, kb.evaluate(truth.merge(votes[TRIPLE].drop_duplicates())).scores


def judges(folder, draws):
    votes, truth = pd.read_csv(folder / "votes.csv.gz"), pd.read_csv(folder / "truth.csv")
    votes = as_triples(votes).assign(user=votes.worker, vote=votes.label == 1)
    with KnowledgeBase() as kb:
        kb.load(n_triples(votes[TRIPLE].drop_duplicates().to_numpy()), votes)
        return measured(kb, as_triples(truth).assign(truth=truth.truth == 1), draws)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="leave out the language models")
    arguments = parser.parse_args()
    unjudged, voted = dbpedia(arguments.data / "data/dbpedia")
    rows = [
        ("DBpedia, unjudged", unjudged.auc, unjudged.bits, 0.75, 0.60),
        ("DBpedia, with all votes", voted.auc, voted.bits, 0.86, 0.51),
    ]
    if not arguments.quick:
        auc, bits, *with_verdicts, _ = judges(arguments.data / "data/judges", DRAWS)
        rows.append(("Language models", auc, bits, 0, np.inf))
        rows.append(("Language models, with 100 verdicts", *with_verdicts, 0.78, 0.60))
    for name, auc, bits, least, most in rows:
        print(
            "ok    " if auc >= least and bits <= most else "MISSED", f"{name}: AUC {auc:.3f}, {bits:.3f} bits"
        )
    sys.exit(any(auc < least or bits > most for _, auc, bits, least, most in rows))


if __name__ == "__main__":
    main()
