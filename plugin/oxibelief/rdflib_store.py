"""An rdflib store: `Graph(store="Oxibelief")` and `Dataset(store="Oxibelief")`.

A Graph without a name is the whole knowledge base, inferences included. Named graphs, and a Dataset's
default graph, hold what was put in them.
"""

import warnings
import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any

import pyoxigraph as ox
from rdflib import BNode, Graph, Literal, URIRef, Variable
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.query import Result
from rdflib.store import VALID_STORE, Store

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.terms import graph_text, read_term, read_triple, to_graph, to_term
from oxibelief.sparql.bindings import with_bindings
from oxibelief.sparql.operations import Modify
from oxibelief.sparql.query import Results, run_query
from oxibelief.sparql.update import parse_update
from oxibelief.store.checks import refuse_computed_graphs

_STRING = ox.NamedNode(f"{v.XSD}string")


class OxibeliefStore(Store):
    """Additions wait until the next read, `commit` or `close`, so that parsing a file is one change."""

    context_aware = True
    graph_aware = True

    def __init__(self, configuration: Any = None, identifier: Any = None) -> None:
        """`configuration` is a folder or a KnowledgeBase. Without one, the store is in memory."""
        self._kb: KnowledgeBase | None = None
        self._is_borrowed = False
        self._pending: list[QuadText] = []
        self._names = SimpleMemory()
        super().__init__()
        if configuration is not None:
            self.open(configuration, create=True)

    @property
    def knowledge_base(self) -> KnowledgeBase:
        """For votes, explanations and the rest. It holds everything added so far."""
        self.commit()
        return self._opened()

    def open(self, configuration: Any, create: bool = False) -> int:
        self.close()
        self._is_borrowed = isinstance(configuration, KnowledgeBase)
        self._use(configuration if self._is_borrowed else KnowledgeBase(configuration, create=create))
        return VALID_STORE

    def close(self, commit_pending_transaction: bool = False) -> None:
        if kb := self._kb:  # it stays, so that later use is an error and not a write to an empty store
            try:
                self._finish()
            finally:
                if not self._is_borrowed:
                    kb.close()

    def commit(self) -> None:
        _write(self._opened(), self._pending)

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        self._opened()
        graph = self._graph(context)
        quad = (*read_triple(triple[0], triple[1], triple[2], {}), v.DEFAULT_GRAPH if graph == ANY else graph)
        if v.is_computed(graph):
            refuse_computed_graphs(Change(add=Quads.of([quad])))
        self._pending.append(quad)
        super().add(triple, context, quoted)

    def remove(self, triple: Any, context: Any = None) -> None:
        subject, predicate, object_ = (ANY if term is None else read_term(term, {}) for term in triple)
        pattern = Quads.of([(subject, predicate, object_, self._graph(context))])
        _warn(self.knowledge_base.apply(Change(remove=pattern)).notes)
        super().remove(triple, context)

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[tuple[Any, Iterator[Graph]]]:
        if context is None:  # each triple once, with all the graphs that hold it
            graphs: dict[ox.Triple, list[Any]] = {}
            for quad in self._quads(triple_pattern, None):
                graphs.setdefault(quad.triple, []).append(quad.graph_name)
            return (
                (tuple(map(_to_rdflib, triple)), map(self._context, held)) for triple, held in graphs.items()
            )
        quads = self._quads(triple_pattern, context)
        return ((tuple(map(_to_rdflib, quad.triple)), iter([context])) for quad in quads)

    def __len__(self, context: Any = None) -> int:
        triples = (quad.triple for quad in self._quads((None, None, None), context))
        return len(set(triples)) if context is None else sum(1 for _ in triples)

    def contexts(self, triple: Any = None) -> Generator[Graph, None, None]:
        if triple is None:
            yield from map(self._context, [ox.DefaultGraph(), *self.knowledge_base.reader().user_graphs()])
        else:
            yield from map(self._context, {quad.graph_name for quad in self._quads(triple, None)})

    def add_graph(self, graph: Graph) -> None:
        if graph.identifier != DATASET_DEFAULT_GRAPH_ID and v.is_user_graph(
            name := read_term(graph.identifier, {})
        ):
            self._opened().apply(Change(create=(name,)))

    def remove_graph(self, graph: Graph) -> None:
        if (name := self._graph(graph)) != ANY:
            self.knowledge_base.apply(Change(drop=(name,)))

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> Result:
        kb, graph = self.knowledge_base, self._graph(queryGraph)
        text, prefixes, base = _source(query, {**kb.prefixes, **initNs}, options.get("base"))
        text, left = with_bindings(text, prefixes, base, _bindings(initBindings))
        with kb.lock:
            scope = copy(kb.reader())
            scope.prefixes = prefixes
            return _result(
                run_query(
                    scope,
                    text,
                    statements_graph=v.STATEMENTS if graph in (ANY, v.DEFAULT_GRAPH) else graph,
                    base_iri=base,
                    substitutions={ox.Variable(name): to_term(term) for name, term in left.items()},
                )
            )

    def update(
        self,
        update: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> None:
        kb, graph = self.knowledge_base, self._graph(queryGraph)
        text, prefixes, base = _source(update, {**kb.prefixes, **initNs}, options.get("base"))
        with_graph = None if graph in (ANY, v.DEFAULT_GRAPH) else graph
        with kb.batch() as outcome:
            for operation in parse_update(text, prefixes, base_iri=base, with_graph=with_graph):
                if isinstance(operation, Modify):
                    select, left = with_bindings(operation.select, {}, base, _bindings(initBindings))
                    if left:
                        raise InputError("An update cannot take a blank node in initBindings")
                    operation = replace(operation, select=select)
                kb.apply(operation.change(kb.reader()))
        _warn(outcome.notes)

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        self._names.bind(prefix, namespace, override)

    def prefix(self, namespace: URIRef) -> str | None:
        return self._names.prefix(namespace)

    def namespace(self, prefix: str) -> URIRef | None:
        return self._names.namespace(prefix)

    def namespaces(self) -> Iterator[tuple[str, URIRef]]:
        return self._names.namespaces()

    def _opened(self) -> KnowledgeBase:
        return self._kb or self._use(KnowledgeBase())

    def _use(self, kb: KnowledgeBase) -> KnowledgeBase:
        self._kb = kb
        self._finish = weakref.finalize(self, _write, kb, self._pending)
        for prefix, namespace in kb.prefixes.items():
            self.bind(prefix, URIRef(namespace))
        return kb

    def _graph(self, context: Any) -> str:
        """The graph's name, or ANY for the whole knowledge base."""
        name = context.identifier if isinstance(context, Graph) else context
        if name is None or str(name) == "__UNION__":
            return ANY
        if name == DATASET_DEFAULT_GRAPH_ID:
            return v.DEFAULT_GRAPH
        graph = read_term(name, {})
        # rdflib makes up a blank node for a Graph that has no name.
        if isinstance(name, BNode) and not (
            self._kb and self._kb.store.contains_named_graph(to_graph(graph))
        ):
            return ANY
        return graph

    def _context(self, name: Any) -> Graph:
        return Graph(self, _to_rdflib(name) if graph_text(name) else DATASET_DEFAULT_GRAPH_ID)

    def _quads(self, pattern: Iterable[Any], context: Any) -> Iterator[ox.Quad]:
        """Those that rdflib can hold: it has no triple terms."""
        reader, graph = self.knowledge_base.reader(), self._graph(context)
        terms: list[Any] = [None if term is None else to_term(read_term(term, {})) for term in pattern]
        if isinstance(terms[0], ox.Literal) or isinstance(terms[1], ox.Literal | ox.BlankNode):
            return
        graphs: list[Any] = [ox.DefaultGraph(), *reader.user_graphs()] if context is None else []
        for name in graphs or map(to_graph, (v.STATEMENTS, v.ANNOTATIONS) if graph == ANY else (graph,)):
            for quad in reader.store.quads_for_pattern(terms[0], terms[1], terms[2], name):
                if not isinstance(quad.object, ox.Triple):
                    yield quad


def _write(kb: KnowledgeBase, pending: list[QuadText]) -> None:
    if pending:
        quads = Quads.of(pending)
        pending.clear()
        _warn(kb.apply(Change(add=quads)).notes)


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)


def _source(
    request: Any, prefixes: Mapping[str, Any], base: str | None
) -> tuple[str, dict[str, str], str | None]:
    if not isinstance(request, str):  # from prepareQuery or prepareUpdate, which keep their arguments
        request, prepared, base = request._original_args
        prefixes = {**prefixes, **prepared}
    return request, {name: str(iri) for name, iri in prefixes.items()}, base


def _bindings(given: Mapping[str, Any]) -> dict[str, str]:
    return {str(Variable(name)): read_term(term, {}) for name, term in given.items()}


def _to_rdflib(term: Any) -> Any:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    if isinstance(term, ox.Triple):
        raise InputError(f"rdflib cannot hold the triple term <<( {term} )>>; select its parts instead")
    if term.language or term.datatype == _STRING:
        return Literal(term.value, lang=term.language)
    return Literal(term.value, datatype=URIRef(term.datatype.value))


def _result(results: Results) -> Result:
    if isinstance(results, ox.QueryBoolean):
        result = Result("ASK")
        result.askAnswer = bool(results)
    elif isinstance(results, ox.QueryTriples):
        result = Result("CONSTRUCT")
        result.graph = Graph()
        for triple in results:
            result.graph.add(tuple(map(_to_rdflib, triple)))
    else:
        result = Result("SELECT")
        names = result.vars = [Variable(variable.value) for variable in results.variables]
        result.bindings = [
            {name: _to_rdflib(term) for name, term in zip(names, solution, strict=True) if term is not None}
            for solution in results
        ]
    return result
