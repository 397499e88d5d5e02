"""Results that are read after their query has returned, and must still not hide a failure."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, cast

from pyoxigraph import (
    QueryBoolean,
    QueryResultsFormat,
    QuerySolutions,
    QueryTriples,
    parse_query_results,
    serialize,
)

Results: TypeAlias = QuerySolutions | QueryBoolean | QueryTriples


def checked(results: Results, check: Callable[[], None]) -> Results:
    """The same results, with `check` called before anything of them is handed over."""
    check()
    if isinstance(results, QueryBoolean):
        return results
    return cast(Results, _StandIn(results.__class__, results, check))


def finished(results: Results) -> Results:
    """The same results, computed now. Each triple comes once."""
    if isinstance(results, QueryTriples):
        return cast(Results, _StandIn(QueryTriples, dict.fromkeys(results), lambda: None))
    if isinstance(results, QueryBoolean):
        return results
    return parse_query_results(results.serialize(format=QueryResultsFormat.JSON), QueryResultsFormat.JSON)


class _StandIn:
    """pyoxigraph's results can be neither built nor subclassed, so this passes for one in `isinstance`."""

    def __init__(self, kind: type, rows: Iterable[Any], check: Callable[[], None]) -> None:
        self._kind: type = kind
        self._rows: Any = iter(rows)
        self._check = check

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    @property
    def variables(self) -> Any:
        return self._rows.variables

    def __iter__(self) -> "_StandIn":
        return self

    def __next__(self) -> Any:
        try:
            return next(self._rows)
        finally:
            self._check()

    def serialize(self, output: Any = None, format: Any = None) -> Any:
        if self._kind is QueryTriples:
            return serialize(self, output, format)
        try:
            return self._rows.serialize(output, format)
        finally:
            self._check()
