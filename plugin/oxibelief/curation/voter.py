"""Who has said what: one voter's record, and the feedback beneath a derived statement."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.curation.comments import comments_on
from oxibelief.curation.naming import Namer, Statement, Term
from oxibelief.curation.users import Habit, UserReport
from oxibelief.rdf.terms import TripleText
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.reports import AUTHOR, KIND, STATEMENT
from oxibelief.store.tables import Tables

# What a user has said on a statement, by kind: true, false or "unsure"; a probability; or a comment's text.
Said: TypeAlias = dict[str, bool | float | str]

# Where someone has given several, the last of these is what they hold.
_KINDS = {"belief": v.BELIEF, "vote": v.VOTE, "verdict": v.VERDICT}
_HABITS = {
    Habit.SAYS_TRUE: "nearly always says true",
    Habit.SAYS_FALSE: "nearly always says false",
    Habit.SAYS_OPPOSITE: "says the opposite",
}
_NEAR_GUESSING = 0.15  # Youden's index: 0 for a coin, 1 for a voter who is always right
_FEWEST_VOTES = 10
_MOST_PREMISES = 50_000  # that are searched for feedback


class Record(NamedTuple):
    """Flags for every statement."""

    judged: Flags
    differing: Flags  # from the side of 0.5 that the confidence is on
    unsure: Flags
    commented: Flags


@dataclass(frozen=True)
class JudgedPremise:
    statement: Statement
    said: tuple[tuple[Term, Said], ...]  # by a few of its judges
    judges: int


def said_by(tables: Tables, triple: TripleText, user: str | None) -> Said:
    statement, reports = tables.find(triple), tables.reports
    if statement is None or user is None:
        return {}
    own = reports.on(np.array([statement], np.int32))
    own = own[reports.rows[own, AUTHOR] == tables.terms.id_of(user)]
    said: Said = {}
    for kind, property_ in _KINDS.items():
        for value in _standing(tables, own, property_)[1].tolist():
            said[kind] = value if kind == "belief" else value > 0 if value else "unsure"
    if is_among(reports.rows[own, KIND], tables.terms, v.COMMENT).any():
        for comment in comments_on(tables, Namer(tables), statement):
            if comment.by.text == user:
                said["comment"] = comment.text
    return said


def record_of(tables: Tables, user: str) -> Record:
    reports, term = tables.reports, tables.terms.id_of(user)
    own = ids_where(reports.alive & (reports.rows[:, AUTHOR] == term))
    leaning = np.full(len(tables.statements), np.nan)
    commented = np.zeros(len(leaning), np.bool_)
    commented[reports.rows[own[is_among(reports.rows[own, KIND], tables.terms, v.COMMENT)], STATEMENT]] = True
    leaning[tables.claims[tables.voters[tables.claims[:, 1]] == term, 0]] = 1
    for kind, property_ in _KINDS.items():
        statements, values = _standing(tables, own, property_)
        leaning[statements] = values - 0.5 if kind == "belief" else values
    differing = leaning * (tables.confidence - 0.5) < 0
    return Record(~np.isnan(leaning), differing, leaning == 0, commented)


def activity(tables: Tables) -> Ids:
    """For each term, how much feedback it has given and how many claims it has made."""
    reports = tables.reports
    is_feedback = reports.alive & is_among(reports.rows[:, KIND], tables.terms, *_KINDS.values(), v.COMMENT)
    authors = np.concatenate([reports.rows[:, AUTHOR][is_feedback], tables.voters[tables.claims[:, 1]]])
    return np.bincount(authors, minlength=len(tables.terms)).astype(np.int32)


def has_spoken(tables: Tables, user: str) -> bool:
    term = tables.terms.id_of(user)
    return term >= 0 and bool(activity(tables)[term])


def warning(report: UserReport) -> str | None:
    """Why their votes say little, or the opposite of what they seem to."""
    if report.habit:
        return _HABITS[report.habit]
    is_near = report.on_true.mean + report.on_false.mean - 1 < _NEAR_GUESSING
    return "close to guessing" if is_near and report.votes >= _FEWEST_VOTES else None


def judged_premises(tables: Tables, statement: int, count: int) -> tuple[list[JudgedPremise], int]:
    """The nearest of the statements that it follows from and that have feedback, and how many there are."""
    derivations, summary, reports, namer = tables.derivations, tables.summary, tables.reports, Namer(tables)
    seen = frontier = np.array([statement], np.int32)
    found = NO_IDS
    while len(frontier) and len(seen) < _MOST_PREMISES:
        frontier = np.setdiff1d(derivations.premises_of(derivations.concluding(frontier))[1], seen)
        judged = frontier[summary.voted_on(frontier) | (summary.belief[frontier] != 0)]
        judged = judged[np.argsort(tables.confidence[judged], kind="stable")]
        seen, found = np.append(seen, frontier), np.append(found, judged)

    def describe(premise: int) -> JudgedPremise:
        rows = reports.rows[reports.on(np.array([premise], np.int32))]
        judges = distinct(rows[is_among(rows[:, KIND], tables.terms, *_KINDS.values()), AUTHOR])
        named, triple = map(namer.term_with_id, judges[:count].tolist()), tables.triple(premise)
        said = tuple((each, said_by(tables, triple, each.text)) for each in named)
        return JudgedPremise(namer.statement(premise), said, len(judges))

    return list(map(describe, found[:count].tolist())), len(found)


def _standing(tables: Tables, own: Ids, property_: str) -> tuple[Ids, Floats]:
    """Among one author's reports, the statements on which one of this kind counts, and its value."""
    latest = tables.reports.opinions(own[is_among(tables.reports.rows[own, KIND], tables.terms, property_)])
    return latest.statement[~latest.tied], latest.value[~latest.tied]
