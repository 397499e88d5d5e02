"""Running a query on the dataset that it should see."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from pyoxigraph import NamedNode, Variable

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import to_graph
from oxibelief.sparql.carrier import carriers
from oxibelief.sparql.graph_variables import MANY_GRAPHS, filtered
from oxibelief.sparql.layering import layered
from oxibelief.sparql.merging import may_overlap, merged
from oxibelief.sparql.needs import Needs, find_needs
from oxibelief.sparql.outline import Outline
from oxibelief.sparql.ranked.annotations import as_calls
from oxibelief.sparql.ranked.answering import ranked_results
from oxibelief.sparql.ranked.feeding import Feeder
from oxibelief.sparql.ranked.shape import Shape, find_shape, may_be_ranked
from oxibelief.sparql.results import Results as Results
from oxibelief.sparql.results import checked, finished
from oxibelief.sparql.scope import Extent, Scope, WatchedScope
from oxibelief.sparql.splicing import Splice, spliced
from oxibelief.sparql.syntax import check_query, refuse_network, syntax_error
from oxibelief.sparql.tokens import MAX_NESTING, MAX_PARTS, Prologue, Token, prefixes_in, tokenize
from oxibelief_functions import CARRIED_CONFIDENCE, NEEDS_MODEL
from oxibelief_functions.identity import Term

# A short query with none of these needs no tokens.
_SIGNS = (
    *("oxibelief", "urn:o", "<<", "{|", "~", "reifies", "annotated", "describe", "\\u"),
    *(f"{mark}{name}" for mark in ":#" for name in ("subject", "predicate", "object")),
)
_FROM = re.compile(r"from\s*(?:named\s*)?(?:[<#]|[^\s:]*:)")
_GRAPH_VARIABLE = re.compile(r"graph\s*[?$#]")
_STATEMENTS, _GRAPHS = Needs(), Needs(has_graph_variable=True)
_CACHED_LENGTH = 10_000

_graph = lru_cache(maxsize=256)(to_graph)


class _Request(NamedTuple):
    text: str
    prefixes: tuple[tuple[str, str], ...]
    base_iri: str | None
    has_substitutions: bool = False  # which the ranked rewrites would not respect

    def prologue(self) -> Prologue:
        return Prologue(dict(self.prefixes), self.base_iri)


class _Plan(NamedTuple):
    text: str  # as it runs
    needs: Needs
    default_graphs: Sequence[str]  # unless it chooses its own
    named_graphs: Sequence[str] = ()  # those of the plugin that it reads by name
    ranked: "_Ranked | None" = None


class _Ranked(NamedTuple):
    shape: Shape
    text: str  # to which the shape refers
    splices: Sequence[Splice]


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
    """Graphs are N-Triples text. Giving either list replaces the whole dataset, as in the SPARQL protocol.

    Reading the results raises what a function raised, unless the caller has the scope `watched` itself.
    """
    prefixes = prefixes_in(text, scope.prefixes)
    request = _Request(text, tuple(prefixes.items()), base_iri, bool(substitutions))
    options: dict[str, Any] = {"prefixes": prefixes, "base_iri": base_iri}
    given = None if default_graphs is None and named_graphs is None else tuple(default_graphs or ())
    try:
        plan = _plan(request, statements_graph, given)
        needs, watching = plan.needs, None
        if needs.functions:
            if not isinstance(scope, WatchedScope):
                scope = watching = WatchedScope(scope)
            options |= _functions(scope, needs)
        if not allow_network and "service" in text.lower():
            refuse_network(text, request.prologue(), check_query)
        if given is not None or not needs.has_dataset:
            options["default_graph"] = list(map(_graph, plan.default_graphs))
        if given is not None:
            options["named_graphs"] = list(map(_graph, named_graphs or ()))
        elif needs.has_graph_variable and not needs.has_dataset:  # or it reaches only those that it names
            has_many = any(islice(scope.store_for(Extent.PROMPT).named_graphs(), MANY_GRAPHS, None))
            if has_many and (hiding := _hiding(request._replace(text=plan.text), tuple(plan.named_graphs))):
                plan = plan._replace(text=hiding)
            else:
                options["named_graphs"] = [*scope.user_graphs(), *map(_graph, plan.named_graphs)]
        if substitutions:
            options["substitutions"] = dict(substitutions)
        results, extent = None, Extent.of(*plan.default_graphs, *plan.named_graphs, *(named_graphs or ()))
        if needs.has_dataset or "graph" in text.lower() or "\\" in text:
            extent = max(extent, Extent.PROMPT)
        if plan.ranked:
            results = _ranked(plan.ranked, scope, options, statements_graph)
        if results is None:
            results = scope.store_for(extent).query(plan.text, **options)
        # The model has no snapshots, so it must be asked before the next write.
        asks_model = watching and not NEEDS_MODEL.isdisjoint(needs.functions)
        if asks_model or (needs.describes and may_overlap(plan.default_graphs)):
            results = finished(results)
        return checked(results, watching.calls.check) if watching else results
    except SyntaxError:
        list(tokenize(text, request.prologue()))  # it knows better about prefixes
        raise syntax_error(text, request.prologue(), check_query, text) from None
    except InputError:
        raise
    except (RuntimeError, ValueError) as error:
        raise InputError(str(error)) from None


def functions_called(text: str, prefixes: Mapping[str, str], base_iri: str | None = None) -> set[str]:
    """The IRIs of the ob: functions that a query calls."""
    request = _Request(text, tuple(prefixes_in(text, prefixes).items()), base_iri)
    return set() if _plain_needs(request) else _tokens(request)[1].functions


def _plain_needs(request: _Request) -> Needs | None:
    """Those of a short query that clearly reads only the statements and the user's graphs."""
    text, prefixes, base_iri, _ = request
    lowered = " ".join([text, base_iri or "", *(iri for _, iri in prefixes)]).lower()
    is_small = len(text) <= MAX_PARTS and sum(map(text.count, "{([")) <= MAX_NESTING
    if is_small and not any(map(lowered.__contains__, _SIGNS)) and not _FROM.search(lowered):
        return _GRAPHS if _GRAPH_VARIABLE.search(lowered) else _STATEMENTS
    return None


def _plan(request: _Request, statements_graph: str, given: tuple[str, ...] | None) -> _Plan:
    if not may_overlap(given or ()) and (needs := _plain_needs(request)):
        return _Plan(request.text, needs, (statements_graph,) if given is None else given)
    rewrite = _rewrite if len(request.text) < _CACHED_LENGTH else _rewrite.__wrapped__
    return rewrite(request, statements_graph, given)


def _tokens(request: _Request) -> tuple[list[Token], Needs]:
    return (_read if len(request.text) < _CACHED_LENGTH else _read.__wrapped__)(request)


@lru_cache(maxsize=64)
def _read(request: _Request) -> tuple[list[Token], Needs]:
    tokens = list(tokenize(request.text, request.prologue()))
    return tokens, find_needs(tokens)


@lru_cache(maxsize=512)
def _rewrite(request: _Request, statements_graph: str, given: tuple[str, ...] | None) -> _Plan:
    tokens, needs = _tokens(request)
    splices, named, ranked = list(carriers(tokens)), set(needs.graphs), None

    def outline() -> Outline:
        check_query(request.text, request.prologue())  # which the outline relies on
        return Outline(request.text, tokens)

    graphs: Sequence[str] = (statements_graph,)
    holds_statements = statements_graph == v.STATEMENTS or statements_graph.startswith(f"<{v.VIEW_NAMESPACE}")
    can_rank = holds_statements and not (request.has_substitutions or needs.has_graph_variable)
    if given is not None or needs.has_dataset:
        graphs = needs.default_graphs if given is None else given
        if may_overlap(graphs):
            splices += merged(outline())
    # WITH puts one of the user's graphs in the place of the statements, with its own annotations.
    elif needs.annotations and v.is_computed(statements_graph):
        whole = outline()
        if can_rank and not whole.expansion and (calls := list(as_calls(whole))):
            with suppress(LimitError):  # the new text is longer
                simpler = request._replace(text=spliced(request.text, calls))
                if not _tokens(simpler)[1].annotations:
                    return _plan(simpler, statements_graph, given)
        more, graphs, also_named = layered(whole, needs, statements_graph)
        splices, named = splices + more, named | also_named
    elif can_rank and needs.functions and may_be_ranked(tokens):
        shape = find_shape(tokens, outline())
        ranked = shape and _Ranked(shape, request.text, splices)
    return _Plan(spliced(request.text, splices), needs, graphs, sorted(named), ranked)


def _hiding(request: _Request, shown: tuple[str, ...]) -> str | None:
    """The text, changed so that it needs no list of the named graphs."""
    with suppress(LimitError):  # it may have been made longer already
        tokens = _tokens(request)[0]
        check_query(request.text, request.prologue())
        if splices := filtered(Outline(request.text, tokens), shown):
            return spliced(request.text, splices)
    return None


def _ranked(ranked: _Ranked, scope: Scope, options: Mapping[str, Any], graph: str) -> Results | None:
    def run(text: str, functions: dict[NamedNode, Any]) -> Results:
        return scope.store_for(Extent.of(graph)).query(
            text, **{**options, "custom_functions": options["custom_functions"] | functions}
        )

    feeder = Feeder(ranked.text, ranked.splices, ranked.shape, scope.order, run)
    results: Results | None = ranked_results(
        ranked.shape, scope.order, feeder, sees_all=graph == v.STATEMENTS
    )
    return results


def _functions(scope: Scope, needs: Needs) -> dict[str, Any]:
    functions, aggregates = scope.functions, scope.aggregates
    called = [NamedNode(iri) for iri in (*needs.functions, CARRIED_CONFIDENCE)]
    return {
        "custom_functions": {name: functions[name] for name in called if name in functions},
        "custom_aggregate_functions": {name: aggregates[name] for name in called if name in aggregates},
    }
