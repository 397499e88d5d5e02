"""Writing an answer in a worker, in the best of the client's formats that can hold it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyoxigraph import Quad, QueryBoolean, QueryResultsFormat, QuerySolutions, RdfFormat, Triple

from oxibelief.errors import InputError, OxibeliefError
from oxibelief.formats.csv_results import write_csv
from oxibelief.formats.serializing import write_quads
from oxibelief.formats.xml_output import WellFormedXml
from oxibelief.server.worker import Workplace

# An answer shorter than this is sent whole, so a failure anywhere in it still gets an error status.
PART_BYTES = 2**18


class NotAcceptableError(OxibeliefError):
    """No format that the client accepts can hold the answer."""


class Part(NamedTuple):
    media_type: str
    content: bytes


class Output:
    def __init__(self, workplace: Workplace, media_type: str) -> None:
        self._workplace, self.media_type, self._buffer = workplace, media_type, bytearray()
        self.has_sent = False

    def write(self, data: bytes) -> int:
        self._buffer += data
        if len(self._buffer) >= PART_BYTES:
            self._workplace.send(self.rest())
            self._buffer.clear()
            self.has_sent = True
        return len(data)

    def flush(self) -> None:
        pass

    def rest(self) -> Part:
        return Part(self.media_type, bytes(self._buffer))


def negotiated(media_types: Sequence[str], write: Callable[[Any], None], workplace: Workplace) -> Part:
    """The last part of the answer. `write` gets an Output, and raises InputError if its format is unfit."""
    cause = "This answer cannot be written in any format that the Accept header lists"
    for media_type in media_types:
        output = Output(workplace, media_type)
        try:
            write(output)
        except InputError as error:
            if output.has_sent:
                raise
            cause = str(error)
        else:
            return output.rest()
    raise NotAcceptableError(cause)


def write_table(results: QuerySolutions | QueryBoolean, output: Any) -> None:
    format_ = QueryResultsFormat.from_media_type(output.media_type)
    if format_ == QueryResultsFormat.XML:
        xml: Any = WellFormedXml(output)
        results.serialize(xml, format_)
        xml.finish()
    elif format_ == QueryResultsFormat.CSV:
        write_csv(results, output)
    else:
        results.serialize(output, format_)


def write_graph(quads: Iterable[Quad | Triple], output: Any, prefixes: Mapping[str, str]) -> None:
    format_ = RdfFormat.from_media_type(output.media_type)
    assert format_
    write_quads(_in_rdf11(quads) if format_ == RdfFormat.JSON_LD else quads, output, format_, prefixes)


def _in_rdf11(quads: Iterable[Any]) -> Iterable[Quad]:
    """JSON-LD has no triple terms, so they are spelled out as in an export."""
    from oxibelief.formats.rdf11 import to_rdf11
    from oxibelief.formats.rdf_files import in_chunks
    from oxibelief.rdf.quads import Quads
    from oxibelief.rdf.terms import to_quads

    for chunk in to_rdf11(Quads.concat(list(in_chunks(iter(quads))))):
        yield from to_quads(chunk.to_nquads())
