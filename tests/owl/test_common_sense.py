"""What anyone would expect of rivals and of saying a thing twice, under the default settings."""

from itertools import combinations

import pytest

from oxibelief.curation.trees import explanation_tree
from tests.core.support import confidences
from tests.owl.support import confidence, loaded
from tests.rules.support import joint

FUNCTIONAL = ":bornIn a owl:FunctionalProperty ."
DISJOINT = ":Person owl:disjointWith :Place ."
BIRTHS = [f":ada :bornIn {town}" for town in (":Ulm", ":Bern", ":Graz")]


def stating(*statements):
    return "".join(f"{statement} .\n" for statement in statements)


def test_three_values_of_a_functional_property_share_one_truth():
    kb = loaded(FUNCTIONAL + stating(*BIRTHS))
    assert 0.9 < sum(confidence(kb, birth) for birth in BIRTHS) <= 1.05
    for pair in combinations(BIRTHS, 2):
        assert joint(kb, *map(str.split, pair)) < 0.02
    assert not kb.query("ASK { ?x owl:sameAs ?y }")


@pytest.mark.parametrize(
    ("schema", "facts", "confirmed", "rivals"),
    [
        (FUNCTIONAL, BIRTHS, BIRTHS[0], BIRTHS[1:]),
        (DISJOINT, [":ada a :Person", ":ada a :Place"], ":ada a :Person", [":ada a :Place"]),
        (
            DISJOINT + " :bornIn rdfs:range :Place .",
            [":ada a :Person", ":bo :bornIn :ada"],
            ":ada a :Person",
            [":ada a :Place", ":bo :bornIn :ada"],
        ),
        (
            DISJOINT + " :bornIn rdfs:range :Place .",
            [":ada a :Person", ":bo :bornIn :ada"],
            ":ada a :Place",
            [":ada a :Person"],
        ),
    ],
)
def test_confirming_a_statement_refutes_its_rivals(schema, facts, confirmed, rivals):
    kb = loaded(schema + stating(*facts))
    kb.vote(*confirmed.split(), True, by="ana", kind="verdict")
    assert confidence(kb, confirmed) == 1
    assert max(confidence(kb, rival) for rival in rivals) < 0.05


@pytest.mark.parametrize("rules", ["owl", "owl-sameas"])
@pytest.mark.parametrize(
    "data",
    [
        ":ada :bornIn :Ulm, :Ulm_DE . :Ulm owl:sameAs :Ulm_DE .",
        ":ada :bornIn :Ulm, :Ulm_DE . :Ulm owl:sameAs :Q3012 . :Ulm_DE owl:sameAs :Q3012 .",
        ":ada :bornIn 1, 1.0 .",
    ],
)
def test_two_names_for_one_value_are_no_rivals(data, rules):
    unconstrained, found = (
        confidences(loaded(data, rules=rules)),
        confidences(loaded(FUNCTIONAL + data, rules=rules)),
    )
    assert {statement: found[statement] for statement in unconstrained} == pytest.approx(unconstrained)


@pytest.mark.parametrize("parting", ["deleted", "refuted"])
def test_names_that_turn_out_to_differ_are_rivals_again(parting):
    kb = loaded(FUNCTIONAL + stating(*BIRTHS[:2], ":Ulm owl:sameAs :Bern"))
    if parting == "deleted":
        kb.update("DELETE DATA { :Ulm owl:sameAs :Bern }")
    else:
        kb.vote(":Ulm", "owl:sameAs", ":Bern", False, by="ana", kind="verdict")
    assert joint(kb, *map(str.split, BIRTHS[:2])) < 0.02


def test_a_few_clashes_are_the_fault_of_the_facts_and_not_of_the_axiom():
    types = [f":{kind}{n} a :{kind}" for kind in ("Person", "Place") for n in range(10_000)]
    clashing = [f":both{n} a :{kind}" for kind in ("Person", "Place") for n in range(50)]
    kb = loaded(DISJOINT + stating(*types, *clashing))
    assert max(confidence(kb, statement) for statement in clashing) < 0.5
    assert [confidence(kb, statement) for statement in types[::97]] == pytest.approx([0.8] * 207, abs=0.01)
    assert confidence(kb, ":Person owl:disjointWith :Place") > 0.99


RESTATEMENTS = [
    (":parentOf owl:inverseOf :childOf", ":ada :parentOf :bo", ":bo :childOf :ada"),
    (":knows a owl:SymmetricProperty", ":ada :knows :bo", ":bo :knows :ada"),
    (":Human rdfs:subClassOf :Person . :Person rdfs:subClassOf :Human", ":ada a :Human", ":ada a :Person"),
    (":Human owl:equivalentClass :Person", ":ada a :Human", ":ada a :Person"),
    (":knows owl:equivalentProperty :kennt", ":ada :knows :bo", ":ada :kennt :bo"),
]


@pytest.mark.parametrize(("axiom", "one", "other"), RESTATEMENTS)
def test_saying_a_thing_twice_is_one_report(axiom, one, other):
    kb = loaded(stating(axiom, one, other))
    for edit in (
        f"DELETE DATA {{ {one} }}",
        f"INSERT DATA {{ {one} }}",
        f"DELETE DATA {{ {other} }}",
        f"INSERT DATA {{ {other} }}",
        f"DELETE DATA {{ {axiom} }}",
        f"INSERT DATA {{ {axiom} }}",
    ):
        assert [confidence(kb, one), confidence(kb, other)] == pytest.approx([0.8, 0.8])
        kb.update(edit)
    assert kb.refresh() == 0


@pytest.mark.parametrize(("axiom", "one", "other"), RESTATEMENTS[:3])
def test_two_graphs_or_two_priors_are_two_reports(axiom, one, other):
    for data in (
        f":atlas {{ {one} }} :census {{ {other} }}",
        f"{one} {{| ob:prior 0.8 |}} . {other} {{| ob:prior 0.8 |}} .",
    ):
        assert confidence(loaded(f"{axiom} . {data}"), one) == pytest.approx(0.96)


def test_an_uncertain_mapping_does_not_make_two_reports_one():
    kb = loaded(":Human owl:equivalentClass :Person {| ob:prior 0.5 |} . :ada a :Human, :Person .")
    assert confidence(kb, ":ada a :Human") == pytest.approx((0.8 + 0.96) / 2)


def test_a_chain_may_run_against_a_property_without_naming_its_inverse():
    kb = loaded(
        ":coauthor owl:propertyChainAxiom (:wrote [owl:inverseOf :wrote]) ."
        ":usedBy owl:propertyChainAxiom (:wrote :citedBy) . :citedBy owl:inverseOf :cites ."
        + stating(":ada :wrote :notes", ":bob :wrote :notes", ":cy :cites :notes", ":di :citedBy :notes")
    )
    assert confidence(kb, ":ada :coauthor :bob") == pytest.approx(0.8**2)
    assert confidence(kb, ":ada :usedBy :cy") == pytest.approx(0.8**2)
    assert not kb.query("ASK { ?x :usedBy :di }")
    proof = explanation_tree(kb.explain(":ada", ":coauthor", ":bob")).lines()
    assert any(":bob :wrote :notes" in line for line in proof)
