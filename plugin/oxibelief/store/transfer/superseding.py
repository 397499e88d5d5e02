"""Let a table's undated row count over what its author said before it was loaded."""

from datetime import UTC, datetime, timedelta
from time import time

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Ids, distinct
from oxibelief.formats.reifiers import triple_parts
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts
from oxibelief.rdf.values import parse_value, time_literal
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER, STATEMENT
from oxibelief.store.tables import Tables


def superseding_times(tables: Tables, feedback: Quads) -> Quads:
    """An ob:at for each undated row that is new to the store and contradicts its author's other feedback.

    A row that the store has already gets none, so loading an old sheet again undoes no later vote.
    """
    reports, terms = tables.reports, tables.terms
    if not reports.size:
        return Quads.of()

    def objects(property_: str) -> Ids:
        by_reifier = np.full(len(feedback.terms), -1, np.int32)
        rows = feedback.rows[feedback.having(1, [property_])]
        by_reifier[rows[:, 0]] = rows[:, 2]
        return by_reifier

    said = feedback.rows[feedback.having(1, v.FEEDBACK_PROPERTIES)]
    if not len(said := said[objects(v.AT)[said[:, 0]] < 0]):
        return Quads.of()
    ids = terms.lookup(feedback.terms)
    if not len(said := said[~tables.quads.present(ids[said])]):
        return Quads.of()
    parts = triple_parts(feedback.terms.take(objects(v.REIFIES)[said[:, 0]]))
    statements = tables.statements.find(np.column_stack([terms.lookup(part) for part in parts]))
    slots = Table(width=3)
    slot = slots.intern(np.column_stack([statements, ids[said[:, 1]], ids[objects(v.BY)[said[:, 0]]]]))
    row_of = np.empty(len(slots), np.int32)
    row_of[slot] = np.arange(len(said))

    earlier = reports.on(distinct(statements[statements >= 0]))
    found = slots.find(reports.rows[earlier][:, (STATEMENT, KIND, AUTHOR)])
    earlier, rows = earlier[found >= 0], row_of[found[found >= 0]]
    is_other = reports.rows[earlier, REIFIER] != ids[said[rows, 0]]
    earlier, rows = earlier[is_other], rows[is_other]
    kinds, values = (feedback.terms.take(said[rows, at]).to_pylist() for at in (1, 2))
    contested = distinct(rows[reports.value[earlier] != list(map(parse_value, kinds, values))])
    latest = np.full(len(said), time())
    np.maximum.at(latest, rows, reports.time[earlier])
    times = as_texts([time_after(seconds) for seconds in latest[contested].tolist()])
    return Quads.from_columns(feedback.terms.take(said[contested, 0]), v.AT, times, v.FEEDBACK)


def time_after(seconds: float) -> str:
    last = datetime(9999, 12, 31, tzinfo=UTC).timestamp()
    return time_literal(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(seconds + 0.001, last)))
