"""The voters of Kasneci et al. (2010): each errs independently, at rates with Beta priors."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.voters.ballots import Block
from oxibelief.inference.voters.beta_messages import BetaMessages, pass_messages, weigh_votes
from oxibelief.inference.voters.panel import Hearing, Panel


class IndependentVoters(Panel):
    def __init__(self, *priors: tuple[float, float]) -> None:
        """Takes one Beta prior, or that on false statements and that on true ones."""
        super().__init__()
        self.prior: Floats = np.array(priors, np.float64)
        self.belief: Floats = np.empty((0, *self.prior.shape))
        self.to_reliability: Floats = np.empty((0, *self.prior.shape))

    def reserve(self, seats: int, rows: int) -> None:
        super().reserve(seats, rows)
        self.belief = grown(self.belief, seats, self.prior)
        self.to_reliability = grown(self.to_reliability, rows)

    def open(self, block: Block, *, afresh: bool) -> Hearing:
        return _Hearing(self, block)

    def messages(self, block: Block) -> BetaMessages:
        return BetaMessages(self.belief[block.seats], self.to_reliability.take(block.rows, axis=0))

    def position(self, seats: Ids) -> Floats:
        belief = self.belief[seats][:, [0, -1]]
        return np.asarray(np.log(belief[..., 0] / belief[..., 1]))

    def reliabilities(self, seats: Ids) -> Floats:
        belief = self.belief[seats]
        overall = (belief - self.prior).sum(axis=1) + self.prior.mean(axis=0)
        return np.stack([np.maximum(overall, self.prior.min()), belief[:, -1], belief[:, 0]], axis=1)

    def shares(self, block: Block) -> Floats:
        each = np.empty(len(block.rows))
        weigh_votes(block._replace(start=np.arange(len(each) + 1)), self.messages(block), each)
        return each

    def next_vote(self, ids: Ids) -> Floats:
        beliefs = np.concatenate([self.prior[None], self.belief[self.voters()]])
        right = (beliefs[..., 0] / beliefs.sum(axis=2)).mean(axis=0)
        return np.tile([right[-1], 1 - right[0]], (len(ids), 1))


class _Hearing(Hearing):
    def __init__(self, panel: IndependentVoters, block: Block) -> None:
        super().__init__(block)
        self._panel = panel
        self._messages = belief, to_reliability = panel.messages(block)
        # A message belongs to the vote that it was computed from.
        outdated = (block.amount == 0) | (block.says != panel.says[block.rows])
        outdated &= panel.amount[block.rows] != 0
        np.subtract.at(belief, block.voter[outdated], to_reliability[outdated])
        to_reliability[outdated] = 0
        self._weight = np.empty(len(block.statements))
        weigh_votes(block, self._messages, self._weight)

    def weigh(self, base_odds: float) -> Floats:
        return self._weight.copy()

    def learn(self, cavity: Floats, damping: float) -> None:
        pass_messages(self.block, self._messages, cavity, damping, self._weight)

    def close(self) -> None:
        self._panel.belief[self.block.seats] = self._messages.belief
        self._panel.to_reliability[self.block.rows] = self._messages.to_reliability
