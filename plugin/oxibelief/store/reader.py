"""All that a query needs of one generation."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from pyoxigraph import BlankNode, NamedNode, Store

import oxibelief_functions
from oxibelief import vocabulary as v
from oxibelief.settings import Configuration
from oxibelief.sparql.ranked.order import Order
from oxibelief.sparql.scope import Extent
from oxibelief.store.publishing.lookup import Lookup
from oxibelief_functions import Reasoning


class Reader:
    def __init__(
        self,
        store_for: Callable[[Extent], Store],
        configuration: Configuration,
        lookup: Lookup,
        reasoning: Reasoning,
    ) -> None:
        self.store_for = store_for
        self.configuration = configuration
        self.prefixes: Mapping[str, str] = configuration.prefixes
        self.lookup = lookup
        self._reasoning = reasoning

    @property
    def store(self) -> Store:
        """With every graph up to date, which can take long after a large change. See `store_for`."""
        return self.store_for(Extent.ALL)

    @cached_property
    def views(self) -> Mapping[float, str]:
        """The graph of each configured threshold."""
        return self.configuration.settings.view_graphs

    @cached_property
    def functions(self) -> dict[NamedNode, Callable[..., Any]]:
        return oxibelief_functions.functions(self.lookup, self._reasoning)

    @cached_property
    def aggregates(self) -> dict[NamedNode, Callable[[], Any]]:
        return dict(oxibelief_functions.aggregates(self.lookup, self._reasoning))

    @property
    def order(self) -> Order:
        return self.lookup.ranking

    def user_graphs(self) -> list[NamedNode | BlankNode]:
        # Not kept, since an empty graph comes and goes within a generation.
        return [
            graph for graph in self.store_for(Extent.PROMPT).named_graphs() if v.is_user_graph(str(graph))
        ]
