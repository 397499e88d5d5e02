"""What the engine asks of a voter model."""

from abc import ABC, abstractmethod

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words
from oxibelief.inference.program import Votes
from oxibelief.inference.voters.counted import CountedVotes
from oxibelief.inference.voters.votes import Block, gather


class Fit(ABC):
    """A model being fitted to one block, with its other votes held fixed. The two messages take turns."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.parameters: Floats = np.empty(0)  # those that the solver may extrapolate between sweeps
        self.copies: Ids = NO_IDS  # the positions of statements whose votes another partition counts
        # For a model that learns from sums by voter: what other statements add, and the last total.
        self.elsewhere = self.counts = np.empty(0)
        self.only_counts = False  # whoever adds up the counts of all partitions refits the voters

    @abstractmethod
    def to_truth(self, base_log_odds: float) -> Floats:
        """For each statement, the log-odds of its votes."""

    @abstractmethod
    def to_voters(self, cavity: Floats) -> None:
        """One step of EM or EP, given each statement's log-odds from everything but these votes."""

    @abstractmethod
    def commit(self) -> None:
        """Write the result to the model, which has by now counted the block."""


class VoterModel(ABC):
    def __init__(self) -> None:
        self.counted = CountedVotes()

    @abstractmethod
    def fit(self, block: Block, *, is_whole: bool) -> Fit:
        """If the block `is_whole`, and has every vote, the fit also learns what all voters share."""

    @abstractmethod
    def parameters(self, voters: Ids) -> Floats:
        """Two numbers for each voter, in log-odds, on which the weights of their votes depend."""

    @abstractmethod
    def reliabilities(self, voters: Ids) -> Floats:
        """Beta parameters: overall, on true statements and on false ones."""

    @abstractmethod
    def vote_weights(self, block: Block) -> Floats:
        """Each vote's part in the log-odds of the block's one statement."""

    @abstractmethod
    def next_vote(self, ids: Ids) -> Floats:
        """For each statement, the probability that a typical voter says true if it is true, and if not."""

    def refit_population(self) -> Ids | None:
        """Let what all voters share follow an edit. Returns the voters it moved, or None if it gave up."""
        return NO_IDS

    def reserve(self, voters: int, rows: int) -> None:
        self.counted.reserve(voters, rows)

    def gather(self, votes: Votes, ids: Ids, is_known: Flags, voter_seed: Words) -> Block:
        self.reserve(len(voter_seed), len(votes))
        return gather(votes, ids, is_known, voter_seed, self.counted.amount)
