"""The SPARQL 1.1 Graph Store Protocol. It reads and writes graphs as they were loaded, without inference."""

import json
import uuid
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from flask import Blueprint, Response, request
from pyoxigraph import RdfFormat
from werkzeug.exceptions import NotFound, PreconditionFailed, UnsupportedMediaType
from werkzeug.urls import iri_to_uri

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.formats.selections import starting
from oxibelief.rdf.change import Change
from oxibelief.server import jobs, messages
from oxibelief.server.access import require
from oxibelief.server.accounts import Role
from oxibelief.server.service import current_service, is_large
from oxibelief.server.uploads import Upload, read_uploads
from oxibelief.sparql.scope import Extent, has_graph

blueprint = Blueprint("graph_store", __name__)

_route = partial(blueprint.route, methods=("GET", "PUT", "POST", "DELETE"))


@_route("/data/<path:path>")
@_route("/data")
@_route("/store/<path:path>")
@_route("/store")
def graphs(path: str | None = None) -> Response:
    graph = _target(path)
    service = current_service()
    if request.method in ("GET", "HEAD"):
        offers = messages.DATASET_TYPES if graph is None else messages.GRAPH_TYPES
        job = partial(jobs.dump_graph, graph, messages.accepted(offers))
        response = messages.streamed(service.read(job, service.deadline()))
        if (status := _failed_precondition(exists=True)) is None:
            return response
        response.close()
        return Response(status=status)
    require(Role.EDITOR)
    if request.method == "DELETE":
        return _write(graph, Change())

    uploads = _uploads()
    headers = {}
    if graph is None and not any(_format(upload.media_type).supports_datasets for upload in uploads):
        if request.method == "PUT":
            raise InputError("Name the graph to replace, with ?graph=IRI or ?default")
        headers["Location"] = iri_to_uri(f"{request.base_url.rstrip('/')}/{uuid.uuid4().hex}")
        graph = messages.graph_named(headers["Location"])
    base = graph[1:-1] if graph else request.base_url
    read = partial(read_uploads, uploads, graph, base, request.method == "PUT")
    response = _write(graph, service.call(read, service.deadline()))
    response.headers.update(headers)
    return response


def _target(path: str | None) -> str | None:
    """The graph that the URL names, or None for the whole store."""
    given = messages.parameters()
    named = [
        *map(messages.graph_named, given.get("graph", ())),
        *([v.DEFAULT_GRAPH] if "default" in given else []),
        *([messages.graph_named(iri_to_uri(request.base_url))] if path else []),
    ]
    if len(named) > 1:
        raise InputError("The URL names more than one graph")
    if not named and request.method in ("PUT", "DELETE"):
        # A misspelling, or a script's empty variable, must not empty the store.
        if given:
            raise InputError(f"The parameter {next(iter(given))!r} is not known; use ?graph=IRI or ?default")
        if request.path.endswith("/") or "?" in request.environ.get("REQUEST_URI", ""):
            whole = request.path.rstrip("/")
            raise InputError(f"The graph's name is empty. Give one, or use {whole} alone for every graph")
    return named[0] if named else None


def _failed_precondition(*, exists: bool) -> int | None:
    """The status of RFC 9110, section 13.2.2. Graphs have no entity tags, so only `*` can match."""
    if "If-Match" in request.headers and not (exists and request.if_match.star_tag):
        return 412
    if exists and request.if_none_match.star_tag:
        return 304 if request.method in ("GET", "HEAD") else 412
    return None


def _write(graph: str | None, change: Change) -> Response:
    from oxibelief.store.transfer.replacing import with_known_blank_nodes  # it loads numba

    replaces = request.method != "POST"
    with current_service().writing(long=replaces or is_large(change)) as kb:
        existed = graph is None or has_graph(kb.reader().store_for(Extent.PROMPT), graph)
        if request.method == "DELETE" and not existed:
            raise NotFound(f"The graph {graph} does not exist")
        if _failed_precondition(exists=existed):
            state = "exists, and has no entity tag" if existed else "does not exist"
            raise PreconditionFailed(f"The request's condition does not hold: the graph {state}")
        if replaces:
            # A dump of the store leaves the feedback out, so no request for the whole store erases it.
            graphs = (v.DEFAULT_GRAPH, *map(str, kb.reader().user_graphs())) if graph is None else (graph,)
            if any(starting(change.add, position, "_:").any() for position in (0, 2)):
                change = replace(change, add=with_known_blank_nodes(kb.tables, graphs, change.add))
            change = replace(change, drop=graphs)
        with kb.batch() as outcome:
            kb.apply(replace(change, create=(graph,)) if graph and request.method != "DELETE" else change)
    # A 204 has no body, and a proxy takes only a few kilobytes of headers.
    notes = [("Oxibelief-Note", json.dumps(note[:300])) for note in outcome.notes[-3:]]
    return Response(status=204 if existed else 201, headers=notes)


def _uploads() -> list[Upload]:
    if request.mimetype != "multipart/form-data":
        return [Upload("The request", _format(request.mimetype).media_type, request.get_data())]
    uploads = []
    for _, file in request.files.items(multi=True):
        name = file.filename or "A part"
        format_ = RdfFormat.from_extension(PurePath(name).suffix[1:]) or _format(file.mimetype)
        uploads.append(Upload(name, format_.media_type, file.read()))
    if not uploads or request.form:
        raise InputError("Every part of the form must be a file")
    return uploads


def _format(media_type: str) -> RdfFormat:
    if format_ := RdfFormat.from_media_type(media_type):
        return format_
    raise UnsupportedMediaType(f"The Content-Type {media_type!r} is not an RDF format, such as text/turtle")
