"""What a query asks for, read from its tokens: graphs, annotations and functions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from enum import IntEnum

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
_MATCHED = (PATTERN, COLLECTION, VALUES)
_WRITTEN_BY_USERS = {*v.USER_PROPERTIES, v.SOURCE, v.SAME_PROPERTY, v.BOTH_ITEMS, v.EVERYTHING}

STATEMENT_FUNCTION = f"{v.OB}statement"


class Layer(IntEnum):
    """How much of a knowledge base a pattern sees. Each layer takes in those before it."""

    STATEMENTS = 0
    ANNOTATIONS = 1  # the user's own, with the feedback
    BELIEFS = 2  # with the derivations


def layer_named(iri: str) -> Layer:
    """The layer that a pattern asks for by naming this IRI."""
    if iri in _REIFICATION or f"<{iri}>" in _WRITTEN_BY_USERS:
        return Layer.ANNOTATIONS
    if iri.startswith((v.STATEMENT_NAMESPACE, v.DERIVATION_NAMESPACE)):
        return Layer.BELIEFS
    # With a colon it is a user or a file, not a property or a class.
    is_term = iri.startswith(v.OB) and ":" not in iri[len(v.OB) :] and v.is_user_graph(f"<{iri}>")
    return Layer.BELIEFS if is_term else Layer.STATEMENTS


@dataclass
class Needs:
    has_dataset: bool = False  # FROM or FROM NAMED
    default_graphs: list[str] = field(default_factory=list)  # those after FROM
    has_graph_variable: bool = False
    describes: bool = False
    annotations: bool = False  # a pattern may ask about them, or DESCRIBE does
    graphs: set[str] = field(default_factory=set)  # the ob: graphs that it names
    functions: set[str] = field(default_factory=set)


def find_needs(tokens: Sequence[Token]) -> Needs:
    needs = Needs()
    for index, (kind, value, _, _, _, place) in enumerate(tokens):
        if kind == "iri":
            if tokens[index - 1].symbol == "FROM":
                needs.default_graphs.append(f"<{value}>")
            if value.startswith(v.OB):
                if is_call(tokens, index):
                    _check_call(tokens, index)
                    needs.functions.add(value)
                    needs.annotations |= value == STATEMENT_FUNCTION
                    continue
                if not v.is_user_graph(f"<{value}>"):
                    needs.graphs.add(f"<{value}>")
            if place in _MATCHED and layer_named(value):
                needs.annotations = True
        elif kind == "word":
            if value == "FROM":
                needs.has_dataset = True
            elif value == "DESCRIBE":
                needs.annotations = needs.describes = True
            elif value == "GRAPH":
                needs.has_graph_variable |= any(t.kind == "variable" for t in tokens[index + 1 : index + 2])
        elif kind == "mark" and value in _REIFIER_SYNTAX and place in _MATCHED:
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
