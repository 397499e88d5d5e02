"""What sources say of statements, in log-odds, and how the reports on one statement are pooled."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.inference.priors import softened
from oxibelief.inference.program import GroundProgram

PLAIN = -1  # as a voter, the graphs that assert a statement and are no sources
_SUREST = 1e-4  # keeps the log-odds of a prior of 0 or 1 finite

# Both are near the best of `benchmarks.fusion --fit`.
CORRELATION = 0.5  # of two sources' errors, so that no number of reports counts for more than two
AGREEMENT = 4.0  # the log-odds against two sources that are both wrong picking the same statement


class Reports(NamedTuple):
    """Ordered by statement, and then by the content of the voter's name."""

    at: Ids  # the statement's position among those asked for
    voter: Ids
    log_odds: Floats
    score: Floats  # as written, or NaN


def reports_on(program: GroundProgram, ids: Ids, prior: float) -> Reports:
    """A claim without a score reports the prior of its graph or, failing that, `prior`."""
    claims = program.claims
    at, rows = claims.table.match((0,), ids)
    counts = claims.table.is_asserted[rows] | ~np.isnan(claims.table.score[rows])
    at, voter, score = at[counts], claims.table.rows[rows[counts], 1], claims.table.score[rows[counts]]
    said = np.where(np.isnan(score), claims.voter_prior[voter], softened(score))

    plain = ids_where(claims.is_plain[ids])
    order = np.lexsort((np.append(program.voter_seed[voter], plain.astype(np.uint64)), np.append(at, plain)))
    said = np.nan_to_num(np.append(said, claims.graph_prior[ids[plain]]), nan=prior)
    return Reports(
        np.append(at, plain)[order],
        np.append(voter, np.full_like(plain, PLAIN))[order],
        logit(said.clip(_SUREST, 1 - _SUREST))[order],
        np.append(score, np.full(len(plain), np.nan))[order],
    )


def pool_terms(log_odds: Floats) -> Floats:
    """The three numbers that are summed over reports: a count, the log-odds and the probability."""
    return np.array([np.ones(len(log_odds)), log_odds, expit(log_odds)])


def summed(at: Ids, terms: Floats, size: int) -> Floats:
    return np.array([np.bincount(at, each, size) for each in terms], np.float64)


def pooled(sums: Floats) -> Floats:
    """A lone report stands. n of them count as n / (1 + ρ (n − 1)), which is Kish's effective sample size.

    Reports beyond the first also show that sources picked this statement out of all that they might have
    said. That counts as far as they believe it, so several low scores do not add up to a high one.
    """
    count, log_odds, probability = sums
    count = np.maximum(count, 1)
    effective = count / (1 + CORRELATION * (count - 1))
    return np.asarray((effective * log_odds + (effective - 1) * AGREEMENT * probability) / count)
