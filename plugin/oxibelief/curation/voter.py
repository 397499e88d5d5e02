"""What one person or source has said."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.rdf.terms import TripleText
from oxibelief.store.evidence.reports import AUTHOR, KIND
from oxibelief.store.tables import Tables

_KINDS = {"vote": v.VOTE, "verdict": v.VERDICT}


def said_by(tables: Tables, triple: TripleText, user: str | None) -> dict[str, bool]:
    """Their vote and their verdict on a statement, where those count."""
    statement, reports = tables.find(triple), tables.reports
    if statement is None or user is None:
        return {}
    own = reports.on(np.array([statement], np.int32))
    own = own[reports.rows[own, AUTHOR] == tables.terms.id_of(user)]
    said = {}
    for kind, property_ in _KINDS.items():
        latest = reports.opinions(own[reports.rows[own, KIND] == tables.terms.named[property_]])
        if len(latest.value) and not latest.tied[0]:
            said[kind] = bool(latest.value[0] > 0)
    return said
