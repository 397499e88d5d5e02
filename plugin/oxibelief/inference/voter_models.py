"""The voter model that the settings choose, and how far its voters have moved."""

import numpy as np
from scipy.special import logit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct
from oxibelief.inference.learning.calibration import COMMON_TERMS, calibrated_shares
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import is_known
from oxibelief.inference.program import GroundProgram
from oxibelief.inference.results import Share
from oxibelief.inference.voters.base import Fit, VoterModel
from oxibelief.inference.voters.drift import Drift
from oxibelief.inference.voters.independent import IndependentVoters
from oxibelief.inference.voters.item_response import PEOPLE, ItemResponseModel
from oxibelief.inference.voters.votes import Block
from oxibelief.inference.voters.voting import SmoothedVoting


def _new_model(options: ModelOptions) -> VoterModel:
    if options.model == "voting":
        return SmoothedVoting()
    if options.model == "calibrated":
        return ItemResponseModel(PEOPLE, float(logit(options.prior)))
    on_true, on_false = (options.alpha_u, options.beta_u), (options.alpha_u_false, options.beta_u_false)
    if options.model in ("I1", "D1"):
        return IndependentVoters(on_true)
    return IndependentVoters(on_false, on_true)


class Voters:
    def __init__(self, options: ModelOptions) -> None:
        self.model, self._drift = _new_model(options), Drift()

    def fit(self, program: GroundProgram, ids: Ids, *, is_whole: bool) -> Fit | None:
        block = self._block(program, ids)
        return self.model.fit(block, is_whole=is_whole) if len(block.rows) else None

    def commit(self, fit: Fit | None) -> Ids:
        """Returns the voters who were fitted."""
        if not fit:
            return NO_IDS
        fully_weighed = self.model.counted.record(fit.block)
        fit.commit()
        self._drift.reset(fully_weighed, self.model.parameters(fully_weighed))
        self._measure_drift(fit.block.voters)
        return fit.block.voters

    def stale_statements(self, program: GroundProgram) -> Ids | None:
        """Those whose voters have drifted since they were weighed, or None if people have as a whole."""
        moved = self.model.refit_population()
        if moved is not None and len(moved):
            self._measure_drift(moved)
        if moved is None or self._drift.is_shared():
            return None
        if not len(self._drift.voters):
            return NO_IDS
        rows = program.votes.match((1,), self._drift.voters)[1]
        return distinct(program.votes.rows[:, 0][rows[self.model.counted.amount[rows] != 0]])

    def reliabilities(self, voters: Ids) -> Floats:
        beta, has_voted = np.ones((len(voters), 3, 2)), self.vote_totals(voters).any(axis=1)
        beta[has_voted] = self.model.reliabilities(voters[has_voted])
        return beta

    def vote_totals(self, voters: Ids) -> Floats:
        self.model.reserve(int(voters.max(initial=0)) + 1, 0)
        return self.model.counted.totals(voters)

    def shares(self, program: GroundProgram, statement: int, calibration: Floats) -> list[Share]:
        """The part that each voter has in a statement's weight."""
        block = self._block(program, np.array([statement], np.int32))
        if not block.amount.any():
            return []
        coefficients = grown(calibration, COMMON_TERMS + len(program.coverage))
        weights = calibrated_shares(self.model.vote_weights(block), block, coefficients)
        columns = block.voters[block.voter], block.says == 1, block.amount, weights
        rows = zip(*(each[block.amount > 0].tolist() for each in columns), strict=True)
        return [Share(voter, says_true, amount, weight, False) for voter, says_true, amount, weight in rows]

    def _block(self, program: GroundProgram, ids: Ids) -> Block:
        return self.model.gather(program.votes, ids, is_known(program, ids), program.voter_seed)

    def _measure_drift(self, voters: Ids) -> None:
        self._drift.measure(voters, self.model.parameters(voters), self.model.counted.rows_of_voter[voters])
