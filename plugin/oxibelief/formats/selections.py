"""Choose among quads by their terms, and keep each term once."""

import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, distinct
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, flags, to_numpy


def among(quads: Quads, position: int, terms: Texts) -> Flags:
    return flags(pc.is_in(quads.terms, terms))[quads.rows[:, position]]


def starting(quads: Quads, position: int, start: str) -> Flags:
    return flags(pc.starts_with(quads.terms, start))[quads.rows[:, position]]


def same_subject(quads: Quads, chosen: Flags) -> Flags:
    """The quads that share a subject with a chosen one."""
    return among(quads, 0, quads.terms.take(distinct(quads.rows[chosen, 0]))) if chosen.any() else chosen


def of_class(quads: Quads, *classes: str) -> Flags:
    return quads.having(1, [v.TYPE]) & quads.having(2, classes)


def with_unique_terms(quads: Quads) -> Quads:
    """The same quads in less memory, and with equal terms at equal positions."""
    unique = pc.dictionary_encode(quads.terms)
    return Quads(unique.dictionary, to_numpy(unique.indices)[quads.rows])
