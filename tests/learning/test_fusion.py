"""Scores and claims from several sources, as any user would expect them to combine."""

import pytest

from tests.core.support import turtle, value
from tests.learning.support import table

ULM, BONN = (":ada", ":bornIn", ":Ulm"), (":ada", ":bornIn", ":Bonn")


def scoring(triple, **scores):
    return table([triple] * len(scores), source=list(scores), score=list(scores.values()))


def test_a_lone_score_stands(kb):
    kb.load(scoring(ULM, a=0.6))
    assert kb.confidence(*ULM) == 0.6


@pytest.mark.parametrize("schema", ["", ":bornIn a owl:FunctionalProperty ."])
@pytest.mark.parametrize("covers", ["same-property", "everything"])
def test_three_sources_that_agree_beat_one_with_a_higher_score(kb, schema, covers):
    kb.load(turtle(schema), scoring(ULM, a=0.6, b=0.6, c=0.6), scoring(BONN, d=0.7), covers=covers)
    assert kb.confidence(*ULM) > max(0.5, kb.confidence(*BONN))


def test_two_low_scores_outweigh_a_high_one(kb):
    kb.load(scoring(ULM, a=0.9, b=0.1, c=0.1))
    assert kb.confidence(*ULM) < 0.5


@pytest.mark.parametrize(
    ("trusted", "triple"),
    [
        (":registry ob:prior 1 . :registry { :ada a :Poet } :Poet rdfs:subClassOf :Person .", ":ada a :Poet"),
        (":ada a :Poet {| ob:prior 1 |} . :Poet rdfs:subClassOf :Person .", ":Poet rdfs:subClassOf :Person"),
    ],
)
def test_a_low_score_does_not_lower_what_is_certain(kb, trusted, triple):
    kb.load(turtle(trusted))
    kb.load(scoring(tuple(triple.split()), a=0.3))
    assert [kb.confidence(*each.split()) for each in (triple, ":ada a :Person")] == [1, 1]


def test_two_claims_outweigh_one_low_score(kb):
    kb.load(table([ULM, ULM], source=["a", "b"]), scoring(ULM, c=0.05))
    assert kb.confidence(*ULM) > 0.5


@pytest.mark.parametrize("schema", ["", ":value a owl:FunctionalProperty ."])
def test_two_sources_beat_the_odd_one_out(kb, schema):
    odd = ["a"] * 10 + ["b"] * 20 + ["c"] * 30 + [None] * 40
    claims = [
        table([(f":s{n}", ":value", ":odd" if odd[n] == name else ":usual") for n in range(100)], source=name)
        for name in "abc"
    ]
    kb.load(turtle(schema), *claims)
    for n in range(60):
        assert kb.confidence(f":s{n}", ":value", ":usual") > kb.confidence(f":s{n}", ":value", ":odd")
    assert min(kb.confidence(f":s{n}", ":value", ":usual") for n in range(60, 100)) > 0.9
    a, b, c = (value(kb, f"ob:reliability(<urn:oxibelief:source:{name}>)") for name in "abc")
    assert a > b > c
    assert not any(user.habit for user in kb.users())


@pytest.mark.parametrize("rules", ["owl", "owl-sameas"])
def test_two_names_for_one_value_count_as_agreement(kb, rules):
    kb.configure(rules=rules)
    kb.load(turtle(":Ulm owl:sameAs :Ulm_DE {| ob:prior 1 |} ."))
    agreed = (":bo", ":bornIn", ":Bern")
    kb.load(table([ULM, (":ada", ":bornIn", ":Ulm_DE"), agreed, agreed], source=list("abab")))
    assert kb.confidence(*ULM) == pytest.approx(kb.confidence(*agreed), abs=0.005)
    assert kb.confidence(*agreed) > 0.9
