"""Name blank nodes after the content of their file, so that loading it again changes nothing."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow.compute as pc
from xxhash import xxh3_128

from oxibelief.arrays.types import Flags, ids_where
from oxibelief.formats.selections import with_unique_terms
from oxibelief.rdf.patterns import turtle_string
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts, flags, to_numpy

# Ours have 32 digits. Oxigraph's own, which an update makes, drop their leading zeros.
GENERATED_LABEL = "_:[0-9a-f]{24,32}"

# Literals and IRIs are matched too, so that text inside them is passed over.
_TOKEN = re.compile(turtle_string('"') + r"|<[^<> ]*>|(_:\S+)")


def name_blank_nodes(quads: Quads) -> Quads:
    """Only the parsed quads and their order count: not labels, layout, encoding or compression."""
    if not _mentions_blank_node(quads).any():
        return quads
    numbered = _numbered(_in_order_of_appearance(quads), "b")
    content = xxh3_128()
    for chunk in numbered.chunks(100_000):
        content.update(chunk.to_nquads())
    # Oxigraph stores a label of 32 hexadecimal digits as a number, and RDF/XML needs a letter first.
    return _numbered(numbered, f"b{content.hexdigest()[:23]}")


def relabelled(quads: Quads, labels: Mapping[str, str]) -> Quads:
    """With these blank nodes renamed, inside triple terms too."""
    return renamed_by(quads, lambda old: labels.get(old, old)) if labels else quads


def _mentions_blank_node(quads: Quads) -> Flags:
    nested = flags(pc.starts_with(quads.terms, "<<")) & flags(pc.match_substring(quads.terms, " _:"))
    return flags(pc.starts_with(quads.terms, "_:")) | nested


def _in_order_of_appearance(quads: Quads) -> Quads:
    unique = with_unique_terms(quads)
    used = pc.dictionary_encode(unique.rows.ravel())
    return Quads(unique.terms.take(used.dictionary), to_numpy(used.indices).reshape(-1, 4).astype(np.int32))


def _numbered(quads: Quads, stem: str) -> Quads:
    numbers: dict[str, int] = {}
    return renamed_by(quads, lambda old: f"_:{stem}{numbers.setdefault(old, len(numbers)):08x}")


def renamed_by(quads: Quads, label: Callable[[str], str]) -> Quads:
    def renamed(term: str) -> str:
        if term.startswith("_:"):
            return label(term)
        return _TOKEN.sub(lambda token: label(token[1]) if token[1] else token[0], term)

    chosen = _mentions_blank_node(quads)
    terms = [renamed(term) for term in quads.terms.take(ids_where(chosen)).to_pylist()]
    return Quads(pc.replace_with_mask(quads.terms, chosen, as_texts(terms)), quads.rows)
