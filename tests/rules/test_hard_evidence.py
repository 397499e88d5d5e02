"""Verdicts that the rules cannot meet, exceptions, and what explanations are made of."""

import numpy as np
import pytest
from scipy.special import expit, logit

from tests.core.brute_force import CLASS, RANGE, TYPE
from tests.rules import shapes
from tests.rules.enumeration import Worlds
from tests.rules.shapes import Case
from tests.rules.support import breakdowns, joint, loaded, published

A, B, C = ((":x", TYPE, name) for name in (":A", ":B", ":C"))
AXIOMS = {(":A", CLASS, ":B"): 1, (":B", CLASS, ":C"): 1}


def contradictions(kb):
    return {tuple(kb.model.show(s).split()) for s in kb.model.engine.contradictions(kb.model.program())}


@pytest.mark.parametrize("inference", ["tangles", "plain"])
def test_verdicts_against_the_rules_are_named(inference):
    """The paper's models have no exceptions that could reconcile them."""
    other = (":y", TYPE, ":A")
    kb = loaded(
        Case(AXIOMS | {A: 0.5, other: 0.5}, verdicts={A: True, C: False, other: True}),
        model="D1",
        inference=inference,
    )
    assert contradictions(kb) == {A, C}
    assert all(0 <= confidence <= 1 for confidence in published(kb).values())
    assert published(kb)[":y", TYPE, ":C"] == pytest.approx(1, abs=1e-5)
    assert 0 <= joint(kb, A, B) <= 1


@pytest.mark.parametrize("model", ["calibrated", "D1"])
@pytest.mark.parametrize("seed", range(3))
def test_any_verdicts_give_probabilities(model, seed):
    kb = loaded(shapes.case("hierarchy", seed, beliefs=10, verdicts=40), model=model)
    found = published(kb)
    assert all(0 <= confidence <= 1 for confidence in found.values())
    assert bool(contradictions(kb)) == (model == "D1")


def test_the_default_model_reconciles_them_with_an_exception():
    kb = loaded(Case(AXIOMS | {A: 0.5}, verdicts={A: True, C: False}))
    assert contradictions(kb) == set()
    assert [published(kb)[triple] for triple in (A, B, C)] == [1, 1, 0]
    assert breakdowns(kb)[C].exception == pytest.approx(1)


def test_a_chance_of_zero_outweighs_a_verdict_and_is_named():
    kb = loaded(Case(AXIOMS | {A: 0, B: 0}, verdicts={B: True}))
    assert contradictions(kb) == {B}
    assert [published(kb)[triple] for triple in (A, B, C)] == [0, 0, 0]


def test_withdrawing_a_verdict_ends_the_contradiction():
    kb = loaded(Case(AXIOMS | {A: 0.5}, verdicts={A: True, C: False}), model="D1")
    kb.vote(*C, None, by=":ana", kind="verdict")
    assert contradictions(kb) == set()
    assert published(kb)[C] == 1


def test_refuting_a_broad_axiom_clears_the_facts_that_it_implicated(kb):
    kb.update("INSERT DATA { :builtIn rdfs:range :Person }")
    facts = [(f":boat{n}", ":builtIn", f":town{n}") for n in range(6)]
    for fact in facts:
        kb.update(f"INSERT DATA {{ {' '.join(fact)} }}")
        for user in "ana", "bo", "cy":
            kb.vote(fact[2], TYPE, ":Person", False, by=user)
    assert all(published(kb)[fact] < 0.7 for fact in facts)
    assert breakdowns(kb)[":town0", TYPE, ":Person"].exception > 0.05
    kb.vote(":builtIn", RANGE, ":Person", False, by="dee", kind="verdict")
    assert [published(kb)[fact] for fact in facts] == pytest.approx([kb.status().base_rate] * 6, abs=1e-4)


@pytest.mark.parametrize("inference", ["tangles", "plain"])
def test_the_parts_of_a_confidence_add_up(inference):
    kb = loaded(shapes.case("transitive-dag", 0), inference=inference)
    found = published(kb)
    for triple, parts in breakdowns(kb).items():
        log_odds = np.clip(logit(parts.forward), -1e8, 1e8) + parts.belief + parts.from_consequences
        assert expit(log_odds) == pytest.approx(found[triple], abs=1e-5)


def test_evidence_is_told_apart_by_its_direction():
    case = Case(AXIOMS | {A: 0.5}, beliefs={A: 0.8, C: 0.1})
    parts = breakdowns(loaded(case))[B]
    assert parts.forward == pytest.approx(0.8)
    assert parts.from_consequences == pytest.approx(logit(0.1))


def test_the_posterior_of_an_exception_matches_enumeration():
    case = Case(AXIOMS | {A: 0.9}, beliefs={C: 0.7}, verdicts={B: False})
    worlds = Worlds(case)
    assert breakdowns(loaded(case))[B].exception == pytest.approx(worlds.probability(worlds.is_exception[B]))
