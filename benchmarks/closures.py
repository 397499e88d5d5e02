"""The size of the closure of real ontologies under the five rules, beside the reference counts.

python -m benchmarks.closures DATA [--quick]
"""

import argparse
import csv
import sys
from pathlib import Path

from oxibelief import KnowledgeBase

QUICK_STATEMENTS = 50_000
BASE = "http://example.org/base"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--quick", action="store_true", help="leave out the largest")
    options = parser.parse_args()
    folder, wrong = options.data / "data/ontologies", 0
    print("| Files | Asserted | Inferred | Derivations | Matches |\n|---|---|---|---|---|")
    for row in csv.DictReader((folder / "closures.csv").read_text().splitlines()):
        expected = int(row["asserted"]), int(row["inferred"])
        if options.quick and sum(expected) > QUICK_STATEMENTS:
            continue
        with KnowledgeBase() as kb:
            kb.configure(rules="rdfs")
            kb.load(*(folder / name for name in row["files"].split()), base=BASE)
            status = kb.status()
        matches = (status.asserted, status.inferred) == expected
        wrong += not matches
        counts = f"{status.asserted:,} | {status.inferred:,} | {status.derivations:,}"
        print(f"| {row['files']} | {counts} | {'yes' if matches else f'NO: {expected}'} |", flush=True)
    return wrong


if __name__ == "__main__":
    sys.exit(main())
