"""Statements ranked by confidence, a page at a time."""

from dataclasses import dataclass

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Ids, ids_where
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.ranking import ranked
from oxibelief.rdf.terms import TripleText
from oxibelief.store.tables import Tables

BANDS = 10


@dataclass(frozen=True)
class Listing:
    statements: tuple[Statement, ...]
    start: int
    total: int


def with_term(tables: Tables, position: int, text: str) -> Flags:
    """The statements that have this subject (0), predicate (1) or object (2)."""
    statements = tables.statements
    chosen: Flags = statements.rows[:, position] == tables.terms.id_of(text)
    return chosen & tables.holds


def in_band(tables: Tables, band: int) -> Flags:
    confidence = tables.confidence
    return (confidence >= band / BANDS) & ((confidence < (band + 1) / BANDS) | (band == BANDS - 1))


def only(tables: Tables, ids: Ids | int) -> Flags:
    chosen = np.zeros(len(tables.statements), np.bool_)
    chosen[ids] = True
    return chosen


def by_origin(tables: Tables, chosen: Flags) -> dict[str, Flags]:
    return {"all": chosen, "asserted": chosen & tables.asserted, "inferred": chosen & ~tables.asserted}


def consequences_of(tables: Tables, triple: TripleText) -> Flags:
    """What follows in one step."""
    statement, derivations = tables.find(triple), tables.derivations
    used = NO_IDS if statement is None else derivations.using(np.array([statement], np.int32))
    return only(tables, derivations.conclusion[used])


def histogram(tables: Tables) -> list[tuple[int, int]]:
    """The asserted and the inferred statements in each band of confidence."""
    asserted = tables.asserted
    bands = (in_band(tables, band) for band in range(BANDS))
    return [
        (int(np.count_nonzero(band & asserted)), int(np.count_nonzero(band & ~asserted))) for band in bands
    ]


def listing(tables: Tables, chosen: Flags, start: int, count: int, *, doubtful_first: bool) -> Listing:
    ids = ids_where(chosen)
    confidence = np.nan_to_num(tables.confidence[ids], nan=-1)
    page = ranked(ids, -confidence if doubtful_first else confidence, start + count)[start:]
    return Listing(Namer(tables).statements(page), start, len(ids))
