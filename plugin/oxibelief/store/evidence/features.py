"""What statements may have in common, for learning which kinds of statement tend to be true."""

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.inference.program import Features
from oxibelief.rdf.texts import Texts, content_keys
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.summary import EvidenceSummary

_LOCAL_NAME = r"[^/#:]*$|^_:.*"
_LEXICAL_FORM = r'^".*"'  # which leaves the datatype or the language


def features(terms: Terms, statements: Table, summary: EvidenceSummary, ids: Ids) -> Features:
    _, predicate, object_ = statements.rows.take(ids, axis=0).T
    topic = np.where(predicate == terms.named[v.TYPE], object_, predicate)
    kind = terms.kind[object_].astype(np.int32)
    literals = ids_where(kind == Kind.LITERAL)
    kind[literals] = _hashed_without(_LEXICAL_FORM, terms.texts, object_[literals])
    return Features(topic, _hashed_without(_LOCAL_NAME, terms.texts, topic), kind, summary.graph[ids])


def _hashed_without(pattern: str, texts: Texts, terms: Ids) -> Ids:
    """A number for each term that is the same wherever the rest of its text is."""
    unique = distinct(terms)
    rest = pc.dictionary_encode(pc.replace_substring_regex(texts.take(unique), pattern, ""))
    found: Ids = content_keys(rest.dictionary)[:, 0][rest.indices.to_numpy()][unique.searchsorted(terms)]
    return found
