"""The values that ob: properties take, read as numbers."""

from math import nan

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.program import Coverage
from oxibelief.rdf.values import parse_value
from oxibelief.store.evidence.dictionary import Terms

_COVERAGE = {
    v.SAME_PROPERTY: Coverage.SAME_PROPERTY,
    v.BOTH_ITEMS: Coverage.BOTH_ITEMS,
    v.EVERYTHING: Coverage.EVERYTHING,
}


_EXPECTED = {
    v.VOTE: "true or false",
    v.VERDICT: "true or false",
    v.COMMENT: "text",
    v.BELIEF: "a number from 0 to 1",
    v.SCORE: "a number from 0 to 1",
    v.PRIOR: "a number from 0 to 1",
    v.STRENGTH: "a number from 0 to 1",
    v.CONSTRUCT: "the text of a CONSTRUCT query",
    v.FORBID: "the text of an ASK query",
    v.AT: "an xsd:dateTime",
    v.BY: "an IRI or a name",
    **dict.fromkeys((v.DRAWN_IN, v.JUDGED_BEFORE), "the IRI of a sample"),
    v.COVERS: "ob:SameProperty, ob:BothItems or ob:Everything",
}


def read_values(predicate: str, objects: Ids, terms: Terms) -> Floats:
    """Each object of `predicate` as a number, or NaN where it is not valid."""
    if not len(objects):
        return np.empty(0)
    unique = distinct(objects)
    texts = terms.texts.take(unique).to_pylist()
    if predicate == v.COVERS:
        numbers = np.array([_COVERAGE.get(text, nan) for text in texts], np.float64)
    else:
        numbers = np.array([parse_value(predicate, text) for text in texts], np.float64)
    return numbers[np.searchsorted(unique, objects)]


def invalid_values(rows: Ids, terms: Terms) -> list[tuple[int, str]]:
    """The positions of the quads whose value does not suit their ob: property, each with what would."""
    candidates = ids_where(terms.in_ob[rows[:, 1]] & (rows[:, 3] != terms.named[v.SETTINGS]))
    predicates = rows[candidates, 1]
    found: list[tuple[int, str]] = []
    for predicate, expected in _EXPECTED.items():
        using = candidates[predicates == terms.named[predicate]]
        invalid = using[np.isnan(read_values(predicate, rows[using, 2], terms))]
        found += [(position, expected) for position in invalid.tolist()]
    return found
