"""The SWRL rules that Protégé saves."""

import pytest

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import short
from oxibelief.store.evidence.user_rules import user_rules
from tests.core.support import PREFIXES, turtle
from tests.own_rules.swrl import HEADER, atom, imp


def rules(kb):
    def shown(terms):
        return " ".join(term if term[0] == "?" else short(term, PREFIXES) for term in terms)

    tables = kb.tables
    return [
        f"{' . '.join(map(shown, (*rule.premises, *rule.unequal)))} -> {shown(rule.conclusion or ())}"
        for rule in user_rules(tables.quads, tables.terms, tables.configuration)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            ":A(?x) ^ :p(?x,?y) -> :B(?y) ^ :q(?y,:a)",
            ["?x rdf:type :A . ?x :p ?y -> ?y rdf:type :B", "?x rdf:type :A . ?x :p ?y -> ?y :q :a"],
        ),
        (':age(?x,"03"^^xsd:int) -> :A(?x)', ["?x :age 3 -> ?x rdf:type :A"]),
        (":p(?x,?y) ^ differentFrom(?x,?y) ->", ["?x :p ?y . ?x ?y -> "]),
        (
            ":p(?x,?y) ^ owl:differentFrom(?y,:a) -> differentFrom(?x,?y)",
            ["?x :p ?y . ?y :a -> ?x owl:differentFrom ?y"],
        ),
        (":p(?x,?y) -> sameAs(?x,?y)", ["?x :p ?y -> ?x owl:sameAs ?y"]),
        (":A(?x) ^ sameAs(?x,?y) -> :A(?y)", ["?x rdf:type :A . ?x owl:sameAs ?y -> ?y rdf:type :A"]),
        (
            ":p(?x,?y) ^ sameAs(?y,:a) -> :A(?x)",
            ["?x :p ?y . ?y owl:sameAs :a -> ?x rdf:type :A", "?x :p :a -> ?x rdf:type :A"],
        ),
        ("owl:Thing(?x) ^ :p(?x,:x) -> :q(:x,?x)", ["?x :p ?x_ -> ?x_ :q ?x"]),
        (
            "[swrl:propertyPredicate [owl:inverseOf :p]; swrl:argument1 var:x; swrl:argument2 :a] -> :A(?x)",
            [":a :p ?x -> ?x rdf:type :A"],
        ),
    ],
)
def test_plain_atoms(kb, text, expected):
    notes = kb.load(turtle(HEADER + imp(text) + imp(":A(?x) -> :Never(?x)", enabled="false"))).notes
    assert (rules(kb), [note for note in notes if "SWRL" in note]) == (expected, [])


@pytest.mark.parametrize(
    ("other", "named"),
    [
        ("[ a swrl:BuiltinAtom ; swrl:builtin swrlb:lessThan ; swrl:arguments (var:y 3) ]", "swrlb:lessThan"),
        ("[ a swrl:DataRangeAtom ; swrl:dataRange xsd:integer ; swrl:argument1 var:y ]", "data range"),
        ("[ swrl:classPredicate [ owl:unionOf (:A :B) ] ; swrl:argument1 var:x ]", "class expression"),
        ("differentFrom(?x,?z)", "binds ?z"),
        ("[ a swrl:ClassAtom ; swrl:classPredicate :A ]", "0 values of swrl:argument1"),
    ],
)
def test_an_ontology_with_other_swrl_loads_and_names_the_rule(kb, other, named):
    report = kb.load(turtle(HEADER + imp(f":p(?x,?y) ^ {other} -> :A(?x)", "odd") + imp(":A(?x) -> :B(?x)")))
    [note] = [note for note in report.notes if "SWRL" in note]
    assert '"odd"' in note and named in note
    assert rules(kb) == ["?x rdf:type :A -> ?x rdf:type :B"]
    assert kb.query(f"ASK {{ ?rule rdfs:label 'odd' ; <{v.SWRL}body> [] }}")


def test_a_list_of_atoms_that_loops_is_named_under_any_rules(kb):
    kb.configure(rules="rdfs")
    text = f":r swrl:body _:c ; swrl:head () . _:c rdf:first {atom(':A(?x)')} ; rdf:rest _:c ."
    assert "limit of 100 atoms" in " ".join(kb.load(turtle(HEADER + text)).notes)
