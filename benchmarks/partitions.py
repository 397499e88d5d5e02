"""How far a batch's confidences are from one store's, with 1, 4 and 16 partitions.

python -m benchmarks.partitions DATA [NAME ...]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.speed import university
from oxibelief import KnowledgeBase, batch
from oxibelief.cluster.connection import local_cluster
from tests.cluster import twin

MEAN, NEARLY_ALL = 0.002, 0.02  # the latter for 99.9%
CONSTRAINTS = """
:teaches a owl:InverseFunctionalProperty . :author a owl:FunctionalProperty .
:memberOf a owl:AsymmetricProperty .
:Student owl:disjointWith :Faculty . :Course owl:disjointWith :Publication .
"""


def simulated(folder, size=20_000):
    """With a wrong teacher for every tenth course, and a student as every hundredth."""
    wrong = (
        f":d{n // 60}-{'staff0' if n % 100 else 'student0'} :teaches :d{n // 60}-course{n % 60} ."
        for n in range(0, size // 60, 10)
    )
    (schema := folder / "owl.ttl").write_text(university.OWL_SCHEMA + CONSTRAINTS + "\n".join(wrong))
    return [*university.write(folder, size), schema]


def data_sets(data, scratch):
    def fusion(name):
        return [data / "fusion" / name / file for file in ("claims.csv.gz", "schema.ttl")]

    ontologies = data / "ontologies"
    yield "university", simulated(scratch), {}
    yield "hubs", university.write_hubs(scratch, 20_000), {}
    yield "lubm", [ontologies / "univ-bench.owl", ontologies / "university0-0.owl"], {}
    yield "dbpedia-votes", [data / "dbpedia" / name for name in ("facts.nt", "ontology.nt", "votes.csv")], {}
    yield "dbpedia", [ontologies / "dbo.ttl", ontologies / "dbpedia_inst.nt.gz"], {}
    yield "wordnet", [ontologies / "wordnet.nt.gz"], {}
    yield "flights", fusion("flights"), {}
    yield "population", fusion("population"), {}
    yield "anatomy", fusion("anatomy-2018"), {"covers": "everything"}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    arguments, is_met, settings = parser.parse_args(), True, {"derivations": "omitted"}
    print(
        "| Data | Statements | Partitions | Copies | Mean difference | 99.9% within | Largest |\n"
        + "|---" * 7
        + "|"
    )
    with TemporaryDirectory() as name, local_cluster(2) as client:
        scratch = Path(name)
        for name, files, options in data_sets(arguments.data / "data", scratch):
            if arguments.names and name not in arguments.names:
                continue
            with KnowledgeBase() as kb:
                kb.configure(**settings)
                kb.load(*files, **options)
                expected = twin.exported(kb, scratch)
            for partitions in 1, 4, 16:
                out = scratch / f"{name}-{partitions}"
                report = batch(
                    *files, out=out, scheduler=client, partitions=partitions, settings=settings, **options
                )
                gaps = twin.differences(expected, out)
                figures = gaps.mean(), np.quantile(gaps, 0.999), gaps.max()
                is_met &= figures[0] <= MEAN and figures[1] <= NEARLY_ALL
                cells = (
                    name,
                    f"{len(gaps):,}",
                    partitions,
                    f"{report.copies:,}",
                    *(f"{each:.6f}" for each in figures),
                )
                print("|", " | ".join(map(str, cells)), "|", flush=True)
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
