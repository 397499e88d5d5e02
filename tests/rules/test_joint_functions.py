"""ob:jointConfidence and ob:anyHolds."""

from random import Random

import numpy as np
import pytest

from tests.core.brute_force import CLASS, TYPE
from tests.rules import shapes
from tests.rules.enumeration import Worlds
from tests.rules.shapes import FAMILIES, WITHIN, Case
from tests.rules.support import any_holds, joint, loaded, published


@pytest.mark.parametrize("shape", [*FAMILIES, "hierarchy", "clique"])
def test_they_match_enumeration(shape):
    case = shapes.case(shape, 0, beliefs=0 if shape == "clique" else 3, verdicts=shape in FAMILIES)
    kb, worlds, random = loaded(case), Worlds(case), Random(0)
    each = published(kb)
    uncertain = sorted(triple for triple in each if 0 < each[triple] < 1)
    for count in [2, 3, 5] * 4:
        triples = random.sample(uncertain, count)
        holds, confidences = [worlds.holds[t] for t in triples], [each[t] for t in triples]
        every, some = joint(kb, *triples), any_holds(kb, *triples)
        assert every == pytest.approx(worlds.probability(np.all(holds, axis=0)), abs=0.02)
        assert some == pytest.approx(worlds.probability(np.any(holds, axis=0)), abs=0.02)
        assert every <= min(confidences) <= max(confidences) <= some


@pytest.mark.parametrize("inference", ["tangles", "plain"])
@pytest.mark.parametrize("beliefs", [{}, {(":x", TYPE, ":B"): 0.2}])
def test_a_certain_consequence_adds_nothing(inference, beliefs):
    premise, consequence = (":x", TYPE, ":A"), (":x", TYPE, ":B")
    kb = loaded(
        Case({premise: 0.7, consequence: 0.4, (":A", CLASS, ":B"): None}, beliefs), inference=inference
    )
    each = published(kb)
    assert joint(kb, premise, premise) == each[premise]
    assert joint(kb, premise, consequence) == pytest.approx(each[premise], abs=2e-6)
    assert any_holds(kb, premise, consequence) == pytest.approx(each[consequence], abs=2e-6)


def test_nor_does_it_where_worlds_are_sampled():
    priors = shapes.case("clique", 0, beliefs=0).priors
    kb = loaded(Case(priors | {(":n1", WITHIN, ":world"): 1, (":n2", WITHIN, ":world"): 0.5}))
    premise, consequence = (":n0", WITHIN, ":n1"), (":n0", WITHIN, ":world")
    assert joint(kb, premise, consequence) == published(kb)[premise]
    assert any_holds(kb, premise, consequence) == published(kb)[consequence]
