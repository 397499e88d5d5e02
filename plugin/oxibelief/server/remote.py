"""A knowledge base that a running server holds, for commands that are run on its folder."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from http.client import HTTPConnection, HTTPException
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from psutil import pid_exists
from pyoxigraph import QueryResultsFormat, RdfFormat, Store, parse, parse_query_results

from oxibelief.errors import ForbiddenError, InputError, StoreError
from oxibelief.server.records import from_json
from oxibelief.settings import Settings, parse_threshold
from oxibelief.sparql.query import Results
from oxibelief.store.disk.address import read_address

if TYPE_CHECKING:
    from oxibelief.curation.explanation import Explanation
    from oxibelief.curation.findings import Findings
    from oxibelief.curation.review import ReviewItem
    from oxibelief.store.status import Status
    from oxibelief.store.transfer.loading import LoadReport

_ERRORS = {400: InputError, 403: ForbiddenError, 404: InputError}
_OWN_STREAMS = ("/dev/stdin", "/dev/fd/", "/proc/self/")
_RESULTS = f"{QueryResultsFormat.JSON.media_type}, {RdfFormat.N_TRIPLES.media_type}"


class Outcome(NamedTuple):
    added: int
    removed: int
    notes: list[str]


class RemoteKnowledgeBase:
    """The methods mean what those of KnowledgeBase do, within the server's limits."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token

    @staticmethod
    def holding(folder: Path) -> "RemoteKnowledgeBase | None":
        """The server that holds this folder, if one does and answers."""
        if (address := read_address(folder)) and pid_exists(address.pid):
            remote = RemoteKnowledgeBase(address.url, address.token)
            with suppress(ValueError, KeyError, StoreError, ForbiddenError):
                return remote if remote.prefixes else None
        return None

    @cached_property
    def prefixes(self) -> Mapping[str, str]:
        return dict(self._get("configuration")["prefixes"])

    @property
    def settings(self) -> Settings:
        return Settings(**self._get("configuration")["settings"])

    def query(
        self, text: str, *, min_confidence: float | None = None, allow_network: bool = False
    ) -> Results:
        """Whether SERVICE is allowed is up to the server."""
        view = "" if min_confidence is None else f"above/{parse_threshold(min_confidence)}/"
        media_type, content = self._send(f"{view}sparql", text.encode(), "application/sparql-query")
        if media_type != RdfFormat.N_TRIPLES.media_type:
            return parse_query_results(content, QueryResultsFormat.JSON)
        triples = Store()
        triples.extend(parse(content, RdfFormat.N_TRIPLES))
        return triples.query("CONSTRUCT WHERE { ?s ?p ?o }")

    def update(self, text: str, *, allow_network: bool = False) -> Outcome:
        return Outcome(**json.loads(self._send("update", text.encode(), "application/sparql-update")[1]))

    def vote(
        self, subject: str, predicate: str, object: str, value: Any, *, by: str, kind: str = "vote"
    ) -> Outcome:
        self._post(
            "votes", {"subject": subject, "predicate": predicate, "object": object, kind: value, "by": by}
        )
        return Outcome(0, 0, [])

    def confidence(self, subject: str, predicate: str, object: str) -> float | None:
        found: float | None = self._post("confidence", [subject, predicate, object])
        return found

    def load(self, *sources: str | PathLike[str], **options: Any) -> "LoadReport":
        """The server reads the files itself."""
        from oxibelief.store.transfer.loading import LoadReport

        if any(source == "-" or str(source).startswith(_OWN_STREAMS) for source in sources):
            raise InputError(
                f"The server at {self._url} holds the store, and cannot read a pipe; give it a file"
            )
        paths = [str(Path(source).absolute()) for source in sources]
        return LoadReport(**self._post("load", {"paths": paths, "options": options}))

    def configure(self, **settings: Any) -> Outcome:
        return Outcome(**self._post("configuration", settings))

    def status(self) -> "Status":
        from oxibelief.store.status import Status

        return Status(**self._get("status"))

    def explain(self, subject: str, predicate: str, object: str) -> "Explanation":
        from oxibelief.curation.explanation import Explanation

        found: Explanation = from_json(Explanation, self._post("explain", [subject, predicate, object]))
        return found

    def review(self, limit: int = 50, *, by: str | None = None) -> "list[ReviewItem]":
        from oxibelief.curation.review import ReviewItem

        return [from_json(ReviewItem, item) for item in self._post("review", {"limit": limit, "by": by})]

    def check(self) -> "Findings":
        from oxibelief.curation.findings import Findings

        found: Findings = from_json(Findings, self._get("check"))
        return found

    def refresh(self) -> int:
        return int(self._post("refresh", None))

    def backup(self, target: str | PathLike[str]) -> None:
        self._post("backup", str(Path(target).absolute()))

    def _get(self, route: str) -> Any:
        return json.loads(self._send(route, None, "")[1])

    def _post(self, route: str, content: Any) -> Any:
        return json.loads(self._send(route, json.dumps(content).encode(), "application/json")[1])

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
