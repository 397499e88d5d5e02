"""Single terms. Inside the plugin a term is its N-Triples text, spelled as the store spells it."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeAlias
from urllib.parse import quote, unquote

from pyoxigraph import BlankNode, DefaultGraph, Literal, NamedNode, Quad, RdfFormat, Triple, parse

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief_functions.identity import Term, respelled, term_text, user_iri

TripleText: TypeAlias = tuple[str, str, str]

# Without a known prefix or a "//", only these read as IRIs.
IRI_SCHEMES = ("urn", "mailto", "tag", "doi", "geo", "tel", "did", "info", "file")

_BARE_IRI = re.compile(rf"([a-z][a-z0-9+.-]*://|({'|'.join(IRI_SCHEMES)}):)\S+", re.I)
_PREFIXED = re.compile(r"([^\W\d_][\w.-]*|):(\S*)")
# Numbers as programs print them. 01234, +4700123 and 2310009E13 are codes, which a number would change.
_BARE_LITERAL = re.compile(
    r"true|false|0|-?([1-9][0-9]*|(0|[1-9][0-9]*)?\.[0-9]+|[0-9]\.[0-9]+[eE][+-]?[0-9]+|[0-9][eE][+-][0-9]+)"
)
# Text that only starts with a quotation, such as `"Little" Wren`, and a comparison, such as `<5 mg`.
_PROSE = re.compile(r"""(?s)"(?!"")(?:[^"\\]|\\.){0,1000}"(?!\s*(?:@|\^\^|\Z)).*|<[\s=0-9][^>]*""")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff"))
_LOCAL_NAME = re.compile(r"(\w([\w.-]*[\w-])?)?")


# What Oxigraph's parsers raise for a term that its store can hold. The first is for one of over 16 MB.
UNPARSED = (MemoryError, SyntaxError)


@lru_cache(maxsize=4096)
def to_term(text: str) -> Term:
    """The pyoxigraph term for N-Triples text, of any length."""
    try:
        quad: Quad = next(parse(f"<a:> <a:> {text} .", RdfFormat.N_TRIPLES, lenient=True))
    except UNPARSED:
        return _built(text)
    return quad.object


def to_quads(document: bytes) -> Iterator[Quad]:
    """Parse the N-Quads that this package writes, whatever terms of a store they hold."""
    done = 0
    try:
        for quad in parse(document, RdfFormat.N_QUADS, lenient=True):
            yield quad
            done += 1
    except UNPARSED:
        for line in document.splitlines()[done:]:
            subject, predicate, rest = line.decode().removesuffix(".").rstrip(" ").split(" ", 2)
            object_, _, graph = rest.rpartition(" ")
            if not object_ or '"' in graph or graph == ")>>":
                object_, graph = rest, v.DEFAULT_GRAPH
            terms: list[Any] = [to_term(subject), to_term(predicate), to_term(object_), to_graph(graph)]
            yield Quad(*terms)


def parser_cause(error: SyntaxError) -> str:
    return re.sub(r"^Parser error [^:]*: ", "", error.msg)


def to_graph(text: str) -> NamedNode | BlankNode | DefaultGraph:
    if text == v.DEFAULT_GRAPH:
        return DefaultGraph()
    return BlankNode(text[2:]) if text.startswith("_:") else NamedNode(text[1:-1])


def graph_text(graph: NamedNode | BlankNode | DefaultGraph) -> str:
    return v.DEFAULT_GRAPH if isinstance(graph, DefaultGraph) else str(graph)


def canonical(texts: Sequence[str]) -> list[str]:
    """The store's spelling of each term: it turns `"01"^^xsd:int` into `"1"^^xsd:integer`."""
    document = "".join(f"<a:> <a:> {text} .\n" for text in texts)
    return [term_text(term) for term in respelled([quad.object for quad in to_quads(document.encode())])]


def read_term(value: Any, prefixes: Mapping[str, str], *, plain_text: bool = True) -> str:
    """The canonical text of a term given as a pyoxigraph or rdflib term, a Python value, or text.

    Text is an IRI (bare, in `<>` or prefixed), a Turtle literal or, where `plain_text` allows, a string.
    """
    try:
        term = _read_text(value, prefixes, plain_text) if type(value) is str else _read_object(value)
    except (SyntaxError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{value!r} is not a valid RDF term: {error}") from None
    return term_text(respelled([term])[0] if isinstance(term, Literal | Triple) else term)


def read_triple(subject: Any, predicate: Any, object_: Any, prefixes: Mapping[str, str]) -> TripleText:
    is_a = type(predicate) is str and predicate.strip() == "a"
    triple = (
        read_term(subject, prefixes, plain_text=False),
        v.TYPE if is_a else read_term(predicate, prefixes, plain_text=False),
        read_term(object_, prefixes),
    )
    if triple[0].startswith(('"', "<<")):
        raise InputError(f"The subject {triple[0]} must be an IRI or a blank node")
    if triple[1].startswith(('"', "<<", "_:")):
        raise InputError(f"The predicate {triple[1]} must be an IRI")
    return triple


def read_user(value: Any, prefixes: Mapping[str, str]) -> str:
    """A voter's term. Text that is no IRI is a plain name."""
    if type(value) is str:
        name = normal_name(value)
        if not name:
            raise InputError("The user's name is empty")
        if not name.startswith(("<", "_:")) and _expand(name, prefixes) is None:
            return user_iri(name)
    text = read_term(value, prefixes)
    term = to_term(text)
    return user_iri(normal_name(term.value)) if isinstance(term, Literal) else text


def read_source(text: str, prefixes: Mapping[str, str]) -> str:
    """A source's graph. Text that is no IRI is a plain name."""
    name = normal_name(text)
    if not name.startswith("<") and _expand(name, prefixes) is None:
        return f"<{v.SOURCE_NAMESPACE}{quote(name, safe='')}>"
    graph = read_term(name, prefixes)
    if graph.startswith("<<") or not v.is_user_graph(graph):
        raise InputError(f"{name} cannot name a source; it is a triple, or one of Oxibelief's own graphs")
    return graph


def normal_name(name: str) -> str:
    """One spelling for names that look the same."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


def is_plain_text(text: str, prefixes: Mapping[str, str]) -> bool:
    """Whether trimmed text spells no IRI, prefixed name, blank node or Turtle literal."""
    prefixed = _PREFIXED.fullmatch(text)
    is_iri_like = _expand(text, prefixes) or (prefixed and prefixed[2]) or _is_spaced_iri(text, prefixes)
    return not (is_iri_like or _is_turtle(text))


def is_iri(text: str) -> bool:
    try:
        NamedNode(text)
    except ValueError:
        return False
    return True


def author_named(text: str) -> str:
    """The user that a value of ob:by stands for."""
    return read_user(to_term(text), {}) if text.startswith('"') else text


def short(text: str, prefixes: Mapping[str, str]) -> str:
    """A term for people to read: prefixed where possible, and a plain user or source by name."""
    term = to_term(text)
    if isinstance(term, Triple):
        return f"<<( {' '.join(short(term_text(part), prefixes) for part in term)} )>>"
    if isinstance(term, Literal) and text.endswith(">"):
        bare = term.datatype.value in (f"{v.XSD}integer", f"{v.XSD}boolean")
        if bare and _BARE_LITERAL.fullmatch(term.value):
            return term.value
        return f"{text[: text.rindex('^^')]}^^{short(str(term.datatype), prefixes)}"
    if not isinstance(term, NamedNode):
        return text
    for namespace in (v.USER_NAMESPACE, v.SOURCE_NAMESPACE):
        if term.value.startswith(namespace):
            return unquote(term.value.removeprefix(namespace))
    names = [
        f"{prefix}:{term.value[len(namespace) :]}"
        for prefix, namespace in prefixes.items()
        if term.value.startswith(namespace) and _LOCAL_NAME.fullmatch(term.value, len(namespace))
    ]
    return min(names, key=len, default=text)


def _built(text: str) -> Term:
    if text.startswith("<<( "):
        parts: list[Any] = list(map(to_term, text[len("<<( ") : -len(" )>>")].split(" ", 2)))
        return Triple(*parts)
    if not text.startswith('"'):
        return BlankNode(text[2:]) if text.startswith("_:") else NamedNode(text[1:-1])
    end = text.rindex('"') + 1
    value = json.loads(text[:end])  # the escapes that Oxigraph writes are all JSON's too
    if text.startswith("^^", end):
        return Literal(value, datatype=NamedNode(text[end + 3 : -1]))
    tagged: Any = next(parse(f'<a:> <a:> ""{text[end:]} .', RdfFormat.N_TRIPLES, lenient=True)).object
    return Literal(value, language=tagged.language, direction=tagged.direction)


def _expand(text: str, prefixes: Mapping[str, str]) -> str | None:
    prefixed = _PREFIXED.fullmatch(text)
    if prefixed and prefixed[1] in prefixes and not prefixed[2].startswith("//"):
        return prefixes[prefixed[1]] + re.sub(r"\\(.)", r"\1", prefixed[2])
    return text if _BARE_IRI.fullmatch(text) else None


def _is_spaced_iri(text: str, prefixes: Mapping[str, str]) -> bool:
    """Such as `dbr:New York`, which may be a slip or a sentence."""
    first, *others = text.split(maxsplit=1) or [""]
    return bool(others and re.search(r":/*\w", first) and _expand(first, prefixes))


def _is_turtle(text: str) -> bool:
    return (
        not _PROSE.fullmatch(text)
        if text.startswith(('"', "<", "_:"))
        else bool(_BARE_LITERAL.fullmatch(text))
    )


def _read_text(value: str, prefixes: Mapping[str, str], plain_text: bool) -> Term:
    text = value.strip()
    if (iri := _expand(text, prefixes)) is not None:
        return NamedNode(iri)
    if _is_turtle(text):
        return _read_turtle(text, prefixes)
    as_text = ". If it is text, put it in double quotes" if plain_text else ""
    if (prefixed := _PREFIXED.fullmatch(text)) and prefixed[2]:
        raise InputError(
            f"The prefix '{prefixed[1]}:' of {text!r} is not known; write the IRI in full, in <>, "
            f"or declare it with `load --prefix`{as_text}"
        )
    if _is_spaced_iri(text, prefixes):
        raise InputError(f"{text!r} starts as an IRI, but has a space; write that as %20{as_text}")
    if not plain_text:
        raise InputError(f"{text!r} is not an IRI; write it in full or with a known prefix")
    return Literal(text)


def _read_turtle(text: str, prefixes: Mapping[str, str]) -> Term:
    header = "".join(f"@prefix {name}: <{iri}> . " for name, iri in prefixes.items() if f"{name}:" in text)
    if text.count("<<") > 32:
        raise ValueError("it nests too deeply")
    try:
        quads: list[Quad] = list(parse(f"{header}<a:> <a:> {text}\n.", RdfFormat.TURTLE))
    except SyntaxError as error:
        raise ValueError(parser_cause(error)) from None
    except MemoryError:
        raise LimitError(f"The term {text[:40]}… is too long; the limit is 16 MB") from None
    if len(quads) != 1:
        raise ValueError("it is more than one term")
    return quads[0].object


def _read_object(value: Any) -> Term:
    if isinstance(value, NamedNode | Literal):
        return value
    if isinstance(value, BlankNode | Triple):  # a label can be built that no syntax can spell
        return _read_turtle(term_text(value), {})
    if isinstance(value, bool | int | float):
        return Literal(value)
    import rdflib  # slow to import, and already imported by anyone who passes its terms

    if isinstance(value, rdflib.URIRef):
        return NamedNode(str(value))
    if isinstance(value, rdflib.BNode):
        return _read_turtle(f"_:{value}", {})
    if isinstance(value, rdflib.Literal):
        datatype = NamedNode(str(value.datatype)) if value.datatype else None
        return Literal(str(value), datatype=datatype, language=value.language)
    if isinstance(value, str):
        return _read_text(str(value), v.PREFIXES, plain_text=True)
    raise ValueError(f"it is a {type(value).__name__}")
