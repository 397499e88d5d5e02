"""rdflib's Store interface."""

import weakref
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any

import pyoxigraph as ox
from rdflib import ConjunctiveGraph, Graph, URIRef
from rdflib.plugins.stores.memory import SimpleMemory
from rdflib.query import Result
from rdflib.store import VALID_STORE, Store

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import graph_text, read_term, read_triple, to_graph, to_term
from oxibelief.rdflib_store.additions import Additions, warn
from oxibelief.rdflib_store.callers import calling_graphs, is_parsing
from oxibelief.rdflib_store.contexts import Contexts
from oxibelief.rdflib_store.requests import Request, Target
from oxibelief.rdflib_store.terms import to_rdflib

_UNION = "__UNION__"  # what rdflib calls the default graph of a dataset with `default_union`


class OxibeliefStore(Store):
    """Additions wait until the next read, `commit` or `close`, so that parsing a file is one change."""

    graph_aware = True

    def __init__(self, configuration: Any = None, identifier: Any = None) -> None:
        """`configuration` is a folder or a KnowledgeBase. Without one, the store is in memory."""
        self._kb: KnowledgeBase | None = None
        self._is_borrowed = False
        self._contexts = Contexts()
        self._names = SimpleMemory()
        super().__init__()
        self._find_owner()
        if configuration is not None:
            self.open(configuration, create=True)

    @property
    def context_aware(self) -> bool:  # type: ignore[override]
        self._find_owner()  # a Dataset or ConjunctiveGraph asks this as it is made
        return True

    @property
    def knowledge_base(self) -> KnowledgeBase:
        """For votes, explanations and the rest. It holds everything added so far."""
        self.commit()
        return self._opened()

    def open(self, configuration: Any, create: bool = False) -> int:
        self.close()
        self._find_owner()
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
        self._opened()
        self._additions.write()

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        graph = self._graph(context)
        terms = read_triple(triple[0], triple[1], triple[2], {})
        self._additions.add((*terms, v.DEFAULT_GRAPH if graph == ANY else graph))
        super().add(triple, context, quoted)

    def remove(self, triple: Any, context: Any = None) -> None:
        graphs, kb = [self._graph(context)], self.knowledge_base
        if pattern := _pattern(triple):
            if graphs == [ANY] and pattern[0] == ANY:  # it would match the votes, which no graph here shows
                graphs = [v.DEFAULT_GRAPH, *map(str, kb.reader().user_graphs())]
            warn(kb.apply(Change(remove=Quads.of((*pattern, graph) for graph in graphs))).notes)
        super().remove(triple, context)

    def triples(self, triple_pattern: Any, context: Any = None) -> Iterator[tuple[Any, Iterator[Graph]]]:
        if context is None:  # each triple once, with all the graphs that hold it
            graphs: dict[ox.Triple, list[Any]] = {}
            for quad in self._quads(triple_pattern, None):
                graphs.setdefault(quad.triple, []).append(quad.graph_name)
            return (
                (tuple(map(to_rdflib, triple)), map(self._context, held)) for triple, held in graphs.items()
            )
        quads = self._quads(triple_pattern, context)
        return ((tuple(map(to_rdflib, quad.triple)), iter([context])) for quad in quads)

    def __len__(self, context: Any = None) -> int:
        triples = (quad.triple for quad in self._quads((None, None, None), context))
        return len(set(triples)) if context is None else sum(1 for _ in triples)

    def contexts(self, triple: Any = None) -> Generator[Graph, None, None]:
        if triple is not None and tuple(triple) != (None, None, None):
            yield from map(self._context, {quad.graph_name for quad in self._quads(triple, None)})
            return
        reader = self.knowledge_base.reader()
        if any(True for _ in reader.store.quads_for_pattern(None, None, None, ox.DefaultGraph())):
            yield self._context(ox.DefaultGraph())
        yield from map(self._context, reader.user_graphs())

    def add_graph(self, graph: Graph) -> None:
        if (name := self._graph(graph)) not in (ANY, v.DEFAULT_GRAPH) and v.is_user_graph(name):
            self._opened().apply(Change(create=(name,)))

    def remove_graph(self, graph: Graph) -> None:
        name = self._graph(graph)
        # The parsers of N-Quads and HexTuples remove the default graph, which they take to be unused.
        if name != v.DEFAULT_GRAPH or not is_parsing():
            self.knowledge_base.apply(Change(drop=(v.DEFAULT_GRAPH if name == ANY else name,)))

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> Result:
        kb = self.knowledge_base
        request = Request.of(query, {**kb.prefixes, **initNs}, options.get("base"), initBindings)
        return request.query(kb, self._target(queryGraph))

    def update(
        self,
        update: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> None:
        kb = self.knowledge_base
        request = Request.of(update, {**kb.prefixes, **initNs}, options.get("base"), initBindings)
        warn(request.update(kb, self._target(queryGraph)))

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
        self._kb, self._additions = kb, Additions(kb)
        self._finish = weakref.finalize(self, self._additions.write)
        for prefix, namespace in kb.prefixes.items():
            self.bind(prefix, URIRef(namespace))
        return kb

    def _find_owner(self, context: Any = None) -> None:
        if not self._contexts.has_owner:
            callers = calling_graphs(self)
            if isinstance(owner := callers[-1] if callers else context, Graph):
                self._contexts.belong_to(owner)

    def _graph(self, context: Any) -> str:
        self._find_owner(context)
        return self._contexts.graph(context, self._opened())

    def _context(self, name: Any) -> Graph:
        self._graph(None)  # which settles what the default graph is called
        return Graph(self, to_rdflib(name) if graph_text(name) else self._contexts.default_identifier)

    def _target(self, name: Any) -> Target:
        caller, is_union = next(iter(calling_graphs(self)), None), str(name) == _UNION
        if isinstance(caller, ConjunctiveGraph):
            own = self._graph(caller)
            own = v.DEFAULT_GRAPH if own == ANY else own
            return Target(None, own, ANY if is_union else own)
        graph = self._graph(None if is_union else name)
        return Target() if graph == ANY else Target(graph, graph, graph)

    def _quads(self, triple: Iterable[Any], context: Any) -> Iterator[ox.Quad]:
        """Those that rdflib can hold: it has no triple terms."""
        graph, reader = self._graph(context), self.knowledge_base.reader()
        if not (pattern := _pattern(triple)):
            return
        terms: list[Any] = [None if term == ANY else to_term(term) for term in pattern]
        graphs: list[Any] = [ox.DefaultGraph(), *reader.user_graphs()] if context is None else []
        for name in graphs or map(to_graph, (v.STATEMENTS, v.ANNOTATIONS) if graph == ANY else (graph,)):
            for quad in reader.store.quads_for_pattern(terms[0], terms[1], terms[2], name):
                if not isinstance(quad.object, ox.Triple):
                    yield quad


def _pattern(triple: Iterable[Any]) -> tuple[str, str, str] | None:
    """None if no RDF triple could match it."""
    try:
        subject, predicate, object_ = (ANY if term is None else read_term(term, {}) for term in triple)
    except InputError:
        return None
    return None if subject[0] == '"' or predicate[0] in '"_' else (subject, predicate, object_)
