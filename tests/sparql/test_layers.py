"""Only the patterns that ask for annotations see them."""

import pytest

from oxibelief import KnowledgeBase
from oxibelief.rdf.terms import short
from tests.core.support import rows, turtle

DATA = """
:Skiff rdfs:subClassOf :Boat .
:wren a :Skiff ~ :claim {| :source :log |} .
:kite a :Boat .
"""
WREN = [":wren", "rdf:type", ":Skiff"]


@pytest.fixture(scope="module")
def boats():
    with KnowledgeBase() as kb:
        kb.load(turtle(DATA))
        kb.vote(*WREN, True, by="ana")
        yield kb


@pytest.mark.parametrize(
    "other",
    [
        "",
        "FILTER NOT EXISTS { ?s rdf:subject ?x }",
        "FILTER(!EXISTS { ?s ob:vote ?x })",
        "MINUS { ?s ob:confidence ?x }",
        "OPTIONAL { ?s ob:reliability ?x }",
        "OPTIONAL { << ?s ?p ?o >> ob:vote ?x }",
        "ob:run ob:converged ?x",
        "VALUES (?s ?x) { (UNDEF ob:vote) } ?r ?x true",
        "FILTER NOT EXISTS { VALUES ?p { ob:vote } ?s ?p ?x }",
        "{ SELECT (COUNT(*) AS ?x) { ?s ob:confidence ?o } }",
        "BIND(ob:statement(?s, ?p, ?o) AS ?r) ?r ob:confidence ?x",
        "OPTIONAL { ?r ob:vote true GRAPH ?g { ?s ?p ?o } }",
    ],
)
def test_another_pattern_adds_nothing_to_the_statements(boats, other):
    assert rows(boats, f"SELECT ?s ?p ?o {{ ?s ?p ?o . {other} }}") == rows(
        boats, "SELECT ?s ?p ?o { ?s ?p ?o }"
    )
    assert len(rows(boats, f"SELECT * {{ ?s ?p ?o . {other} }}")) == 4


@pytest.mark.parametrize("also", ["", "{| ob:confidence ?c |}"])
@pytest.mark.parametrize(
    "reified", ["?r rdf:reifies <<( ?s a ?o )>>", "?s a ?o ~", "<< ?s a ?o >> ?k ?v", "?s a ?o {| ?k [] |}"]
)
def test_the_plugins_own_reifiers_do_not_count_as_the_users(boats, reified, also):
    query = f"SELECT ?s ?o {{ ?s a ?o {also} FILTER NOT EXISTS {{ {reified} }} }}"
    assert rows(boats, query) == [(":kite", ":Boat"), (":wren", ":Boat")]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("?r ob:by ?who ; ?x ?o", ["ob:at", "ob:by", "ob:vote", "rdf:reifies"]),
        ("?r ?x ?o FILTER EXISTS { ?r ob:vote true }", ["ob:at", "ob:by", "ob:vote", "rdf:reifies"]),
        (
            "{ ?r ob:vote false } UNION { ?r rdf:reifies ?t ; :source :log } ?r ?x ?o",
            [":source", "rdf:reifies"],
        ),
        ("{ SELECT (?q AS ?r) { ?q rdf:reifies [] ; :source [] } } ?r ?x ?o", [":source", "rdf:reifies"]),
        ("{ ?r ob:vote false } UNION { ?r ?x ?o }", ["rdf:type"] * 3 + ["rdfs:subClassOf"]),
        ("VALUES ?t { <<( :wren a :Skiff )>> } :claim ?x ?t", ["rdf:reifies"]),
        ("GRAPH ob:derivations { ?d ob:premise ?r } ?r rdf:reifies <<( ?x ?p ?o )>>", [":Skiff", ":wren"]),
        (
            "?r ob:vote ?v ; rdf:reifies <<( ?x ?p ?o )>> LATERAL { ?x ?p ?o {| ob:confidence ?c |} }",
            [":wren"],
        ),
        ("?r :source ?x OPTIONAL { ?r ob:vote ?v }", [":log"]),
        ("?r rdf:reifies <<( :kite a ?x )>> OPTIONAL { ?r ob:confidence ?c }", [":Boat"]),
        ("<< :kite a :Boat >> ob:confidence ?c ; ?x ?o", ["ob:confidence", "rdf:reifies"]),
        ("BIND(ob:statement(:kite, rdf:type, :Boat) AS ?r) ?r ?x ?o", ["ob:confidence", "rdf:reifies"]),
        ("?d ob:premise ?r . ?r rdf:reifies <<( ?x ?p ?o )>>", [":Skiff", ":wren"]),
        (
            "<< :wren a :Boat >> (^ob:conclusion/ob:premise)+/rdf:reifies <<( ?x ?p ?o )>>",
            [":Skiff", ":wren"],
        ),
    ],
)
def test_a_pattern_asks_through_its_subject(boats, pattern, expected):
    assert rows(boats, f"SELECT ?x {{ {pattern} }}") == [(name,) for name in expected]


@pytest.mark.parametrize(
    ("query", "properties"),
    [
        ("DESCRIBE :claim", ["rdf:reifies", ":source"]),
        ("DESCRIBE ?r { :wren a :Skiff ~ ?r {| :source [] |} }", ["rdf:reifies", ":source"]),
        ("DESCRIBE ?s { ?s ?p :log }", []),
        ("DESCRIBE :wren", ["rdf:type", "rdf:type"]),
        ("DESCRIBE ?r { :kite a :Boat ~ ?r {| ob:confidence [] |} }", ["rdf:reifies", "ob:confidence"]),
    ],
)
def test_describe_takes_in_annotations(boats, query, properties):
    found = [short(str(triple.predicate), boats.prefixes) for triple in boats.query(query)]
    assert sorted(found) == sorted(properties)


def test_a_triple_in_two_default_graphs_counts_once(kb):
    kb.load(turtle(":g { :a :p :b, :c } :h { :a :p :b }"))
    assert rows(kb, "SELECT (COUNT(*) AS ?n) FROM :g FROM :h { ?s ?p [] }") == [("2",)]
    assert rows(kb, "SELECT * FROM :g FROM :h { [] :p [] BIND(1 AS ?x) }") == [("1",), ("1",)]
    assert len(list(kb.query("DESCRIBE :a FROM :g FROM :h"))) == 2
    kb.update("INSERT { :all :n ?n } USING :g USING :h WHERE { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } }")
    assert rows(kb, "SELECT ?n { :all :n ?n }") == [("2",)]
