"""Serialize quads so that other tools can read them. This module does not load Arrow."""

from collections.abc import Iterable, Mapping
from typing import IO, Any, cast

from pyoxigraph import Quad, RdfFormat, Triple, serialize

from oxibelief.errors import InputError
from oxibelief.formats.xml_output import write_rdf_xml


def write_quads(
    quads: Iterable[Quad | Triple], output: IO[bytes], format_: RdfFormat, prefixes: Mapping[str, str]
) -> None:
    try:
        if format_ == RdfFormat.RDF_XML:
            write_rdf_xml(quads, output, prefixes)
        else:
            serialize(cast(Any, quads), output, format_, prefixes=dict(prefixes))
    except OSError as error:
        if error.errno is not None:
            raise
        raise InputError(f"This data cannot be written as {format_.name}: {error}") from None
