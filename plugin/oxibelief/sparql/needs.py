"""What a query asks for, read from its tokens: graphs, annotations and functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import oxibelief_functions
from oxibelief import vocabulary as v
from oxibelief.errors import InputError
from oxibelief.sparql.tokens import (
    CLAUSES,
    CLOSERS,
    COLLECTION,
    EXPRESSION,
    PATTERN,
    TEMPLATE,
    VALUES,
    Token,
)

_REIFICATION = frozenset(iri[1:-1] for iri in (v.REIFIES, *v.REIFICATION_FORMS[0], *v.REIFICATION_FORMS[1]))
_REIFIER_SYNTAX = frozenset(("<<", "<<(", "{|", "~"))


@dataclass
class Needs:
    has_dataset: bool = False  # FROM or FROM NAMED
    has_graph_variable: bool = False
    annotations: bool = False  # asked about outside GRAPH
    graphs: set[str] = field(default_factory=set)  # the ob: graphs that it names
    functions: set[str] = field(default_factory=set)


def find_needs(tokens: Sequence[Token]) -> Needs:
    needs = Needs()
    elsewhere: int | None = None  # the depth of the GRAPH or SERVICE block that we are in
    for index, (kind, value, _, _, depth, place) in enumerate(tokens):
        if kind == "iri":
            if value.startswith(v.OB):
                if is_call(tokens, index):
                    _check_call(tokens, index)
                    needs.functions.add(value)
                    continue
                if not v.is_user_graph(f"<{value}>"):
                    needs.graphs.add(f"<{value}>")
                    continue
                if ":" in value[len(v.OB) :]:  # a user, statement or file, not a property or class
                    continue
            elif value not in _REIFICATION:
                continue
            needs.annotations |= elsewhere is None and place in (PATTERN, COLLECTION, VALUES)
        elif kind == "word":
            if value == "FROM":
                needs.has_dataset = True
            elif value in ("GRAPH", "SERVICE"):
                elsewhere = depth if elsewhere is None else elsewhere
                needs.has_graph_variable |= any(t.kind == "variable" for t in tokens[index + 1 : index + 2])
        elif kind == "mark":
            if value == "}" and depth == elsewhere:
                elsewhere = None
            elif value in _REIFIER_SYNTAX and place in (PATTERN, COLLECTION) and elsewhere is None:
                needs.annotations = True
    return needs


def is_call(tokens: Sequence[Token], index: int) -> bool:
    following = tokens[index + 1 : index + 3]
    if len(following) < 2 or following[0].symbol != "(" or following[0].place in (VALUES, TEMPLATE):
        return False
    return tokens[index].place in (CLAUSES, EXPRESSION) or tokens[index - 1].symbol == "FILTER"


def _check_call(tokens: Sequence[Token], index: int) -> None:
    """Oxigraph would give an unbound value for a wrong call, and so a silently empty answer."""
    iri, depth = tokens[index].value, tokens[index].depth
    name = iri.removeprefix(v.OB)
    if iri not in oxibelief_functions.SIGNATURES:
        known = [known.removeprefix(v.OB) for known in oxibelief_functions.SIGNATURES]
        hint = "".join(f"; did you mean ob:{close}?" for close in get_close_matches(name, known, 1))
        raise InputError(f"There is no function ob:{name}{hint}")
    count = int(tokens[index + 2].symbol != ")")
    for position in range(index + 2, len(tokens)):
        token = tokens[position]
        if token.depth == depth and token.symbol in CLOSERS:
            break
        count += token.depth == depth + 1 and token.symbol == ","
    accepted = oxibelief_functions.SIGNATURES[iri]
    if count not in accepted:
        counts = [str(number) for number in range(10) if number in accepted]
        listed = " or ".join(counts) if len(counts) < 5 else f"{', '.join(counts[:4])} or more"
        raise InputError(f"The function ob:{name} takes {listed} arguments, not {count}")
