"""A knowledge base that a running server holds, for commands that are run on its folder."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from psutil import pid_exists
from pyoxigraph import QueryResultsFormat, RdfFormat, Store, parse, parse_query_results

from oxibelief.errors import ForbiddenError, InputError, StoreError
from oxibelief.server import spooling
from oxibelief.server.operations import OPERATIONS, Operation, Outcome
from oxibelief.server.records import from_json
from oxibelief.settings import Settings, parse_threshold
from oxibelief.sparql.query import Results
from oxibelief.store.disk.address import read_address

_ERRORS = {400: InputError, 403: ForbiddenError, 404: InputError}
_RESULTS = f"{QueryResultsFormat.JSON.media_type}, {RdfFormat.N_TRIPLES.media_type}"


class RemoteKnowledgeBase:
    """It has a method for each of the operations. All mean what those of KnowledgeBase do."""

    def __init__(self, url: str, token: str, folder: Path) -> None:
        self._url, self._token, self._folder = url, token, folder

    @staticmethod
    def holding(folder: Path) -> "RemoteKnowledgeBase | None":
        """The server that holds this folder, if one does and answers."""
        if (address := read_address(folder)) and pid_exists(address.pid):
            remote = RemoteKnowledgeBase(address.url, address.token, folder.absolute())
            with suppress(ValueError, KeyError, StoreError, ForbiddenError):
                return remote if remote.prefixes else None
        return None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in OPERATIONS:
            raise AttributeError(f"A server does not offer {name}")
        return partial(self._call, OPERATIONS[name])

    @cached_property
    def prefixes(self) -> Mapping[str, str]:
        return dict(self._configuration()["prefixes"])

    @property
    def settings(self) -> Settings:
        return Settings(**self._configuration()["settings"])

    def query(
        self, text: str, *, min_confidence: float | None = None, allow_network: bool = False
    ) -> Results:
        """SPARQL goes by its own protocol, within the server's limits. So SERVICE is up to the server."""
        view = "" if min_confidence is None else f"above/{parse_threshold(min_confidence)}/"
        media_type, content = self._send(f"{view}sparql", text.encode(), "application/sparql-query")
        if media_type != RdfFormat.N_TRIPLES.media_type:
            return parse_query_results(content, QueryResultsFormat.JSON)
        triples = Store()
        triples.extend(parse(content, RdfFormat.N_TRIPLES))
        return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")

    def update(self, text: str, *, allow_network: bool = False) -> Outcome:
        return Outcome(**json.loads(self._send("update", text.encode(), "application/sparql-update")[1]))

    def _call(self, operation: Operation, /, *arguments: Any, **keywords: Any) -> Any:
        signature = operation.signature
        given = signature.bind(*arguments, **keywords).arguments
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                given |= given.pop(name, {})
        with ExitStack() as stack:
            for files, spool in (
                (operation.reads_from, spooling.to_read),
                (operation.writes_to, spooling.to_write),
            ):
                if files:
                    shared = [stack.enter_context(spool(each, self._folder)) for each in _each(given[files])]
                    given[files] = shared if isinstance(given[files], tuple) else shared[0]
            _, content = self._send(f"api/{operation.name}", json.dumps(given).encode(), "application/json")
        return from_json(signature.return_annotation, json.loads(content))

    def _configuration(self) -> Any:
        return json.loads(self._send("api/settings", None, "")[1])

    def _send(self, route: str, body: bytes | None, content_type: str) -> tuple[str, bytes]:
        url = urlsplit(self._url)
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type, "Accept": _RESULTS}
        connection = HTTPConnection(url.netloc)
        try:
            connection.request("GET" if body is None else "POST", f"{url.path}/owner/{route}", body, headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, HTTPException) as error:
            raise StoreError(f"The server at {self._url} did not finish its answer: {error!r}") from None
        finally:
            connection.close()
        if response.status != 200:
            raise _ERRORS.get(response.status, StoreError)(content.decode(errors="replace").strip())
        return response.headers.get_content_type(), content


def _each(files: Any) -> tuple[Any, ...]:
    return files if isinstance(files, tuple) else (files,)
