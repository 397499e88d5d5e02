"""SPARQL as rdflib sends it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rdflib import Variable
from rdflib.query import Result

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.change import ANY
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import read_term
from oxibelief.rdflib_store.bindings import with_bindings
from oxibelief.rdflib_store.terms import to_result
from oxibelief.sparql.operations import Manage, Modify
from oxibelief.sparql.query import run_query
from oxibelief.sparql.update import parse_update


class Target(NamedTuple):
    """What stands in for the default graph."""

    graph: str | None = None  # the only one that is matched and changed, or None for the whole knowledge base
    adds_to: str = v.DEFAULT_GRAPH
    deletes_matches_from: str = ANY


@dataclass(frozen=True)
class Request:
    text: str
    prefixes: Mapping[str, str]
    base: str | None
    bindings: Mapping[str, str]

    @staticmethod
    def of(source: Any, prefixes: Mapping[str, Any], base: str | None, given: Mapping[str, Any]) -> "Request":
        if not isinstance(source, str):  # from prepareQuery or prepareUpdate, which keep their arguments
            source, prepared, base = source._original_args
            prefixes = {**prefixes, **prepared}
        bindings = {str(Variable(name)): read_term(term, {}) for name, term in given.items()}
        return Request(source, {name: str(iri) for name, iri in prefixes.items()}, base, bindings)

    def query(self, kb: KnowledgeBase, target: Target) -> Result:
        text = with_bindings(self.text, self.prefixes, self.base, self.bindings)
        graph = v.STATEMENTS if target.graph is None else target.graph
        with kb.lock:
            scope = copy(kb.reader())
            scope.prefixes = self.prefixes
            return to_result(run_query(scope, text, statements_graph=graph, base_iri=self.base))

    def update(self, kb: KnowledgeBase, target: Target) -> list[str]:
        """Returns its notes."""
        # The target is put in afterwards: in a template, a blank node that names it would mean a new one.
        default = None if target.graph is None else v.DEFAULT_GRAPH
        operations = parse_update(self.text, self.prefixes, base_iri=self.base, with_graph=default)
        with kb.batch() as outcome:
            for operation in operations:
                if isinstance(operation, Manage):
                    operation = _aimed(operation, target)
                elif isinstance(operation, Modify):
                    select = with_bindings(operation.select, {}, self.base, self.bindings)
                    operation = _confined(replace(operation, select=select), target, kb)
                change = operation.change(kb.reader())
                add = _moved(change.add, v.DEFAULT_GRAPH, target.adds_to)
                remove = _moved(change.remove, v.DEFAULT_GRAPH, target.adds_to)
                if isinstance(operation, Modify):
                    remove = _moved(remove, ANY, target.deletes_matches_from)
                kb.apply(replace(change, add=add, remove=remove))
        return outcome.notes


def _aimed(operation: Manage, target: Target) -> Manage:
    if target.graph is not None and operation.graph in ("ALL", "NAMED"):
        raise InputError(f"A single graph cannot {operation.verb} {operation.graph}; use a Dataset")
    graph, other = (name or target.adds_to for name in (operation.graph, operation.target))
    # A default graph exists even if nothing was ever put in it.
    silent = operation.silent or (graph == target.adds_to and operation.verb != "CREATE")
    return replace(operation, graph=graph, target=other, silent=silent)


def _confined(operation: Modify, target: Target, kb: KnowledgeBase) -> Modify:
    if target.graph is None or operation.with_graph or operation.default_graphs or operation.named_graphs:
        return operation
    if target.graph != v.DEFAULT_GRAPH:
        return replace(operation, with_graph=target.graph)
    named = [*map(str, kb.reader().user_graphs())]
    return replace(operation, default_graphs=[target.graph], named_graphs=named)


def _moved(quads: Quads, source: str, target: str) -> Quads:
    return quads if source == target else quads.into_graph(target, quads.having(3, [source]))
