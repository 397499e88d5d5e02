"""Confidences under the rules are the posterior that enumeration gives."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.special import betaln, expit, logit

from tests.core.brute_force import CLASS, PROPERTY, RANGE, TYPE, closure
from tests.rules import shapes
from tests.rules.enumeration import Worlds, chances, under_one_declaration
from tests.rules.shapes import DECLARATION, FAMILIES, WITHIN, Case
from tests.rules.support import breakdowns, errors, loaded, published


def path(*priors):
    return {(f":n{n}", WITHIN, f":n{n + 1}"): prior for n, prior in enumerate(priors)} | {DECLARATION: None}


def superclasses(count):
    return {(f":C{n}", CLASS, f":C{n + 1}"): None for n in range(count)}


def typed(number, thing=":x"):
    return thing, TYPE, f":C{number}"


def exactly(value):
    return pytest.approx(value, abs=2e-6)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(3))
def test_small_ontologies_match_enumeration(family, seed):
    case = shapes.case(family, seed, verdicts=seed)
    assert errors(published(loaded(case)), Worlds(case).confidences()).max() < 0.01


@pytest.mark.parametrize(("shape", "beliefs", "worst"), [("hierarchy", 3, 0.02), ("clique", 0, 0.01)])
def test_large_graphs_match_sampled_worlds(shape, beliefs, worst):
    case = shapes.case(shape, 0, beliefs=beliefs)
    found = errors(published(loaded(case)), Worlds(case).confidences())
    assert found.max() < worst
    assert found.mean() < 0.02


def test_clusters_agree_about_a_declaration_that_they_share():
    pieces, expected = under_one_declaration(shapes.pieces_under_one_declaration(0), posterior=0.5)
    assert expected[DECLARATION] == exactly(0.5)
    found = published(loaded(shapes.merged(pieces)))
    assert found[DECLARATION] == pytest.approx(0.5, abs=1e-4)
    assert errors(found, expected).max() < 1e-4


def test_a_statement_with_too_many_proofs_to_list_loses_none_by_being_judged():
    random = Random(0)
    links = {(f":n{random.randrange(30)}", WITHIN, f":n{random.randrange(30)}"): 0.6 for _ in range(90)}
    case = Case(links | {DECLARATION: None})
    before = published(loaded(case))
    judged = random.sample(sorted(triple for triple in before if 0.3 < before[triple] < 0.9), 3)
    kb = loaded(replace(case, beliefs=dict.fromkeys(judged, 0.5001)))
    assert [published(kb)[t] for t in judged] == pytest.approx([before[t] for t in judged], abs=0.02)
    kb.vote(*judged[0], 0.8, by=":ana", kind="belief")
    assert published(kb)[judged[0]] == pytest.approx(expit(logit(before[judged[0]]) + logit(0.8)), abs=0.03)


def test_a_chain_multiplies():
    found = published(loaded(Case(path(*[0.8] * 30))))
    assert [found[":n0", WITHIN, f":n{n}"] for n in range(1, 31)] == exactly(list(0.8 ** np.arange(1, 31)))


def test_superclasses_neither_add_nor_lose():
    found = published(loaded(Case(superclasses(7) | {typed(0): 0.05})))
    assert [found[typed(n)] for n in range(8)] == exactly([0.05] * 8)


@pytest.mark.parametrize(("count", "prior"), [(2, 0.8), (500, 0.001), (500, 0.8)])
def test_independent_proofs_add_up(count, prior):
    facts = {(f":p{n}", ":bornIn", ":x"): prior for n in range(count)}
    found = published(loaded(Case(facts | superclasses(1) | {(":bornIn", RANGE, ":C0"): None})))
    assert found[typed(0)] == found[typed(1)] == exactly(1 - (1 - prior) ** count)


def test_mutual_subproperties_do_not_support_each_other():
    axioms = {(":steers", PROPERTY, ":pilots"): None, (":pilots", PROPERTY, ":steers"): None}
    found = published(loaded(Case(axioms | {(":ana", ":steers", ":wren"): 0.05})))
    assert found[":ana", ":steers", ":wren"] == found[":ana", ":pilots", ":wren"] == exactly(0.05)


def test_a_deleted_triple_falls_back_on_its_proof():
    kb = loaded(Case(superclasses(1) | {typed(0): 0.1, typed(1): 0.9}))
    assert published(kb)[typed(1)] == exactly(0.91)
    kb.update("DELETE DATA { :x a :C1 }")
    assert published(kb)[typed(1)] == exactly(0.1)


def test_a_verdict_on_something_improbable_is_explained_exactly():
    case = Case(path(*[0.01] * 6) | {(":n0", WITHIN, ":n6"): 1e-12}, verdicts={(":n0", WITHIN, ":n6"): True})
    found = published(loaded(case))
    assert found[":n0", WITHIN, ":n1"] == exactly(0.505)
    assert errors(found, Worlds(case).confidences()).max() < 1e-5


def test_refuting_a_conclusion_with_thousands_of_proofs_makes_it_an_exception():
    facts = {(f":p{n}", ":bornIn", ":x"): 0.8 for n in range(3000)}
    found = published(loaded(Case(facts | {(":bornIn", RANGE, ":C0"): None}, verdicts={typed(0): False})))
    assert found[typed(0)] == 0
    assert [found[fact] for fact in facts] == exactly([0.8] * len(facts))


def test_many_doubted_conclusions_bring_down_an_uncertain_axiom():
    things, axiom = [f":w{n}" for n in range(60)], (":C0", CLASS, ":C1")
    priors = {typed(0, thing): 0.9 for thing in things} | {axiom: 0.999}
    found = published(loaded(Case(priors, beliefs={typed(1, thing): 0.46 for thing in things[:50]})))
    odds = 999 * ((0.9 * 0.46 + 0.1 * 0.54) / 0.54) ** 50
    assert found[axiom] == exactly(odds / (1 + odds))
    assert found[typed(1, things[-1])] == exactly(0.9 * found[axiom])


@pytest.mark.parametrize("family", ["classes", "transitive-cyclic"])
def test_results_do_not_depend_on_the_order_of_the_input(family):
    pieces = shapes.pieces_under_one_declaration(1, count=15)
    case = shapes.merged([shapes.case(family, 7), shapes.case("hierarchy", 7, beliefs=12), *pieces])
    backwards = Case(*(dict(reversed(part.items())) for part in vars(case).values()))
    assert published(loaded(case)) == published(loaded(backwards))


@pytest.mark.parametrize("seed", range(3))
def test_votes_with_a_learned_reliability_match_enumeration(seed):
    """In the model D1 a voter is right with a chance that has a Beta(4, 2) prior, which integrates out."""
    random = Random(seed)
    case = Case(path(*[None] * 4))
    statements = closure(case.priors)[0]
    worlds = Worlds(
        case, (dict.fromkeys(statements, 0.5) | {DECLARATION: 1}, dict.fromkeys(statements, 0)), False
    )
    kb = loaded(case, model="D1", prior=0.5)
    for user in "ana", "bo", "cy":
        votes = {
            triple: random.random() < 0.7 for triple in random.sample(sorted(statements - {DECLARATION}), 4)
        }
        right = sum(worlds.holds[triple] == vote for triple, vote in votes.items())
        worlds.weight *= np.exp(betaln(4 + right, 2 + len(votes) - right))
        for triple, vote in votes.items():
            kb.vote(*triple, vote, by=user)
    found = errors(published(kb), worlds.confidences())
    assert found.max() < 0.05  # a reliability is summarised by one Beta, whatever the world


@pytest.mark.parametrize("family", FAMILIES)
def test_votes_weigh_worlds_as_their_learned_weights_say(family):
    random, case = Random(0), shapes.case(family, 0, beliefs=0)
    kb = loaded(case)
    voted = random.sample(sorted(triple for triple, c in published(kb).items() if c < 1), 3)
    for triple in voted:
        for user in "ana", "bo", "cy":
            kb.vote(*triple, random.random() < 0.5, by=user)
    parts = breakdowns(kb)
    weight = {triple: sum(share.weight for share in parts[triple].shares) for triple in voted}
    own, exception = chances(case, parts)
    for triple in voted:
        own[triple] = case.priors.get(triple, 0.5 * max(0, 1 - np.exp(-weight[triple])))
        exception[triple] = 0.05 * max(0, 1 - np.exp(weight[triple]))
    worlds = Worlds(
        replace(case, beliefs={t: expit(w) for t, w in weight.items()}), (own, exception), voted=voted
    )
    assert errors(published(kb), worlds.confidences()).max() < 0.01


def test_plain_inference_is_exact_on_a_tree_and_overcounts_on_loops():
    tree = Case({(":C0", CLASS, ":C1"): 0.9, typed(0): 0.7}, beliefs={typed(1): 0.2})
    assert errors(published(loaded(tree, inference="plain")), Worlds(tree).confidences()).max() < 1e-4
    loop = replace(tree, priors=superclasses(1) | {(":C1", CLASS, ":C0"): None, typed(0): 0.05}, beliefs={})
    assert published(loaded(loop, inference="plain"))[typed(0)] > 0.99
