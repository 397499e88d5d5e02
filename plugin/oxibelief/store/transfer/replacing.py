"""What outlives a graph's old version: its feedback, its marks and, on request, its confirmed statements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct
from oxibelief.formats.blank_matching import matching_labels
from oxibelief.formats.blank_nodes import relabelled
from oxibelief.formats.reifiers import annotating, reified, values_of
from oxibelief.formats.selections import among, same_subject, starting
from oxibelief.rdf.feedback import Feedback, reifiers_named_after
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import author_named
from oxibelief.rdf.texts import TEXT, Texts, as_texts, content_keys, joined
from oxibelief.store.evidence.reports import KIND, REIFIER
from oxibelief.store.evidence.user_quads import GRAPH, SUBJECT
from oxibelief.store.tables import Tables

_IDENTITY = ["triples", "authors", "times"]  # of a piece of feedback


@dataclass(frozen=True)
class Survivors:
    kept: Quads  # feedback and marks
    confirmed: Quads  # statements that people hold true, and that nothing would assert any more


def with_known_blank_nodes(tables: Tables, graphs: Sequence[str], new: Quads) -> Quads:
    """`new`, with the labels that these graphs have for the blank nodes that have not changed."""
    return relabelled(new, matching_labels(_quads(tables, _rows_in(tables, graphs)), new))


def as_loaded_before(tables: Tables, graphs: Sequence[str], new: Quads) -> Quads:
    """`new`, with the labels that a replacement gave it if these graphs state just what it states."""
    stated = new.take(~annotating(new) & new.having(3, graphs))
    is_blank = starting(stated, 0, "_:") | starting(stated, 2, "_:")
    is_held = tables.quads.present(tables.terms.lookup(stated.terms)[stated.rows])
    if is_held.all() or not is_held[~is_blank].all():
        return new
    old = _quads(tables, _rows_in(tables, graphs))
    old = old.take(~annotating(old))
    if not 0 < len(old) <= len(stated):
        return new
    labels = matching_labels(old, stated)
    return relabelled(new, labels) if set(relabelled(stated, labels)) == set(old) else new


def survivors(tables: Tables, graphs: Sequence[str], new: Quads) -> Survivors:
    """What is worth keeping of these graphs, which `new` is about to replace."""
    graph_ids = tables.terms.lookup(as_texts(graphs))
    rows = _rows_in(tables, graphs)
    if not len(rows):
        return Survivors(Quads.of(), Quads.of())
    reports = tables.reports
    is_feedback = reports.alive & np.isin(reports.rows[:, KIND], tables.terms.ids(*v.FEEDBACK_PROPERTIES))
    feedback = _quads(tables, rows[np.isin(rows[:, SUBJECT], reports.rows[is_feedback, REIFIER])])
    # A table's negated rows are part of the version, as its scores are.
    feedback = feedback.take(~starting(feedback, 0, f"<{v.SCORE_NAMESPACE}"))
    marks = _quads(tables, rows[rows[:, SUBJECT] == rows[:, GRAPH]])
    kept = Quads.concat([_feedback_to_keep(feedback, new), _marks_to_keep(marks, new)])
    return Survivors(kept, _quads(tables, rows[_confirmed_and_lost(tables, rows, graph_ids, new)]))


def _rows_in(tables: Tables, graphs: Sequence[str]) -> Ids:
    return tables.quads.rows[tables.quads.living((GRAPH,), tables.terms.lookup(as_texts(graphs)))]


def _quads(tables: Tables, rows: Ids) -> Quads:
    """With only their own terms, which keeps a change small."""
    used = distinct(rows)
    return Quads(tables.terms.texts.take(used), np.searchsorted(used, rows).astype(np.int32))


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
    moved = []
    for kind in v.FEEDBACK_PROPERTIES:
        if old.having(1, [kind]).any():
            before, after = _said(old, kind), _said(new, kind)
            repeated = before.join(after, _IDENTITY, join_type="left semi")["node"]
            stale |= old.having(1, [kind]) & among(old, 0, repeated)
            # A reifier may speak for other authors, or of other triples, that the new version leaves alone.
            others = before.filter(pc.is_in(before["node"], repeated)).join(
                after, _IDENTITY, join_type="left anti"
            )
            moved.append(Feedback(*(others[name].combine_chunks() for name in Feedback._fields)).moved())
    says = old.having(1, v.FEEDBACK_PROPERTIES)
    still_says = same_subject(old, says & ~stale)
    keep = ~stale & (still_says | ~same_subject(old, says))
    # Extractors number their reifiers afresh each time, so the new version may use a name for another triple.
    clashes = still_says & among(old, 0, new.terms)
    return Quads.concat([old.take(keep & ~clashes), _renamed(old.take(keep & clashes)), *moved])


def _said(quads: Quads, kind: str) -> Any:
    """A table of each `node` with this kind of feedback, and the columns of `Feedback`."""
    quads = quads.take(same_subject(quads, quads.having(1, [kind])))
    table = reified(quads).join(values_of(quads, kind, "value"), ["node", "graph"], join_type="inner")
    for predicate, name in ((v.BY, "by"), (v.AT, "at")):
        table = table.join(values_of(quads, predicate, name), ["node", "graph"])
    feedback = Feedback(
        triples=table["triple"],
        kinds=pa.repeat(pa.scalar(kind, TEXT), len(table)),
        values=table["value"],
        authors=_users(pc.coalesce(table["by"], table["graph"])),
        times=pc.fill_null(table["at"], ""),
        graphs=table["graph"],
    )
    return pa.table({"node": table["node"], **feedback._asdict()})


def _users(authors: Texts) -> Texts:
    names = pc.unique(authors)
    return as_texts(list(map(author_named, names.to_pylist()))).take(pc.index_in(authors, names))


def _renamed(quads: Quads) -> Quads:
    if not len(quads):
        return quads
    version = content_keys(joined(*map(quads.column, range(4)))).sum(axis=0).tobytes().hex()
    subjects = reifiers_named_after(quads.column(0), version)
    return Quads.from_columns(subjects, quads.column(1), quads.column(2), quads.column(3))


def _confirmed_and_lost(tables: Tables, rows: Ids, graph_ids: Ids, new: Quads) -> Flags:
    summary, statements = tables.summary, tables.statements
    majority = (summary.verdict == 0) & (summary.true_votes > summary.false_votes)
    confirmed = np.flatnonzero(summary.asserted & ((summary.verdict > 0) | majority))
    ids = statements.find(rows[:, :3])
    lost: Flags = np.isin(ids, confirmed)
    if lost.any():
        others = tables.quads.rows[tables.quads.living((SUBJECT,), distinct(rows[lost, SUBJECT]))]
        others = others[~np.isin(others[:, GRAPH], [*graph_ids, tables.terms.named[v.FEEDBACK]])]
        for staying in (others, tables.terms.lookup(new.terms)[new.rows]):
            lost &= ~np.isin(ids, statements.find(staying[:, :3]))
    return lost
