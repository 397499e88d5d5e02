"""Rewrites that make Oxigraph look a statement's annotation up, where it would scan them all.

LATERAL round a basic pattern means the same as joining it, but is evaluated with the variables bound.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from oxibelief import vocabulary as v
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.tokens import PATTERN, Token

_TERMS = ("variable", "iri", "string", "number")


def lookups(text: str, tokens: Sequence[Token]) -> list[Splice]:
    """These make `{| ob:confidence ?c |}` and `OPTIONAL { << s p o >> … }` lateral.

    They are for the usual dataset, in which confidences come from ob:beliefs.
    """
    outline = [token.symbol for token in tokens if token.depth == 0 and token.symbol in ("CONSTRUCT", "{")]
    # The short form of CONSTRUCT holds only triples, and another endpoint may not know LATERAL.
    if outline == ["CONSTRUCT", "{"] or any(token.symbol in ("SERVICE", "FROM") for token in tokens):
        return []
    # One graph is quicker to search than the union. Naming it would show it to GRAPH ?g, though.
    graph = "" if any(token.symbol == "GRAPH" for token in tokens) else f"GRAPH {v.BELIEFS}"
    rewrites: dict[str, Callable[..., Iterator[Splice]]] = {
        "{|": partial(_annotation, text, graph),
        "OPTIONAL": _optional,
    }
    return [
        splice
        for index, token in enumerate(tokens)
        if token.place == PATTERN and token.symbol in rewrites
        for splice in rewrites[token.symbol](tokens, index)
    ]


def _is_term(token: Token) -> bool:
    return token.kind in _TERMS or token.symbol == "A"


def _annotation(text: str, graph: str, tokens: Sequence[Token], index: int) -> Iterator[Splice]:
    block = tokens[index : index + 4]
    if [token.value for token in block[1::2]] != [v.CONFIDENCE[1:-1], "|}"] or block[2].kind != "variable":
        return
    # Only in the plainest statements: `s p o` or `s p o ; p o`, of single tokens.
    first = index - 1
    while first > 0 and (_is_term(tokens[first]) or tokens[first].symbol == ";"):
        first -= 1
    statement = tokens[first + 1 : index]
    if tokens[first].symbol not in ("{", "}", ".") or not statement or len(statement) % 3:
        return
    if [token.symbol == ";" for token in statement] != [n > 0 and n % 3 == 0 for n in range(len(statement))]:
        return
    # The lookup goes after the whole block of triples, which leaves their order to the planner.
    depth = tokens[index].depth
    ends = (
        token
        for token in tokens[index + 4 :]
        if token.depth < depth or (token.depth == depth and _starts_other_pattern(token))
    )
    end = next(ends, None)
    is_open = all(token.kind == "variable" for token in statement) and tokens[first].depth == 0
    # A query that starts from every statement is best served by the scan.
    if end and not (is_open and text[block[3].end : end.start].strip() in ("", ".")):
        triple = " ".join(text[token.start : token.end] for token in (statement[0], *statement[-2:]))
        yield block[0].start, block[3].end, " "
        yield (
            end.start,
            end.start,
            f" LATERAL {{ {graph} {{ << {triple} >> {v.CONFIDENCE} {block[2].value} }} }} ",
        )


def _starts_other_pattern(token: Token) -> bool:
    return token.symbol == "{" or (token.kind == "word" and token.value not in ("A", "TRUE", "FALSE"))


def _optional(tokens: Sequence[Token], index: int) -> Iterator[Splice]:
    if [token.symbol for token in tokens[index + 1 : index + 3]] != ["{", "<<"]:
        return
    for token in tokens[index + 3 :]:
        if token.symbol == "}":
            yield tokens[index].start, tokens[index].end, " LATERAL { OPTIONAL "
            yield token.end - 1, token.end, "} }"
        if not _is_term(token) and token.symbol not in (">>", ";", "."):
            return
