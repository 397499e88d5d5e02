import pytest
from pyoxigraph import QueryResultsFormat, QuerySolutions, QueryTriples, RdfFormat, Store, Variable

from oxibelief import KnowledgeBase, StoreError
from oxibelief.sparql.query import run_query
from tests.core.support import HEADER, confidences, rows, turtle, value

DATA = """
:Skiff rdfs:subClassOf :Boat .
:wren a :Skiff {| ob:prior 0.25 |} .
:kite a :Skiff , :Boat {| ob:vote true ; ob:by :ana, :bo |} {| ob:vote false ; ob:by :cy |} .
[] :named "Åsgård \\"II\\""@NO .
"""


@pytest.fixture
def boats(kb):
    kb.load(turtle(DATA))
    return kb


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("ob:confidence(:wren, rdf:type, :Boat)", 0.25),
        ("ob:confidence(<<( :wren a :Boat )>>)", 0.25),
        ("ob:confidence(ob:statement(:wren, rdf:type, :Boat))", 0.25),
        ("ob:entropy(:wren, rdf:type, :Boat)", pytest.approx(0.811278)),
        ("ob:entropy(:Skiff, rdfs:subClassOf, :Boat)", 0),
        ("ob:votes(:kite, rdf:type, :Boat)", 3),
        ("ob:votes(:kite, rdf:type, :Boat, true)", 2),
        ("ob:votes(<<( :kite a :Boat )>>, false)", 1),
        ("ob:votes(:wren, rdf:type, :Boat)", 0),
        ("ob:isAsserted(:wren, rdf:type, :Boat)", False),
        ("ob:isDerived(:wren, rdf:type, :Boat)", True),
        ("ob:isDerived(:wren, rdf:type, :Skiff)", False),
        ("ob:isAsserted(:kite, rdf:type, :Boat) && ob:isDerived(:kite, rdf:type, :Boat)", True),
        ("ob:jointConfidence(:wren, rdf:type, :Skiff, <<( :wren a :Boat )>>)", 0.25),
        ("ob:jointConfidence(<<( :wren a :Boat )>>, <<( :wren a :Boat )>>)", 0.25),
        ("ob:confidence(:wren, rdf:type, :Ship)", None),
        ("ob:confidence(:wren)", None),
        ("ob:isAsserted(:wren, rdf:type, :Ship)", None),
        ("ob:jointConfidence(:wren, rdf:type, :Skiff, :wren, rdf:type, :Ship)", None),
        ("ob:jointConfidence(:wren, rdf:type, :Skiff, :wren)", None),
        ("ob:votes(:kite, rdf:type, :Boat, 'perhaps')", None),
        ("ob:reliability(:nobody)", None),
    ],
)
def test_a_function_gives(boats, call, expected):
    assert value(boats, call) == expected


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * { ?s ?p ?o BIND(ob:confidence(?s, ?p, ?o) AS ?c) } ORDER BY DESC(?c) ?s ?p ?o",
        "SELECT ?s ?o { ?s ?p ?o FILTER ob:confidence(?s,?p,?o) } ORDER BY ob:confidence(?s,?p,?o)?s?o",
        "SELECT ?s ?o { ?s a ?o FILTER(0.3<ob:confidence(?s, rdf:type, ?o)) } ORDER BY ?s ?o",
        "SELECT ?c (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY (ob:confidence(?s, ?p, ?o) AS ?c) ORDER BY ?c",
        "SELECT (COALESCE(ob:confidence(:no, :such, ')'), ob:confidence(:rare, :p, 1)) AS ?c) {}",
    ],
)
def test_the_rewrite_for_speed_changes_no_answer(boats, query):
    boats.load(turtle(":rare :p 1 {| ob:prior 0.000001 |} ."))
    as_written = list(map(tuple, boats.store.query(query, **boats.query_options)))
    assert list(map(tuple, boats.query(query))) == as_written != []


def test_the_functions_agree_with_the_annotations(boats):
    query = """SELECT ?s ?p ?o { GRAPH ob:beliefs { ?r rdf:reifies <<( ?s ?p ?o )>> ; ob:confidence ?c }
        FILTER(sameTerm(?c, ob:confidence(?s, ?p, ?o)) && ?r = ob:statement(?s, ?p, ?o)) }"""
    assert rows(boats, query) == rows(boats, "SELECT ?s ?p ?o { ?s ?p ?o }")
    users = """SELECT ?u { ?u ob:reliability ?r ; ob:reliabilityOnTrue ?t ; ob:reliabilityOnFalse ?f ;
        ob:alphaOnTrue ?a ; ob:betaOnTrue ?b FILTER(ABS(?t - ?a / (?a + ?b)) < 1e-5 &&
        ?r = ob:reliability(?u) && ?t = ob:reliability(?u, true) && ?f = ob:reliability(?u, false)) }"""
    assert rows(boats, users) == [(":ana",), (":bo",), (":cy",)]


def test_any_holds_counts_a_shared_premise_once(boats):
    query = "SELECT (ob:anyHolds(<<( :wren a ?class )>>) AS ?p) { :wren a ?class }"
    assert [float(row["p"].value) for row in boats.query(query)] == [0.25]


def test_a_statement_has_the_same_iri_in_every_store(boats):
    assert (
        value(boats, "ob:statement(:wren, rdf:type, :Boat)")
        == "urn:oxibelief:statement:e048ec47f4a0526e3e2f845bd9480983"
    )


def test_results_keep_their_generation_while_votes_come_in(kb):
    kb.load(turtle("".join(f":s{n} :p :o ." for n in range(5))))
    seen = []
    for subject, confidence in kb.query("SELECT ?s (ob:confidence(?s, :p, :o) AS ?c) { ?s :p :o }"):
        kb.vote(subject, ":p", ":o", False, by="ana", kind="verdict")
        seen.append(confidence.value)
    assert seen == ["0.8"] * 5
    assert set(confidences(kb).values()) == {0}


JOINT = "?s :p :o BIND(ob:jointConfidence(?s, :p, :o, :x, :p, :y) AS ?c)"


@pytest.mark.parametrize(
    "query", [f"SELECT ?s ?p ?c {{ {JOINT} }}", f"CONSTRUCT {{ ?s :c ?c }} {{ {JOINT} }}"]
)
@pytest.mark.parametrize("closes", [False, True])
def test_functions_that_ask_the_model_keep_their_generation_too(kb, query, closes):
    kb.load(turtle(":x :p :y . " + "".join(f":s{n} :p :o ." for n in range(5))))
    seen = []
    for _, _, confidence in kb.query(query):
        kb.close() if closes else kb.vote(":x", ":p", ":y", False, by="ana", kind="verdict")
        seen.append(confidence.value)
    assert seen == ["0.64"] * 5


def test_the_functions_of_an_old_generation_never_ask_the_new_model(boats):
    old = boats.reader()
    boats.vote(":wren", "a", ":Skiff", False, by="ana")
    with pytest.raises(StoreError, match="has changed"):
        run_query(old, "SELECT (ob:reviewValue(:wren, rdf:type, :Boat) AS ?v) {}")


def test_results_with_functions_can_be_used_as_any_others(boats):
    pattern = "{ :wren a ?class BIND(ob:confidence(:wren, rdf:type, ?class) AS ?c) } LIMIT 1"
    solutions, triples = (
        boats.query(f"SELECT ?c {pattern}"),
        boats.query(f"CONSTRUCT {{ :a :b ?c }} {pattern}"),
    )
    assert isinstance(solutions, QuerySolutions) and isinstance(triples, QueryTriples)
    assert solutions.variables == [Variable("c")]
    assert solutions.serialize(format=QueryResultsFormat.CSV) == b"c\r\n0.25\r\n"
    assert b'"0.25"' in triples.serialize(format=RdfFormat.N_TRIPLES)


def test_attaching_leaves_the_users_triples_and_gives_a_plain_store_the_functions():
    store = Store()
    store.load(HEADER + DATA, RdfFormat.TURTLE)
    before = set(store)
    with KnowledgeBase(store) as kb:
        assert {quad for quad in store if "urn:oxibelief:" not in str(quad.graph_name)} == before
        query = "SELECT ?c { ?s a ?o BIND(ob:confidence(?s, rdf:type, ?o) AS ?c) FILTER(?c < 0.5) }"
        assert [row["c"].value for row in store.query(query, **kb.query_options)] == ["0.25", "0.25"]
