"""How far voters have moved since their votes were weighed, which decides how far an edit is followed."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids
from oxibelief.inference.running_sum import RunningSum

# In log-odds, before all of a voter's statements are solved again. After 400 of DBpedia's votes, cast one at
# a time, the worst confidence is 0.003 from a fresh run's. Without this limit it is 0.023.
VOTER_DRIFT = 0.006
# The same for what voters share. Those who move together confirm one another, which magnifies the move: on
# the crowd `product`, a limit of 0.006 takes the worst distance from 0.002 to 0.005, for a tenth of the work.
SHARED_DRIFT = 0.0004


class Drift:
    def __init__(self) -> None:
        self.voters: Ids = NO_IDS  # those of the last `measure` who are past the limit
        self._baseline: Floats = np.empty((0, 2))  # each one's parameters when all their votes were weighed
        self._sums = RunningSum(3)  # a voter's votes, and their drift times that

    def reset(self, voters: Ids, parameters: Floats) -> None:
        self._baseline = grown(self._baseline, int(voters.max(initial=0)) + 1)
        self._baseline[voters] = parameters

    def measure(self, voters: Ids, parameters: Floats, votes: Ids) -> None:
        self._baseline = grown(self._baseline, int(voters.max(initial=0)) + 1)
        drift = parameters - self._baseline[voters]
        self._sums.replace(voters, np.column_stack([votes, votes[:, None] * drift]))
        self.voters = voters[np.abs(drift).sum(axis=1) > VOTER_DRIFT]

    def is_shared(self) -> bool:
        """Whether the mean over all votes is past its limit."""
        votes, *drift = self._sums.total
        return bool(np.abs(drift).max() > SHARED_DRIFT * max(votes, 1))
