"""What outlives a graph's old version: its feedback, its marks and, on request, its confirmed statements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.formats.reifiers import reified, values_of
from oxibelief.formats.selections import among, same_subject
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts, content_keys, joined, key_iris
from oxibelief.store.evidence.reports import KIND, REIFIER
from oxibelief.store.evidence.user_quads import GRAPH, SUBJECT

if TYPE_CHECKING:
    from oxibelief.store.model import Model

FEEDBACK_KINDS = (v.VOTE, v.BELIEF, v.VERDICT)


@dataclass(frozen=True)
class Survivors:
    kept: Quads  # feedback and marks
    confirmed: Quads  # statements that people hold true, and that nothing would assert any more


def survivors(model: "Model", graphs: Sequence[str], new: Quads) -> Survivors:
    """What is worth keeping of these graphs, which `new` is about to replace."""
    graph_ids = model.terms.lookup(as_texts(graphs))
    rows = model.quads.rows[model.quads.living((GRAPH,), graph_ids)]
    if not len(rows):
        return Survivors(Quads.of(), Quads.of())
    reports = model.evidence.reports
    is_feedback = reports.alive & np.isin(reports.rows[:, KIND], model.terms.ids(*FEEDBACK_KINDS))
    feedback = _quads(model, rows[np.isin(rows[:, SUBJECT], reports.rows[is_feedback, REIFIER])])
    marks = _quads(model, rows[rows[:, SUBJECT] == rows[:, GRAPH]])
    kept = Quads.concat([_feedback_to_keep(feedback, new), _marks_to_keep(marks, new)])
    return Survivors(kept, _quads(model, rows[_confirmed_and_lost(model, rows, graph_ids, new)]))


def _quads(model: "Model", rows: Ids) -> Quads:
    """With only their own terms, which keeps a change small."""
    used = distinct(rows)
    return Quads(model.terms.texts.take(used), np.searchsorted(used, rows).astype(np.int32))


def _marks_to_keep(old: Quads, new: Quads) -> Quads:
    keep = old.having(1, [v.TYPE]) & old.having(2, [v.SOURCE])
    for mark in (v.PRIOR, v.COVERS):
        keep |= old.having(1, [mark]) & ~among(old, 0, new.take(new.having(1, [mark])).column(0))
    return old.take(keep)


def _feedback_to_keep(old: Quads, new: Quads) -> Quads:
    """An author who speaks again in the new version replaces what they said, and does not tie with it."""
    if not len(old):
        return old
    stale = old.having(1, [v.SCORE, v.PRIOR])
    for kind in FEEDBACK_KINDS:
        if old.having(1, [kind]).any():
            repeated = _said(old, kind).join(_said(new, kind), ["triple", "by", "at"], join_type="left semi")
            stale |= old.having(1, [kind]) & among(old, 0, repeated["node"])
    says = old.having(1, FEEDBACK_KINDS)
    still_says = same_subject(old, says & ~stale)
    keep = ~stale & (still_says | ~same_subject(old, says))
    # Extractors number their reifiers afresh each time, so the new version may use a name for another triple.
    clashes = still_says & among(old, 0, new.terms)
    return Quads.concat([old.take(keep & ~clashes), _renamed(old.take(keep & clashes))])


def _said(quads: Quads, kind: str) -> Any:
    """A table of each `node` with this kind of feedback, and the `triple`, `by` and `at` that identify it."""
    quads = quads.take(same_subject(quads, quads.having(1, [kind])))
    table = reified(quads)
    for predicate, name in ((v.BY, "by"), (v.AT, "at")):
        table = table.join(values_of(quads, predicate, name), ["node", "graph"])
    by, at = pc.coalesce(table["by"], table["graph"]), pc.fill_null(table["at"], "")
    return pa.table({"node": table["node"], "triple": table["triple"], "by": by, "at": at})


def _renamed(quads: Quads) -> Quads:
    if not len(quads):
        return quads
    version = content_keys(joined(*map(quads.column, range(4)))).sum(axis=0).tobytes().hex()
    subjects = key_iris(v.FEEDBACK_NAMESPACE, content_keys(joined(quads.column(0), version)))
    return Quads.from_columns(subjects, quads.column(1), quads.column(2), quads.column(3))


def _confirmed_and_lost(model: "Model", rows: Ids, graph_ids: Ids, new: Quads) -> Flags:
    standing, statements = model.evidence.standing, model.evidence.statements
    majority = (standing.verdict == 0) & (standing.true_votes > standing.false_votes)
    confirmed = np.flatnonzero(standing.asserted & ((standing.verdict > 0) | majority))
    ids = statements.find(rows[:, :3])
    lost: Flags = np.isin(ids, confirmed)
    if lost.any():
        others = model.quads.rows[model.quads.living((SUBJECT,), distinct(rows[lost, SUBJECT]))]
        others = others[~np.isin(others[:, GRAPH], [*graph_ids, model.terms.named[v.FEEDBACK]])]
        for staying in (others, model.terms.lookup(new.terms)[new.rows]):
            lost &= ~np.isin(ids, statements.find(staying[:, :3]))
    return lost
