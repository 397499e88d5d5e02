"""How addresses and scripts name a term. A long one goes by its hash, since headers are small."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from werkzeug.exceptions import NotFound

from oxibelief.errors import InputError
from oxibelief.rdf.terms import TripleText, read_triple
from oxibelief_functions.identity import content_key

if TYPE_CHECKING:
    from oxibelief.store.tables import Tables

_LONGEST = 400  # bytes
_DIGEST = re.compile(r"#([0-9a-f]{32})")


def reference(text: str) -> str:
    encoded = text.encode()
    return text if len(encoded) <= _LONGEST else f"#{content_key(encoded).hex()}"


def resolved(tables: "Tables", given: str) -> str:
    """The term that a digest stands for. Other text is left as it is."""
    if not (digest := _DIGEST.fullmatch(given)):
        return given
    key = np.frombuffer(bytes.fromhex(digest[1]), np.int32)
    if (term := int(tables.terms.find(key)[0])) < 0:
        raise NotFound("That long value is no longer in the knowledge base.")
    return tables.terms.text(term)


def resolved_triple(tables: "Tables", given: Any) -> TripleText:
    if not isinstance(given, list) or len(given) != 3 or not all(isinstance(each, str) for each in given):
        raise InputError("A statement is a list of three terms")
    subject, predicate, object_ = (resolved(tables, each) for each in given)
    return read_triple(subject, predicate, object_, tables.configuration.prefixes)
