"""What a query runs against."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from pyoxigraph import BlankNode, NamedNode, Store

from oxibelief import vocabulary as v
from oxibelief.errors import OxibeliefError
from oxibelief.rdf.terms import to_graph


class Scope(Protocol):
    """One generation of a knowledge base."""

    @property
    def store(self) -> Store: ...
    @property
    def prefixes(self) -> Mapping[str, str]: ...
    @property
    def functions(self) -> Mapping[NamedNode, Callable[..., Any]]: ...
    @property
    def aggregates(self) -> Mapping[NamedNode, Callable[[], Any]]: ...
    def user_graphs(self) -> Sequence[NamedNode | BlankNode]: ...


def has_graph(store: Store, graph: str) -> bool:
    """The graphs that the plugin keeps exist even while they are empty."""
    return not graph or not v.is_user_graph(graph) or store.contains_named_graph(to_graph(graph))


@contextmanager
def watched(scope: Scope) -> Iterator[Scope]:
    """The same scope, but the block fails if a function did. Oxigraph would carry on with it unbound."""
    watcher = _Watcher(scope)
    yield watcher
    if watcher.failure is None:
        return
    name, error = watcher.failure
    if not isinstance(error, Exception) or isinstance(error, OxibeliefError):
        raise error
    raise OxibeliefError(f"The function {name} failed: {error!r}") from error


class _Watcher:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.store, self.prefixes, self.user_graphs = scope.store, scope.prefixes, scope.user_graphs
        self.failure: tuple[NamedNode, BaseException] | None = None

    @property
    def functions(self) -> dict[NamedNode, Callable[..., Any]]:
        return {name: self._watch(name, function) for name, function in self._scope.functions.items()}

    @property
    def aggregates(self) -> dict[NamedNode, Callable[[], Any]]:
        return {
            name: self._watch(name, partial(_Accumulator, start, partial(self._watch, name)))
            for name, start in self._scope.aggregates.items()
        }

    def _watch(self, name: NamedNode, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                return None if self.failure else function(*arguments)
            except BaseException as error:  # Ctrl-C is swallowed like any other
                self.failure = (name, error)
                return None

        return call


class _Accumulator:
    def __init__(self, start: Callable[[], Any], watch: Callable[[Any], Any]) -> None:
        inner = start()
        self.accumulate, self.finish = watch(inner.accumulate), watch(inner.finish)
