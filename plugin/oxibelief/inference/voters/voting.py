"""The baseline, Laplace's rule of succession: a confidence is (1 + true votes) / (2 + votes).

It assumes that all voters are alike, and learns nothing.
"""

import numpy as np

from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.voters.base import Fit, VoterModel
from oxibelief.inference.voters.votes import Block

_TYPICAL_RELIABILITY = 2 / 3  # what the formula makes of a single vote


class SmoothedVoting(VoterModel):
    def fit(self, block: Block, *, is_whole: bool) -> Fit:
        return _Count(block)

    def parameters(self, voters: Ids) -> Floats:
        return np.zeros((len(voters), 2))

    def reliabilities(self, voters: Ids) -> Floats:
        return np.ones((len(voters), 3, 2))

    def vote_weights(self, block: Block) -> Floats:
        amount = block.amount
        sides = np.bincount(block.says, amount, 2)
        per_vote = np.log1p(sides) / np.where(sides > 0, sides, 1) * [-1, 1]
        return np.asarray(amount * per_vote[block.says])

    def next_vote(self, ids: Ids) -> Floats:
        return np.tile([_TYPICAL_RELIABILITY, 1 - _TYPICAL_RELIABILITY], (len(ids), 1))


class _Count(Fit):
    def to_truth(self, base_log_odds: float) -> Floats:
        block, amount = self.block, self.block.amount
        true, false = (np.add.reduceat(amount * (block.says == side), block.start[:-1]) for side in (1, 0))
        return np.asarray(np.log1p(true) - np.log1p(false))

    def to_voters(self, cavity: Floats) -> None:
        """There is nothing to learn."""

    def commit(self) -> None:
        """There is nothing to keep."""
