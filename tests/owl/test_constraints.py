"""Constraints, strengths and uncertain axioms, each against all of its possible worlds."""

from collections.abc import Callable
from itertools import combinations, product
from math import prod
from random import Random
from typing import NamedTuple

import pytest

from tests.core.support import turtle
from tests.owl.support import always_incremental, confidence, loaded
from tests.rules.support import any_holds, joint

WITHIN = 0.002
PRIORS = (0.9, 0.6, 0.8, 0.3, 0.7, 0.5, 0.85, 0.4, 0.75)


class Case(NamedTuple):
    """A world is the set of statements that hold in it."""

    schema: str
    facts: str  # separated by commas; each gets a prior
    violations: Callable = lambda world: 0
    strength: float = 0.99
    follows: Callable = lambda world: ()
    hidden: tuple = ()  # names and probabilities of variables that are no statements
    graph_prior: float | None = None  # of the schema

    @property
    def priors(self):
        return dict(zip(self.facts.split(", "), PRIORS, strict=False))

    def statements(self):
        return [f"{fact} {{| ob:prior {prior} |}} ." for fact, prior in self.priors.items()]

    def load_schema(self, kb):
        options = {"graph": ":ontology", "prior": self.graph_prior} if self.graph_prior else {}
        kb.load(turtle(self.schema), **options)

    def worlds(self):
        variables = self.priors | dict(self.hidden) | {"schema": self.graph_prior or 1}
        for values in product([False, True], repeat=len(variables)):
            world = {name for name, holds in zip(variables, values, strict=True) if holds}
            prior = prod(p if name in world else 1 - p for name, p in variables.items())
            world |= set(self.follows(world))
            violations = self.violations(world) if "schema" in world else 0
            yield world, prior * (1 - self.strength) ** violations


def matching(*sets):
    """One violation for each of these sets of statements that holds."""
    return lambda world: sum(world >= set(statements.split(", ")) for statements in sets)


def beyond(allowed, *values):
    """One violation for each value beyond those allowed. A value is there if all its statements hold."""
    return lambda world: max(0, matching(*values)(world) - allowed)


def plus(*counts):
    return lambda world: sum(count(world) for count in counts)


def given(statement, count):
    return lambda world: (statement in world) * count(world)


def implying(*rules):
    """Rules of the form "premise, premise => conclusion", none of which feeds another."""
    parts = [rule.split(" => ") for rule in rules]
    return lambda world: [conclusion for premises, conclusion in parts if matching(premises)(world)]


def restricted(restriction):
    return f":A rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ; {restriction} ] ."


TYPES = ":x a :A, :x a :B, :x a :C, :y a :A, :y a :B"
A_AND_B = matching(":x a :A, :x a :B", ":y a :A, :y a :B")
ANY_TWO_TYPES = plus(A_AND_B, matching(":x a :A, :x a :C", ":x a :B, :x a :C"))
LINKS = ":x :p :y, :y :p :x, :x :p :x, :x :q :y, :x :r :y"
VALUES = [f":x :p :v{n}" for n in range(5)]
FOUR = ", ".join(VALUES[:4])
NEGATIVE = "[] a owl:NegativePropertyAssertion ; owl:sourceIndividual :x ; owl:assertionProperty :p ;"
DEFINITION = (
    ":C owl:equivalentClass [ owl:intersectionOf (:A [ owl:onProperty :p ; owl:someValuesFrom :B ]) ] ."
)

CASES = {
    "disjoint classes": Case(":A owl:disjointWith :B .", TYPES, A_AND_B),
    "disjoint both ways": Case(":A owl:disjointWith :B . :B owl:disjointWith :A .", TYPES, A_AND_B),
    "weakly disjoint": Case(":A owl:disjointWith :B {| ob:strength 0.6 |} .", TYPES, A_AND_B, 0.6),
    "strictly disjoint": Case(":A owl:disjointWith :B {| ob:strength 1 |} .", TYPES, A_AND_B, 1),
    "all disjoint classes": Case(
        "[] a owl:AllDisjointClasses ; owl:members (:A :B :C) .", TYPES, ANY_TWO_TYPES
    ),
    "complement": Case(":A owl:complementOf :B .", TYPES, A_AND_B),
    "under a complement": Case(":A rdfs:subClassOf [ owl:complementOf :B ] .", TYPES, A_AND_B),
    "nothing": Case(":A rdfs:subClassOf owl:Nothing .", TYPES, matching(":x a :A", ":y a :A")),
    "disjoint through a range": Case(
        ":A owl:disjointWith :B . :p rdfs:range :B .",
        ":x a :A, :y :p :x, :z :p :x",
        A_AND_B,
        follows=implying(":y :p :x => :x a :B", ":z :p :x => :x a :B"),
    ),
    "disjoint properties": Case(":p owl:propertyDisjointWith :q .", LINKS, matching(":x :p :y, :x :q :y")),
    "all disjoint properties": Case(
        "[] a owl:AllDisjointProperties ; owl:members (:p :q :r) .",
        LINKS,
        matching(":x :p :y, :x :q :y", ":x :p :y, :x :r :y", ":x :q :y, :x :r :y"),
    ),
    "asymmetric": Case(":p a owl:AsymmetricProperty .", LINKS, matching(":x :p :y, :y :p :x", ":x :p :x")),
    "irreflexive": Case(":p a owl:IrreflexiveProperty .", LINKS, matching(":x :p :x")),
    "negative assertion": Case(f"{NEGATIVE} owl:targetIndividual :y .", LINKS, matching(":x :p :y")),
    "negative value": Case(f"{NEGATIVE} owl:targetValue 7 .", ":x :p 7, :x :p 8", matching(":x :p 7")),
    "different": Case(
        "",
        ":x owl:sameAs :y, :x owl:differentFrom :y, :z owl:sameAs :w, :w owl:differentFrom :z",
        matching(":x owl:sameAs :y, :x owl:differentFrom :y", ":z owl:sameAs :w, :w owl:differentFrom :z"),
    ),
    **{
        f"all different, by {members}": Case(
            f"[] a owl:AllDifferent ; owl:{members} (:x :y :z) .",
            ":z owl:sameAs :x, :y owl:sameAs :w",
            matching(":z owl:sameAs :x"),
        )
        for members in ("members", "distinctMembers")
    },
    "forbidden": Case(
        ':noLoops ob:forbid "ASK { ?a :p ?b . ?b :p ?a }" ; ob:strength 0.8 .',
        LINKS,
        matching(":x :p :y, :y :p :x", ":x :p :x"),
        0.8,
    ),
    "functional": Case(":p a owl:FunctionalProperty .", f"{FOUR}, :y :p :v0", beyond(1, *VALUES)),
    "weakly functional": Case(
        ":p a owl:FunctionalProperty {| ob:strength 0.5 |} .", FOUR, beyond(1, *VALUES), 0.5
    ),
    "strictly functional": Case(
        ":p a owl:FunctionalProperty {| ob:strength 1 |} .", FOUR, beyond(1, *VALUES), 1
    ),
    "functional, with two names for a value": Case(
        ":p a owl:FunctionalProperty . :v0 owl:sameAs :v1 {| ob:prior 1 |} .",
        FOUR,
        lambda world: beyond(1, *VALUES[1:])(world | ({VALUES[1]} if VALUES[0] in world else set())),
    ),
    "one to one": Case(
        ":p a owl:FunctionalProperty, owl:InverseFunctionalProperty .",
        ":x :p :v0, :x :p :v1, :y :p :v0, :y :p :v1, :z :p :v1",
        plus(
            beyond(1, *VALUES),
            beyond(1, ":y :p :v0", ":y :p :v1"),
            beyond(1, ":x :p :v0", ":y :p :v0"),
            beyond(1, ":x :p :v1", ":y :p :v1", ":z :p :v1"),
        ),
    ),
    "key": Case(
        ":A owl:hasKey (:p :q) . :z :q 2 {| ob:prior 1 |} .",
        ":x a :A, :x :p 1, :x :q 2, :y a :A, :y :p 1, :y :q 2, :z a :A, :z :p 1",
        beyond(1, ":x a :A, :x :p 1, :x :q 2", ":y a :A, :y :p 1, :y :q 2", ":z a :A, :z :p 1"),
    ),
    "key with unnamed inverses": Case(
        ":A owl:hasKey ([owl:inverseOf :p] [owl:inverseOf :q]) . :u :p :y {| ob:prior 1 |} .",
        ":x a :A, :u :p :x, :v :q :x, :y a :A, :v :q :y, :z a :A, :w :p :z, :v :q :z",
        beyond(1, ":x a :A, :u :p :x, :v :q :x", ":y a :A, :v :q :y"),
    ),
    **{
        f"at most {most}": Case(
            restricted(f'owl:maxCardinality "{most}"^^xsd:nonNegativeInteger'),
            ", ".join([":x a :A", *VALUES]),
            given(":x a :A", beyond(most, *VALUES)),
        )
        for most in range(4)
    },
    **{
        f"at most {most} of a class": Case(
            restricted(f"owl:maxQualifiedCardinality {most} ; owl:onClass :B"),
            f":x a :A, {FOUR}, :v0 a :B, :v1 a :B, :v2 a :B, :v3 a :B",
            given(":x a :A", beyond(most, *(f":x :p :v{n}, :v{n} a :B" for n in range(4)))),
        )
        for most in range(4)
    },
    "at most 2 things": Case(
        restricted("owl:maxQualifiedCardinality 2 ; owl:onClass owl:Thing"),
        f":x a :A, {FOUR}",
        given(":x a :A", beyond(2, *VALUES)),
    ),
    "perhaps disjoint": Case(
        "", f":A owl:disjointWith :B, {TYPES}", given(":A owl:disjointWith :B", A_AND_B)
    ),
    "perhaps disjoint, said both ways": Case(
        "",
        f":A owl:disjointWith :B, :B owl:disjointWith :A, {TYPES}",
        lambda world: any("disjointWith" in statement for statement in world) * A_AND_B(world),
    ),
    "perhaps functional": Case(
        "",
        f":p a owl:FunctionalProperty, {FOUR}, :y :p :v0, :y :p :v1",
        given(":p a owl:FunctionalProperty", plus(beyond(1, *VALUES), beyond(1, ":y :p :v0", ":y :p :v1"))),
    ),
    "all disjoint, in a graph with a prior": Case(
        "[] a owl:AllDisjointClasses ; owl:members (:A :B :C) .", TYPES, ANY_TWO_TYPES, graph_prior=0.7
    ),
    "a cardinality in a graph with a prior": Case(
        restricted("owl:maxCardinality 1"),
        f":x a :A, {FOUR}",
        given(":x a :A", beyond(1, *VALUES)),
        graph_prior=0.7,
    ),
    "a definition in a graph with a prior": Case(
        DEFINITION,
        ":x a :A, :x :p :v, :v a :B, :y a :C",
        follows=implying("schema, :x a :A, :x :p :v, :v a :B => :x a :C", "schema, :y a :C => :y a :A"),
        graph_prior=0.6,
    ),
    "a chain in a graph with a prior": Case(
        ":r owl:propertyChainAxiom (:p :q) .",
        ":x :p :y, :y :q :z, :y :q :w",
        follows=implying("schema, :x :p :y, :y :q :z => :x :r :z", "schema, :x :p :y, :y :q :w => :x :r :w"),
        graph_prior=0.6,
    ),
    **{
        f"{axiom} with a strength": Case(
            f"{axiom} {{| ob:strength 0.7 |}} . :B rdfs:subClassOf :C .",
            ", ".join(premise.replace("?", name) for name in (":x", ":y")),
            follows=implying(
                *(
                    f"{premise}, fires? => {conclusion}".replace("?", name)
                    for name in (":x", ":y")
                    for conclusion in conclusions
                )
            ),
            hidden=(("fires:x", 0.7), ("fires:y", 0.7)),
        )
        for axiom, premise, *conclusions in (
            (":A rdfs:subClassOf :B", "? a :A", "? a :B", "? a :C"),
            (":A owl:equivalentClass :B", "? a :A", "? a :B", "? a :C"),
            (":p rdfs:domain :B", "? :p :v", "? a :B", "? a :C"),
            (":p owl:inverseOf :q", "? :p :v", ":v :q ?"),
            (":p owl:equivalentProperty :q", "? :p :v", "? :q :v"),
            (":p a owl:SymmetricProperty", "? :p :v", ":v :p ?"),
            (":r owl:propertyChainAxiom (:p :q)", "? :p ?1, ?1 :q :v", "? :r :v"),
        )
    },
}


def assert_matches_enumeration(kb, case):
    worlds = list(case.worlds())
    total = sum(weight for _, weight in worlds)

    def probability(combine, statements):
        return sum(weight for world, weight in worlds if combine(s in world for s in statements)) / total

    statements = sorted({statement for world, _ in worlds for statement in world if " " in statement})
    expected = {statement: probability(all, [statement]) for statement in statements}
    assert {s: confidence(kb, s) for s in statements} == pytest.approx(expected, abs=WITHIN)
    pairs = list(combinations(statements, 2))
    for event in [statements, *Random(0).sample(pairs, min(6, len(pairs)))]:
        triples = [statement.replace(" a ", " rdf:type ").split() for statement in event]
        assert joint(kb, *triples) == pytest.approx(probability(all, event), abs=WITHIN), event
        assert any_holds(kb, *triples) == pytest.approx(probability(any, event), abs=WITHIN), event


@pytest.mark.parametrize("name", CASES)
def test_confidences_and_joint_functions_after_loading(name):
    case = CASES[name]
    kb = loaded("\n".join(case.statements()))
    case.load_schema(kb)
    assert_matches_enumeration(kb, case)


@pytest.mark.parametrize("name", CASES)
def test_and_after_facts_come_and_go(name):
    case = CASES[name]
    with always_incremental():
        case.load_schema(kb := loaded(""))
        for statement in case.statements():
            kb.update(f"INSERT DATA {{ {statement} }}")
        fact = Random(name).choice(list(case.priors))
        kb.update(f"DELETE DATA {{ {fact} }}")
        kb.update(f"INSERT DATA {{ {fact} {{| ob:prior {case.priors[fact]} |}} }}")
        assert_matches_enumeration(kb, case)


@pytest.mark.parametrize(
    ("name", "axiom"),
    [("disjoint classes", ":A owl:disjointWith :B"), ("functional", ":p a owl:FunctionalProperty")],
)
def test_a_doubted_constraint_counts_as_far_as_it_is_believed(name, axiom):
    case = CASES[name]
    kb = loaded("\n".join([case.schema, *case.statements()]))
    constrained = {fact: confidence(kb, fact) for fact in case.priors}

    kb.vote(*axiom.split(), False, by="ana")
    believed = confidence(kb, axiom)
    assert 0.01 < believed < 0.99
    for fact, prior in case.priors.items():
        mixture = believed * constrained[fact] + (1 - believed) * prior
        assert confidence(kb, fact) == pytest.approx(mixture, abs=WITHIN)

    kb.vote(*axiom.split(), False, by="ben", kind="verdict")
    assert {fact: confidence(kb, fact) for fact in case.priors} == pytest.approx(case.priors, abs=WITHIN)


@pytest.mark.parametrize("name", ["disjoint classes", "functional", "at most 1", "forbidden"])
def test_the_setting_rdfs_keeps_only_the_users_constraints(name):
    case = CASES[name]
    kb = loaded("\n".join([case.schema, *case.statements()]))
    kb.configure(rules="rdfs")
    assert_matches_enumeration(kb, case if name == "forbidden" else Case(case.schema, case.facts))
    kb.configure(rules="owl-sameas")
    assert_matches_enumeration(kb, case)
