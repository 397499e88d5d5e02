"""Statements ranked by confidence, a page at a time."""

from dataclasses import dataclass

import numpy as np

from oxibelief.arrays.types import Flags, ids_where
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.ranking import ranked
from oxibelief.store.tables import Tables

BANDS = 10


@dataclass(frozen=True)
class Listing:
    statements: tuple[Statement, ...]
    total: int


def with_term(tables: Tables, position: int, text: str) -> Flags:
    """The statements that have this subject (0), predicate (1) or object (2)."""
    statements = tables.statements
    chosen: Flags = statements.rows[:, position] == tables.terms.id_of(text)
    return chosen & tables.holds


def in_band(tables: Tables, band: int) -> Flags:
    confidence = tables.confidence
    return (confidence >= band / BANDS) & ((confidence < (band + 1) / BANDS) | (band == BANDS - 1))


def histogram(tables: Tables) -> list[tuple[int, int]]:
    """The asserted and the inferred statements in each band of confidence."""
    asserted = tables.asserted
    bands = (in_band(tables, band) for band in range(BANDS))
    return [
        (int(np.count_nonzero(band & asserted)), int(np.count_nonzero(band & ~asserted))) for band in bands
    ]


def listing(tables: Tables, chosen: Flags, start: int, count: int, *, doubtful_first: bool) -> Listing:
    ids = ids_where(chosen)
    confidence = tables.confidence[ids]
    page = ranked(ids, -confidence if doubtful_first else confidence, start + count)[start:]
    return Listing(Namer(tables).statements(page), len(ids))
