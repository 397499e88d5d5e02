"""What people have written on a statement. A comment is no evidence."""

from dataclasses import dataclass

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids
from oxibelief.curation.naming import Namer, Term
from oxibelief.rdf.values import text_of
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER, STATEMENT, UNDATED
from oxibelief.store.evidence.user_quads import OBJECT, PREDICATE, SUBJECT
from oxibelief.store.tables import Tables


@dataclass(frozen=True)
class Comment:
    by: Term
    text: str
    at: str | None

    def __str__(self) -> str:
        return f"{self.by.name}: {self.text}"


def comments_on(tables: Tables, namer: Namer, statement: int) -> tuple[Comment, ...]:
    """Each author's latest, the oldest first."""
    reports = tables.reports
    found, texts = latest_comments(tables, reports.on(np.array([statement], np.int32)))
    comments = {
        Comment(namer.term_with_id(reports.rows[report, AUTHOR]), text, moment(reports.time[report]))
        for report, term in zip(found.tolist(), texts.tolist(), strict=True)
        if (text := text_of(tables.terms.text(term)))
    }
    return tuple(sorted(comments, key=lambda comment: (comment.at or "", comment.by.name, comment.text)))


def latest_comments(tables: Tables, among: Ids) -> tuple[Ids, Ids]:
    """Pairs of a report and the term of its text. An author's comments of one date are all kept."""
    reports, quads, comment = tables.reports, tables.quads, tables.terms.named[v.COMMENT]
    found = among[reports.rows[among, KIND] == comment]
    slot = np.unique(reports.rows[found][:, (STATEMENT, AUTHOR)], axis=0, return_inverse=True)[1]
    latest = np.full(len(found), UNDATED)
    np.maximum.at(latest, slot, reports.time[found])
    found = found[reports.time[found] == latest[slot]]
    owners, described = quads.match((SUBJECT,), reports.rows[found, REIFIER])
    is_text = quads.alive[described] & (quads.rows[described, PREDICATE] == comment)
    return found[owners[is_text]], quads.rows[described[is_text], OBJECT]


def moment(seconds: float) -> str | None:
    return None if seconds == UNDATED else f"{np.datetime64(int(seconds), 's')}Z"
