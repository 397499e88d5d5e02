"""Parse one RDF file into canonical quads."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.compute as pc
from pyoxigraph import Quad, RdfFormat, parse, serialize

from oxibelief.errors import InputError, LimitError
from oxibelief.formats import json_ld
from oxibelief.formats.inputs import MB, File, scratch_file
from oxibelief.formats.options import DEFAULT_BASE, ReadOptions, Remarks
from oxibelief.formats.prefixes import usable
from oxibelief.formats.rdf_xml import NO_LANGUAGE, PlainXml
from oxibelief.formats.selections import with_unique_terms
from oxibelief.rdf.limits import MAX_TRIPLE_DEPTH
from oxibelief.rdf.patterns import many
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import parser_cause

_CHUNK = 50_000
_BLOCK = 4 * MB
_BRACKET = re.compile(rb"(<<\(|\)>>)")
# A string that is never closed is matched too, or it would be tried again from each quote in it.
_STRINGS = '"""' + many(r'[^"\\]++|\\.|"(?!"")') + r'(?:"""|\\?\Z)|"' + many(r'[^"\\\n]++|\\.') + '"?'
_BRACKET_OR_TEXT = re.compile(
    b"|".join([_BRACKET.pattern, _STRINGS.encode(), _STRINGS.replace('"', "'").encode()])
    + rb"|<[^<> ]*>|#[^\r\n]*|\\.",
    re.DOTALL,
)
# A line on which a comment, and not an IRI's fragment, holds a closing bracket.
_CLOSED_IN_COMMENT = r"(?:^|[\r\n])(?:[^<#\r\n]|<[^<> \r\n]*>|<<)*#[^\r\n]*\)>>"
_OLD_STAR = (
    "it has an RDF-star << … >>, which RDF 1.2 allows only in Turtle and TriG. Load triples with "
    "--format ttl; for quads, write `_:r rdf:reifies <<( s p o )>>` with full IRIs, and use _:r in its place"
)


@dataclass(frozen=True)
class Document:
    quads: Quads
    prefixes: Mapping[str, str]


def read_rdf(file: File, format_: RdfFormat, options: ReadOptions, remarks: Remarks) -> Document:
    """Blank nodes still have the labels of the file, or random ones."""
    base = options.base or DEFAULT_BASE
    with scratch_file() as scratch:
        if format_ == RdfFormat.RDF_XML:
            return _read_xml(file, scratch, base)
        content = _plain_text(file, format_, scratch)
        if format_ == RdfFormat.JSON_LD:
            return _read_json(file.name, content, base, remarks)
        _check_depth(file.name, content)
        try:
            if format_ in (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS):
                return Document(_canonical(_line_chunks(file.name, content, format_, remarks)), {})
            return _parsed(content, format_, base)
        except SyntaxError as error:
            hint = ". To skip bad lines, give one triple a line and --format nt" if options.skip_bad else ""
            raise InputError(f"{file.name}, line {error.lineno}: {_cause(error)}{hint}") from None
        except MemoryError as error:
            if "buffer maximal size" not in str(error):  # Oxigraph's way to refuse a term
                raise
            raise LimitError(f"{file.name} has a term that is too long, over 16 MB, or never ends") from None


def in_chunks(quads: Iterator[Quad]) -> Iterator[Quads]:
    while text := serialize(islice(quads, _CHUNK), format=RdfFormat.N_QUADS):
        yield Quads.from_nquads(text)


def _canonical(chunks: Iterator[Quads]) -> Quads:
    return with_unique_terms(Quads.concat(list(chunks))).canonical()


def _parsed(content: IO[bytes], format_: RdfFormat, base: str) -> Document:
    parser = parse(content, format_, base_iri=base)
    return Document(_canonical(in_chunks(parser)), usable(parser.prefixes))


def _line_chunks(name: str, content: IO[bytes], format_: RdfFormat, remarks: Remarks) -> Iterator[Quads]:
    """Oxigraph's own recovery can swallow the lines after a bad one, so a bad block is read line by line."""
    lines_before = 0
    while block := content.read(_BLOCK) + content.readline():
        try:
            chunks = list(in_chunks(parse(block, format_)))
        except SyntaxError:
            chunks = list(in_chunks(_good_lines(name, block, lines_before, format_, remarks)))
        yield from chunks
        lines_before += block.count(b"\n")


def _good_lines(name: str, block: bytes, before: int, format_: RdfFormat, remarks: Remarks) -> Iterator[Quad]:
    for number, line in enumerate(block.splitlines(), before + 1):
        try:
            yield from list(parse(line, format_))
        except SyntaxError as error:
            cause = _cause(error).replace("end of file", "end of line")
            remarks.reject(f"{name}, line {number}", _OLD_STAR if re.search(rb"<<\s*[<_]", line) else cause)


def _read_json(name: str, content: IO[bytes], base: str, remarks: Remarks) -> Document:
    json_ld.check(name, content, remarks)
    try:
        document = _parsed(content, RdfFormat.JSON_LD, base)
        json_ld.report_losses(name, content, base, len(document.quads), remarks)
        json_ld.report_undeclared(name, document.quads, remarks)
    except (SyntaxError, MemoryError) as error:
        raise InputError(f"{name} is not valid JSON-LD: {error}") from None
    return document


def _read_xml(file: File, plain: IO[bytes], base: str) -> Document:
    rewriter = PlainXml(file, plain)
    rewriter.write()
    try:
        quads = _parsed(plain, RdfFormat.RDF_XML, base).quads
    except SyntaxError as error:
        raise InputError(f"{file.name}, line {_failing_line(plain, base)}: {_cause(error)}") from None
    if rewriter.resets_language:
        terms = pc.replace_substring_regex(quads.terms, rf'"@{NO_LANGUAGE}(?:--[a-z]+)?((?: \)>>)*)$', r'"\1')
        quads = with_unique_terms(Quads(terms, quads.rows))
    return Document(quads, usable(rewriter.prefixes))


class _Drip:
    """Hands out a line at a time, and counts them."""

    def __init__(self, content: IO[bytes]) -> None:
        self._content = content
        self._at_line_start = True
        self.line = 0

    def read(self, size: int) -> bytes:
        piece = self._content.readline(size)
        self.line += self._at_line_start
        self._at_line_start = piece.endswith(b"\n")
        return piece


def _failing_line(xml: IO[bytes], base: str) -> int:
    """Oxigraph's RDF/XML errors carry no position, but it reads no further than it must."""
    xml.seek(0)
    drip = _Drip(xml)
    try:
        for _ in parse(cast(Any, drip), RdfFormat.RDF_XML, base_iri=base):
            pass
    except SyntaxError:
        pass
    return drip.line


def _plain_text(file: File, format_: RdfFormat, copy: IO[bytes]) -> IO[bytes]:
    """As UTF-8. In a file that Windows has saved, a long literal's line ends are not part of its value."""
    has_crlf = format_ in (RdfFormat.TURTLE, RdfFormat.TRIG) and b"\r" in file.content.readline(MB)
    file.content.seek(0)
    if file.encoding == "utf-8" and not has_crlf:
        return file.content
    text = io.TextIOWrapper(file.content, file.encoding, newline=None if has_crlf else "")
    try:
        for piece in iter(partial(text.read, MB), ""):
            copy.write(piece.encode())
    except UnicodeError as error:
        raise InputError(f"{file.name} is not {file.encoding} text ({error}); save it as UTF-8") from None
    finally:
        text.detach()  # the stream may be the caller's
    copy.seek(0)
    return copy


def _check_depth(name: str, content: IO[bytes]) -> None:
    """A quick count clears nearly every file. Only the slow one passes over strings and comments."""
    blocks = iter(lambda: content.read(_BLOCK) + content.readline(_BLOCK), b"")
    if _is_too_deep(chain.from_iterable(_brackets(block) for block in blocks if b"<<(" in block)):
        content.seek(0)
        if _is_too_deep(token[1] for token in _BRACKET_OR_TEXT.finditer(content.read()) if token[1]):
            raise LimitError(f"{name}: triple terms nest deeper than the limit of {MAX_TRIPLE_DEPTH}")
    content.seek(0)


def _brackets(block: bytes) -> list[bytes]:
    """Without the closing ones, if some of those may close nothing."""
    if pc.match_substring_regex(pa.array([block], pa.large_binary()), _CLOSED_IN_COMMENT)[0].as_py():
        return [b"<<("] * block.count(b"<<(")
    return _BRACKET.findall(block)


def _is_too_deep(brackets: Iterator[bytes]) -> bool:
    depth = 0
    for bracket in brackets:
        depth = depth + 1 if bracket == b"<<(" else 0  # only an object nests, so all close together
        if depth > MAX_TRIPLE_DEPTH:
            return True
    return False


def _cause(error: SyntaxError) -> str:
    cause = parser_cause(error)
    return f"{cause}. Save the file as UTF-8" if "UTF-8" in cause else cause
