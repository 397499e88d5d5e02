"""What a query runs against."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from pyoxigraph import BlankNode, NamedNode, Store

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.calls import Calls
from oxibelief.sparql.ranked.order import Order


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
    @property
    def order(self) -> Order: ...
    def user_graphs(self) -> Sequence[NamedNode | BlankNode]: ...


def has_graph(store: Store, graph: str) -> bool:
    """The graphs that the plugin keeps exist even while they are empty."""
    return not graph or not v.is_user_graph(graph) or store.contains_named_graph(to_graph(graph))


@contextmanager
def watched(scope: Scope) -> Iterator[Scope]:
    """The same scope, but the block fails if a function did. Oxigraph would carry on with it unbound."""
    careful = WatchedScope(scope)
    yield careful
    careful.calls.check()


class WatchedScope:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.store, self.prefixes, self.user_graphs = scope.store, scope.prefixes, scope.user_graphs
        self.calls = Calls()

    @property
    def order(self) -> Order:
        return self._scope.order

    @property
    def functions(self) -> dict[NamedNode, Callable[..., Any]]:
        return {name: self.calls.watch(name, function) for name, function in self._scope.functions.items()}

    @property
    def aggregates(self) -> dict[NamedNode, Callable[[], Any]]:
        return {
            name: self.calls.watch_aggregate(name, start) for name, start in self._scope.aggregates.items()
        }
