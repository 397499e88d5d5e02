"""The baseline: a statement's confidence is (1 + true votes) / (2 + votes), and every voter is alike."""

import numpy as np

from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.voters.ballots import Block
from oxibelief.inference.voters.panel import Hearing, Panel

_TYPICAL_RELIABILITY = 2 / 3  # what the formula makes of a single vote


class Tally(Panel):
    def open(self, block: Block, *, afresh: bool) -> Hearing:
        return _Count(block)

    def position(self, seats: Ids) -> Floats:
        return np.zeros((len(seats), 2))

    def reliabilities(self, seats: Ids) -> Floats:
        return np.ones((len(seats), 3, 2))

    def shares(self, block: Block) -> Floats:
        amount = block.whole_amounts()
        sides = np.bincount(block.says, amount, 2)
        per_vote = np.log1p(sides) / np.where(sides > 0, sides, 1) * [-1, 1]
        return np.asarray(amount * per_vote[block.says])

    def next_vote(self, ids: Ids) -> Floats:
        return np.tile([_TYPICAL_RELIABILITY, 1 - _TYPICAL_RELIABILITY], (len(ids), 1))


class _Count(Hearing):
    def weigh(self, base_odds: float) -> Floats:
        block, amount = self.block, self.block.whole_amounts()
        true, false = (np.add.reduceat(amount * (block.says == side), block.start[:-1]) for side in (1, 0))
        return np.asarray(np.log1p(true) - np.log1p(false))

    def learn(self, cavity: Floats, damping: float) -> None:
        """There is nothing to learn."""

    def close(self) -> None:
        """There is nothing to keep."""
