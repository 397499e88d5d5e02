"""Reading requests and writing responses, for both protocols."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from flask import Response, request
from pyoxigraph import NamedNode
from werkzeug.datastructures import MIMEAccept
from werkzeug.exceptions import UnsupportedMediaType
from werkzeug.http import parse_accept_header

from oxibelief.errors import InputError, OxibeliefError
from oxibelief.server.worker import Reply

# In order of preference.
TABLE_TYPES = (
    "application/sparql-results+json",
    "application/sparql-results+xml",
    "text/tab-separated-values",
    "text/csv",
    "application/json",
    "application/xml",
    "text/xml",
)
DATASET_TYPES = ("application/n-quads", "application/trig", "application/ld+json")
GRAPH_TYPES = (
    "text/turtle",
    "application/n-triples",
    "application/rdf+xml",
    *DATASET_TYPES,
    "text/n3",
    "application/json",
    "application/xml",
    "text/plain",
)

# Werkzeug drops a wish with `q=.2`, which is Java's default, or with `q=1.`, which RFC 9110 allows.
_SHORT_QUALITY = re.compile(r"\bq=(\.[0-9]+|[01]\.(?![0-9]))", re.I)


class CutOffError(Exception):
    """Raised at the HTTP server, so that it drops the connection without ending the response."""


def accepted(offers: tuple[str, ...]) -> tuple[str, ...]:
    """The offers that the client takes, best first."""
    return _ranked(request.headers.get("Accept", ""), offers)


@lru_cache(maxsize=64)  # it would be a third of a small query's time
def _ranked(header: str, offers: tuple[str, ...]) -> tuple[str, ...]:
    header = _SHORT_QUALITY.sub(lambda short: f"q={float(short[1]):f}", header)
    # Parameters such as `charset` do not count against an offer.
    wishes = MIMEAccept([(wish.partition(";")[0], quality) for wish, quality in parse_accept_header(header)])
    if not wishes:
        return offers
    ranked: list[str] = []
    while best := wishes.best_match([offer for offer in offers if offer not in ranked]):
        ranked.append(best)
    return tuple(ranked)


def body_text() -> str:
    if request.mimetype_params.get("charset", "utf-8").lower() not in ("utf-8", "utf8", "us-ascii"):
        raise UnsupportedMediaType("The request must be in UTF-8")
    try:
        return request.get_data().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"The request is not UTF-8, at byte {error.start}") from None


def body_json() -> Any:
    if not request.is_json:
        raise UnsupportedMediaType("The Content-Type must be application/json")
    try:
        return json.loads(body_text())
    except (ValueError, RecursionError) as error:
        raise InputError(f"The request is not JSON: {error}") from None


def parameters(form: str = "") -> dict[str, list[str]]:
    """Those of the URL and of `form`. Flask would replace bad bytes, and so change the data."""
    try:
        return parse_qs(f"{request.query_string.decode()}&{form}", keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InputError("A parameter is not UTF-8") from None


def graph_named(iri: str) -> str:
    try:
        return str(NamedNode(iri))
    except ValueError as error:
        raise InputError(f"The graph name {iri!r} is not an absolute IRI: {error}") from None


def streamed(replies: Generator[Reply, None, None]) -> Response:
    first = next(replies)
    media_type = first.value.media_type
    if first.last:
        replies.close()
        return Response(first.value.content, mimetype=media_type)
    response = Response(_contents(first, replies), mimetype=media_type)
    response.call_on_close(replies.close)
    return response


def _contents(first: Reply, others: Generator[Reply, None, None]) -> Iterator[bytes]:
    yield first.value.content
    try:
        with closing(others):
            yield from (reply.value.content for reply in others)
    except OxibeliefError as error:
        # HTTP/1.0 cannot tell a dropped connection from the end, so also break the syntax.
        yield f'\n\n"<INCOMPLETE: {error}\n'.encode()
        raise CutOffError(str(error)) from None
