"""Where clusters do not compile, or form loops, sampling gives what enumeration does."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief.inference.rules import planner
from tests.rules import shapes
from tests.rules.enumeration import Worlds
from tests.rules.shapes import WITHIN, Case
from tests.rules.support import any_holds, breakdowns, errors, joint, loaded, published


@pytest.fixture(autouse=True)
def hubs_are_no_exception(monkeypatch):
    monkeypatch.setattr(planner, "MOST_ROUND_HUBS", 0)


def ring_of(size, prior):
    """Each place lies within the next five, so that no statement's proofs can all be listed."""
    links = {(f":n{a}", WITHIN, f":n{(a + step) % size}"): prior for a in range(size) for step in range(1, 6)}
    return links | {shapes.DECLARATION: None}


def test_evidence_inside_a_dense_cycle_reaches_every_proof():
    case = shapes.case("clique", 1003, beliefs=4)
    assert errors(published(loaded(case)), Worlds(case).confidences()).max() < 0.02


def test_so_it_does_where_the_cycle_is_too_large_to_trace():
    case = shapes.with_feedback(Random(0), ring_of(16, 0.25), beliefs=3)
    assert errors(published(loaded(case)), Worlds(case).confidences()).max() < 0.025


@pytest.mark.parametrize("shape", shapes.CROWDED)
@pytest.mark.parametrize(("seed", "verdicts"), [(1, 0), (0, 2)])
def test_more_feedback_than_a_few_messages_can_reconcile(shape, seed, verdicts):
    case = shapes.case(shape, seed, beliefs=60, verdicts=verdicts)
    expected = Worlds(case).confidences()
    assert errors(published(loaded(case)), expected).max() < 0.02
    assert errors(published(loaded(case, max_knot_statements=0)), expected).max() < 0.02


def test_joint_functions_and_explanations_use_the_same_worlds():
    case = shapes.case("crowded-hierarchy", 1, beliefs=60)
    kb, worlds = loaded(case, max_knot_statements=0), Worlds(case)
    found, parts = published(kb), breakdowns(kb)
    uncertain = sorted(triple for triple, confidence in found.items() if 0.05 < confidence < 0.95)
    for pair in zip(uncertain, uncertain[3:], strict=False):
        holds = [worlds.holds[triple] for triple in pair]
        assert joint(kb, *pair) == pytest.approx(worlds.probability(np.all(holds, axis=0)), abs=0.02)
        assert any_holds(kb, *pair) == pytest.approx(worlds.probability(np.any(holds, axis=0)), abs=0.02)
    for triple in uncertain:
        part = parts[triple]
        odds = logit(part.forward) + part.belief + part.from_consequences
        assert expit(odds) == pytest.approx(found[triple], abs=1e-4)


def test_the_order_of_the_input_does_not_matter():
    case = shapes.case("crowded-cycles", 2, beliefs=60)
    backwards = Case(*(dict(reversed(part.items())) for part in vars(case).values()))
    assert published(loaded(backwards, max_knot_statements=0)) == published(
        loaded(case, max_knot_statements=0)
    )


def test_a_certainty_that_no_chain_can_reach_is_met_and_reported():
    refuted = ":n0", WITHIN, ":n8"
    case = replace(Case(ring_of(16, 0.99)), beliefs={refuted: 0})
    kb = loaded(case)
    assert published(kb)[refuted] == 0
    assert not kb.status().converged
