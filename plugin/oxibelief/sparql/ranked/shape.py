"""Reads which triple pattern a valid SELECT ranks or filters by its confidence, and what else it asks."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from oxibelief import vocabulary as v
from oxibelief.sparql.outline import Block, Outline
from oxibelief.sparql.ranked.order import ANY_CONFIDENCE, MILLION
from oxibelief.sparql.tokens import Token
from oxibelief.sparql.triples import Node, Pattern

_CONFIDENCE = v.CONFIDENCE[1:-1]
_AGGREGATE = re.compile("COUNT|SUM|MIN|MAX|AVG|SAMPLE|GROUP|HAVING")
# Oxigraph turns a longer decimal into a double by its own rounding.
_COMPARISON = re.compile(r"([<>]=?|=) ([0-9.]{1,15}|[0-9.]+[eE][+-]?[0-9]+)")
_MIRRORED = str.maketrans("<>", "><")


class Modifiers(NamedTuple):
    """What follows the pattern."""

    order: Sequence[Token]  # with any GROUP BY and HAVING
    end: int  # where LIMIT and OFFSET may start
    limit: int | None
    offset: int


class Shape(NamedTuple):
    triple: Pattern  # its subject is a variable, and it stands in the first of the `blocks`
    millionths: range  # the confidences that the filters allow
    descending: bool | None  # None unless the rows are ordered by that confidence first
    breaks_ties: bool  # the order has further keys
    modifiers: Modifiers
    blocks: Sequence[Block]  # every solution matches these
    optionals: Sequence[Block]
    variables: Sequence[str]  # of the pattern
    star: Token | None
    columns: Sequence[str] | None  # if the statements alone answer it, with nothing left for Oxigraph


def may_be_ranked(tokens: Sequence[Token]) -> bool:
    """A quick test, which spares most other queries their outline."""
    return not any(token.symbol in ("VALUES", "GRAPH", "SERVICE") for token in tokens) and any(
        token.value == _CONFIDENCE and _call(tokens[at : at + 8]) for at, token in enumerate(tokens)
    )


def find_shape(tokens: Sequence[Token], outline: Outline) -> Shape | None:
    outer = {token.symbol: at for at, token in enumerate(tokens) if not token.depth}
    if "SELECT" not in outer:
        return None
    head, body = tokens[outer["SELECT"] + 1 : outer["{"]], tokens[outer["{"] + 1 : outer["}"]]
    blocks = [block for block in outline.blocks if block.group.first is tokens[outer["{"]]]
    optionals = [block for block in outline.blocks if block.group.kind == "OPTIONAL"]
    if not blocks or outline.shared_blanks or not _is_simple(body, blocks, optionals):
        return None

    modifiers, group = _modifiers(tokens[outer["}"] :]), blocks[0].group
    is_grouped = any(
        token.value == f"{v.OB}anyHolds" or _AGGREGATE.search(token.symbol)
        for token in (*head, *modifiers.order)
    )
    calls = {each.variable: _call(each.expression) for each in outline.assignments if each.group is group}
    selected = {
        each.variable: _call(each.expression) for each in outline.assignments if each.group is group.parent
    }
    bounds = [_bound(condition, calls) for condition in _conditions(body)]
    descending, key, further = _first_key(() if is_grouped else modifiers.order)
    ordered = _confidence_of(key, calls | selected)
    candidates = (ordered, *(bound[0] for bound in bounds if bound), *calls.values(), *selected.values())
    if not (triple := next((each for each in candidates if each and _is_among(each, blocks[0])), None)):
        return None

    own = [bound[1] for bound in bounds if bound and bound[0] == triple]
    allowed = range(max(r.start for r in [ANY_CONFIDENCE, *own]), min(r.stop for r in [ANY_CONFIDENCE, *own]))
    is_ordered, variables = triple == ordered, sorted(group.mentioned)
    patterns = [pattern for block in blocks for pattern in block.triples]
    stops_early = modifiers.limit is not None and not modifiers.order and not is_grouped
    is_listing = (
        len(outline.blocks) == len(blocks) == group.elements - len(calls)
        and (len(patterns) == 1 or not stops_early)
        and all(call == triple for call in (calls | selected).values())
        and len(own) == len(bounds)
        and not is_grouped
        and (not modifiers.order or (is_ordered and not further))
    )
    columns = _columns(head, variables, patterns, {*calls, *selected}) if is_listing else None
    if not columns and not (is_ordered and modifiers.limit is not None) and (not own or stops_early):
        return None
    direction = descending if is_ordered else None
    return Shape(
        triple, allowed, direction, further, modifiers, blocks, optionals, variables, outline.star, columns
    )


def _is_simple(body: Sequence[Token], blocks: Sequence[Block], optionals: Sequence[Block]) -> bool:
    """Whether it starts with triples, and each further part costs only as much as the rows so far."""
    start = blocks[0].spans[0][0]
    groups = [before.symbol for before, token in pairwise(body) if token.depth == 1 and token.symbol == "{"]
    return (
        body[0].symbol != "{"
        and not any(token.symbol in ("BIND", "OPTIONAL", "SELECT") for token in body if token.start < start)
        and set(groups) <= {"OPTIONAL", "EXISTS"}
        and groups.count("OPTIONAL") == len(optionals)
        and all(block.is_whole_optional and block.group.parent is blocks[0].group for block in optionals)
        and not any(t.predicate.kind == "path" for block in (*blocks, *optionals) for t in block.triples)
    )


def _modifiers(tokens: Sequence[Token]) -> Modifiers:
    """`tokens` start with the pattern's closing brace. A keyword need not be a token of its own."""
    last = list(takewhile(lambda token: token.kind in ("word", "number"), reversed(tokens)))
    numbers = dict(re.findall(r"(LIMIT|OFFSET)([0-9]+)", "".join(token.value for token in reversed(last))))
    rest = tokens[: len(tokens) - len(last)]
    limit = int(numbers["LIMIT"]) if "LIMIT" in numbers else None
    return Modifiers(rest[1:], rest[-1].end, limit, int(numbers.get("OFFSET", 0)))


def _first_key(order: Sequence[Token]) -> tuple[bool, Sequence[Token], bool]:
    """Whether it descends, its expression, and whether other keys follow."""
    words = [token.value for token in takewhile(lambda token: token.kind == "word", order)]
    keywords, keys = "".join(words), order[len(words) :]
    if keywords not in ("ORDERBY", "ORDERBYASC", "ORDERBYDESC"):
        return False, (), True
    ends = (at for at, token in enumerate(keys, 1) if not token.depth and token.symbol == ")")
    end = 1 if keys[0].kind == "variable" else next(ends)
    key = keys[1 : end - 1] if keys[0].symbol == "(" else keys[:end]
    return keywords.endswith("DESC"), key, end < len(keys)


def _conditions(body: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """All that the group's own filters require, taken apart at `&&`. One without brackets comes empty."""
    for at, token in enumerate(body):
        if token.symbol != "FILTER" or token.depth != 1:
            continue
        inside = list(takewhile(lambda token: token.depth > 1, body[at + 2 :]))
        operators = {n: each.symbol for n, each in enumerate(inside) if each.depth == 2}
        if body[at + 1].symbol != "(" or "||" in operators.values():
            yield ()
            continue
        cuts = [-1, *(n for n, symbol in operators.items() if symbol == "&&"), len(inside)]
        yield from (inside[start + 1 : end] for start, end in pairwise(cuts))


def _bound(condition: Sequence[Token], calls: dict[str, Pattern | None]) -> tuple[Pattern, range] | None:
    """The triple whose confidence it compares with a number, and the millionths that pass."""
    marks = [at for at, token in enumerate(condition) if token.symbol in ("<", ">", "=")]
    if not marks:
        return None
    left, right = condition[: marks[0]], condition[marks[-1] + 1 :]
    operator = "".join(token.value for token in condition[marks[0] : marks[-1] + 1])
    if left and left[0].kind == "number":
        left, right, operator = right, left, operator.translate(_MIRRORED)
    triple = _confidence_of(left, calls)
    if not triple or len(right) != 1 or not _COMPARISON.fullmatch(f"{operator} {right[0].value}"):
        return None
    equal, greater = (
        search(ANY_CONFIDENCE, float(right[0].value), key=lambda millionths: millionths / MILLION)
        for search in (bisect_left, bisect_right)
    )
    start = 0 if "<" in operator else equal if "=" in operator else greater
    stop = ANY_CONFIDENCE.stop if ">" in operator else greater if "=" in operator else equal
    return triple, range(start, stop)


def _confidence_of(expression: Sequence[Token], calls: dict[str, Pattern | None]) -> Pattern | None:
    if len(expression) == 1 and expression[0].kind == "variable":
        return calls.get(_node(expression[0]).value)
    return _call(expression)


def _call(expression: Sequence[Token]) -> Pattern | None:
    """The triple, if this is `ob:confidence` of a variable subject and of other variables or IRIs."""
    if len(expression) != 8 or expression[0].value != _CONFIDENCE:
        return None
    marks = [token.symbol for token in expression[1:]]
    if marks == ["(", "", ",", "", ",", "", ")"]:
        triple = Pattern(*map(_node, expression[2:7:2]))
    elif marks == ["(", "<<(", "", "", "", ")>>", ")"]:
        triple = Pattern(*map(_node, expression[3:6]))
    else:
        return None
    is_plain = all(node.kind in ("variable", "iri") for node in triple)
    variables = [node for node in triple if node.kind == "variable"]
    return (
        triple if is_plain and triple.subject in variables and len({*variables}) == len(variables) else None
    )


def _node(token: Token) -> Node:
    return Node(token.kind, f"?{token.value[1:]}" if token.kind == "variable" else token.value)


def is_same(one: Pattern, other: Pattern) -> bool:
    """However their IRIs are spelled."""
    return all(mine[:2] == theirs[:2] for mine, theirs in zip(one, other, strict=True))


def _is_among(triple: Pattern, block: Block) -> bool:
    return any(is_same(triple, other) for other in block.triples)


def _columns(
    head: Sequence[Token], variables: Sequence[str], patterns: Sequence[Pattern], confidences: set[str]
) -> Sequence[str] | None:
    nodes = [node for pattern in patterns for node in pattern]
    matched = {node.value for node in nodes if node.kind in ("variable", "blank")}
    if matched & confidences or any(node.kind == "triple" for node in nodes):
        return None
    symbols = {token.symbol for token in head}
    if "*" not in symbols:
        variables = [
            _node(token).value
            for at, token in enumerate(head)
            if token.kind == "variable" and (not token.depth or head[at - 1].symbol == "AS")
        ]
    may_repeat = symbols & {"DISTINCT", "REDUCED"} and not matched <= set(variables)
    return None if may_repeat or set(variables) - matched - confidences else variables
