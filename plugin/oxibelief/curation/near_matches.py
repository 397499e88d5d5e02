"""The statements that someone who asked for a missing triple may have meant."""

import re
from difflib import SequenceMatcher

import numpy as np
import pyarrow.compute as pc

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.curation.ranking import ranked
from oxibelief.rdf.terms import TripleText
from oxibelief.rdf.texts import flags, offsets
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.tables import Tables

_PARTS = re.compile(r'("|<.*[/#:]|<|)(.*?)(".*|>|)', re.S)  # a term's name, and what stands on either side
_WEIGHTS = (1.2, 0.8, 1.0)  # of subject, predicate and object
_LEAST_SCORE = 0.9
_LEAST_LIKENESS = 0.7
_COMPARED = 300
_LONGEST_COMPARED = 100


def near_matches(tables: Tables, triple: TripleText, count: int) -> Ids:
    """The triple turned round, then those that share most with it, misspellings included."""
    statements = tables.statements
    score = np.zeros(len(statements))
    for position, (text, weight) in enumerate(zip(triple, _WEIGHTS, strict=True)):
        score += (weight * _likeness(text, tables.terms))[statements.rows[:, position]]
    if (reverse := tables.find((triple[2], triple[1], triple[0]))) is not None:
        score[reverse] = sum(_WEIGHTS)
    score *= tables.holds
    found = ids_where(score >= max(_LEAST_SCORE, score.max(initial=0) - 1))
    return ranked(found, score[found] + tables.confidence[found] / 1000, count)


def _likeness(text: str, terms: Terms) -> Floats:
    """How like `text` each term is, from 0 to 1. One slip leaves the start or the end of a name intact."""
    before, name, after = _split(text)
    kept = max(1, len(name) // 3)
    texts = terms.texts
    found = ids_where(
        flags(pc.or_(pc.starts_with(texts, before + name[:kept]), pc.ends_with(texts, name[-kept:] + after)))
    )
    bounds = offsets(texts)
    found = ranked(found, -np.abs(bounds[found + 1] - bounds[found] - len(text.encode())), _COMPARED)
    likeness = np.zeros(len(terms))
    matcher = SequenceMatcher(b=name[:_LONGEST_COMPARED].casefold())
    for term in found.tolist():
        matcher.set_seq1(_split(terms.text(term))[1][:_LONGEST_COMPARED].casefold())
        if matcher.quick_ratio() >= _LEAST_LIKENESS and (ratio := matcher.ratio()) >= _LEAST_LIKENESS:
            likeness[term] = 0.9 * ratio
    if (same := terms.id_of(text)) >= 0:
        likeness[same] = 1
    return likeness


def _split(text: str) -> tuple[str, str, str]:
    parts = _PARTS.fullmatch(text)
    assert parts
    return parts[1], parts[2], parts[3]
