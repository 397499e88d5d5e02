"""The factor between a statement's truth and its latent trait, and the E-step, by quadrature over the trait.

The trait is normal, with its mean for true statements 2 above that for false ones. It is measured from the
point where a statement is as likely true as false at the base rate, which saves 0.05 bits.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Floats
from oxibelief.inference.voters.votes import Block

POINTS = 12  # 8 cost 0.014 bits, and 24 gain nothing
CELLS = POINTS + 2  # a posterior, or a count, is kept for each point and then for false and for true
_REACH = 2.6  # of the grid beyond the two means, in standard deviations
# The sharpest curvature of a log-likelihood, per step squared, that the grid can resolve. Widening
# saves only 0.002 bits, but lets hundreds of weak votes on a statement add up.
_SHARPEST = 2.0
# Beyond this, one of the two means would leave the grid: a quarter more bits, simulated at a rate of 0.998.
_LARGEST_SHIFT = 1.5


def quadrature_points(deviation: float) -> Floats:
    return np.linspace(-1, 1, POINTS) * (1 + _REACH * deviation)


@lru_cache(maxsize=8)
def priors(deviation: float, base_log_odds: float) -> Floats:
    """The probability of each point for a false statement, and for a true one."""
    shift = _LARGEST_SHIFT * np.tanh(deviation**2 / 2 * base_log_odds / _LARGEST_SHIFT)
    density = np.exp(-(((quadrature_points(deviation) - shift - np.array([[-1], [1]])) / deviation) ** 2) / 2)
    return np.asarray(density / density.sum(axis=1, keepdims=True))


class Likelihoods(NamedTuple):
    """Of each statement's votes, up to a factor."""

    by_trait: Floats  # by [statement, cell]
    by_truth: Floats  # false, then true

    @staticmethod
    def empty(statements: int) -> "Likelihoods":
        return Likelihoods(np.zeros((statements, CELLS)), np.empty((statements, 2)))

    def log_odds(self) -> Floats:
        return np.log(self.by_truth[:, 1] / self.by_truth[:, 0])


@kernel
def to_truth(block: Block, log_response: Floats, prior: Floats, out: Likelihoods) -> None:
    """`log_response` is the log-probability of each voter saying false, and true, at each point."""
    logs, likelihood = np.empty(POINTS), out.by_trait
    for statement in range(len(block.statements)):
        logs[:] = 0
        for vote in range(block.start[statement], block.start[statement + 1]):
            voter, says, amount = block.voter[vote], block.says[vote], block.amount[vote]
            for point in range(POINTS):
                logs[point] += amount * log_response[voter, says, point]
        peak = logs[0]
        for point in range(POINTS):
            peak = max(peak, logs[point])

        # Many votes pin the trait between two points. Widen their likelihood until the grid resolves it.
        curvature = mass = 0.0
        for point in range(POINTS):
            likelihood[statement, point] = np.exp(logs[point] - peak)
            middle = min(max(point, 1), POINTS - 2)
            share = likelihood[statement, point] * (prior[0, point] + prior[1, point])
            curvature += share * (2 * logs[middle] - logs[middle - 1] - logs[middle + 1])
            mass += share
        if curvature > _SHARPEST * mass:
            for point in range(POINTS):
                likelihood[statement, point] = np.exp((logs[point] - peak) * _SHARPEST * mass / curvature)

        if_false = if_true = 0.0
        for point in range(POINTS):
            if_false += prior[0, point] * likelihood[statement, point]
            if_true += prior[1, point] * likelihood[statement, point]
        out.by_truth[statement, 0], out.by_truth[statement, 1] = if_false, if_true


@kernel
def to_posterior(likelihoods: Likelihoods, prior: Floats, confidence: Floats) -> None:
    """Turn `by_trait` into each statement's posteriors."""
    posterior = likelihoods.by_trait
    for statement in range(len(confidence)):
        if_false = (1 - confidence[statement]) / likelihoods.by_truth[statement, 0]
        if_true = confidence[statement] / likelihoods.by_truth[statement, 1]
        for point in range(POINTS):
            posterior[statement, point] *= if_false * prior[0, point] + if_true * prior[1, point]
        posterior[statement, POINTS] = 1 - confidence[statement]
        posterior[statement, POINTS + 1] = confidence[statement]


@kernel
def add_expected_counts(block: Block, posterior: Floats, counts: Floats) -> None:
    """Add each vote to its voter's expected counts, by [voter, agreement class, says true, cell]."""
    for statement in range(len(block.statements)):
        agreement = block.agreement[statement]
        for vote in range(block.start[statement], block.start[statement + 1]):
            voter, says, amount = block.voter[vote], block.says[vote], block.amount[vote]
            for cell in range(CELLS):
                counts[voter, agreement, says, cell] += amount * posterior[statement, cell]
