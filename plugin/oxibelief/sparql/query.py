"""Running a query on the dataset that it should see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias

from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, QueryTriples, Variable

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.lateral import with_lookups
from oxibelief.sparql.needs import Needs, find_needs
from oxibelief.sparql.scope import Scope
from oxibelief.sparql.syntax import check_query, refuse_network, syntax_error
from oxibelief.sparql.tokens import MAX_NESTING, MAX_PARTS, Prologue, prefixes_in, tokenize
from oxibelief_functions.identity import Term

Results: TypeAlias = QuerySolutions | QueryBoolean | QueryTriples

# A short query with none of these needs no tokens: it can only read the statements.
_SIGNS = (
    *("graph", "from", "oxibelief", "<<", "{|", "~", "reifies", "annotated"),
    *(f"{mark}{name}" for mark in ":#" for name in ("subject", "predicate", "object")),
)
_CACHED_LENGTH = 10_000
_VIEW = f"<{v.VIEW_NAMESPACE}"

_graph = lru_cache(maxsize=256)(to_graph)


@dataclass(frozen=True)
class _Plan:
    text: str
    needs: Needs = field(default_factory=Needs)


def run_query(
    scope: Scope,
    text: str,
    *,
    statements_graph: str = v.STATEMENTS,
    default_graphs: Sequence[str] | None = None,
    named_graphs: Sequence[str] | None = None,
    base_iri: str | None = None,
    substitutions: Mapping[Variable, Term] | None = None,
    allow_network: bool = False,
) -> Results:
    """Graphs are N-Triples text. Giving either list replaces the whole dataset, as in the SPARQL protocol."""
    prefixes = prefixes_in(text, scope.prefixes)
    options: dict[str, Any] = {"prefixes": prefixes, "base_iri": base_iri}
    try:
        plan = _plan(text, prefixes, base_iri)
        if plan.needs.functions:
            options |= _functions(scope, plan.needs)
        if not allow_network and "service" in text.lower():
            refuse_network(text, Prologue(prefixes, base_iri), check_query)
        if plan.text != text:  # so that a fault is reported where the user wrote it
            check_query(text, Prologue(prefixes, base_iri))
        if default_graphs is not None or named_graphs is not None:
            options["default_graph"] = [_graph(graph) for graph in default_graphs or ()]
            options["named_graphs"] = [_graph(graph) for graph in named_graphs or ()]
        elif not plan.needs.has_dataset:
            options |= _dataset(scope, plan.needs, statements_graph)
        if substitutions:
            options["substitutions"] = dict(substitutions)
        return scope.store.query(plan.text, **options)
    except SyntaxError as error:
        list(tokenize(text, Prologue(prefixes, base_iri)))  # it knows better about prefixes
        raise syntax_error(error, text, text) from None
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(str(error)) from None


def functions_called(text: str, prefixes: Mapping[str, str], base_iri: str | None = None) -> set[str]:
    """The IRIs of the ob: functions that a query calls."""
    return _plan(text, prefixes_in(text, prefixes), base_iri).needs.functions


def _plan(text: str, prefixes: Mapping[str, str], base_iri: str | None) -> _Plan:
    if _is_plain(text, prefixes, base_iri):
        return _Plan(text)
    read = _read if len(text) < _CACHED_LENGTH else _read.__wrapped__
    return read(text, tuple(prefixes.items()), base_iri)


def _is_plain(text: str, prefixes: Mapping[str, str], base_iri: str | None) -> bool:
    if len(text) > MAX_PARTS or sum(map(text.count, "{([")) > MAX_NESTING:
        return False
    lowered = " ".join([text, base_iri or "", *prefixes.values()]).lower()
    return not any(map(lowered.__contains__, _SIGNS))


@lru_cache(maxsize=512)
def _read(text: str, prefixes: tuple[tuple[str, str], ...], base_iri: str | None) -> _Plan:
    tokens = list(tokenize(text, Prologue(dict(prefixes), base_iri)))
    needs = find_needs(tokens)
    return _Plan(with_lookups(text, tokens) if needs.annotations else text, needs)


def _functions(scope: Scope, needs: Needs) -> dict[str, Any]:
    functions, aggregates = scope.functions, scope.aggregates
    called = [NamedNode(iri) for iri in needs.functions]
    return {
        "custom_functions": {name: functions[name] for name in called if name in functions},
        "custom_aggregate_functions": {name: aggregates[name] for name in called if name in aggregates},
    }


def _dataset(scope: Scope, needs: Needs, statements_graph: str) -> dict[str, Any]:
    default = [statements_graph]
    # WITH puts one of the user's graphs in the place of the statements, and that holds its own annotations.
    if needs.annotations and (statements_graph == v.STATEMENTS or statements_graph.startswith(_VIEW)):
        default += [graph for graph in v.ANNOTATED_GRAPHS if graph != v.STATEMENTS]
    dataset: dict[str, Any] = {"default_graph": [_graph(graph) for graph in default]}
    if needs.has_graph_variable:  # otherwise it can only reach the graphs that it names
        dataset["named_graphs"] = [*scope.user_graphs(), *map(_graph, sorted(needs.graphs))]
    return dataset
