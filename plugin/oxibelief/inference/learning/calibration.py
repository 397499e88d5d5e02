"""Verdicts correct the log-odds of votes: by an intercept, a slope, and how far each voter counts.

Voters who share their mistakes, as language models do, agree as if they were right. Only verdicts show it.
"""

import numpy as np

from oxibelief.arrays.types import NO_IDS, Floats, Ids
from oxibelief.inference.learning.regression import Design
from oxibelief.inference.ramp import ramp
from oxibelief.inference.voters.votes import Block

COMMON_TERMS = 2  # the intercept and the slope, which come before the voters'
# Chosen on the crowds and the language models of the benchmarks, with 100 verdicts each.
_DEVIATIONS = np.array([0.5, 0.45])
_VOTER_DEVIATION = 1.1
# Verdicts that mostly go against the votes were given to overrule them, and show nothing of the rest.
_AGREEMENT = (0.4, 0.6)
_LEAST_SLOPE = -0.9  # so that votes keep their order


def deviations(terms: int, agreement: float) -> Floats:
    """`agreement` is the share of the verdicts that bear out the votes, or were drawn at random."""
    found = np.append(_DEVIATIONS, np.full(terms - COMMON_TERMS, _VOTER_DEVIATION))
    return np.asarray(found * ramp(agreement, *_AGREEMENT))


def voters_design(block: Block | None, size: int) -> Design:
    """For `size` statements, an entry for each vote: how it differs from the others on its statement."""
    cells, shared = np.zeros(size, np.int32), np.empty((1, 0), np.int32)
    if block is None:
        return Design(cells, shared, NO_IDS, NO_IDS, np.empty(0))
    at, says = block.at.repeat(np.diff(block.start)), (2.0 * block.says - 1) * block.amount
    count = np.maximum(np.bincount(at, block.amount), 1)
    value = (says - block.amount * (np.bincount(at, says) / count)[at]) / np.sqrt(count)[at]
    return Design(cells, shared, at, COMMON_TERMS + block.voters[block.voter], value)


def design(voters: Design, votes: Floats) -> Design:
    """With the common terms, for statements whose votes have these log-odds."""
    common = Design.dense(np.array([np.ones(len(votes)), votes]))
    at: Ids = np.append(common.at, voters.at)
    return common._replace(
        at=at, term=np.append(common.term, voters.term), value=np.append(common.value, voters.value)
    )


def calibrated(votes: Floats, voters: Design, coefficients: Floats) -> Floats:
    intercept, slope = coefficients[:COMMON_TERMS]
    return np.asarray(intercept + (1 + max(slope, _LEAST_SLOPE)) * votes + voters.times(coefficients))


def calibrated_shares(weights: Floats, block: Block, coefficients: Floats) -> Floats:
    """The same for the votes on one statement, each with its part."""
    voters, counted = voters_design(block, 1), block.amount > 0
    each = voters._replace(cell=np.zeros(len(weights), np.int32), at=np.arange(len(weights), dtype=np.int32))
    return calibrated(weights, each, np.append(coefficients[0] / counted.sum(), coefficients[1:]))
