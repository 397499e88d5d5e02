from rdflib import Graph
from rdflib.compare import isomorphic

from tests.server.harness import FLEET, ballot

FLEET_URL = "/data?graph=http%3A%2F%2Fexample.org%2Ffleet"


def test_a_graph_comes_back_as_it_was_put(client):
    answer = client.get(FLEET_URL, accept="application/rdf+xml")
    assert isomorphic(Graph().parse(data=answer.content, format="xml"), Graph().parse(data=FLEET))
    assert client.ask(":wren a :Boat")


def test_put_replaces_post_adds_and_delete_removes(client):
    triple = "<http://example.org/auk> a <http://example.org/{}> ."
    assert client.send("PUT", FLEET_URL, triple.format("Yawl"), "text/turtle").status == 204
    assert client.send("POST", FLEET_URL, triple.format("Ketch"), "text/turtle").status == 204
    assert len(client.rows("SELECT * { ?s ?p ?o }")) == 2
    assert [client.send(method, FLEET_URL).status for method in ("DELETE", "HEAD", "DELETE")] == [
        204,
        404,
        404,
    ]
    assert not client.ask("?s ?p ?o")


def test_an_empty_graph_exists(client):
    assert client.get("/store/empty").status == 404
    assert client.send("PUT", "/store/empty", "", "text/turtle").status == 201
    assert client.get("/store/empty").status == 200


def test_posting_to_the_store_makes_a_graph(client, server):
    location = client.send("POST", "/store", "<a:s> <a:p> [] .", "text/turtle").headers["Location"]
    assert "<a:s>" in client.get(location.removeprefix(server.url)).text


def test_a_dump_can_be_put_back_and_the_votes_stay(client):
    client.vote(ballot(vote=False, by="ana")).json()
    dump = client.get("/store")
    client.update("INSERT DATA { :a :b :c }").json()
    assert client.send("PUT", "/store", dump.content, dump.headers["Content-Type"]).status == 204
    assert sorted(client.get("/store").text.splitlines()) == sorted(dump.text.splitlines())
    assert client.ask("?r ob:vote false")


def test_a_refused_request_changes_nothing(client):
    before = client.get("/store").text
    bad = "<a:s> <a:p> 1 .\n<a:s> <a:p> 2 .\n<a:s> <a:p> <a b> ."
    for answer, status, message in (
        (client.send("PUT", FLEET_URL, bad, "text/turtle"), 400, "line 3"),
        (client.send("PUT", FLEET_URL, bad, "image/png"), 415, "image/png"),
        (client.send("PUT", FLEET_URL, "<a:g> { <a:s> <a:p> 1 }", "application/trig"), 400, "named graphs"),
        (client.send("PUT", "/store", "<a:s> <a:p> 1 .", "text/turtle"), 400, "Name the graph"),
        (client.send("DELETE", "/store?grahp=a:b"), 400, "grahp"),
        (client.send("DELETE", f"{FLEET_URL}&default"), 400, "more than one"),
    ):
        assert answer.status == status and message in answer.text
    assert client.get("/store").text == before
