"""How true a statement looks, which is what all its voters respond to.

An appearance is normal, with its mean for true statements 2 above that for false ones. It is measured from
the point where a statement is as likely true as false at the base rate, and is integrated over a grid.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Floats
from oxibelief.inference.voters.ballots import Block

POINTS = 12
CELLS = POINTS + 2  # a posterior, or a count, is kept for each appearance and then for false and for true
_REACH = 2.6  # of the grid beyond the two means, in standard deviations
# The sharpest bend of a log-likelihood, per step squared, that the grid can resolve.
_SHARPEST = 2.0
_RAREST_CLAIM = 1e-9
_LARGEST_SHIFT = 1.5  # beyond this, one of the two means would leave the grid


def grid(spread: float) -> Floats:
    return np.linspace(-1, 1, POINTS) * (1 + _REACH * spread)


@lru_cache(maxsize=8)
def priors(spread: float, base_odds: float) -> Floats:
    """The chance of each appearance for a false statement, and for a true one."""
    shift = _LARGEST_SHIFT * np.tanh(spread**2 / 2 * base_odds / _LARGEST_SHIFT)
    density = np.exp(-(((grid(spread) - shift - np.array([[-1], [1]])) / spread) ** 2) / 2)
    return np.asarray(density / density.sum(axis=1, keepdims=True))


class Likelihoods(NamedTuple):
    """Of each statement's votes, up to a factor."""

    # By [statement, layer, cell]. A proposed statement stands for others like it that nobody claimed,
    # and that are therefore not in the store. Where there are such, a second layer holds how many.
    by_appearance: Floats
    by_truth: Floats  # false, then true

    @staticmethod
    def empty(statements: int, layers: int) -> "Likelihoods":
        return Likelihoods(np.zeros((statements, layers, CELLS)), np.empty((statements, 2)))

    def log_odds(self) -> Floats:
        return np.log(self.by_truth[:, 1] / self.by_truth[:, 0])


@kernel
def weigh_votes(block: Block, log_chance: Floats, prior: Floats, out: Likelihoods) -> None:
    """`log_chance` is that of each voter saying false, and true, at each appearance."""
    logs, likelihood = np.empty(POINTS), out.by_appearance
    for statement in range(len(block.statements)):
        logs[:] = 0
        if block.is_proposed[statement]:
            given_a_claim(block, statement, log_chance, logs, likelihood[statement, 1])
        for vote in range(block.start[statement], block.start[statement + 1]):
            voter, says, amount = block.voter[vote], block.says[vote], block.amount[vote]
            for point in range(POINTS):
                logs[point] += amount * log_chance[voter, says, point]
        peak = logs[0]
        for point in range(POINTS):
            peak = max(peak, logs[point])

        # Many votes pin an appearance between two points. Widen their likelihood until the grid resolves it.
        bend = mass = 0.0
        for point in range(POINTS):
            likelihood[statement, 0, point] = np.exp(logs[point] - peak)
            middle = min(max(point, 1), POINTS - 2)
            share = likelihood[statement, 0, point] * (prior[0, point] + prior[1, point])
            bend += share * (2 * logs[middle] - logs[middle - 1] - logs[middle + 1])
            mass += share
        if bend > _SHARPEST * mass:
            for point in range(POINTS):
                likelihood[statement, 0, point] = np.exp((logs[point] - peak) * _SHARPEST * mass / bend)

        if_false = if_true = 0.0
        for point in range(POINTS):
            if_false += prior[0, point] * likelihood[statement, 0, point]
            if_true += prior[1, point] * likelihood[statement, 0, point]
        out.by_truth[statement, 0], out.by_truth[statement, 1] = if_false, if_true


@kernel
def given_a_claim(block: Block, statement: int, log_chance: Floats, logs: Floats, unclaimed: Floats) -> None:
    """Condition on someone's claiming the statement, which has a chance c: `logs` becomes −log c."""
    for vote in range(block.start[statement], block.start[statement + 1]):
        for point in range(POINTS):
            logs[point] += block.amount[vote] * log_chance[block.voter[vote], 0, point]
    for point in range(POINTS):
        claimed = max(1 - np.exp(logs[point]), _RAREST_CLAIM)
        logs[point], unclaimed[point] = -np.log(claimed), (1 - claimed) / claimed


@kernel
def to_posterior(likelihoods: Likelihoods, prior: Floats, confidence: Floats, teaches: Floats) -> None:
    """Turn `by_appearance` into each statement's posteriors, scaled by `teaches`."""
    posterior = likelihoods.by_appearance
    for statement in range(len(confidence)):
        if_false = teaches[statement] * (1 - confidence[statement]) / likelihoods.by_truth[statement, 0]
        if_true = teaches[statement] * confidence[statement] / likelihoods.by_truth[statement, 1]
        for layer in range(posterior.shape[1] - 1, -1, -1):
            false = true = 0.0
            for point in range(POINTS):
                mass = posterior[statement, 0, point] * (posterior[statement, 1, point] if layer else 1.0)
                with_false, with_true = mass * if_false * prior[0, point], mass * if_true * prior[1, point]
                posterior[statement, layer, point] = with_false + with_true
                false, true = false + with_false, true + with_true
            posterior[statement, layer, POINTS], posterior[statement, layer, POINTS + 1] = false, true


@kernel
def count_votes(block: Block, posterior: Floats, counts: Floats) -> None:
    """Add each vote to its voter's expected counts, by [voter, company, says true, cell]."""
    for statement in range(len(block.statements)):
        company = block.company[statement]
        for vote in range(block.start[statement], block.start[statement + 1]):
            voter, says, amount = block.voter[vote], block.says[vote], block.amount[vote]
            for cell in range(CELLS):
                counts[voter, company, says, cell] += amount * posterior[statement, 0, cell]
            if block.is_proposed[statement]:
                for cell in range(CELLS):
                    counts[voter, company, 0, cell] += amount * posterior[statement, 1, cell]
