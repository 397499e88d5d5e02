"""The error of confidences against exact posteriors, by default and with inference=plain.

python -m benchmarks.exact DATA [--quick]

After the reference cases come generated ones, checked by enumeration; --quick makes fewer.
"""

import csv
import re
import sys
from collections import defaultdict
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np

from oxibelief import KnowledgeBase
from tests.rules import shapes
from tests.rules.enumeration import Worlds
from tests.rules.support import any_holds, joint, loaded, published

TARGETS = {"simple": (0.001, 0.001), "large": (0.01, 0.05), "family": (0.01, 0.05), "joint": (0.02, 0.02)}
CERTAIN_WITHIN = 0.001
METHODS = ("tangles", "plain")
GENERATED = (  # name, target, shape, beliefs
    *((family, "family", family, 4) for family in shapes.FAMILIES),
    ("hierarchy", "large", "hierarchy", 4),
    ("clique", "large", "clique", 0),  # like the reference case, which has no feedback
    ("clique with beliefs", "large", "clique", 4),
    *((shape, "large", shape, 60) for shape in shapes.CROWDED),
)


DERIVATIONS = """SELECT ?d ?c ?p {
    GRAPH ob:derivations { ?d ob:conclusion ?conclusion ; ob:premise ?premise }
    GRAPH ob:beliefs { ?conclusion rdf:reifies ?c . ?premise rdf:reifies ?p }
    FILTER(!ob:isAsserted(?c))
}"""


def against_reference(path, inference, joints):
    """Rows of the confidence found and the reference value. Only the exact cases list every statement."""
    with KnowledgeBase() as kb, open(path.with_suffix(".tsv")) as table:
        kb.configure(inference=inference, rules="owl" if inference == METHODS[0] else "rdfs")
        kb.load(path)
        expected = {
            tuple(triple): float(value) for *triple, value in list(csv.reader(table, delimiter="\t"))[1:]
        }
        is_listed = path.parent.name == "exact" and kb.settings.rules == "rdfs"
        assert not is_listed or kb.status().statements == len(expected), f"{path.name} has another closure"
        if inference == METHODS[0] and "ob:verdict" not in path.read_text():
            joints += implied_events(kb, expected)
        return [(kb.confidence(*triple), value) for triple, value in expected.items()]


def implied_events(kb, expected):
    """What is only derived is the conjunction of its one proof, or the disjunction of several."""
    proofs = defaultdict(lambda: defaultdict(list))
    for derivation, *statements in kb.query(DERIVATIONS):
        conclusion, premise = (tuple(map(str, triple)) for triple in statements)
        proofs[conclusion][derivation] += [premise] if kb.confidence(*premise) < 1 else []
    for conclusion in sorted(proofs.keys() & expected.keys())[:200]:
        bodies = list(proofs[conclusion].values())
        if len(bodies) == 1 and len(bodies[0]) > 1:
            yield joint(kb, *bodies[0]), expected[conclusion]
            if len(bodies[0]) == 2 and expected.keys() >= set(bodies[0]):
                yield any_holds(kb, *bodies[0]), sum(map(expected.get, bodies[0])) - expected[conclusion]
        elif len(bodies) > 1 and all(len(body) == 1 for body in bodies):
            yield any_holds(kb, *(body[0] for body in bodies)), expected[conclusion]


def reference_cases(folder):
    groups, joints = defaultdict(list), []
    for path in sorted([*folder.glob("exact/*.ttl"), *folder.glob("large/*.ttl")]):
        groups["simple" if path.stem.startswith("simple") else re.sub(r"-\d$", "", path.stem)].append(path)
    for name, paths in groups.items():
        kind = name.partition("-")[0]
        results = [
            [row for path in paths for row in against_reference(path, method, joints)] for method in METHODS
        ]
        yield name, kind if kind in TARGETS else "family", results
    yield "joint functions on those", "joint", [joints]


def generated_cases(seeds):
    joints = []
    for name, kind, shape, beliefs in GENERATED:
        results = [], []
        for seed in range(1000, 1000 + seeds):
            case = shapes.case(shape, seed, beliefs=beliefs, verdicts=seed % 2 if kind == "family" else 0)
            worlds, knowledge_bases = Worlds(case), [loaded(case, inference=method) for method in METHODS]
            expected = worlds.confidences()
            for rows, kb in zip(results, knowledge_bases, strict=True):
                rows += [(found, expected[triple]) for triple, found in published(kb).items()]
            if kind == "family":
                joints += joint_events(Random(seed), knowledge_bases[0], worlds)
        yield f"generated {name}", kind, results
    yield "ob:jointConfidence and ob:anyHolds", "joint", [joints]


def joint_events(random, kb, worlds):
    uncertain = sorted(triple for triple, confidence in published(kb).items() if 0 < confidence < 1)
    for count in (2, 2, 2, 3):
        triples = random.sample(uncertain, count)
        holds = [worlds.holds[triple] for triple in triples]
        yield joint(kb, *triples), worlds.probability(np.all(holds, axis=0))
        yield any_holds(kb, *triples), worlds.probability(np.any(holds, axis=0))


def summary(rows):
    """The mean and worst error where the truth is uncertain, and the worst where it is not."""
    found, expected = np.array(rows).T
    error, is_uncertain = np.abs(found - expected), (expected > 1e-9) & (expected < 1 - 1e-9)
    return error[is_uncertain].mean(), error[is_uncertain].max(), error[~is_uncertain].max(initial=0)


def main(data, quick):
    print(f"{'':36} {'default':>15} {'plain':>15}\n{'':36}", *["   mean   worst"] * 2)
    met = True
    cases = chain(reference_cases(data / "cases"), generated_cases(2 if quick else 10))
    for name, kind, results in cases:
        summaries = [summary(rows) for rows in results]
        is_met = all(np.less_equal(summaries[0], (*TARGETS[kind], CERTAIN_WITHIN)))
        print(f"{name:36}", *(f"{s[0]:7.4f} {s[1]:7.4f}" for s in summaries), "" if is_met else " MISSED")
        met &= is_met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), "--quick" in sys.argv))
