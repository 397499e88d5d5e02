"""Giving a query's variables values before it runs."""

from collections.abc import Mapping

from oxibelief.sparql.tokens import Prologue, prefixes_in, tokenize


def with_bindings(
    text: str, prefixes: Mapping[str, str], base_iri: str | None, bindings: Mapping[str, str]
) -> tuple[str, Mapping[str, str]]:
    """The query with VALUES at the start of its pattern, and the bindings that VALUES cannot give.

    Oxigraph's own `substitutions` can take those, but only for variables that the query selects.
    """
    written = {name: term for name, term in bindings.items() if not term.startswith("_:")}
    if not written:
        return text, bindings
    tokens = list(tokenize(text, Prologue(prefixes_in(text, prefixes), base_iri)))
    outline = [token for token in tokens if token.depth == 0 and token.symbol in ("CONSTRUCT", "{", "}")]
    symbols = [token.symbol for token in outline]
    skipped = 3 if symbols[:1] == ["CONSTRUCT"] else 0  # the template
    braces = outline[skipped : skipped + 2]
    if len(braces) < 2:
        return text, bindings
    start, end = braces[0].end, braces[1].start
    pattern = text[start:end]
    if tokens[tokens.index(braces[0]) + 1].symbol == "SELECT":
        pattern = f"{{{pattern}}}"
    values = " ".join(f"VALUES ?{name} {{ {term} }}" for name, term in written.items())
    left = {name: term for name, term in bindings.items() if name not in written}
    return f"{text[:start]} {values} {pattern}{text[end:]}", left
