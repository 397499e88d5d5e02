"""Running a query on the dataset that it should see."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from pyoxigraph import NamedNode, QueryBoolean, QuerySolutions, QueryTriples, Variable

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.carrier import carriers
from oxibelief.sparql.lateral import lookups
from oxibelief.sparql.needs import Needs, find_needs
from oxibelief.sparql.scope import Scope
from oxibelief.sparql.splicing import spliced
from oxibelief.sparql.syntax import check_query, refuse_network, syntax_error
from oxibelief.sparql.tokens import MAX_NESTING, MAX_PARTS, Prologue, prefixes_in, tokenize
from oxibelief_functions import CARRIED_CONFIDENCE
from oxibelief_functions.identity import Term

Results: TypeAlias = QuerySolutions | QueryBoolean | QueryTriples

# A short query with none of these needs no tokens: it reads only the statements and the user's graphs.
_SIGNS = (
    *("oxibelief", "<<", "{|", "~", "reifies", "annotated"),
    *(f"{mark}{name}" for mark in ":#" for name in ("subject", "predicate", "object")),
)
_FROM = re.compile(r"from\s*(?:named\s*)?(?:[<#]|[^\s:]*:)")
_GRAPH_VARIABLE = re.compile(r"graph\s*[?$#]")
_STATEMENTS, _GRAPHS = Needs(), Needs(has_graph_variable=True)
_CACHED_LENGTH = 10_000

_graph = lru_cache(maxsize=256)(to_graph)


class _Plan(NamedTuple):
    text: str  # as it runs
    annotated_text: str  # the same, on the usual dataset with its annotations
    needs: Needs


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
        running = plan.text
        if plan.needs.functions:
            options |= _functions(scope, plan.needs)
        if not allow_network and "service" in text.lower():
            refuse_network(text, Prologue(prefixes, base_iri), check_query)
        if default_graphs is not None or named_graphs is not None:
            options["default_graph"] = [_graph(graph) for graph in default_graphs or ()]
            options["named_graphs"] = [_graph(graph) for graph in named_graphs or ()]
        elif not plan.needs.has_dataset:
            # WITH puts one of the user's graphs in the place of the statements, with its own annotations.
            annotated = plan.needs.annotations and v.is_computed(statements_graph)
            options["default_graph"] = _default_graph(statements_graph, annotated)
            if plan.needs.has_graph_variable:  # otherwise it can only reach the graphs that it names
                options["named_graphs"] = [*scope.user_graphs(), *map(_graph, sorted(plan.needs.graphs))]
            if annotated and plan.annotated_text != running:
                check_query(text, Prologue(prefixes, base_iri))  # the rewrite could hide a fault
                running = plan.annotated_text
        if substitutions:
            options["substitutions"] = dict(substitutions)
        return scope.store.query(running, **options)
    except SyntaxError:
        list(tokenize(text, Prologue(dict(prefixes), base_iri)))  # it knows better about prefixes
        raise syntax_error(text, Prologue(prefixes, base_iri), check_query, text) from None
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(str(error)) from None


def functions_called(text: str, prefixes: Mapping[str, str], base_iri: str | None = None) -> set[str]:
    """The IRIs of the ob: functions that a query calls."""
    return _plan(text, prefixes_in(text, prefixes), base_iri).needs.functions


def _plan(text: str, prefixes: Mapping[str, str], base_iri: str | None) -> _Plan:
    lowered = " ".join([text, base_iri or "", *prefixes.values()]).lower()
    is_small = len(text) <= MAX_PARTS and sum(map(text.count, "{([")) <= MAX_NESTING
    if is_small and not any(map(lowered.__contains__, _SIGNS)) and not _FROM.search(lowered):
        return _Plan(text, text, _GRAPHS if _GRAPH_VARIABLE.search(lowered) else _STATEMENTS)
    read = _read if len(text) < _CACHED_LENGTH else _read.__wrapped__
    return read(text, tuple(prefixes.items()), base_iri)


@lru_cache(maxsize=512)
def _read(text: str, prefixes: tuple[tuple[str, str], ...], base_iri: str | None) -> _Plan:
    tokens = list(tokenize(text, Prologue(dict(prefixes), base_iri)))
    needs = find_needs(tokens)
    carried, lateral = list(carriers(tokens)), lookups(text, tokens) if needs.annotations else []
    return _Plan(spliced(text, carried), spliced(text, carried + lateral), needs)


def _functions(scope: Scope, needs: Needs) -> dict[str, Any]:
    functions, aggregates = scope.functions, scope.aggregates
    called = [NamedNode(iri) for iri in (*needs.functions, CARRIED_CONFIDENCE)]
    return {
        "custom_functions": {name: functions[name] for name in called if name in functions},
        "custom_aggregate_functions": {name: aggregates[name] for name in called if name in aggregates},
    }


@lru_cache(maxsize=64)
def _default_graph(statements_graph: str, annotated: bool) -> list[Any]:
    annotations = [graph for graph in v.ANNOTATED_GRAPHS if annotated and graph != v.STATEMENTS]
    return [to_graph(graph) for graph in (statements_graph, *annotations)]
