"""Reading the documents of a Graph Store request, in a worker."""

import io
import json
import re
from collections.abc import Sequence
from typing import NamedTuple
from uuid import uuid4

import pyarrow.compute as pc
from pyoxigraph import RdfFormat
from xxhash import xxh3_128

from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.formats.blank_nodes import GENERATED_LABEL, relabelled
from oxibelief.formats.inputs import File
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.rdf11 import from_rdf11
from oxibelief.formats.rdf_files import read_rdf
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads
from oxibelief.server.worker import Workplace

_GENERATED = re.compile(GENERATED_LABEL.removeprefix("_:").encode())


class Upload(NamedTuple):
    name: str
    media_type: str
    content: bytes


def read_uploads(
    uploads: Sequence[Upload], graph: str | None, base: str, replaces: bool, workplace: Workplace
) -> Change:
    """Their quads, in `graph` if there is one."""
    parts = []
    prefixes: dict[str, str] = {}
    for number, (name, media_type, content) in enumerate(uploads):
        format_ = RdfFormat.from_media_type(media_type)
        assert format_
        file = File(name, io.BytesIO(content), format_, json.detect_encoding(content))
        document = read_rdf(file, format_, ReadOptions(base=base), Remarks())
        quads = from_rdf11(document.quads) if format_ == RdfFormat.JSON_LD else document.quads
        if replaces:
            # Votes point at the labels in a dump, so putting one back keeps them.
            stem = xxh3_128(f"{graph} {number} ".encode() + content).hexdigest()
            parts.append(_labelled(quads, stem, set(_GENERATED.findall(content))))
        else:
            parts.append(_labelled(quads, uuid4().hex, set()))
        prefixes |= document.prefixes
    quads = Quads.concat(parts)
    if graph is None:
        return Change(add=quads, prefixes=prefixes)
    if set(quads.graphs()) - {v.DEFAULT_GRAPH, graph}:
        raise InputError("The document has named graphs; send it without naming a graph in the URL")
    return Change(add=quads.into_graph(graph), prefixes=prefixes)


def _labelled(quads: Quads, stem: str, kept: set[bytes]) -> Quads:
    def label(number: int, old: str) -> str:
        bare = old.removeprefix("_:").removeprefix("_")  # RDF/XML puts one before a digit
        return f"_:{bare}" if bare.encode() in kept else f"_:b{stem[:23]}{number:08x}"

    terms = quads.terms.filter(pc.match_substring_regex(quads.terms, "^(_:|<<)")).to_pylist()
    labels = dict.fromkeys(word for term in terms for word in term.split(" ") if word.startswith("_:"))
    return relabelled(quads, {old: label(number, old) for number, old in enumerate(labels)})
