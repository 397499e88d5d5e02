"""A rewrite that has `ob:confidence` hand its number to Oxigraph inside an IRI.

pyoxigraph tries a function's result as an IRI and as a blank node before it tries a literal, and builds an
exception each time. That costs as much as the function's own work. Reading the number back costs little.
"""

from collections.abc import Iterator, Sequence

from oxibelief import vocabulary as v
from oxibelief.sparql.needs import is_call
from oxibelief.sparql.splicing import Splice
from oxibelief.sparql.tokens import OPENERS, Token
from oxibelief_functions import CARRIED_CONFIDENCE, CARRIER_SCHEME

_OPENING = f" <{v.XSD}double>(SUBSTR(STR(<{CARRIED_CONFIDENCE}>"
_CLOSING = f"), {len(CARRIER_SCHEME) + 1}))"


def carriers(tokens: Sequence[Token]) -> Iterator[Splice]:
    """Only for calls with no brackets in them, so that the query nests hardly deeper than it did."""
    if any(token.symbol == "SERVICE" for token in tokens):  # the other endpoint may not know the carrier
        return
    for index, token in enumerate(tokens):
        if token.kind == "iri" and token.value == v.CONFIDENCE[1:-1] and is_call(tokens, index):
            brackets = (tokens[at] for at in range(index + 2, len(tokens)))
            end = next((each for each in brackets if each.symbol in OPENERS or each.symbol == ")"), None)
            if end and end.symbol == ")":
                yield token.start, token.end, _OPENING
                yield end.start, end.end, f"){_CLOSING}"
