"""Edge tables in KGX, the exchange format of Biolink graphs."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from oxibelief.formats.columns import TRIPLE
from oxibelief.formats.grid import SEVERAL, Grid, first_filled
from oxibelief.formats.options import Remarks
from oxibelief.rdf.terms import IRI_SCHEMES
from oxibelief.rdf.texts import to_numpy

# The nearest to the origin of an edge comes first.
_SOURCES = (
    "primary_knowledge_source",
    "original_knowledge_source",
    "knowledge_source",
    "provided_by",
    "aggregator_knowledge_source",
)

# KGX declares no prefixes. These have one IRI that their own ontologies use; a resolver takes the others.
_OBO = "BFO CHEBI CL DOID ECO ENVO FOODON GENO GO HP MAXO MONDO MP NCBITaxon NCIT OBI PATO PR RO SO UBERON"
_USUAL = {name: f"http://purl.obolibrary.org/obo/{name}_" for name in _OBO.split()} | {
    "biolink": "https://w3id.org/biolink/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
}
_RESOLVER = "https://bioregistry.io/"


def is_edge_table(grid: Grid) -> bool:
    if not set(TRIPLE) <= set(grid.header):
        return False
    is_biolink = pc.any(pc.starts_with(grid.under("predicate")[:100], "biolink:")).as_py()
    return is_biolink or any("knowledge_source" in header for header in grid.header)


def is_node_table(grid: Grid) -> bool:
    return {"id", "category"} <= set(grid.header) and "subject" not in grid.header


def as_claims(grid: Grid) -> Grid:
    """With a row for each knowledge source of an edge."""
    headers = [header for header in ("source", *_SOURCES) if header in grid.header]
    cells = pc.replace_substring(first_filled(grid, headers, ""), SEVERAL, "")
    sources = pc.split_pattern(cells.combine_chunks(), "|")
    grid = grid.take(to_numpy(pc.list_parent_indices(sources)))
    grid = grid.with_column("source", pa.chunked_array([sources.flatten()]), instead_of=headers)
    return replace(grid, guesses_prefixes=True)


def missing_prefixes(grid: Grid, known: Mapping[str, str], remarks: Remarks) -> dict[str, str]:
    names: set[str] = set()
    for role in TRIPLE:
        found = pc.extract_regex(pc.unique(grid.under(role)), r"^\s*(?P<name>[A-Za-z][\w.-]*):[^/\s]")
        names.update(pc.unique(found.drop_null().field(0)).to_pylist())
    missing = sorted(name for name in names - known.keys() if name not in IRI_SCHEMES)
    if unusual := [name for name in missing if name not in _USUAL]:
        remarks.notes.append(
            f"Prefixes of {grid.name} that nothing declares: {', '.join(unusual[:50])}. They stand for IRIs "
            f"such as {_RESOLVER}{unusual[0]}:… To match other data, declare them with --prefix NAME=IRI"
        )
    return {name: _USUAL.get(name, f"{_RESOLVER}{name}:") for name in missing}
