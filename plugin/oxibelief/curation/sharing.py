"""Shares out the review queue.

A statement that k others hold is about to get k votes, so it is worth only what vote k + 1 would add.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from time import time

import numpy as np
from scipy.special import binom, entr

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.curation.comments import Comment, comments_on
from oxibelief.curation.naming import Namer
from oxibelief.curation.review import ReviewItem, review
from oxibelief.errors import InputError
from oxibelief.rdf.terms import TripleText
from oxibelief.rdf.texts import as_texts, content_keys
from oxibelief.store.disk.holds import Hold, Holds
from oxibelief.store.evidence.reports import AUTHOR, KIND, STATEMENT
from oxibelief.store.tables import Tables

LONGEST_HOLD_HOURS = 24 * 90


@dataclass(frozen=True)
class QueueItem(ReviewItem):
    held_by: int = 0  # how many other reviewers have it now
    unsure: int = 0  # how many have answered so
    comments: tuple[Comment, ...] = ()


def deal(
    tables: Tables,
    holds: Holds,
    limit: int,
    user: str | None,
    holder: str | None,
    hours: float,
    without: Sequence[TripleText],
) -> list[QueueItem]:
    """Someone who is neither a user nor a holder sees the queue as it is, and holds nothing."""
    if not 0 <= hours <= LONGEST_HOLD_HOURS:
        raise InputError(f"Statements can be held for 0 to {LONGEST_HOLD_HOURS:,} hours, not {hours}")
    is_reviewer = bool(user or holder)
    held_by = _held_by_others(tables, holds.current() if is_reviewer else [], user, holder)
    discount, held = np.ones(len(held_by)), ids_where(held_by > 0)
    if len(held):
        # An axiom is certain until someone votes against it, but is asked about as an open question.
        chance = np.where(tables.confidence[held] % 1 > 0, tables.confidence[held], 0.5)
        discount[held] = worth_after(held_by[held], chance, tables.posteriors.next_vote(held))
    discount[_holding(tables, _term_keys(without))] = 0

    namer, items, left_out = Namer(tables), [], set(without)
    for item in review(tables, limit, user, discount):
        if (
            item.statement.triple not in left_out
            and (statement := tables.find(item.statement.triple)) is not None
        ):
            items.append(
                QueueItem(
                    **vars(replace(item, value=round(item.value * float(discount[statement]), 6))),
                    held_by=int(held_by[statement]),
                    unsure=_unsure(tables, statement),
                    comments=comments_on(tables, namer, statement),
                )
            )
    if is_reviewer and hours:
        keys = _term_keys([item.statement.triple for item in items])
        holds.add(Hold(user, holder, float(hours), time() + 3600 * hours, keys))
    return items


def worth_after(votes: Ids, chance: Floats, says_true: Floats) -> Floats:
    """What one more vote tells of a statement after this many unseen ones, as a share of what the first does.

    `says_true` has the probability of a vote for it if it is true, and if it is false.
    """
    shares = np.ones(len(votes))
    for count in np.unique(votes).tolist():
        among = votes == count
        first, before, after = (
            _information(n, chance[among], says_true[among]) for n in (1, count, count + 1)
        )
        shares[among] = np.divide(after - before, first, np.ones(len(first)), where=first > 0)
    return shares.clip(np.finfo(np.float32).eps, 1)


def _information(votes: int, chance: Floats, says_true: Floats) -> Floats:
    """The mutual information of a statement's truth and how many of these votes are for it."""
    ayes = np.arange(votes + 1)[:, None]
    if_true, if_false = (binom(votes, ayes) * p**ayes * (1 - p) ** (votes - ayes) for p in says_true.T)
    overall = chance * if_true + (1 - chance) * if_false
    return np.asarray((entr(overall) - chance * entr(if_true) - (1 - chance) * entr(if_false)).sum(axis=0))


def _held_by_others(tables: Tables, holds: list[Hold], user: str | None, holder: str | None) -> Ids:
    """For each statement, how many others hold it and have yet to answer."""
    theirs: dict[tuple[str | None, str | None], Ids] = {}
    for hold in holds:
        if not ((user and hold.user == user) or (holder and hold.holder == holder)):
            reviewer = hold.user, None if hold.user else hold.holder
            theirs[reviewer] = distinct(theirs.get(reviewer, NO_IDS), _holding(tables, hold.term_keys))
    counts, reports = np.zeros(len(tables.statements), np.int32), tables.reports
    for (other, _), ids in theirs.items():
        rows = reports.rows[reports.on(ids)]
        is_answer = np.isin(rows[:, KIND], tables.terms.ids(v.VOTE, v.BELIEF, v.VERDICT))
        is_answer &= rows[:, AUTHOR] == (tables.terms.id_of(other) if other else -1)
        counts[np.setdiff1d(ids, rows[is_answer, STATEMENT])] += 1
    return counts


def _term_keys(triples: Sequence[TripleText]) -> Ids:
    return content_keys(as_texts([term for triple in triples for term in triple]))


def _holding(tables: Tables, term_keys: Ids) -> Ids:
    """Those of these triples that are in the closure."""
    found = tables.statements.find(tables.terms.find(term_keys))
    found = found[found >= 0]
    return found.compress(tables.holds[found])


def _unsure(tables: Tables, statement: int) -> int:
    reports, authors = tables.reports, []
    found = reports.on(np.array([statement], np.int32))
    for kind in (v.VOTE, v.VERDICT):
        chosen = found[reports.rows[found, KIND] == tables.terms.named[kind]]
        if (reports.value[chosen] == 0).any():
            said = reports.opinions(chosen)
            authors.append(said.author[(said.value == 0) & ~said.tied])
    return len(distinct(*authors))
