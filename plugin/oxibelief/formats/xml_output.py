"""Mend the XML that Oxigraph writes, which is not always well formed, or refuse it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import IO, Any
from xml.parsers import expat

from pyoxigraph import NamedNode, Quad, RdfFormat, Triple, serialize

from oxibelief import vocabulary as v
from oxibelief.errors import InputError

_TYPE = NamedNode(v.TYPE[1:-1])
# Oxigraph names an element after its subject's class, unless the predicate looks like another one.
_DISGUISE = "-3f9c41d7a2e84b06"
_DISGUISED_TYPE = NamedNode(_TYPE.value + _DISGUISE)

_ENDS_IN_PLAIN_NAME = re.compile(r"[/#:][A-Za-z_][A-Za-z0-9_.-]*$")
# An rdf:nodeID cannot start with a digit. Those that start with "_" get one more too, and stay distinct.
_NODE_ID = re.compile(rb'(<[^<>]* rdf:nodeID=")(?=[0-9_])')
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_NAMESPACES = ("http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/")


class WellFormedXml:
    """A file for Oxigraph to write RDF/XML or XML results to. `finish` must be called at the end."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self._unfinished = bytearray()
        self._parser = expat.ParserCreate(namespace_separator=" ")

    def write(self, data: bytes) -> int:
        tags, end, rest = data.rpartition(b">")
        if end:
            self._pass_on(bytes(self._unfinished) + tags + end, is_last=False)
            self._unfinished.clear()
        self._unfinished += rest
        return len(data)

    def flush(self) -> None:
        pass

    def finish(self) -> None:
        self._pass_on(bytes(self._unfinished), is_last=True)

    def _pass_on(self, xml: bytes, *, is_last: bool) -> None:
        # Parsers read a raw carriage return as a line feed.
        xml = xml.replace(b"\r", b"&#13;").replace(f":type{_DISGUISE}".encode(), b":type")
        if b' rdf:nodeID="' in xml:
            xml = _NODE_ID.sub(rb"\1_", xml)
        try:
            self._parser.Parse(xml, is_last)
        except expat.ExpatError:
            text = xml.decode()
            if control := _CONTROL.search(text):
                before = text[: control.end()].rpartition(">")[2][-60:]
                cause = f"the text {before!r} holds a control character"
            else:
                cause = "a property or a blank node's label does not end in an XML name"
            raise InputError(f"XML cannot hold this data: {cause}. Use another format") from None
        self._output.write(xml)


def write_rdf_xml(quads: Iterable[Quad | Triple], output: IO[bytes], prefixes: Mapping[str, str]) -> None:
    usable = {
        name: iri
        for name, iri in prefixes.items()
        if name.isascii() and not name.lower().startswith("xml") and iri not in _XML_NAMESPACES
    }
    xml: Any = WellFormedXml(output)
    serialize(_with_classes_disguised(quads), xml, RdfFormat.RDF_XML, prefixes=usable)
    xml.finish()


def _with_classes_disguised(quads: Iterable[Quad | Triple]) -> Iterator[Any]:
    for quad in quads:
        predicate = quad.predicate
        if predicate == _TYPE and not _ENDS_IN_PLAIN_NAME.search(str(quad.object)[:-1]):
            yield Triple(quad.subject, _DISGUISED_TYPE, quad.object)
        elif _names_an_element(predicate):
            yield quad
        else:
            raise InputError(f"{predicate} does not end in an XML name, which RDF/XML needs. Use Turtle")


@lru_cache(maxsize=4096)
def _names_an_element(predicate: NamedNode) -> bool:
    xml = serialize([Triple(_TYPE, predicate, _TYPE)], format=RdfFormat.RDF_XML) or b""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(xml, True)
    except expat.ExpatError:
        return False
    return True
