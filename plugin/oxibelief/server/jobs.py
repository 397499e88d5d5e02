"""What workers do: everything that parses or evaluates what a client sent."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pyoxigraph import DefaultGraph, QueryResultsFormat, QueryTriples, RdfFormat, serialize

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, OxibeliefError
from oxibelief.rdf.terms import to_graph
from oxibelief.server.worker import Workplace
from oxibelief.sparql.query import functions_called, run_query
from oxibelief.sparql.scope import has_graph, watched

if TYPE_CHECKING:
    from oxibelief.rdf.change import Change
    from oxibelief.sparql.operations import Modify, Operation

# An answer shorter than this is sent whole, so a failure anywhere in it still gets an error status.
PART_BYTES = 2**18


class NotFoundError(OxibeliefError):
    """A graph or view that the store does not have."""


class NotAcceptableError(OxibeliefError):
    """No format that the client accepts can hold the answer."""


class Part(NamedTuple):
    media_type: str
    content: bytes


class Upload(NamedTuple):
    name: str
    media_type: str
    content: bytes


class _Output:
    def __init__(self, workplace: Workplace, media_type: str | None) -> None:
        if media_type is None:
            raise NotAcceptableError(
                "This answer cannot be written in any format that the Accept header lists"
            )
        self._workplace, self.media_type, self._buffer = workplace, media_type, bytearray()

    def write(self, data: bytes) -> int:
        self._buffer += data
        if len(self._buffer) >= PART_BYTES:
            self._workplace.send(self.rest())
            self._buffer.clear()
        return len(data)

    def flush(self) -> None:
        pass

    def rest(self) -> Part:
        return Part(self.media_type, bytes(self._buffer))


def view_graph(views: Mapping[float, str], threshold: float | None) -> str:
    if threshold is not None and threshold not in views:
        raise NotFoundError(f"There is no view at {threshold:g}; add it to the setting `views`")
    return v.STATEMENTS if threshold is None else views[threshold]


def answer_query(
    text: str,
    threshold: float | None,
    table_type: str | None,
    graph_type: str | None,
    options: Mapping[str, Any],
    workplace: Workplace,
) -> Part:
    reader = workplace.reader()
    workplace.require(functions_called(text, reader.prefixes, options["base_iri"]))
    statements = view_graph(reader.views, threshold)
    with watched(reader) as scope:
        results = run_query(scope, text, statements_graph=statements, **options)
        output: Any = _Output(workplace, graph_type if isinstance(results, QueryTriples) else table_type)
        if isinstance(results, QueryTriples):
            results.serialize(output, RdfFormat.from_media_type(output.media_type))
        else:
            results.serialize(output, QueryResultsFormat.from_media_type(output.media_type))
    rest: Part = output.rest()
    return rest


def dump_graph(graph: str | None, media_type: str | None, workplace: Workplace) -> Part:
    """One graph, or with None all the user's graphs."""
    reader = workplace.reader()
    if graph is not None and not has_graph(reader.store, graph):
        raise NotFoundError(f"The graph {graph} does not exist")
    output: Any = _Output(workplace, media_type)
    format_ = RdfFormat.from_media_type(output.media_type)
    if graph is None:
        graphs: list[Any] = [DefaultGraph(), *reader.user_graphs()]
        quads = (quad for name in graphs for quad in reader.store.quads_for_pattern(None, None, None, name))
        serialize(quads, output, format_, prefixes=dict(reader.prefixes))
    else:
        reader.store.dump(output, format_, from_graph=to_graph(graph), prefixes=dict(reader.prefixes))
    rest: Part = output.rest()
    return rest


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


def read_uploads(uploads: Sequence[Upload], graph: str | None, base: str, workplace: Workplace) -> "Change":
    """Their quads, in `graph` if there is one."""
    from oxibelief.formats.blank_nodes import name_blank_nodes
    from oxibelief.formats.inputs import File
    from oxibelief.formats.options import ReadOptions, Remarks
    from oxibelief.formats.rdf_files import read_rdf
    from oxibelief.rdf.change import Change
    from oxibelief.rdf.quads import Quads

    parts = []
    prefixes: dict[str, str] = {}
    for name, media_type, content in uploads:
        format_ = RdfFormat.from_media_type(media_type)
        assert format_
        file = File(name, io.BytesIO(content), format_, "utf-8")
        document = read_rdf(file, format_, ReadOptions(base=base), Remarks())
        parts.append(name_blank_nodes(document.quads))
        prefixes |= document.prefixes
    quads = Quads.concat(parts)
    if graph is None:
        return Change(add=quads, prefixes=prefixes)
    if set(quads.graphs()) - {v.DEFAULT_GRAPH, graph}:
        raise InputError("The document has named graphs; send it without naming a graph in the URL")
    return Change(add=quads.into_graph(graph), prefixes=prefixes)
