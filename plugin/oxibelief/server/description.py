"""The SPARQL service description."""

from io import BytesIO

from flask import Response, request
from pyoxigraph import NamedNode, RdfFormat, parse

from oxibelief import vocabulary as v
from oxibelief.formats.serializing import write_quads
from oxibelief.server import messages
from oxibelief.server.access import may
from oxibelief.server.accounts import Role
from oxibelief.server.jobs import view_graph
from oxibelief.server.service import current_service
from oxibelief.sparql.syntax import AGGREGATES
from oxibelief_functions import SIGNATURES

_PREFIXES = {"sd": "http://www.w3.org/ns/sparql-service-description#", "ob": v.OB}
_FORMATS = (
    *("SPARQL_Results_JSON", "SPARQL_Results_XML", "SPARQL_Results_CSV", "SPARQL_Results_TSV"),
    *("Turtle", "N-Triples", "RDF_XML", "N-Quads", "TriG", "JSON-LD"),
)


def describe_service(threshold: float | None) -> Response:
    service = current_service()
    view_graph(service.configuration.settings.view_graphs, threshold)
    facts = [f"sd:endpoint {NamedNode(request.base_url)}", "sd:supportedLanguage sd:SPARQL11Query"]
    if threshold is None and may(Role.EDITOR):
        facts.append("sd:supportedLanguage sd:SPARQL11Update")
    if service.options.allow_network:
        facts.append("sd:feature sd:BasicFederatedQuery")
    facts += [f"sd:resultFormat <http://www.w3.org/ns/formats/{name}>" for name in _FORMATS]
    for iri in SIGNATURES:
        facts.append(f"sd:extension{'Aggregate' if NamedNode(iri) in AGGREGATES else 'Function'} <{iri}>")
    turtle = f"PREFIX sd: <{_PREFIXES['sd']}> [] a sd:Service ; {' ; '.join(facts)} ."
    media_type = (messages.accepted(messages.GRAPH_TYPES) or messages.GRAPH_TYPES)[0]
    format_, content = RdfFormat.from_media_type(media_type), BytesIO()
    assert format_
    write_quads(parse(turtle, RdfFormat.TURTLE), content, format_, _PREFIXES)
    return Response(content.getvalue(), mimetype=media_type)
