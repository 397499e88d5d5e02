"""The strengths that axioms and rules learn from their judged conclusions, and from clashes."""

import random

import pytest
from scipy.special import logit

from oxibelief import KnowledgeBase
from tests.core.support import turtle, value
from tests.learning.support import assert_close_to_a_rebuild, facts, rule, share_true, stating
from tests.owl.support import always_incremental

RANGE = (":p", "rdfs:range", ":C")
WAYS = {
    "range": (":p rdfs:range :C .", RANGE),
    "rule": (':r ob:construct "CONSTRUCT { ?y a :C } WHERE { ?x :p ?y }" .', None),
    "wording": (":p owl:equivalentProperty :q .", (":p", "owl:equivalentProperty", ":q")),
}


def conclusions(given, way="range"):
    return [(s, ":q", o) if way == "wording" else (o, "a", ":C") for s, _, o in given]


def tried(kb, cases, answers, way="range", kind="verdict"):
    """The facts are confirmed, and their conclusions get these answers."""
    given = facts(":p", cases)
    kb.load(turtle(WAYS[way][0] + stating(given)))
    rule(kb, given[: len(answers)], True, kind=kind)
    rule(kb, conclusions(given[: len(answers)], way), answers, kind=kind)
    return conclusions(given, way)[-1]


@pytest.mark.parametrize("kind", ["verdict", "vote"])
@pytest.mark.parametrize("way", WAYS)
def test_an_axiom_that_holds_one_time_in_five_gets_that_strength(kb, way, kind):
    unjudged = tried(kb, 1000, share_true(300, 0.2), way, kind)
    for statement in filter(
        None, (unjudged, WAYS[way][1], way == "wording" and (":p", "rdfs:subPropertyOf", ":q"))
    ):
        assert kb.confidence(*statement) == pytest.approx(0.2, abs=0.1)
    assert_close_to_a_rebuild(kb)


def test_the_joint_functions_and_the_explanation_agree_with_a_strength(kb):
    tried(kb, 400, share_true(300, 0.2))
    axiom, fact = "<<( :p rdfs:range :C )>>", "<<( :s399 :p :o399 )>>"
    assert value(kb, f"ob:jointConfidence({axiom}, {fact})") == pytest.approx(0.2 * 0.8)
    either = f"SELECT (ob:anyHolds(?t) AS ?c) {{ VALUES ?t {{ {axiom} {fact} }} }}"
    assert next(iter(kb.query(either)))[0].value == "0.84"
    account = kb.explain(*RANGE).account
    assert (account.origin, account.prior) == ("generalisation", pytest.approx(0.2))


@pytest.mark.parametrize(("failures", "least", "most"), [(8, 1, 1), (10, 0.4, 0.7), (20, 0, 0.15)])
def test_a_strength_stays_at_one_until_about_ten_cases_have_failed(kb, failures, least, most):
    tried(kb, failures, [False] * failures)
    assert least <= kb.confidence(*RANGE) <= most


@pytest.mark.parametrize("is_confirmed", [True, False])
def test_a_few_flags_among_many_cases_are_exceptions_even_if_someone_doubts_the_axiom(kb, is_confirmed):
    given = facts(":p", 20_000)
    kb.load(turtle(stating([RANGE, *given])))
    rule(kb, given[: 20 * is_confirmed], True)
    rule(kb, conclusions(given[:20]), False)
    assert (kb.confidence(*RANGE), kb.confidence(*conclusions(given)[-1])) == (1, 0.8)
    kb.vote(*RANGE, False, by="newcomer")
    assert 0.7 < kb.confidence(*RANGE) < 0.95


def test_one_more_vote_moves_a_weak_axiom_as_one_vote_should(kb):
    tried(kb, 1000, share_true(300, 0.2))
    before = kb.confidence(*RANGE)
    kb.vote(*RANGE, False, by="newcomer")
    assert 0 < logit(before) - logit(kb.confidence(*RANGE)) < 1.5


@pytest.mark.parametrize("annotation", ["ob:strength 1", "ob:prior 1"])
def test_a_strength_or_prior_that_is_given_is_not_learned(kb, annotation):
    kb.load(turtle(f":p rdfs:range :C {{| {annotation} |}} ."))
    assert kb.confidence(*tried(kb, 100, share_true(50, 0.2))) == 0.8


def test_conclusions_of_facts_that_nobody_has_confirmed_say_nothing_against_the_axiom(kb):
    given = facts(":p", 400)
    kb.load(turtle(stating([RANGE, *given])))
    rule(kb, conclusions(given[:300]), share_true(300, 0.3))
    assert kb.confidence(*RANGE) == 1


def test_mistaken_votes_do_not_weaken_an_axiom(kb):
    tried(kb, 2000, share_true(2000, 0.75), kind="vote")
    assert kb.confidence(*RANGE) == 1


def test_a_verdict_settles_an_axiom(kb):
    unjudged = tried(kb, 100, share_true(50, 0.2))
    for verdict, expected in (True, 0.8), (False, 0), (None, 0.8 * 0.21):
        kb.vote(*RANGE, verdict, by="ben", kind="verdict")
        assert kb.confidence(*unjudged) == pytest.approx(expected, abs=0.002)


UNIVERSITY = """
    :Undergraduate rdfs:subClassOf :Student . :Graduate rdfs:subClassOf :Student .
    :takes rdfs:domain :Student .
    :Professor rdfs:subClassOf :Faculty . :Student owl:disjointWith :Faculty .
""" + "".join(
    f":u{n} a :Undergraduate ; :takes :course . :g{n} a :Graduate . :p{n} a :Professor ." for n in range(40)
)
WRONG = (":Undergraduate", "rdfs:subClassOf", ":Faculty")


def test_an_axiom_whose_conclusions_all_clash_takes_the_blame(kb):
    kb.load(turtle(UNIVERSITY + stating([WRONG])))
    assert kb.confidence(*WRONG) < 0.05
    assert kb.confidence(":u0", "a", ":Undergraduate") > 0.7
    assert kb.confidence(":Undergraduate", "rdfs:subClassOf", ":Student") == 1
    [finding] = [finding for section in kb.check().sections for finding in section.findings]
    assert str(finding.statement) == " ".join(WRONG)
    assert " ".join(WRONG) in [str(item.statement) for item in kb.review(5)]
    kb.update("DELETE DATA { :Student owl:disjointWith :Faculty }")
    assert kb.confidence(*WRONG) == 1


def test_axioms_that_explain_the_clashes_equally_well_share_the_blame(kb):
    axioms = [(":A", "rdfs:subClassOf", name) for name in (":B", ":C")]
    kb.load(
        turtle(stating(axioms) + ":B owl:disjointWith :C ." + "".join(f":x{n} a :A ." for n in range(40)))
    )
    assert [kb.confidence(*axiom) for axiom in axioms] == pytest.approx([0.5, 0.5], abs=0.02)
    kb.vote(*axioms[0], True, by="ana", kind="verdict")
    assert [kb.confidence(*axiom) for axiom in axioms] == pytest.approx([1, 0], abs=0.03)


@pytest.mark.parametrize(
    "way", [":A rdfs:subClassOf :B .", ':r ob:construct "CONSTRUCT { ?x a :B } { ?x a :A }" .']
)
def test_cases_that_clash_with_nothing_move_the_blame_as_they_come_and_go(kb, way):
    clashing = "".join(f":x{n} a :A, :C ." for n in range(14))
    others = "".join(f":c{n} a :C . :b{n} a :B ." for n in range(40))
    harmless = [f":y{n} a :A ." for n in range(12)]
    with always_incremental():
        kb.load(turtle(f"{way} :B owl:disjointWith :C . {clashing} {others} {' '.join(harmless)}"))
        found = [kb.confidence(":x0", "a", ":A")]
        for verb in "DELETE", "INSERT":
            for fact in harmless:
                kb.update(f"{verb} DATA {{ {fact} }}")
                found.append(kb.confidence(":x0", "a", ":A"))
    assert found[:6] == pytest.approx([0.45] * 6, abs=0.02)
    assert found[6] > 0.46 and found[12] > 0.7
    assert found == pytest.approx(found[::-1], abs=0.01)


def test_scored_candidates_that_compete_blame_no_axiom(kb):
    schema = ":A rdfs:subClassOf :B . :D rdfs:subClassOf :C . :B owl:disjointWith :C ."
    kb.load(
        turtle(
            schema + "".join(f":x{n} a :A {{| ob:score 0.7 |}}, :D {{| ob:score 0.6 |}} ." for n in range(40))
        )
    )
    assert kb.confidence(":A", "rdfs:subClassOf", ":B") == kb.confidence(":D", "rdfs:subClassOf", ":C") == 1


@pytest.mark.parametrize("seed", range(3))
def test_edits_give_the_strengths_of_a_rebuild(seed):
    chance, given = random.Random(seed), facts(":p", 30)
    parts = [
        *(text for text, _ in WAYS.values()),
        ":C owl:disjointWith :D .",
        *(stating([(o, "a", ":D") for _, _, o in given[start::2]]) for start in (0, 1)),
        stating(given[:25]),
        stating(given[25:]),
    ]
    with KnowledgeBase() as kb, always_incremental():
        kb.load(turtle(" ".join(parts)))
        for step in range(30):
            some, user = chance.sample(given, 20), chance.choice(["ana", "ben"])
            if step % 2:
                kb.update(
                    f"{chance.choice(['INSERT', 'INSERT', 'DELETE'])} DATA {{ {chance.choice(parts)} }}"
                )
            elif step % 6 == 0:
                rule(kb, some, True, user)
            elif step % 6 == 2:
                answers = share_true(20, chance.choice([0, 0.3]))
                rule(
                    kb,
                    conclusions(some, chance.choice(list(WAYS))),
                    answers,
                    user,
                    chance.choice(["vote", "verdict"]),
                )
            else:
                kb.vote(*RANGE, chance.choice([False, None]), by=user)
            if step % 3 == 0:
                assert_close_to_a_rebuild(kb)


@pytest.mark.parametrize(("is_asserted", "share"), [(True, 0.8), (False, 0.97)])
def test_a_crowds_few_false_votes_are_no_flags(kb, is_asserted, share):
    given = facts(":p", 1000)
    kb.load(turtle(stating([RANGE, *given, *conclusions(given)[: 1000 * is_asserted]])))
    rule(kb, given, True, kind="vote")
    rule(kb, conclusions(given), share_true(1000, share), kind="vote")
    assert kb.confidence(*RANGE) == 1
