"""Feedback that a change has left without its statement."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, distinct
from oxibelief.store.evidence.reports import KIND, STATEMENT
from oxibelief.store.tables import Tables


def orphan_notes(tables: Tables, vanished: list[Ids]) -> list[str]:
    """`vanished` are the statements that left the closure at some step of the change."""
    gone, reports = distinct(*vanished), tables.reports
    if not len(gone) or not len(reports):
        return []
    rows = reports.rows[reports.on(gone[~tables.holds[gone]])]
    orphans = distinct(rows[np.isin(rows[:, KIND], tables.terms.ids(*v.FEEDBACK_PROPERTIES)), STATEMENT])
    if not len(orphans):
        return []
    return [
        f"Statements that had feedback and are now gone: {len(orphans):,}, such as "
        f"{tables.show(orphans[0])}. The feedback is kept, and counts if they return. "
        "To move a resource with its feedback, use `oxibelief rename`"
    ]
