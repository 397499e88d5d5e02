"""The operations of an update. Each works out its change by reading, and writes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

from pyoxigraph import QuerySolutions, RdfFormat, Store

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.change import Change, whole_graphs
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.query import run_query
from oxibelief.sparql.rule_prefixes import prefixes_of_rules
from oxibelief.sparql.scope import Extent, Scope, has_graph, watched
from oxibelief.sparql.templates import Template, scratch_store
from oxibelief.sparql.tokens import MAX_NESTING, Prologue

_TOO_DEEP = " )>>" * (MAX_NESTING + 1)


@dataclass(frozen=True)
class Data:
    """INSERT DATA or DELETE DATA."""

    reads: ClassVar[bool] = False
    fixed: Change

    def change(self, scope: Scope) -> Change:
        return self.fixed


@dataclass(frozen=True)
class Load:
    reads: ClassVar[bool] = False
    source: str
    graph: str
    silent: bool

    def change(self, scope: Scope) -> Change:
        return self.fetch()

    def fetch(self) -> Change:
        try:
            store = scratch_store(f"LOAD {self.source}", Prologue({}, None))
        except (OSError, RuntimeError, SyntaxError) as error:
            if self.silent:
                return Change()
            raise InputError(f"Cannot load {self.source}: {error}") from None
        return Change(add=graph_quads(store, v.DEFAULT_GRAPH).into_graph(self.graph))


@dataclass(frozen=True)
class Modify:
    """DELETE and INSERT, with a WHERE."""

    reads: ClassVar[bool] = True
    delete: Template
    insert: Template
    select: str
    base_iri: str | None
    prefixes: Mapping[str, str]
    with_graph: str | None
    default_graphs: Sequence[str] | None
    named_graphs: Sequence[str] | None
    allow_network: bool

    def change(self, scope: Scope) -> Change:
        add: list[QuadText] = []
        remove: list[QuadText] = []
        with watched(scope) as careful:
            solutions = run_query(
                careful,
                self.select,
                statements_graph=self.with_graph or v.STATEMENTS,
                default_graphs=self.default_graphs,
                named_graphs=self.named_graphs,
                base_iri=self.base_iri,
                allow_network=self.allow_network,
            )
            assert isinstance(solutions, QuerySolutions)
            for solution in solutions:
                remove += self.delete.fill(solution)
                add += self.insert.fill(solution)
        # TRIPLE can nest a term without limit, and Oxigraph would crash the writer on it.
        if any(object_.endswith(_TOO_DEEP) for _, _, object_, _ in add):
            raise LimitError(f"The update nests triple terms more than {MAX_NESTING} deep")
        added, removed = Quads.of(add).canonical(), Quads.of(remove).canonical()
        return Change(add=added, remove=removed, prefixes=prefixes_of_rules(added, self.prefixes))


@dataclass(frozen=True)
class Manage:
    """CLEAR, DROP, CREATE, ADD, COPY or MOVE."""

    reads: ClassVar[bool] = True
    verb: str
    graph: str  # or NAMED or ALL
    target: str
    silent: bool

    def change(self, scope: Scope) -> Change:
        graphs = [self.graph]
        if self.graph in ("NAMED", "ALL"):
            graphs = [*map(str, scope.user_graphs()), v.FEEDBACK]
            graphs += [v.DEFAULT_GRAPH] if self.graph == "ALL" else []
        elif has_graph(scope.store_for(Extent.PROMPT), self.graph) == (self.verb == "CREATE"):
            if self.silent:
                return Change()
            raise InputError(
                f"The graph {self.graph} {'exists' if self.verb == 'CREATE' else 'does not exist'}"
            )
        if self.verb == "CREATE":
            return Change(create=(self.graph,))
        if self.verb == "CLEAR":
            return Change(remove=whole_graphs(*graphs))
        if self.verb == "DROP":
            return Change(drop=tuple(graphs))
        if self.graph == self.target:
            return Change()
        return Change(
            add=graph_quads(scope.store_for(Extent.of(self.graph)), self.graph).into_graph(self.target),
            remove=whole_graphs() if self.verb == "ADD" else whole_graphs(self.target),
            create=(self.target,) if self.target else (),
            drop=(self.graph,) if self.verb == "MOVE" else (),
        )


Operation: TypeAlias = Data | Load | Modify | Manage


def graph_quads(store: Store, graph: str) -> Quads:
    """One graph's triples, in the default graph."""
    return Quads.from_nquads(store.dump(format=RdfFormat.N_TRIPLES, from_graph=to_graph(graph)) or b"")
