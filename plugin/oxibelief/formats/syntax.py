"""The formats, and how a file's name or start tells which one it has."""

import re
from enum import Enum
from pathlib import PurePath
from typing import TypeAlias

from pyoxigraph import RdfFormat

from oxibelief.errors import InputError
from oxibelief.rdf.patterns import many


class TableFormat(Enum):
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    JSON = "json"
    JSON_LINES = "jsonl"
    SSSOM = "sssom"
    ALIGNMENT = "alignment"


class QueryFormat(Enum):
    SPARQL = "sparql"


Format: TypeAlias = RdfFormat | TableFormat | QueryFormat

COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz")

_NAMES: dict[Format, tuple[str, ...]] = {
    RdfFormat.TURTLE: ("turtle", "ttl", "n3"),
    RdfFormat.TRIG: ("trig",),
    RdfFormat.N_TRIPLES: ("ntriples", "nt"),
    RdfFormat.N_QUADS: ("nquads", "nq"),
    RdfFormat.RDF_XML: ("rdfxml", "rdf", "rdfs", "owl", "xml"),
    RdfFormat.JSON_LD: ("jsonld", "json"),
    TableFormat.CSV: ("csv",),
    TableFormat.TSV: ("tsv", "tab"),
    TableFormat.XLSX: ("xlsx", "xlsm"),
    TableFormat.PARQUET: ("parquet",),
    TableFormat.JSON: ("records",),
    TableFormat.JSON_LINES: ("jsonl", "ndjson"),
    TableFormat.SSSOM: ("sssom",),
    TableFormat.ALIGNMENT: ("alignment", "edoal"),
    QueryFormat.SPARQL: ("sparql", "rq"),
}
_BY_NAME = {name: format_ for format_, names in _NAMES.items() for name in names}
_CHOICES = ", ".join(names[0] for names in _NAMES.values())

# People save any syntax under these, so the content decides.
_VAGUE = ("owl", "rdf", "rdfs", "xml")

# JSON with none of JSON-LD's keywords: a record on each line, a list, or an object that holds a list.
_JSON_LD_KEY = r'"@[a-z]+"\s*:'
_JSON_TABLES = (
    (r'\s*(?:\{".*\}|\[".*\])[ \t]*[\r\n]\s*[{\[]', TableFormat.JSON_LINES),
    (r'\s*\[\s*(?:\[\s*"|\{\s*")', TableFormat.JSON),
    (r'(?si)\s*\{\s*(?=").*"(?:subject|head|s|nodes|edges|triple[t]?s)"\s*:', TableFormat.JSON),
)

_AS_RDF = "Save it as Turtle or RDF/XML, for example with Protégé or `robot convert`"
_COMMENTS = many(r"\s+|#[^\r\n]*")
_XML_PROLOG = many(r"\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>")
_QUERY_PROLOGUE = many(r"\s+|#[^\r\n]*|(?:prefix[^:\n]*:|base)\s*<[^\s<>]*>")
_UNREADABLE = (
    (rf"{_XML_PROLOG}<(\w+:)?Ontology\s(?![^>]*:about\s*=)", f"OWL/XML. {_AS_RDF}"),
    (rf"{_COMMENTS}(Prefix|Ontology)\s*\(", f"OWL functional syntax. {_AS_RDF}"),
    (rf"{_COMMENTS}(Prefix|Ontology):\s", f"OWL Manchester syntax. {_AS_RDF}"),
    (r"\s*format-version:", f"the OBO format. {_AS_RDF}"),
    (rf"{_XML_PROLOG}<(?i:trix)\b", "TriX. Save it as TriG or N-Quads"),
    (rf"{_XML_PROLOG}<(?i:html)\b", "a web page. Download the RDF file itself"),
    (rf"{_XML_PROLOG}<sparql\b", "a SPARQL result. Use a CONSTRUCT query to get RDF"),
    (r"\s*```", "in a Markdown fence. Remove the lines that start with ```"),
    (r"\$HDT", "HDT. Convert it to N-Triples with `hdt2rdf`"),
    (r"version https://git-lfs", "a Git LFS pointer. Fetch the file itself with `git lfs pull`"),
    (r"(?s:.{257})ustar {0,2}\x00", "a tar archive. Unpack it and load the folder"),
)
_BINARY_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as plain xlsx or CSV",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it, or pipe it in with `zstdcat`",
}
_BINARY = {b"PK\x03\x04": TableFormat.XLSX, b"PAR1": TableFormat.PARQUET}

_NODE = r"(?:<[^\s<>]*+>|_:[\w.-]*\w)"
_OTHER_OBJECT = r'"' + many(r'[^"\\\n]+|\\.') + r'"(?:@[\w-]+|\^\^<[^\s<>]*+>)?|<<\(.*\)>>'
_STARTS: tuple[tuple[str, Format], ...] = (
    (
        r"(?s)(?=.*knowledgeweb\.semanticweb\.org/heterogeneity/alignment)"
        rf"{_XML_PROLOG}(?:<[\w:]*RDF\b[^>]*>{_XML_PROLOG})?<(?:\w+:)?Alignment[\s>]",
        TableFormat.ALIGNMENT,
    ),
    (r"\s*<([?!]|[\w.:-]+\s+[\w.:-]+\s*=)", RdfFormat.RDF_XML),
    (r'\s*(\[\s*)?\{\s*["}]', RdfFormat.JSON_LD),
    (
        rf"(?s:.*?)(?m:^)(?:{_NODE}[ \t]+){{2}}(?:{_NODE}|{_OTHER_OBJECT})[ \t]+{_NODE}[ \t]*\.",
        RdfFormat.N_QUADS,
    ),
    (rf"(?i){_QUERY_PROLOGUE}(?:construct|ask)\s*(?:where\s*)?\{{", QueryFormat.SPARQL),
    # TriG takes in Turtle and N-Triples.
    (rf"{_COMMENTS}([<\[({{@]|_:|(?i:prefix|base|version|graph)\s|\Z)", RdfFormat.TRIG),
)


def plain_name(name: str) -> str:
    """A file's name without its folder or a suffix for compression."""
    path = PurePath(name)
    return path.stem if path.suffix.lower() in COMPRESSION_SUFFIXES else path.name


def _extension(name: str) -> str:
    return PurePath(plain_name(name)).suffix[1:].lower()


def format_named(name: str) -> Format:
    """The format with this name, extension or media type."""
    found = _BY_NAME.get(re.sub(r"[-./]", "", name.lower())) or RdfFormat.from_media_type(name)
    if found is None:
        raise InputError(f"{name!r} is not a known format; use one of {_CHOICES}")
    return found


def format_by_extension(name: str) -> Format | None:
    is_mapping_set = plain_name(name).lower().endswith(".sssom.tsv")
    return TableFormat.SSSOM if is_mapping_set else _BY_NAME.get(_extension(name))


def format_of(name: str, start: bytes, text: str) -> Format:
    """The format of a file with this name, given its first bytes and their text."""
    if cause := _BINARY_UNREADABLE.get(start[:4]):
        raise InputError(f"{name} cannot be read, because it is {cause}")
    if start[:4] in _BINARY:
        return _BINARY[start[:4]]
    for pattern, cause in _UNREADABLE:
        if re.match(pattern, text, re.DOTALL):
            raise InputError(f"{name} cannot be read, because it is {cause}")
    named = format_by_extension(name)
    if (named is None or _extension(name) == "json") and not re.search(_JSON_LD_KEY, text):
        named = next((format_ for pattern, format_ in _JSON_TABLES if re.match(pattern, text)), named)
    if named == TableFormat.JSON_LINES and re.match(r"\s*\[\s*\{", text):
        return TableFormat.JSON
    if named is not None and _extension(name) not in _VAGUE:
        return named
    return next(
        (format_ for pattern, format_ in _STARTS if re.match(pattern, text)), named or TableFormat.CSV
    )
