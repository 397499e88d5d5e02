"""The closure is owlrl's, apart from the model's departures: on loading, and after any edit."""

import pytest

from oxibelief import KnowledgeBase
from oxibelief.rdf.terms import short
from tests.core import brute_force
from tests.core.support import PREFIXES
from tests.owl import reference
from tests.owl.ontologies import Ontology
from tests.owl.support import confidence, edit, loaded


def prefixed(triples):
    return {tuple(short(term, PREFIXES) for term in triple) for triple in triples}


def assert_closure_is_right(kb):
    given, ours, rules = reference.asserted(kb), reference.closure(kb), kb.settings.rules
    if rules == "rdfs":
        assert prefixed(ours) == brute_force.closure(prefixed(given))[0]
        return
    theirs = reference.owlrl_closure(given, equality=rules == "owl-sameas")
    assert reference.about_individuals(ours) == reference.about_individuals(theirs)
    assert reference.hierarchy(ours) == reference.hierarchy(theirs)
    assert not [triple for triple in ours - given if reference.reflexive_schema(triple)]


def opened(ontology, rules):
    kb = KnowledgeBase()
    kb.configure(rules=rules)
    edit(kb, add=sorted(ontology.quads()))
    return kb


@pytest.mark.parametrize("rules", ["owl", "owl-sameas"])
@pytest.mark.parametrize("seed", range(10))
def test_a_random_ontology(seed, rules):
    assert_closure_is_right(opened(Ontology(seed), rules))


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_and_changes_of_setting(seed):
    ontology = Ontology(seed, axioms=7, facts=9)
    kb = opened(ontology, ["owl", "owl-sameas"][seed % 2])
    for step in range(1, 25):
        if step % 7 == 0:
            others = [rules for rules in ("rdfs", "owl", "owl-sameas") if rules != kb.settings.rules]
            kb.configure(rules=ontology.random.choice(others))
        else:
            before = ontology.quads()
            ontology.change()
            edit(kb, add=sorted(ontology.quads() - before), remove=sorted(before - ontology.quads()))
        assert_closure_is_right(kb)
        if step % 8 == 0:  # no oftener, since it replaces what the edits have built
            assert kb.refresh() == 0


def restriction(property_, kind, value):
    return f"[ owl:onProperty {property_} ; owl:{kind} {value} ]"


@pytest.mark.parametrize(
    ("narrow", "broad"),
    [
        ((":p", "someValuesFrom", ":A"), (":p", "someValuesFrom", ":A")),
        ((":p", "someValuesFrom", ":A"), (":p", "someValuesFrom", ":B")),
        ((":p", "someValuesFrom", ":A"), (":q", "someValuesFrom", ":A")),
        ((":p", "someValuesFrom", ":A"), (":p", "someValuesFrom", "owl:Thing")),
        ((":p", "allValuesFrom", ":A"), (":p", "allValuesFrom", ":A")),
        ((":p", "allValuesFrom", ":A"), (":p", "allValuesFrom", ":B")),
        ((":q", "allValuesFrom", ":A"), (":p", "allValuesFrom", ":A")),
        ((":p", "hasValue", ":i"), (":q", "hasValue", ":i")),
    ],
)
def test_one_restriction_falls_under_another(narrow, broad):
    kb = loaded(f"""
        :A a owl:Class ; rdfs:subClassOf :B . :p a rdf:Property ; rdfs:subPropertyOf :q .
        :Narrow a owl:Class ; rdfs:subClassOf {restriction(*narrow)} .
        :Broad a owl:Class ; owl:equivalentClass {restriction(*broad)} .
        :x a :Narrow .
    """)
    assert confidence(kb, ":x a :Broad") == pytest.approx(0.8)
    assert_closure_is_right(kb)
