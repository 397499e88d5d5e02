"""The SPARQL 1.1 Protocol."""

from functools import partial

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import MethodNotAllowed, NotFound, UnsupportedMediaType

from oxibelief.errors import InputError
from oxibelief.server import jobs, messages
from oxibelief.server.access import is_owner, require
from oxibelief.server.accounts import Role
from oxibelief.server.description import describe_service
from oxibelief.server.service import current_service

blueprint = Blueprint("protocol", __name__)

_FORM = "application/x-www-form-urlencoded"
_DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}
# What an empty field of an HTML form sends, and what an rdflib Dataset calls its default graph.
_NO_GRAPH = ("", "urn:x-rdflib:default")

_route = partial(blueprint.route, methods=("GET", "POST"))


@_route("/above/<view>/query")
@_route("/above/<view>/sparql")
@_route("/update")
@_route("/query")
@_route("/sparql")
def endpoint(view: str | None = None) -> Response:
    try:
        threshold = None if view is None else float(view)
    except ValueError:
        raise NotFound(f"A view is named by a number, not by {view!r}") from None
    given = _parameters()
    queries, updates = given.get("query", []), given.get("update", [])
    if not queries and not updates and request.method != "POST":
        return describe_service(threshold)
    if len(queries) + len(updates) != 1:
        raise InputError("A request needs exactly one `query` or one `update`")
    if queries:
        return _query(queries[0], threshold, given)
    if request.method != "POST":
        raise MethodNotAllowed(["POST"], "An update must be sent by POST")
    if view is not None:
        raise InputError("A view only answers queries; send updates to /update")
    return _update(updates[0], given)


def _parameters() -> dict[str, list[str]]:
    if request.method != "POST":
        return messages.parameters()
    if request.mimetype == _FORM:
        return messages.parameters(messages.body_text())
    if request.mimetype not in _DIRECT:
        raise UnsupportedMediaType(f"The Content-Type must be one of {', '.join([_FORM, *_DIRECT])}")
    given = messages.parameters()
    given.setdefault(_DIRECT[request.mimetype], []).append(messages.body_text())
    return given


def _graphs(given: dict[str, list[str]], name: str) -> list[str] | None:
    return [messages.graph_named(iri) for iri in given.get(name, ()) if iri not in _NO_GRAPH] or None


def _query(text: str, threshold: float | None, given: dict[str, list[str]]) -> Response:
    service = current_service()
    options = {
        "default_graphs": _graphs(given, "default-graph-uri"),
        "named_graphs": _graphs(given, "named-graph-uri"),
        "base_iri": request.base_url,
        "allow_network": service.options.allow_network,
    }
    types = map(messages.accepted, (messages.TABLE_TYPES, messages.GRAPH_TYPES))
    # A view at another threshold has to be written, which no mere reader may cause.
    asked = is_owner() and threshold not in (None, *service.configuration.settings.view_graphs)
    job = partial(jobs.answer_query, text, threshold, next(types), next(types), options, asked=asked)
    return messages.streamed(service.read(job, service.deadline(), view=threshold if asked else None))


def _update(text: str, given: dict[str, list[str]]) -> Response:
    require(Role.EDITOR)
    service = current_service()
    options = {
        "using_graphs": _graphs(given, "using-graph-uri"),
        "using_named_graphs": _graphs(given, "using-named-graph-uri"),
        "base_iri": request.base_url,
        "allow_network": service.options.allow_network,
    }
    deadline = service.deadline()
    operations = service.call(
        partial(jobs.read_update, text, service.configuration.prefixes, options), deadline
    )
    return jsonify(service.update(operations, deadline))
