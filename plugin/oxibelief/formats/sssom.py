"""Mapping sets in SSSOM/TSV: a block of YAML in comments, and then a table."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from typing import Any

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import ids_where
from oxibelief.errors import InputError
from oxibelief.formats.grid import Grid, first_filled
from oxibelief.formats.options import Remarks
from oxibelief.formats.syntax import plain_name
from oxibelief.rdf.texts import as_texts, flags

SKOS = "http://www.w3.org/2004/02/skos/core#"

BUILT_IN = {
    "owl": v.OWL,
    "rdf": v.RDF,
    "rdfs": v.RDFS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": SKOS,
    "sssom": "https://w3id.org/sssom/",
}

IDS = ("subject_id", "predicate_id", "object_id")
_SOURCES = ("mapping_tool_id", "mapping_tool", "mapping_set_id")
_NO_TERM = ("sssom:NoTermFound", "sssom:NoMapping")


def is_mapping_set(grid: Grid) -> bool:
    is_marked = "curie_map" in grid.preamble or {"mapping_justification", "match_type"} & set(grid.header)
    return bool(is_marked) and set(IDS) <= set(grid.header)


def as_claims(grid: Grid, remarks: Remarks) -> Grid:
    metadata = _metadata(grid)
    prefixes = metadata.get("curie_map") or {}
    if not isinstance(prefixes, dict) or not all(isinstance(iri, str) for iri in prefixes.values()):
        raise InputError(f"{grid.name}: its curie_map must give one IRI for each prefix")
    slots = {slot: value for slot, value in metadata.items() if value and isinstance(value, str)}

    lacks_term = [flags(pc.is_in(grid.under(header), as_texts(_NO_TERM))) for header in IDS[::2]]
    for header in {"subject_type", "object_type"} & set(grid.header):
        lacks_term.append(flags(pc.equal(grid.under(header), "rdfs literal")))
    if (is_left_out := np.logical_or.reduce(lacks_term)).any():
        remarks.notes.append(
            f"Rows of {grid.name} that map a literal or no term: {is_left_out.sum():,} left out"
        )
        grid = grid.take(ids_where(~is_left_out))

    headers = [slot for slot in _SOURCES if slot in grid.header]
    source = next((slots[slot] for slot in _SOURCES if slot in slots), "")
    grid = grid.with_column("source", first_filled(grid, headers, source), instead_of=headers)
    if overall := slots.get("mapping_set_confidence"):
        own = [header for header in grid.header if header == "confidence"]
        grid = grid.with_column("confidence", first_filled(grid, own, overall))
    roles = {header: header for header in ("subject_label", "object_label") if header in grid.header}
    return replace(grid, prefixes={**prefixes, **BUILT_IN}, roles=roles, is_a_source=True)


def _metadata(grid: Grid) -> Mapping[str, Any]:
    """From the file's own comments, or else from the YAML file beside it."""
    import yaml

    comments = re.findall(r"(?<![^\r\n])#([^\r\n]*)", grid.preamble)
    name, text = grid.name, dedent("\n".join(line.rstrip("\t,;") for line in comments))
    stem = plain_name(name).removesuffix(".tsv").removesuffix(".sssom")
    try:
        for suffix in () if text else (".sssom.yml", ".sssom.yaml"):
            if (path := Path(grid.name).parent / f"{stem}{suffix}").is_file():
                name, text = str(path), path.read_text("utf-8-sig")
        metadata = yaml.load(text, yaml.BaseLoader) or {}  # which builds only text, lists and dictionaries
    except (yaml.YAMLError, RecursionError, OSError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        raise InputError(f"{place}: the metadata is not YAML: {getattr(error, 'problem', error)}") from None
    return metadata if isinstance(metadata, dict) else {}
