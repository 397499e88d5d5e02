"""The W3C's SPARQL 1.1 Protocol and Graph Store Protocol tests, run from their manifests on a real server.

python -m benchmarks.w3c DATA
"""

import sys
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolutions, parse_query_results
from rdflib import RDF, RDFS, Graph, Namespace
from rdflib.compare import isomorphic

from tests.server.harness import Server

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
HT = Namespace("http://www.w3.org/2011/http#")
CNT = Namespace("http://www.w3.org/2011/content#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")

SUITES = {"protocol": MF.ProtocolTest, "graph-store-protocol": MF.GraphStoreProtocolTest}


def headers_of(manifest, message):
    listed = manifest.value(message, HT.headers)
    fields = manifest.items(listed) if listed else ()
    return {str(manifest.value(f, HT.fieldName)): str(manifest.value(f, HT.fieldValue)) for f in fields}


def body_of(manifest, message):
    if body := manifest.value(message, HT.body):
        return str(manifest.value(body, CNT.chars)).encode(str(manifest.value(body, CNT.characterEncoding)))
    return None


def as_graph(content, content_type):
    return Graph().parse(data=content, format=content_type.partition(";")[0])


def check(manifest, expected, answer):
    allowed = {iri.partition("#")[2] for iri in manifest.objects(expected, MF.expectedStatus)}
    names = {HTTPStatus(answer.status).phrase.replace(" ", ""), f"StatusCode{answer.status // 100}xx"}
    assert names & allowed, f"status {answer.status}: {answer.text}"
    for name, value in headers_of(manifest, expected).items():
        assert answer.headers[name] == value, f"{name}: {answer.headers[name]}"
    content_type = answer.headers["Content-Type"]
    if body := body_of(manifest, expected):
        assert isomorphic(as_graph(body, content_type), as_graph(answer.content, content_type)), answer.text
    kind, truth = manifest.value(expected, MF.expectedFormat), manifest.value(expected, MF.expectedBoolean)
    if str(kind) == "RDF":
        as_graph(answer.content, content_type)
    elif kind or truth is not None:
        results = parse_query_results(answer.content, QueryResultsFormat.from_media_type(content_type))
        assert isinstance(results, QuerySolutions if str(kind) == "tabular" else QueryBoolean), answer.text
        assert truth is None or bool(results) == truth.toPython(), answer.text


def run(manifest, test, client):
    assert client.update("DROP ALL").status == 200
    for data in manifest.objects(test, UT.graphData):
        content = Path(url2pathname(urlsplit(manifest.value(data, UT.graph)).path)).read_bytes()
        target = f"/store?graph={quote(manifest.value(data, RDFS.label))}"
        assert client.send("PUT", target, content, "application/n-triples").status == 201
    location = ""
    for request in manifest.items(manifest.value(manifest.value(test, MF.action), HT.requests)):
        path = str(manifest.value(request, HT.absolutePath)).replace("$LOCATION$", location)
        path = "/store" + path[4:] if path.startswith("/gsp") else path.replace("/sparql/", "/sparql", 1)
        headers = headers_of(manifest, request)
        method, content_type = str(manifest.value(request, HT.methodName)), headers.pop("content-type", None)
        answer = client.send(method, path, body_of(manifest, request), content_type, **headers)
        expected = manifest.value(request, HT.resp)
        check(manifest, expected, answer)
        if manifest.value(expected, MF.expectedLocation):
            location = answer.headers["Location"]


def entries(manifest, kind):
    listed = {test for head in manifest.objects(None, MF.entries) for test in manifest.items(head)}
    return sorted(listed), sorted(set(manifest.subjects(RDF.type, kind)) - listed)


def main(data):
    failures = 0
    with TemporaryDirectory() as folder, Server(Path(folder, "kb")) as server:
        for suite, kind in SUITES.items():
            manifest = Graph()
            for file in Path(data, "data", "w3c", suite).glob("manifest*.ttl"):
                manifest.parse(file.absolute())
            for label, tests in zip(
                ("listed", "defined but not listed"), entries(manifest, kind), strict=True
            ):
                failed = 0
                for test in tests:
                    try:
                        with server.client() as client:
                            run(manifest, test, client)
                    except AssertionError as error:
                        failed += 1
                        print(f"FAILED {test.partition('#')[2]}: {error}")
                if tests or label == "listed":
                    print(f"{suite}, {label}: {len(tests) - failed} of {len(tests)} pass")
                    failures += failed if tests else 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
