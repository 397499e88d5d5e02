"""Which of the knowledge base's graphs each of rdflib's contexts stands for."""

from typing import Any

from rdflib import BNode, ConjunctiveGraph, Dataset, Graph, URIRef
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID

from oxibelief import vocabulary as v
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.change import ANY
from oxibelief.rdf.terms import read_term


class Contexts:
    """The first graph to use a store owns it. Its blank node stands for no named graph, as all others do."""

    def __init__(self) -> None:
        self._owner: Graph | None = None
        self._is_settled = False
        self._aliases: dict[Any, str] = {DATASET_DEFAULT_GRAPH_ID: v.DEFAULT_GRAPH}
        self.default_identifier: URIRef | BNode = DATASET_DEFAULT_GRAPH_ID

    @property
    def has_owner(self) -> bool:
        return self._is_settled or self._owner is not None

    def belong_to(self, owner: Graph) -> None:
        """It may be only half made, so it is not looked at yet."""
        self._owner = owner

    def graph(self, context: Any, kb: KnowledgeBase) -> str:
        """The name of a context's graph, or ANY for the whole knowledge base."""
        if self._owner is not None:
            self._settle(self._owner, kb)
        if context is None:
            return ANY
        identifier = _identifier(context)
        return self._aliases[identifier] if identifier in self._aliases else read_term(identifier, {})

    def _settle(self, owner: Graph, kb: KnowledgeBase) -> None:
        identifier = _identifier(owner)
        if isinstance(identifier, BNode) and f"_:{identifier}" not in map(str, kb.reader().user_graphs()):
            if isinstance(owner, ConjunctiveGraph):
                self._aliases[identifier], self.default_identifier = v.DEFAULT_GRAPH, identifier
            else:
                self._aliases[identifier] = ANY
        self._owner, self._is_settled = None, True


def _identifier(context: Any) -> Any:
    """That of the graph that a triple is added to."""
    if isinstance(context, Dataset):
        return DATASET_DEFAULT_GRAPH_ID
    if isinstance(context, ConjunctiveGraph):
        return context.default_context.identifier
    return context.identifier if isinstance(context, Graph) else context
