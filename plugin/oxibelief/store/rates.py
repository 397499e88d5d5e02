"""How often each kind of statement is true, as far as that has been learned.

A group's rate is its mean confidence. Its interval is as wide as that of so many verdicts as its feedback is
worth, so it stays wide while only sources have spoken.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.priors import is_learnable
from oxibelief.inference.program import Coverage
from oxibelief.store.tables import Tables

CREDIBILITY = 0.9
_BANDS = 5  # of a source's scores
_PSEUDO_VERDICTS = 3  # which is what the priors of the regression are worth


class Kind(IntEnum):
    SOURCE = 0
    SCORE = 1  # the statements to which one author gave a score within a band
    GRAPH = 2
    PROPERTY = 3
    CLASS = 4
    AXIOM = 5
    RULE = 6


class Rates(NamedTuple):
    """A row for each group."""

    kind: Ids
    subject: Ids  # a term; an axiom's statement; or a rule's number
    size: Floats  # its statements, or the cases that count
    judged: Floats  # how many verdicts their feedback is worth
    estimate: Floats  # the rate, and the ends of its interval
    scores: Floats  # the lowest and highest of a band, or NaN


def intervals(alpha: Floats, beta: Floats) -> Floats:
    """The mean and the central interval of each Beta distribution, along a new last axis."""
    tail = (1 - CREDIBILITY) / 2
    return np.stack(
        [alpha / (alpha + beta), *(betaincinv(alpha, beta, p) for p in (tail, 1 - tail))], axis=-1
    )


def rates(tables: Tables) -> Rates:
    """Of all sources and scores; and of the graphs, properties, classes, axioms and rules with feedback."""
    summary, said = tables.summary, tables.said
    ids = ids_where(is_learnable(tables.inputs.origin))
    worth = np.zeros(len(tables.confidence))
    judged = ids[summary.voted_on(ids)]
    worth[judged] = tables.posteriors.teaching(judged)

    claimed = tables.claims[tables.holds[tables.claims[:, 0]]]
    found = [_of_groups(tables, Kind.SOURCE, claimed[:, 0], tables.voters[claimed[:, 1]], worth)]
    scored = ids_where(~np.isnan(said.score) & tables.asserted[said.rows[:, 0]])
    found.append(
        _of_bands(
            tables, said.rows[scored, 0], tables.voters[said.rows[scored, 1]], said.score[scored], worth
        )
    )
    if worth.any():
        _, predicate, object_ = tables.statements.rows.take(ids, axis=0).T
        is_type, graph = predicate == tables.terms.named[v.TYPE], summary.graph[ids]
        is_named = (graph >= 0) & (graph != tables.terms.id_of(""))
        is_named[is_named] = tables.graphs.coverage[tables.graphs.of(graph[is_named])] == Coverage.NEVER
        for kind, chosen, terms in (
            (Kind.GRAPH, is_named, graph),
            (Kind.PROPERTY, ~is_type, predicate),
            (Kind.CLASS, is_type, object_),
        ):
            chosen[chosen] = np.bincount(terms[chosen], worth[ids[chosen]])[terms[chosen]] > 0
            found.append(_of_groups(tables, kind, ids[chosen], terms[chosen], worth))
    return Rates(*map(np.concatenate, zip(*found, _of_axioms(tables), strict=True)))


def _of_groups(tables: Tables, kind: Kind, statements: Ids, terms: Ids, worth: Floats) -> Rates:
    groups = Table(width=1)
    group = groups.intern(terms)
    size, true, judged = (
        np.bincount(group, each, len(groups)).astype(np.float64)
        for each in (None, tables.confidence[statements], worth[statements])
    )
    mean, weight = true / size, judged + _PSEUDO_VERDICTS
    estimate = intervals(mean * weight + 0.5, (1 - mean) * weight + 0.5)
    estimate = np.column_stack([mean, np.minimum(estimate[:, 1], mean), np.maximum(estimate[:, 2], mean)])
    return Rates(
        np.full(len(size), kind, np.int32),
        groups.rows[:, 0],
        size,
        judged,
        estimate,
        np.full((len(size), 2), np.nan),
    )


def _of_bands(tables: Tables, statements: Ids, authors: Ids, scores: Floats, worth: Floats) -> Rates:
    """Each author's scores, in bands of about equal size. Equal scores are never parted."""
    order = np.lexsort((scores, authors))
    statements, authors, scores, place = (
        statements[order],
        authors[order],
        scores[order],
        np.arange(len(order)),
    )
    is_next_author = np.diff(authors, prepend=-1) != 0
    first = np.maximum.accumulate(place * is_next_author)
    lower = np.maximum.accumulate(place * (is_next_author | (np.diff(scores, prepend=-1) != 0))) - first
    is_next_band = is_next_author | (np.diff(_BANDS * lower // np.bincount(authors)[authors], prepend=0) != 0)
    starts = ids_where(is_next_band)
    found = _of_groups(tables, Kind.SCORE, statements, np.cumsum(is_next_band, dtype=np.int32), worth)
    ends = starts + found.size.astype(np.int32) - 1
    return found._replace(subject=authors[starts], scores=np.column_stack([scores[starts], scores[ends]]))


def _of_axioms(tables: Tables) -> Rates:
    found, counts = tables.rates, tables.rates.cases > 0
    key, held, cases = found.key[counts], found.held[counts], found.cases[counts]
    kind, estimate = np.where(key >= 0, Kind.AXIOM, Kind.RULE), intervals(held + 1, cases - held + 1)
    subject = np.where(key >= 0, key, -1 - key).astype(np.int32)
    return Rates(kind.astype(np.int32), subject, cases, cases, estimate, np.full((len(key), 2), np.nan))
