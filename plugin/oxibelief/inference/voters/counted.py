"""The votes that a model has been fitted to, so that an edit can take them out again."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, ids_where
from oxibelief.inference.voters.votes import Block


class CountedVotes:
    def __init__(self) -> None:
        self.says: Codes = np.empty(0, np.int8)  # for each row
        self.amount: Floats = np.empty(0)
        self.rows_of_voter: Ids = NO_IDS  # for each voter, how many are counted
        self._totals: Floats = np.empty((0, 2))

    def reserve(self, voters: int, rows: int) -> None:
        self.says, self.amount = grown(self.says, rows), grown(self.amount, rows)
        self.rows_of_voter, self._totals = grown(self.rows_of_voter, voters), grown(self._totals, voters)

    def record(self, block: Block) -> Ids:
        """Returns the voters all of whose votes are in the block."""
        voters, rows, size = block.voters, block.rows, len(block.voters)
        before = self.amount[rows]
        for says, amount in ((self.says[rows], -before), (block.says, block.amount)):
            self._totals[voters] += np.bincount(2 * block.voter + says, amount, 2 * size).reshape(-1, 2)
        in_block = np.bincount(block.voter[block.amount != 0], minlength=size)
        self.rows_of_voter[voters] += in_block - np.bincount(block.voter[before != 0], minlength=size)
        self.says[rows], self.amount[rows] = block.says, block.amount
        is_whole = in_block == self.rows_of_voter[voters]
        return np.asarray(voters[is_whole])

    def has_voted(self, voters: Ids) -> Flags:
        return self.rows_of_voter[voters] > 0

    def voters(self) -> Ids:
        """All who have a vote."""
        return ids_where(self.rows_of_voter > 0)

    def totals(self, voters: Ids) -> Floats:
        """The true and the false votes of each."""
        return self._totals[voters][:, ::-1]
