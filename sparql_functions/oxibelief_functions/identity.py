"""What makes two triples the same statement, and two names the same user."""

from collections.abc import Sequence
from typing import TypeAlias
from urllib.parse import quote

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, Store, Triple
from xxhash import xxh3_128_digest, xxh3_128_intdigest

Term: TypeAlias = NamedNode | BlankNode | Literal | Triple

OB = "urn:oxibelief:"
STATEMENT_NAMESPACE = f"{OB}statement:"
USER_NAMESPACE = f"{OB}user:"

# The 128 bits that name some bytes, as big-endian bytes and as a number.
# A statement's key is that of "s p o" in N-Triples, encoded as UTF-8.
content_key = xxh3_128_digest
content_number = xxh3_128_intdigest

_HOLDS = NamedNode("urn:x")


def term_text(term: Term) -> str:
    return f"<<( {term} )>>" if isinstance(term, Triple) else str(term)


def user_iri(name: str) -> str:
    return f"<{USER_NAMESPACE}{quote(name, safe='', errors='replace')}>"


def respelled(terms: Sequence[Term]) -> list[Term]:
    """The terms as a store gives them back. Asking a scratch store keeps its rules out of this code."""
    scratch = Store()
    scratch.extend(Quad(NamedNode(f"a:{position}"), _HOLDS, term) for position, term in enumerate(terms))
    result = list(terms)
    for quad in scratch:
        result[int(str(quad.subject)[3:-1])] = quad.object
    return result
