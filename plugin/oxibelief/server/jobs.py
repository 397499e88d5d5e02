"""What workers do: everything that parses or evaluates what a client sent."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pyoxigraph import DefaultGraph, QueryTriples, RdfFormat

from oxibelief import vocabulary as v
from oxibelief.errors import OxibeliefError
from oxibelief.rdf.terms import to_graph
from oxibelief.server.answers import Part, negotiated, write_graph, write_table
from oxibelief.server.worker import Workplace
from oxibelief.sparql.query import functions_called, run_query
from oxibelief.sparql.scope import Extent, has_graph, watched

if TYPE_CHECKING:
    from oxibelief.rdf.change import Change
    from oxibelief.sparql.operations import Modify, Operation


class NotFoundError(OxibeliefError):
    """A graph or view that the store does not have."""


def view_graph(views: Mapping[float, str], threshold: float | None) -> str:
    if threshold is not None and threshold not in views:
        raise NotFoundError(f"There is no view at {threshold:g}; add it to the setting `views`")
    return v.STATEMENTS if threshold is None else views[threshold]


def answer_query(
    text: str,
    threshold: float | None,
    table_types: Sequence[str],
    graph_types: Sequence[str],
    options: Mapping[str, Any],
    workplace: Workplace,
    *,
    asked: bool = False,  # the snapshot was made with a view at this threshold
) -> Part:
    reader = workplace.reader()
    workplace.require(functions_called(text, reader.prefixes, options["base_iri"]))
    is_unnamed = asked and threshold not in reader.views
    statements = v.ASKED_VIEW if is_unnamed else view_graph(reader.views, threshold)
    with watched(reader) as scope:
        run = partial(run_query, scope, text, statements_graph=statements, **options)
        unread = [run()]

        def write(output: Any) -> None:
            results = unread.pop() if unread else run()
            if isinstance(results, QueryTriples):
                write_graph(results, output, {})
            else:
                write_table(results, output)

        return negotiated(
            graph_types if isinstance(unread[0], QueryTriples) else table_types, write, workplace
        )


def dump_graph(graph: str | None, media_types: Sequence[str], workplace: Workplace) -> Part:
    """One graph, or with None all the user's graphs."""
    reader = workplace.reader()
    store = reader.store_for(Extent.of(graph or v.DEFAULT_GRAPH))
    if graph is not None and not has_graph(store, graph):
        raise NotFoundError(f"The graph {graph} does not exist")

    def write(output: Any) -> None:
        format_ = RdfFormat.from_media_type(output.media_type)
        if graph is None:
            graphs: list[Any] = [DefaultGraph(), *reader.user_graphs()]
            quads = (quad for name in graphs for quad in store.quads_for_pattern(None, None, None, name))
            write_graph(quads, output, reader.prefixes)
        elif format_ in (RdfFormat.RDF_XML, RdfFormat.JSON_LD):
            triples = (quad.triple for quad in store.quads_for_pattern(None, None, None, to_graph(graph)))
            write_graph(triples, output, reader.prefixes)
        else:  # no triple need pass through Python
            store.dump(output, format_, from_graph=to_graph(graph), prefixes=dict(reader.prefixes))

    return negotiated(media_types, write, workplace)


def probe(workplace: Workplace) -> None:
    run_query(workplace.reader(), "ASK { ?s ?p ?o }")


def read_update(
    text: str, prefixes: Mapping[str, str], options: Mapping[str, Any], workplace: Workplace
) -> list["Operation"]:
    from oxibelief.sparql.operations import Data, Load
    from oxibelief.sparql.update import parse_update

    operations = parse_update(text, prefixes, **options)
    return [Data(each.fetch()) if isinstance(each, Load) else each for each in operations]


def evaluate(operation: "Modify", workplace: Workplace) -> "Change":
    reader = workplace.reader()
    workplace.require(functions_called(operation.select, reader.prefixes, operation.base_iri))
    return operation.change(reader)
