"""What must hold of confidences in any knowledge base."""

from dataclasses import replace

import pytest

from tests.core.brute_force import CLASS, TYPE, closure
from tests.rules import shapes
from tests.rules.enumeration import Worlds
from tests.rules.shapes import FAMILIES, Case
from tests.rules.support import loaded, published

SLACK = 0.01
SEEDS = range(4)


def certain_subclasses(case):
    return [(s, o) for s, p, o in sorted(closure(case.priors)[0]) if p == CLASS]


@pytest.mark.parametrize("family", [*FAMILIES, "hierarchy"])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_conclusion_is_as_probable_as_its_premises_together(family, seed):
    """With a certain axiom that means its one other premise; so what implies each other is equal."""
    case = shapes.case(family, 100 + seed)
    found = published(loaded(case))
    for _, conclusion, premises in closure(case.priors)[1]:
        assert found[conclusion] >= 1 - sum(1 - found[premise] for premise in premises) - SLACK


@pytest.mark.parametrize("seed", SEEDS)
def test_equivalent_classes_have_equal_members(seed):
    case = shapes.case("classes-equivalent", 100 + seed)
    found, pairs = published(loaded(case)), certain_subclasses(case)
    equal = [(a, b) for a, b in pairs if (b, a) in pairs]
    assert equal
    for a, b in equal:
        assert found.get((":x", TYPE, a), 0) == pytest.approx(found.get((":x", TYPE, b), 0), abs=SLACK)


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_supports_itself(seed):
    axioms = {t: None for t, prior in shapes.case("classes-equivalent", seed).priors.items() if prior is None}
    for start in sorted({a for a, _ in certain_subclasses(Case(axioms))}):
        found = published(loaded(Case(axioms | {(":x", TYPE, start): 0.05})))
        assert {confidence for triple, confidence in found.items() if triple[0] == ":x"} == {0.05}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_redundant_certain_axiom_changes_nothing(seed):
    case = shapes.case("classes", 100 + seed)
    redundant = {(a, CLASS, b): None for a, b in certain_subclasses(case)}
    assert redundant.keys() - case.priors.keys()
    with_them = published(loaded(replace(case, priors=redundant | case.priors)))
    assert with_them == pytest.approx(published(loaded(case)), abs=SLACK)


@pytest.mark.parametrize("family", FAMILIES)
def test_evidence_travels_both_ways(family):
    case = shapes.case(family, 100, beliefs=0)
    before = published(loaded(case))
    worlds = Worlds(case)

    def covariance(link):
        return (
            worlds.probability(worlds.holds[link[0]] & worlds.holds[link[1]])
            - before[link[0]] * before[link[1]]
        )

    links = sorted((c, p) for _, c, premises in closure(case.priors)[1] for p in premises)
    conclusion, premise = max(links, key=covariance)
    assert published(loaded(replace(case, beliefs={conclusion: 0.03})))[premise] < before[premise] - SLACK
    assert published(loaded(replace(case, beliefs={premise: 0.03})))[conclusion] < before[conclusion] - SLACK
