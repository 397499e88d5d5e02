"""The voters of `I1`, `I2`, `D1` and `D2`: each errs independently, at rates with Beta priors.

They are fitted by expectation propagation, with one Beta message from each vote to each of its voter's rates.

Kasneci, Van Gael, Herbrich and Graepel (2010), Bayesian Knowledge Corroboration with Logical Rules and User
Feedback.
"""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.voters.base import Fit, VoterModel
from oxibelief.inference.voters.factors.reliability import BetaMessages, pass_messages, weigh_votes
from oxibelief.inference.voters.votes import Block


class IndependentVoters(VoterModel):
    def __init__(self, *priors: tuple[float, float]) -> None:
        """Takes one Beta prior, or that on false statements and that on true ones."""
        super().__init__()
        self.prior: Floats = np.array(priors, np.float64)
        self.belief: Floats = np.empty((0, *self.prior.shape))
        self.to_reliability: Floats = np.empty((0, *self.prior.shape))

    def reserve(self, voters: int, rows: int) -> None:
        super().reserve(voters, rows)
        self.belief = grown(self.belief, voters, self.prior)
        self.to_reliability = grown(self.to_reliability, rows)

    def fit(self, block: Block, *, is_whole: bool) -> Fit:
        return _MessagePassing(self, block)

    def messages(self, block: Block) -> BetaMessages:
        return BetaMessages(self.belief[block.voters], self.to_reliability.take(block.rows, axis=0))

    def parameters(self, voters: Ids) -> Floats:
        belief = self.belief[voters][:, [0, -1]]
        return np.asarray(np.log(belief[..., 0] / belief[..., 1]))

    def reliabilities(self, voters: Ids) -> Floats:
        belief = self.belief[voters]
        overall = (belief - self.prior).sum(axis=1) + self.prior.mean(axis=0)
        return np.stack([np.maximum(overall, self.prior.min()), belief[:, -1], belief[:, 0]], axis=1)

    def vote_weights(self, block: Block) -> Floats:
        each = np.empty(len(block.rows))
        weigh_votes(block._replace(start=np.arange(len(each) + 1)), self.messages(block), each)
        return each

    def next_vote(self, ids: Ids) -> Floats:
        beliefs = np.concatenate([self.prior[None], self.belief[self.counted.voters()]])
        right = (beliefs[..., 0] / beliefs.sum(axis=2)).mean(axis=0)
        return np.tile([right[-1], 1 - right[0]], (len(ids), 1))


class _MessagePassing(Fit):
    def __init__(self, model: IndependentVoters, block: Block) -> None:
        super().__init__(block)
        self._model = model
        self._messages = belief, to_reliability = model.messages(block)
        # A message belongs to the vote that it was computed from.
        outdated = (block.amount == 0) | (block.says != model.counted.says[block.rows])
        outdated &= model.counted.amount[block.rows] != 0
        np.subtract.at(belief, block.voter[outdated], to_reliability[outdated])
        to_reliability[outdated] = 0
        self._weight = np.empty(len(block.statements))
        weigh_votes(block, self._messages, self._weight)

    def to_truth(self, base_log_odds: float) -> Floats:
        return self._weight.copy()

    def to_voters(self, cavity: Floats) -> None:
        pass_messages(self.block, self._messages, cavity, self._weight)

    def commit(self) -> None:
        self._model.belief[self.block.voters] = self._messages.belief
        self._model.to_reliability[self.block.rows] = self._messages.to_reliability
