"""SPARQL text as tokens that know where they stand. Grammar is left to Oxigraph."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pyoxigraph import NamedNode, RdfFormat, parse

from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.patterns import many, turtle_string

# Oxigraph recurses over both, and overflows its stack from about 600 levels or 3,000 parts.
MAX_NESTING = 128
MAX_PARTS = 2_500

# Oxigraph needs no space round a keyword, so neither does this. These are the ones that shape a request.
_KEYWORDS = (
    "ADD|ALL|ASK|AS|BASE|BIND|CLEAR|CONSTRUCT|COPY|CREATE|DATA|DEFAULT|DELETE|DESCRIBE|DISTINCT|DROP|EXISTS|"
    "FALSE|FILTER|FROM|GRAPH|INSERT|INTO|IN|LATERAL|LOAD|MINUS|MOVE|NAMED|NOT|OPTIONAL|PREFIX|SELECT|SERVICE|"
    "SILENT|TO|TRUE|UNDEF|UNION|USING|VALUES|VERSION|WHERE|WITH"
)
_KEYWORD = re.compile(_KEYWORDS, re.I | re.A)
_LETTER = r"A-Za-z0-9_\u00b7\u00c0-\U000effff"

_SPACE = many(r"[ \t\r\n]++|\#[^\r\n]*+")
_IRI = many(r'[^<>"{}|^`\\\x00-\x20]++|\\[uU]')
_LABEL = rf"[{_LETTER}-]++" + many(rf"\.++[{_LETTER}-]++")
_LOCAL = r"(?![.-])" + many(rf"\.*+(?:[{_LETTER}:%-]++|\\.)")
_STRING = "|".join(map(turtle_string, "\"'"))
_TOKEN = re.compile(
    rf"""{_SPACE}(?:
      (?P<variable>[?$][{_LETTER}]++)
    | (?P<iri><{_IRI}>)
    | (?P<number>(?:[0-9]*\.[0-9]++|[0-9]++(?:\.(?=[eE][+-]?[0-9]))?)(?:[eE][+-]?[0-9]++)?)
    | (?P<blank>_:{_LABEL})
    | (?P<name>(?:(?!-){_LABEL})?:(?:{_LOCAL})?)
    | (?P<word>(?ai:{_KEYWORDS})|[{_LETTER}]++)
    | (?P<string>{_STRING})
    | (?P<language>@[A-Za-z][A-Za-z0-9-]*+)
    | (?P<mark><<\(|\)>>|<<|>>|\{{\||\|\}}|\|\||&&|\^\^|!=|.)
    | (?P<end>\Z))""",
    re.X | re.S,
)
_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:[^\\]*")

OPENERS = frozenset(("{", "(", "[", "<<", "<<(", "{|"))
CLOSERS = frozenset(("}", ")", "]", ">>", ")>>", "|}"))
_OPERATORS = frozenset(("+", "-", "*", "/", "!", "||", "&&"))
_JOINERS = frozenset((".", ";", ",", "/", "|", "~", "{", "(", "[", "<<", "{|"))

# Where a token can stand.
CLAUSES, PATTERN, COLLECTION, EXPRESSION, ARGUMENT, VALUES, TEMPLATE = range(7)


class Token(NamedTuple):
    kind: str  # variable, iri, number, blank, word, string, language or mark
    value: str  # an IRI in full, a word in upper case, anything else as written
    start: int
    end: int
    depth: int  # a bracket stands outside what it encloses
    place: int

    @property
    def symbol(self) -> str:
        """The keyword or punctuation that this is, if any."""
        return self.value if self.kind in ("word", "mark") else ""


@dataclass
class Prologue:
    """The prefixes and base in force. Reading tokens keeps them up to date."""

    prefixes: dict[str, str]
    base: str | None

    def resolve(self, written: str) -> str:
        if _ABSOLUTE.fullmatch(written, 1, len(written) - 1):
            return written[1:-1]
        try:
            iri = next(parse(f"<a:> <a:> {written} .", RdfFormat.TURTLE, base_iri=self.base)).object
        except (SyntaxError, ValueError):
            return written[1:-1]  # Oxigraph will say what is wrong with it
        assert isinstance(iri, NamedNode)
        return iri.value


def prefixes_in(text: str, prefixes: Mapping[str, str]) -> dict[str, str]:
    """Those that the text may use. Oxigraph checks each one that it is given, which takes time."""
    return {name: iri for name, iri in prefixes.items() if f"{name}:" in text}


def position(text: str, offset: int) -> str:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"


def tokenize(text: str, prologue: Prologue) -> Iterator[Token]:
    """The tokens of a query or update. Refuses unknown prefixes, and shapes that would crash Oxigraph."""
    places, openers = [CLAUSES], [""]
    coming = None  # what the last keyword says that the next bracket holds
    kind = value = declaring = ""
    offset = parts = 0
    unknown = Token("name", "", 0, 0, 0, CLAUSES)  # the last name that was taken apart to find keywords in it
    while (match := _TOKEN.match(text, offset)) and match.lastgroup != "end":
        before, previous, place = kind, value, places[-1]
        kind = match.lastgroup or ""
        start, offset = match.span(kind)
        value = match[kind]
        is_a = value[0] == "a" and place in (PATTERN, TEMPLATE, VALUES)
        if value[0] == "<" and place == EXPRESSION and _ends_operand(before, previous):
            kind, value, offset = "mark", "<", start + 1
        elif kind == "mark" and value == ")>>" and openers[-1] != "<<(":
            value, offset = ")", start + 1
        elif kind == "mark" and value in "'\"":
            raise InputError(f"Syntax error: the string at {position(text, start)} is not closed")
        elif kind == "word" and is_a:
            value, offset = "a", start + 1
        elif kind == "name":
            prefix, _, local = value.partition(":")
            if previous == "PREFIX":
                declaring = value
            elif prefix in prologue.prefixes:
                kind, value = "iri", prologue.prefixes[prefix] + local.replace("\\", "")
            else:
                if start >= unknown.end:
                    unknown = unknown._replace(value=prefix, start=start, end=start + len(prefix))
                glued = _KEYWORD.match(value)
                if not glued and not is_a:
                    where = position(text, unknown.start)
                    raise InputError(f"The prefix '{unknown.value}:' at {where} is not declared")
                kind, value = "word", glued[0] if glued and not is_a else "a"
                offset = start + len(value)
        elif kind == "iri":
            value = prologue.resolve(value)
            if declaring:
                prologue.prefixes[declaring[:-1]], declaring = value, ""
            elif previous == "BASE":
                prologue.base = value

        depth = len(places) - 1
        if kind == "word":
            value = value.upper()
            coming = _ANNOUNCES.get(value, coming)
            if value == "SELECT":
                places[-1] = CLAUSES
        elif kind == "mark":
            if value in OPENERS:
                places.append(_inside(value, place, coming))
                openers.append(value)
                coming = coming if value == "(" and coming == VALUES else None
                if depth >= MAX_NESTING:
                    raise LimitError(f"Nested more than {MAX_NESTING} deep at {position(text, start)}")
            elif value in CLOSERS and depth:
                del places[-1], openers[-1]
                depth, place = depth - 1, places[-1]
            elif value == ";" and not depth:
                parts = 0
            parts += value in _OPERATORS if place == EXPRESSION else place < COLLECTION and value in _JOINERS
        elif kind == "iri" and place == CLAUSES:
            parts += previous not in ("FROM", "NAMED", "USING")
        parts += 2 * (place == COLLECTION)
        if parts > MAX_PARTS:
            raise LimitError(f"More than {MAX_PARTS:,} patterns and operators; list many terms in VALUES")
        yield Token(kind, value, start, offset, depth, place)


_ANNOUNCES = {
    "FILTER": EXPRESSION,
    "BIND": EXPRESSION,
    "VALUES": VALUES,
    "CONSTRUCT": TEMPLATE,
    "INSERT": TEMPLATE,
    "DELETE": TEMPLATE,
    "WHERE": PATTERN,
}


def _ends_operand(kind: str, value: str) -> bool:
    """Whether a `<` after this token compares, as in `?a<1&&?b>2`."""
    if kind == "mark":
        return value in (")", "}", ")>>")
    return kind != "word" or value in ("TRUE", "FALSE")


def _inside(bracket: str, place: int, coming: int | None) -> int:
    if place in (VALUES, TEMPLATE):
        return place
    if coming in (VALUES, TEMPLATE):
        return coming
    if bracket == "{":
        return PATTERN
    if bracket == "(":
        return EXPRESSION if coming == EXPRESSION or place in (CLAUSES, EXPRESSION) else COLLECTION
    return ARGUMENT if place in (EXPRESSION, ARGUMENT) else PATTERN
