import pytest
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


@pytest.mark.parametrize("emptied", [False, True])
def test_a_dump_can_be_put_back_and_the_votes_stay(client, emptied):
    client.vote(ballot(vote=False, by="ana")).json()
    dump = client.get("/store")
    client.update("INSERT DATA { :a :b :c }").json()
    if emptied:
        assert client.send("DELETE", "/store").status == 204 and not client.ask("?s ?p ?o")
    assert client.send("PUT", "/store", dump.content, dump.headers["Content-Type"]).status == 204
    assert sorted(client.get("/store").text.splitlines()) == sorted(dump.text.splitlines())
    assert client.ask("?r ob:vote false")


@pytest.mark.parametrize("method", ["DELETE", "PUT"])
def test_an_empty_name_does_not_mean_every_graph(client, method):
    before = client.get("/store").text
    for url in (f"/store{end}" for end in ("/", "?", "?&", "/?", "?graph=", "//", "/%20")):
        assert client.send(method, url, "", "application/n-quads").status in (201, 400, 404), url
        assert client.get("/store").text == before


def test_a_request_with_a_condition_writes_only_if_it_holds(client):
    def status(method, url, **condition):
        return client.send(method, url, "<a:s> <a:p> 1 .", "text/turtle", **condition).status

    before = client.get("/store").text
    for method in ("PUT", "POST", "DELETE"):
        assert (
            status(method, FLEET_URL, if_none_match="*") == status(method, FLEET_URL, if_match='"v1"') == 412
        )
    assert status("PUT", "/store/new", if_match="*") == status("GET", FLEET_URL, if_match='"v1"') == 412
    assert status("GET", FLEET_URL, if_none_match="*") == 304 and client.get("/store").text == before
    assert [status("PUT", "/store/new", if_none_match="*") for _ in range(2)] == [201, 412]
    assert (
        status("PUT", "/store/new", if_match="*") == status("PUT", "/store/new", if_none_match='"v1"') == 204
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("document", "media_type"),
    [
        ('<a:s> <a:p> "båt" .', "text/turtle"),
        ('<a:s> <a:p> "båt" .', "application/n-triples"),
        ('{"@id": "a:s", "a:p": "båt"}', "application/ld+json"),
    ],
)
def test_a_document_may_start_with_a_byte_order_mark(client, document, media_type, encoding):
    assert client.send("PUT", FLEET_URL, document.encode(encoding), media_type).status == 204
    assert client.rows("SELECT ?o { ?s ?p ?o }") == [("båt",)]


def test_each_document_has_blank_nodes_of_its_own(client):
    def clicks(method, url, node):
        assert client.send(method, url, f"{node} a <a:Click> .", "text/turtle").status in (201, 204)
        return len(client.rows("SELECT ?click { ?click a <a:Click> }"))

    nodes = ["[]", "[]", "_:x", "_:x", f"_:{'a' * 32}", f"_:{'a' * 32}"]
    assert [clicks("POST", "/store/log", node) for node in nodes] == [1, 2, 3, 4, 5, 6]
    assert [clicks("PUT", url, "[]") for url in ("/store/a", "/store/a", "/store/b")] == [7, 7, 8]


@pytest.mark.parametrize("media_type", ["text/turtle", "application/rdf+xml", "application/ld+json"])
def test_a_blank_node_that_has_not_changed_keeps_its_votes(client, media_type):
    def is_refuted():
        return client.ask("?address :city :Ulm FILTER(ob:confidence(?address, :city, :Ulm) = 0)")

    address = "PREFIX : <http://example.org/> :b :address [ :city :Ulm ] ."
    client.send("POST", FLEET_URL, address, "text/turtle")
    verdict = "<< ?address :city :Ulm >> ob:verdict false"
    client.update(f"INSERT {{ GRAPH ob:feedback {{ {verdict} }} }} WHERE {{ ?address :city :Ulm }}").json()
    client.send("PUT", FLEET_URL, f"{address} :c :address [ :city :Bern ] .", "text/turtle")
    assert is_refuted()
    dump = client.get(FLEET_URL, accept=media_type).content
    deleted = client.send("DELETE", FLEET_URL)
    assert deleted.status == 204 and not is_refuted()
    assert "had feedback and are now gone: 1" in deleted.headers["Oxibelief-Note"]
    assert client.send("PUT", FLEET_URL, dump, media_type).status == 201 and is_refuted()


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
