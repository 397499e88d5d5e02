"""Expectation propagation through the feedback factors of Kasneci et al. (2010), section 3.2.

A voter is right with probability u on true statements and ū on false ones; with one parameter, u and ū are
one variable. Beliefs and messages about them are Beta, kept as (α, β) and as increments to (α, β).
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Floats
from oxibelief.inference.voters.votes import Block

# These keep a cavity proper and the arithmetic finite.
_SMALLEST_PARAMETER = 1e-3
_LARGEST_ODDS = 1e100
_LARGEST_LOG_ODDS = 230.0


class BetaMessages(NamedTuple):
    """The second axis is the statement's truth: ū then u, or the one reliability. The last is (α, β)."""

    belief: Floats  # for each voter
    to_reliability: Floats  # for each vote


@kernel
def project(alpha: float, beta: float, right: float) -> tuple[float, float]:
    """The Beta with the mean and variance of right × Beta(α + 1, β) + (1 − right) × Beta(α, β + 1).

    With n = α + β, the mean is (α + right) / (n + 1). The variance is that within the parts plus that between
    them, right × (1 − right) / (n + 1)². Setting it equal to mean × (1 − mean) / (size + 1) gives the size.
    """
    gained, lost, n = alpha + right, beta + 1 - right, alpha + beta
    between = right * (1 - right)
    scale = (gained * lost - between) / (gained * lost + (n + 1) * between)
    return gained * scale, lost * scale


@kernel
def cavity_of(messages: BetaMessages, voter: int, vote: int, side: int) -> tuple[float, float]:
    """The belief about a reliability without one vote's message, kept proper."""
    alpha = messages.belief[voter, side, 0] - messages.to_reliability[vote, side, 0]
    beta = messages.belief[voter, side, 1] - messages.to_reliability[vote, side, 1]
    return max(alpha, _SMALLEST_PARAMETER), max(beta, _SMALLEST_PARAMETER)


@kernel
def to_truth(block: Block, messages: BetaMessages, statement: int) -> float:
    """The votes' log-odds: E[u] / (1 − E[ū]) for a true one, (1 − E[u]) / E[ū] for a false."""
    odds, log_odds = 1.0, 0.0
    for vote in range(block.start[statement], block.start[statement + 1]):
        if block.amount[vote]:
            a, b = cavity_of(messages, block.voter[vote], vote, messages.belief.shape[1] - 1)
            c, d = cavity_of(messages, block.voter[vote], vote, 0)
            odds *= (a if block.says[vote] else b) * (c + d) / ((d if block.says[vote] else c) * (a + b))
            if not 1 / _LARGEST_ODDS < odds < _LARGEST_ODDS:
                odds, log_odds = 1.0, log_odds + np.log(odds)
    return float(log_odds + np.log(odds))


@kernel
def weigh_votes(block: Block, messages: BetaMessages, weight: Floats) -> None:
    for statement in range(len(weight)):
        weight[statement] = to_truth(block, messages, statement)


@kernel
def pass_messages(block: Block, messages: BetaMessages, cavity: Floats, weight: Floats) -> None:
    """Update each statement in turn, and then its voters. Writes the log-odds of its votes to `weight`."""
    on_true = messages.belief.shape[1] - 1
    for statement in range(len(cavity)):
        weight[statement] = to_truth(block, messages, statement)
        true = 1 / (1 + np.exp(min(-weight[statement] - cavity[statement], _LARGEST_LOG_ODDS)))

        # To a reliability: cavity × factor is a mixture that adds one to α if the vote was right and one to β
        # if it was wrong. Where the statement is of the other kind it is the cavity itself, which is the same
        # mixture with the cavity's mean as its weight.
        for vote in range(block.start[statement], block.start[statement + 1]):
            if not block.amount[vote]:
                continue
            voter, says = block.voter[vote], block.says[vote]
            for side in range(on_true + 1):
                alpha, beta = cavity_of(messages, voter, vote, side)
                if on_true:
                    applies = true if side else 1 - true
                    right = applies * (says == side) + (1 - applies) * alpha / (alpha + beta)
                else:
                    right = true if says else 1 - true
                new_alpha, new_beta = project(alpha, beta, right)
                to_alpha = new_alpha - alpha - messages.to_reliability[vote, side, 0]
                to_beta = new_beta - beta - messages.to_reliability[vote, side, 1]
                messages.to_reliability[vote, side, 0] += to_alpha
                messages.to_reliability[vote, side, 1] += to_beta
                messages.belief[voter, side, 0] += to_alpha
                messages.belief[voter, side, 1] += to_beta
