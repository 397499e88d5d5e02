from urllib.parse import quote
from xml.etree import ElementTree

import pytest
from pyoxigraph import RdfFormat, parse
from rdflib import RDF, Graph, Literal, URIRef
from rdflib.compare import isomorphic

from tests.server.harness import ballot

EVERYTHING = "CONSTRUCT WHERE { ?s ?p ?o }"
BROWSER = "text/html, application/xml;q=0.9, */*;q=0.8"


def put(client, turtle):
    client.update("DROP ALL").json()
    assert client.send("PUT", "/store?default", turtle, "text/turtle").status == 204


@pytest.mark.parametrize(
    "triples",
    [
        "<a:s> a <http://example.org/123> .",
        "<a:s> a <http://example.org/> ; <http://example.org/p> [ <http://example.org/p> [] ] .",
        r'<a:s> <http://example.org/p> "two\r\nlines <&>" .',
    ],
)
def test_rdf_xml_holds_the_same_graph(client, triples):
    put(client, triples)
    xml = {"accept": "application/rdf+xml"}
    for answer in (client.get("/store?default", **xml), client.query(EVERYTHING, **xml)):
        assert isomorphic(Graph().parse(data=answer.content, format="xml"), Graph().parse(data=triples))


def test_csv_results_quote_an_iri_with_a_comma(client, server, cli):
    query = "SELECT (<a:Paris,_Texas> AS ?place) (1 AS ?rank) {}"
    for table in (
        client.query(query, accept="text/csv").text,
        cli("query", server.folder, query, "--format=csv").stdout,
    ):
        assert table.splitlines() == ["place,rank", '"a:Paris,_Texas",1']


def test_xml_results_keep_a_carriage_return(client):
    answer = client.query(r'SELECT ("a\r\nb" AS ?text) {}', accept="application/sparql-results+xml")
    assert ElementTree.fromstring(answer.content).find(".//{*}literal").text == "a\r\nb"


@pytest.mark.parametrize(
    ("triples", "query"),
    [
        ("<a:s> <http://example.org/123> 1 .", EVERYTHING),
        (r'<a:s> <http://example.org/p> "\u0007" .', EVERYTHING),
        (r'<a:s> <http://example.org/p> "\u0007" .', "SELECT * { ?s ?p ?o }"),
    ],
)
def test_what_xml_cannot_hold_comes_in_another_format_or_is_refused(client, triples, query):
    put(client, triples)
    refusal, other = (client.query(query, accept=accept) for accept in ("application/xml", BROWSER))
    assert refusal.status == 406 and "XML" in refusal.text
    assert other.status == 200 and "a:s" in other.text and "xml" not in other.headers["Content-Type"]


def test_annotations_are_served_as_json_ld_and_can_be_put_back(client):
    put(client, '<a:s> <a:p> "båt"@sv--ltr ~ <a:r> {| <urn:oxibelief:score> 0.25 |} .')
    client.vote(ballot("<a:s>", "<a:p>", 1, vote=True, by="ana")).json()
    before = set(parse(client.get("/store").content, RdfFormat.N_QUADS))
    json_ld = {"accept": "application/ld+json"}
    for url in ("/store?default", "/store"):
        content = client.get(url, **json_ld).content
        assert (URIRef("a:r"), RDF.subject, URIRef("a:s")) in Graph().parse(data=content, format="json-ld")
        assert client.send("PUT", url, content, "application/ld+json").status == 204
        assert set(parse(client.get("/store").content, RdfFormat.N_QUADS)) == before
    for answer in (
        client.get(f"/store?graph={quote('urn:oxibelief:feedback')}", **json_ld),
        client.query("CONSTRUCT WHERE { ?r ob:vote true ; rdf:reifies ?t }", **json_ld),
    ):
        assert (None, RDF.object, Literal(1)) in Graph().parse(data=answer.content, format="json-ld")
