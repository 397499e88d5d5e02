from urllib.parse import urlencode

import pytest
from rdflib import Dataset, Graph, Namespace, URIRef
from rdflib.plugins.stores.sparqlstore import SPARQLStore

from oxibelief.server.messages import GRAPH_TYPES, TABLE_TYPES
from oxibelief_functions import SIGNATURES
from tests.server.harness import ballot

SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
FORM = "application/x-www-form-urlencoded"
EX = "http://example.org/"


def test_requests_as_real_clients_send_them(client):
    update = urlencode({"update": 'INSERT DATA { :wren :builtIn "Åsgård" }'})
    assert client.send("POST", "/query", update, f"{FORM}; charset=UTF-8").json()["added"] == 1
    text = "SELECT ?town { :wren :builtIn ?town }"
    extras = urlencode({"format": "json", "output": "json", "results": "json", "default-graph-uri": ""})
    accept = "application/x-unknown, application/sparql-results+json;q=0.7, */*;q=0.1"
    for answer in (
        client.get(f"/sparql?{urlencode({'query': text})}&{extras}", accept=accept),
        client.send(
            "POST", f"/sparql/?{extras}", text, "application/sparql-query; charset=UTF-8", accept=accept
        ),
    ):
        assert answer.json()["results"]["bindings"] == [{"town": {"type": "literal", "value": "Åsgård"}}]


@pytest.mark.parametrize(
    ("query", "accept", "content_type"),
    [
        ("ASK {}", "*/*", "application/sparql-results+json"),
        ("ASK {}", "text/html, application/xml;q=0.9, */*;q=0.8", "application/xml"),
        ("SELECT * {}", "text/csv; charset=utf-8", "text/csv"),
        (
            "SELECT * {}",
            "application/sparql-results+json;q=0, application/*",
            "application/sparql-results+xml",
        ),
        ("ASK {}", "text/html, image/gif, *; q=.2, */*; q=.2", "application/sparql-results+json"),
        ("ASK {}", "text/csv;q=1., */*;q=.2", "text/csv"),
        ("DESCRIBE :wren", "*/*", "text/turtle"),
        ("DESCRIBE :wren", "application/sparql-results+xml, application/rdf+xml", "application/rdf+xml"),
    ],
)
def test_content_negotiation(client, query, accept, content_type):
    answer = client.query(query, accept=accept)
    assert (answer.status, answer.headers.get_content_type()) == (200, content_type)


def test_an_rdflib_dataset_sees_the_statements(client, server):
    assert Dataset(SPARQLStore(f"{server.url}/sparql")).query("ASK { :wren a :Boat }").askAnswer


def test_every_offered_format_can_be_written(client):
    for query, offers in (("SELECT * { ?s ?p ?o }", TABLE_TYPES), ("DESCRIBE :wren", GRAPH_TYPES)):
        assert all("Skiff" in client.query(query, accept=offer).text for offer in offers)


def test_bad_requests_get_one_clear_message(client):
    for answer, status, message in (
        (client.query("ASK {}", accept="text/turtle"), 406, "Accept"),
        (client.query("SELECT * {\n?s ?p }"), 400, "line 2"),
        (client.query("ASK { FILTER(ob:confidense(?s, ?p, ?o)) }"), 400, "ob:confidense"),
        (client.query(b"ASK { ?s ?p '\xff' }"), 400, "UTF-8"),
        (client.get("/sparql?query=ASK%7B%7D%23%FF"), 400, "UTF-8"),
        (client.query("ASK {}", "/sparql?default-graph-uri=a+b"), 400, "'a b'"),
        (client.get("/update?update=DROP+ALL"), 405, "POST"),
        (client.send("POST", "/sparql", "ASK {}", "text/plain"), 415, "Content-Type"),
        (client.query("ASK { SERVICE <x:y> {} }"), 403, "--allow-network"),
        (client.update("LOAD:g"), 403, "--allow-network"),
        (client.query("ASK {}", "/above/0.123/sparql"), 404, "views"),
    ):
        assert (answer.status, answer.headers.get_content_type()) == (status, "text/plain")
        assert message in answer.text and answer.text.count("\n") == 1


def test_the_service_description_lists_the_endpoint_and_functions(client, server):
    description = Graph().parse(data=client.get("/query").text, format="turtle")
    assert list(description.objects(None, SD.endpoint)) == [URIRef(f"{server.url}/query")]
    assert set(map(str, description.objects(None, SD.extensionFunction | SD.extensionAggregate))) == set(
        SIGNATURES
    )
    assert client.get("/health").json() == {"status": "ok"}


def test_a_triple_in_two_graphs_counts_once(client):
    client.update("INSERT DATA { GRAPH :register { :wren :berths 3 } }").json()
    assert client.rows("SELECT (COUNT(*) AS ?n) (SUM(?b) AS ?sum) { ?s :berths ?b }") == [("1", "3")]
    (row,) = client.rows(
        "SELECT ?c (ob:confidence(?s, :berths, ?b) AS ?d) { ?s :berths ?b {| ob:confidence ?c |} }"
    )
    assert row[0] == row[1]


def test_a_delete_reaches_named_graphs_and_consequences(client):
    kept = client.update("DELETE DATA { :wren a :Boat }").json()
    assert kept["removed"] == 0 and "follows from" in " ".join(kept["notes"])
    client.update("DELETE { ?s ?p ?o } WHERE { ?s ?p ?o FILTER(?s = :wren) }").json()
    assert not client.ask("{ :wren ?p ?o } UNION { GRAPH ?g { :wren ?p ?o } }")


def test_an_update_reads_its_earlier_operations_and_is_atomic(client):
    steps = "INSERT DATA { :auk a :Skiff } ; INSERT { ?b :floats true } WHERE { ?b a :Boat }"
    assert client.update(f"{steps} ; DROP GRAPH :missing").status == 400
    assert not client.ask("{ :auk a ?type } UNION { ?b :floats ?x }")
    assert client.update(steps).json()["added"] == 3


def test_functions_that_need_the_model_work_in_queries_and_updates(client):
    joint = "ob:jointConfidence(:wren, rdf:type, :Skiff, :wren, :berths, 3)"
    ((both,),) = client.rows(f"SELECT ({joint} AS ?c) {{}}")
    ((either,),) = client.rows("SELECT (ob:anyHolds(TRIPLE(?s, :tows, ?o)) AS ?c) { ?s :tows ?o }")
    assert (float(both), float(either)) == pytest.approx((0.64, 0.96), abs=0.02)
    client.vote(ballot(verdict=False, by="cy")).json()
    client.update(f"INSERT {{ :wren :joint ?c }} WHERE {{ BIND({joint} AS ?c) }}").json()
    assert client.ask(":wren :joint ?c FILTER(?c = 0)")


@pytest.mark.parametrize("graph", ["urn:oxibelief:beliefs", "urn:oxibelief:state", "urn:oxibelief:above:0.5"])
def test_no_route_writes_a_computed_graph(client, graph):
    updates = (
        "INSERT DATA { GRAPH ?g { :a :b :c } }",
        f"DELETE {{ GRAPH ?x {{ ?s ?p ?o }} }} WHERE {{ ?s ?p ?o BIND(IRI('{graph}') AS ?x) }}",
        "WITH ?g INSERT { :a :b :c } WHERE {}",
        *("CLEAR GRAPH ?g", "DROP SILENT GRAPH ?g", "COPY :fleet TO ?g", "MOVE ?g TO :x"),
    )
    answers = [client.update(update.replace("?g", f"<{graph}>")) for update in updates]
    answers += [
        client.send(m, f"/store?graph={graph}", "<a:> <a:> 1 .", "text/turtle")
        for m in ("PUT", "POST", "DELETE")
    ]
    answers.append(client.send("POST", "/store", f"<{graph}> {{ <a:> <a:> 1 }}", "application/trig"))
    assert {answer.status for answer in answers} == {403}


def test_a_client_that_knows_only_sparql_11_meets_no_triple_term(client):
    client.vote(ballot(vote=True, by="ana")).json()
    for query in ("SELECT * { ?s ?p ?o }", "SELECT * { GRAPH ?g { ?s ?p ?o } }"):
        assert '"triple"' not in client.query(query).text
    for answer in (
        client.query("DESCRIBE ?s { ?s ?p ?o }"),
        client.get("/store"),
        client.get("/store?default"),
    ):
        assert answer.status == 200 and "<<" not in answer.text


def test_a_view_is_always_current_and_serves_property_paths(client, server, cli):
    assert cli("config", server.folder, "views=0.5,0.9").exit_code == 0
    towed = "SELECT ?boat { :wren :tows+ ?boat } ORDER BY ?boat"
    assert client.rows(towed, "/above/0.5/sparql") == [(f"{EX}auk",), (f"{EX}tern",)]
    assert client.rows(towed, "/above/0.90/sparql") == []
    client.vote(ballot(":tern", ":tows", ":auk", verdict=False, by="cy")).json()
    assert client.rows(towed, "/above/0.5/sparql") == [(f"{EX}tern",)]
    assert client.update("DROP ALL", "/above/0.5/sparql").status == 400


def test_a_long_answer_is_streamed(client):
    answer = client.query("SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }")
    assert answer.headers["Transfer-Encoding"] == "chunked"
    assert len(answer.json()["results"]["bindings"]) == 6**4


def test_graphs_given_by_parameter_are_merged(client):
    client.update("INSERT DATA { GRAPH :register { :wren :berths 3 . :auk :berths 4 } }").json()
    graphs = urlencode([("default-graph-uri", f"{EX}{name}") for name in ("fleet", "register", "fleet")])
    counted = client.rows("SELECT (COUNT(*) AS ?n) (SUM(?b) AS ?sum) { ?s :berths ?b }", f"/sparql?{graphs}")
    assert counted == [("2", "7")]
    update = "INSERT { :fleet :total ?sum } WHERE { SELECT (SUM(?b) AS ?sum) { ?s :berths ?b } }"
    client.update(update, f"/update?{graphs.replace('default', 'using')}").json()
    assert client.ask(":fleet :total 7")
