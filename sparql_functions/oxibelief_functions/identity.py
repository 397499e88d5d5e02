"""What makes two triples the same statement."""

from collections.abc import Sequence
from typing import TypeAlias

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Store, Triple
from xxhash import xxh3_128_digest

Term: TypeAlias = NamedNode | BlankNode | Literal | Triple

# The 16 bytes that name a piece of text. A statement's key is that of "s p o" in N-Triples.
content_key = xxh3_128_digest

_HOLDS = NamedNode("urn:x")


def term_text(term: Term) -> str:
    return f"<<( {term} )>>" if isinstance(term, Triple) else str(term)


def respelled(terms: Sequence[Term]) -> list[Term]:
    """The terms as a store gives them back. Asking a scratch store keeps its rules out of this code."""
    scratch = Store()
    scratch.extend(Quad(NamedNode(f"a:{position}"), _HOLDS, term) for position, term in enumerate(terms))
    result = list(terms)
    for quad in scratch:
        result[int(str(quad.subject)[3:-1])] = quad.object
    return result
