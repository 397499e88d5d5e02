"""What a query runs against."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, Protocol

from pyoxigraph import BlankNode, NamedNode, Store

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.calls import Calls
from oxibelief.sparql.ranked.order import Order


class Extent(IntEnum):
    """How much of a store must be up to date for a reader. Each takes in those before it, and costs more."""

    STATEMENTS = 0  # ob:statements, which a vote leaves alone
    PROMPT = 1  # the graphs that are written with every change
    ALL = 2  # with ob:beliefs and ob:derivations, which a large change leaves for later

    @staticmethod
    def of(*graphs: str) -> "Extent":
        if v.BELIEFS in graphs or v.DERIVATIONS in graphs:
            return Extent.ALL
        return Extent.STATEMENTS if graphs == (v.STATEMENTS,) else Extent.PROMPT


class Scope(Protocol):
    """One generation of a knowledge base."""

    @property
    def store_for(self) -> Callable[[Extent], Store]: ...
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
        self.store_for, self.prefixes, self.user_graphs = scope.store_for, scope.prefixes, scope.user_graphs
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
