import numpy as np
import pytest
from scipy.special import expit, logit

from oxibelief.closure.owl import built_in
from oxibelief.curation import wording
from oxibelief.curation.trees import explanation_tree
from tests.core.support import confidences, turtle

PORTS = """
:port a owl:FunctionalProperty . :berth rdfs:subPropertyOf :port .
:wren :port :Ness {| ob:prior 0.9 |} ; :berth :Holm {| ob:prior 0.6 |} .
"""


def tree(kb, triple):
    return "\n".join(explanation_tree(kb.explain(*triple.split())).lines())


def test_every_rule_and_constraint_has_plain_words():
    for rule in built_in(
        "owl-sameas", {"<http://www.w3.org/2002/07/owl#propertyChainAxiom>": {(False, False)}}
    ):
        words = wording.rule(rule.name) if rule.conclusion else wording.constraint(rule.name)
        assert not words.startswith(("the rule ", "the constraint "))


def test_a_statement_that_lost_names_its_rival_and_the_constraint(kb):
    kb.load(turtle(PORTS))
    (lost,) = kb.explain(":wren", ":port", ":Holm").conflicts
    assert (lost.outcome, lost.constraint, lost.strength, lost.through) == ("lost", "functional", 0.99, None)
    assert list(map(str, (*lost.rivals, *lost.axioms))) == [
        ":wren :port :Ness",
        ":port a owl:FunctionalProperty",
    ]
    assert "Its consequence :wren :port :Holm lost to" in tree(kb, ":wren :berth :Holm")
    winner = kb.explain(":wren", ":port", ":Ness")
    assert winner.conflicts[0].outcome == "won"
    assert winner.account.from_consequences == pytest.approx(np.log(0.4 + 0.6 * 0.01), abs=0.001)


def test_the_parts_account_for_the_confidence_under_constraints_and_strengths(kb):
    kb.load(
        turtle(f"""{PORTS}
        :port rdfs:range :Town {{| ob:strength 0.9 |}} ; owl:inverseOf :portOf . :Ness :portOf :wren .
        :Town owl:disjointWith :Boat . :Holm a :Boat . << :Ness a :Town >> ob:vote true ; ob:by :ana .
        :tows owl:inverseOf :towedBy . :tug :tows :wren . :wren :towedBy :tug .
        :noLoops ob:forbid "ASK {{ ?x :tows ?y . ?y :tows ?x }}" ; ob:strength 0.8 . :wren :tows :tug .
        """)
    )
    for triple, confidence in confidences(kb).items():
        explanation = kb.explain(*triple.split())
        account = explanation.account
        total = logit(account.with_proofs) + account.from_feedback + account.from_consequences
        assert expit(total) == pytest.approx(confidence, abs=0.002), triple
        if not explanation.derivation_count:
            assert account.with_proofs == pytest.approx(account.prior), triple
    assert "under the constraint :noLoops (strength 0.8)" in tree(kb, ":wren :tows :tug")
    assert "by range (strength 0.9)" in tree(kb, ":Ness a :Town")


def test_a_restated_statement_says_which_one_it_restates(kb):
    kb.load(turtle(":tows owl:inverseOf :towedBy . :tug :tows :wren . :wren :towedBy :tug ."))
    both = kb.explain(":tug", ":tows", ":wren"), kb.explain(":wren", ":towedBy", ":tug")
    kept, restated = sorted(both, key=lambda each: each.account.origin)
    assert (kept.restates, restated.account.origin, restated.restates) == (None, "restated", kept.statement)


def test_a_users_rule_is_named_and_a_weak_one_ranks_after_a_strong_one(kb):
    kb.load(
        turtle("""
        :guess ob:construct "CONSTRUCT { ?x a :Boat } WHERE { ?x :near ?y }" ; ob:strength 0.3 .
        :port rdfs:domain :Boat . :wren :near :Ness ; :port :Ness {| ob:prior 0.5 |} .
        """)
    )
    steps = [proof.step for proof in kb.explain(":wren", "a", ":Boat").proofs]
    assert [(step.rule, step.strength) for step in steps] == [("domainRule", 1), (":guess", 0.3)]


def test_a_class_expression_is_shown_in_words_and_takes_no_lines_of_its_own(kb):
    kb.load(
        turtle("""
        [ owl:onProperty :hasTopping ; owl:someValuesFrom :Cheese ] rdfs:subClassOf :Cheesy .
        :Cheese rdfs:label "cheese" . :margherita :hasTopping :mozzarella . :mozzarella a :Cheese .
        """)
    )
    axiom, member = kb.explain(":margherita", "a", ":Cheesy").proofs[0].step.premises
    assert str(axiom.statement) == "(:hasTopping some :Cheese) rdfs:subClassOf :Cheesy"
    assert member.statement.in_words == ":margherita is in the class (:hasTopping some cheese)"
    assert [str(each.statement) for each in member.step.premises] == [
        ":mozzarella a :Cheese",
        ":margherita :hasTopping :mozzarella",
    ]


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("[ owl:unionOf (:A [ owl:complementOf :B ]) ]", "(:A or (not :B))"),
        (
            "[ owl:onProperty [ owl:inverseOf :p ] ; owl:allValuesFrom [ owl:oneOf (:a 1) ] ]",
            "((inverse :p) only {:a, 1})",
        ),
        ("[ owl:onProperty :p ; owl:maxQualifiedCardinality 2 ; owl:onClass :A ]", "(:p max 2 :A)"),
        ("_:loop . _:loop owl:complementOf _:loop", "(not " * 17 + "…" + ")" * 17),
    ],
)
def test_expressions_nest_and_end(kb, expression, words):
    kb.load(turtle(f":x :about {expression} ."))
    assert kb.explain(":x", ":about", ":nothing").near_matches[0].object.name == words


def test_a_vote_on_one_rival_counts_for_the_others_and_a_batch_asks_once(kb):
    kb.load(turtle(":port a owl:FunctionalProperty {| ob:strength 1 |} ."))
    kb.load(turtle(":wren :port :Ness, :Holm, :Orsa ."), prior=0.8, graph=":ports")  # so they teach nothing
    (item,) = (each for each in kb.review() if each.statement.confidence < 1)
    chance = 4 / 13  # each alone has odds of 4, against 1 for none
    assert (item.rivals, item.reach) == (2, pytest.approx(1 + 2 * (chance / (1 - chance)) ** 2, abs=0.01))
