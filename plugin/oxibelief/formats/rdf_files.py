"""Parse one RDF file into canonical quads."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from pyoxigraph import NamedNode, Quad, RdfFormat, parse, serialize

from oxibelief.errors import InputError
from oxibelief.formats.inputs import File, scratch_file
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.rdf_xml import PlainXml
from oxibelief.rdf.quads import Quads

_CHUNK = 100_000


@dataclass(frozen=True)
class Document:
    quads: Quads
    prefixes: dict[str, str]


def read_rdf(file: File, format_: RdfFormat, options: ReadOptions, remarks: Remarks) -> Document:
    if format_ == RdfFormat.RDF_XML:
        with scratch_file() as plain:
            PlainXml(file, plain).write()
            return _parsed(file.name, plain, format_, options)
    return _parsed(file.name, file.content, format_, options)


def in_chunks(quads: Iterator[Quad]) -> Iterator[Quads]:
    while text := serialize(islice(quads, _CHUNK), format=RdfFormat.N_QUADS):
        yield Quads.from_nquads(text)


def _parsed(name: str, stream: IO[Any], format_: RdfFormat, options: ReadOptions) -> Document:
    parser = parse(stream, format_, base_iri=options.base)
    try:
        quads = Quads.concat([chunk.canonical() for chunk in in_chunks(parser)])
    except SyntaxError as error:
        raise InputError(f"{name}, line {error.lineno}: {error.msg}") from None
    return Document(quads, dict(parser.prefixes))
