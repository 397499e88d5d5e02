"""What every model of voters does: keep count of the votes that it has heard, and notice drift."""

from abc import ABC, abstractmethod

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words, distinct
from oxibelief.inference.running_sum import RunningSum
from oxibelief.inference.voters.ballots import EVERYONE, Ballots, Block, gather

# How far, in log-odds, a voter may move before all their statements are weighed again.
VOTER_DRIFT = 0.006
# Voters who move together confirm one another, which magnifies the move, so their mean is held far tighter.
SHARED_DRIFT = 0.0004


class Hearing(ABC):
    """Message passing over one block. `weigh` and `learn` take turns, and `close` keeps the result."""

    def __init__(self, block: Block) -> None:
        self.block = block
        # What the solver may extrapolate between sweeps, and how much rests on each number.
        self.guess: Floats = np.empty(0)
        self.stake: Floats = np.empty(0)

    @abstractmethod
    def weigh(self, base_odds: float) -> Floats:
        """The message to each statement: the log-odds of its votes."""

    @abstractmethod
    def learn(self, cavity: Floats, damping: float) -> None:
        """Update the voters, given each statement's log-odds from everything but these votes."""

    @abstractmethod
    def close(self) -> None: ...


class Panel(ABC):
    """Voters of one kind. Arrays over voters are indexed by seat."""

    def __init__(self) -> None:
        self.says: Codes = np.empty(0, np.int8)  # for each row, as last heard
        self.amount: Floats = np.empty(0)
        self._vote_counts: Ids = NO_IDS
        self._totals: Floats = np.empty((0, 2))
        self._weighed_at: Floats = np.empty((0, 2))  # each voter's position when last heard in full
        self._drift = RunningSum(3)  # a voter's votes, and their drift times that
        self._drifted: Ids = NO_IDS

    @abstractmethod
    def open(self, block: Block, *, afresh: bool) -> Hearing:
        """Take up a block. What all voters share is learned only `afresh`, from every vote there is."""

    @abstractmethod
    def position(self, seats: Ids) -> Floats:
        """Two numbers for each voter, in log-odds, on which the weights of their votes depend."""

    @abstractmethod
    def reliabilities(self, seats: Ids) -> Floats:
        """Beta parameters: overall, on true statements and on false ones."""

    @abstractmethod
    def shares(self, block: Block) -> Floats:
        """Each vote's part in the weight of the block's one statement."""

    @abstractmethod
    def next_vote(self, ids: Ids) -> Floats:
        """For each statement, a typical voter's chance of saying true if it is true, and if not."""

    def reserve(self, seats: int, rows: int) -> None:
        self.says, self.amount = grown(self.says, rows), grown(self.amount, rows)
        self._vote_counts = grown(self._vote_counts, seats)
        self._totals = grown(self._totals, seats)
        self._weighed_at = grown(self._weighed_at, seats)

    def gather(self, ballots: Ballots, ids: Ids, is_known: Flags, voter_seed: Words) -> Block:
        self.reserve(len(voter_seed) + 1, len(ballots.table))
        return gather(ballots, ids, is_known, voter_seed, self.amount)

    def record(self, block: Block) -> None:
        """Note the votes of a block whose hearing has closed."""
        seats, rows, size = block.seats, block.rows, len(block.seats)
        before = self.amount[rows]
        for says, amount in ((self.says[rows], -before), (block.says, block.amount)):
            self._totals[seats] += np.bincount(2 * block.voter + says, amount, 2 * size).reshape(-1, 2)
        heard = np.bincount(block.voter[block.amount != 0], minlength=size)
        self._vote_counts[seats] += heard - np.bincount(block.voter[before != 0], minlength=size)
        self.says[rows], self.amount[rows] = block.says, block.amount
        is_whole = heard == self._vote_counts[seats]
        in_full = seats[is_whole & (is_whole[0] or seats[0] != 0)]  # everyone's silence is each one's too
        self._weighed_at[in_full] = self.position(in_full)
        self.note_moves(seats[seats > 0])

    def note_moves(self, seats: Ids) -> None:
        votes, drift = self._vote_counts[seats, None], self.position(seats) - self._weighed_at[seats]
        self._drift.replace(seats, np.hstack([votes, votes * drift]))
        self._drifted = seats[np.abs(drift).sum(axis=1) > VOTER_DRIFT]

    def has_voted(self, seats: Ids) -> Flags:
        return self._vote_counts[seats] > 0

    def voters(self) -> Ids:
        """The seats of all who have a vote."""
        return (np.flatnonzero(self._vote_counts[1:]) + 1).astype(np.int32)

    def totals(self, seats: Ids) -> Floats:
        """The true and the false votes of each voter."""
        return np.where(self.has_voted(seats)[:, None], self._totals[seats] + self._totals[0], 0.0)[:, ::-1]

    def stale_statements(self, ballots: Ballots) -> Ids | None:
        """The statements of voters who have drifted, or None if the panel has drifted as a whole."""
        if np.abs(self._drift.total[1:]).max() > SHARED_DRIFT * max(self._drift.total[0], 1):
            return None
        if not len(self._drifted):
            return NO_IDS
        rows = ballots.table.match((1,), np.append(self._drifted - 1, EVERYONE))[1]
        return distinct(ballots.table.rows[:, 0][rows[self.amount[rows] != 0]])
