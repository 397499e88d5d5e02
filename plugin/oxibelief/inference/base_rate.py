"""The share of statements that hold in their own right: in the whole store, and among those with feedback."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.running_sum import RunningSum


class Rate:
    """The mean posterior of some own variables, with a pseudo-count at the prior."""

    def __init__(self, prior: float, pseudo_count: int) -> None:
        self.prior, self._pseudo_count = prior, pseudo_count
        self.log_odds = float(logit(prior))  # the value in use
        self._terms = RunningSum(2)

    def observe(self, ids: Ids, counts: Floats, excess: Floats) -> None:
        """Say how far each statement counts, and what it adds beyond the prior."""
        self._terms.replace(ids, np.column_stack([counts, excess]))

    def implied(self, more_excess: float = 0.0) -> float:
        """The log-odds that the posteriors call for."""
        statements, excess = self._terms.total
        return float(logit(self.prior + (excess + more_excess) / (statements + self._pseudo_count)))


class Rates(NamedTuple):
    base: Rate  # counts each statement without feedback at the prior
    # People look where they suspect errors. Held to the base rate, they would all seem biased to false, so
    # voters are assessed against the rate among the statements with feedback.
    with_feedback: Rate

    @staticmethod
    def starting_at(prior: float) -> "Rates":
        # With 1 for the first, 0.474 bits become 0.478, and two verdicts can move a small store far. With 1
        # for the second, 0.68 become 0.71 at two votes a statement; with 50, the selection is missed.
        return Rates(base=Rate(prior, pseudo_count=50), with_feedback=Rate(prior, pseudo_count=10))

    def drift(self) -> float:
        return max(abs(rate.implied() - rate.log_odds) for rate in self)
