"""rdflib's `initBindings`, which hold in every group of a pattern, subqueries included."""

from collections.abc import Iterator, Mapping, Sequence

from oxibelief.sparql.splicing import spliced
from oxibelief.sparql.tokens import TEMPLATE, VALUES, Prologue, Token, prefixes_in, tokenize


def with_bindings(
    text: str, prefixes: Mapping[str, str], base_iri: str | None, bindings: Mapping[str, str]
) -> str:
    """The query with each variable given its value wherever a group that uses it starts.

    Oxigraph's own `substitutions` take only variables that the query selects.
    """
    if not bindings:
        return text
    tokens = list(tokenize(text, Prologue(prefixes_in(text, prefixes), base_iri)))
    groups = sorted(_groups(tokens))
    outermost = next((group for group in groups if tokens[group[0]].depth == 0), None)
    if outermost is None:  # DESCRIBE needs no pattern
        return f"{text}\n{{ {_given(bindings)} }}"
    outline = [token for token in tokens[: outermost[0]] if token.depth == 0]
    symbols = [token.symbol for token in outline]
    splices = []
    if "CONSTRUCT" in symbols and "{" not in symbols:  # the short form allows only triples
        at = outline[symbols.index("CONSTRUCT")].end
        splices.append((at, at, f" {text[tokens[outermost[0]].start : tokens[outermost[1]].end]} "))
    for first, last in groups:
        start, end = tokens[first].end, tokens[last].start
        is_subquery = tokens[first + 1].symbol == "SELECT"
        if (first, last) == outermost:
            splices.append((start, start, f" {_given(bindings)} {'{' * is_subquery}"))
            splices += [(end, end, "}")] * is_subquery
        elif not is_subquery:
            used = {token.value[1:] for token in tokens[first:last] if token.kind == "variable"}
            splices.append((start, start, f" {_given({n: t for n, t in bindings.items() if n in used})} "))
    return spliced(text, splices)


def _groups(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """The positions of the braces round each graph pattern."""
    opened: list[int] = []
    for position, token in enumerate(tokens):
        if token.symbol == "{":
            opened.append(position)
        elif token.symbol == "}" and opened:
            first = opened.pop()
            if position == first + 1:  # nothing inside says what it is
                if not token.depth and tokens[first - 1].symbol != "CONSTRUCT":
                    yield first, position
            elif tokens[first + 1].place not in (TEMPLATE, VALUES):
                yield first, position


def _given(bindings: Mapping[str, str]) -> str:
    # VALUES takes no blank node. Oxigraph's BNODE gives the one with that label.
    return " ".join(
        f'{{ BIND(BNODE("{term[2:]}") AS ?{name}) }}'
        if term.startswith("_:")
        else f"VALUES ?{name} {{ {term} }}"
        for name, term in bindings.items()
    )
