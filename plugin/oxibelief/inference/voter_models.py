"""One voter model for people and one for each kind of source, and the votes that each explains."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import is_known
from oxibelief.inference.program import Coverage, GroundProgram
from oxibelief.inference.results import Share
from oxibelief.inference.sources.sources import Sources
from oxibelief.inference.voters import item_response
from oxibelief.inference.voters.base import Fit, VoterModel
from oxibelief.inference.voters.drift import Drift
from oxibelief.inference.voters.independent import IndependentVoters
from oxibelief.inference.voters.item_response import ItemResponseModel
from oxibelief.inference.voters.votes import EVERYONE, Block, ExplicitVotes, VoteSet
from oxibelief.inference.voters.voting import SmoothedVoting

PEOPLE = Coverage.NEVER

_POPULATIONS = {
    PEOPLE: item_response.PEOPLE,
    Coverage.SAME_PROPERTY: item_response.ANSWERING_SOURCES,
    Coverage.BOTH_ITEMS: item_response.COLLECTING_SOURCES,
    Coverage.EVERYTHING: item_response.COLLECTING_SOURCES,
}


def _new_model(options: ModelOptions, kind: Coverage) -> VoterModel:
    if options.model == "voting":
        return SmoothedVoting()
    if options.model == "calibrated" or kind != PEOPLE:
        return ItemResponseModel(_POPULATIONS[kind], float(logit(options.prior)))
    on_true, on_false = (options.alpha_u, options.beta_u), (options.alpha_u_false, options.beta_u_false)
    if options.model in ("I1", "D1"):
        return IndependentVoters(on_true)
    return IndependentVoters(on_false, on_true)


class VoterModels:
    """Its callers name voters by id, and the models by index."""

    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._sources = Sources()
        self._models = {PEOPLE: _new_model(options, PEOPLE)}
        self._drift = {PEOPLE: Drift()}
        self._is_new = {PEOPLE: True}  # so its next fit is from scratch

    def follow_sources(self, program: GroundProgram, changed: Ids) -> Ids:
        """Place the sources' votes, and return the statements that must be solved again because of them."""
        former = self._sources.refresh(program, changed)
        return distinct(
            *(votes.rows[:, 0] for votes in former.values()), *(self._restart(program, k) for k in former)
        )

    def restart(self, program: GroundProgram) -> Ids:
        """Forget all that was learned, and return the statements that have ever had a vote."""
        return distinct(*(self._restart(program, kind) for kind in list(self._models)))

    def fit(self, program: GroundProgram, ids: Ids) -> dict[Coverage, Fit]:
        return {
            kind: self._models[kind].fit(block, from_scratch=self._is_new[kind])
            for kind, block in self._blocks(program, ids)
        }

    def commit(self, fits: dict[Coverage, Fit]) -> Ids:
        """Returns the voters who were fitted."""
        for kind, fit in fits.items():
            model, voters = self._models[kind], fit.block.voters
            fully_weighed = model.counted.record(fit.block)
            fit.commit()
            self._drift[kind].reset(fully_weighed, model.parameters(fully_weighed))
            self._measure_drift(kind, voters[voters > 0])
        self._is_new = dict.fromkeys(self._models, False)
        voters = distinct(*(fit.block.voters for fit in fits.values()))
        return voters[voters > 0] - 1

    def stale_statements(self, program: GroundProgram) -> Ids | None:
        """Those whose voters have drifted since they were weighed, or None if people have as a whole."""
        stale = NO_IDS
        for kind, model in sorted(self._models.items()):
            moved = model.refit_population()
            if moved is not None and len(moved):
                self._measure_drift(kind, moved)
            if moved is not None and not self._drift[kind].is_shared():
                stale = distinct(stale, self._statements_of_drifted(program, kind))
            elif kind == PEOPLE:
                return None
            else:
                stale = distinct(stale, self._restart(program, kind))
        return stale

    def reliabilities(self, voters: Ids) -> Floats:
        """A graph that is both a source and the author of votes is described as a source."""
        indices, beta = voters + 1, np.ones((len(voters), 3, 2))
        for model in self._with_room_for(indices):
            has_voted = model.counted.has_voted(indices)
            beta[has_voted] = model.reliabilities(indices[has_voted])
        return beta

    def vote_totals(self, voters: Ids) -> Floats:
        indices = voters + 1
        return np.asarray(sum(model.counted.totals(indices) for model in self._with_room_for(indices)))

    def shares(self, program: GroundProgram, statement: int) -> list[Share]:
        """The part that each voter and source has in a statement's weight, heaviest first."""
        shares = []
        for kind, block in self._blocks(program, np.array([statement], np.int32)):
            voters, amounts = block.voters[block.voter] - 1, block.whole_amounts()
            weights = self._models[kind].vote_weights(block)
            # Sources taken out of everyone's silence are simply not among the silent.
            silence, taken_out = voters == EVERYONE, amounts < 0
            amounts[silence] += amounts[taken_out].sum()
            weights[silence] += weights[taken_out].sum()
            columns = (each[amounts > 0].tolist() for each in (voters, block.says == 1, amounts, weights))
            shares += [Share._make((*row, kind != PEOPLE)) for row in zip(*columns, strict=True)]
        return sorted(shares, key=lambda share: -abs(share.weight))

    def next_vote(self, ids: Ids) -> Floats:
        return self._models[PEOPLE].next_vote(ids)

    def _votes(self, program: GroundProgram, kind: Coverage) -> VoteSet:
        return ExplicitVotes(program.votes) if kind == PEOPLE else self._sources.votes[kind]

    def _blocks(self, program: GroundProgram, ids: Ids) -> Iterator[tuple[Coverage, Block]]:
        known = is_known(program, ids)
        for kind, model in sorted(self._models.items()):
            block = model.gather(self._votes(program, kind), ids, known, program.voter_seed)
            if len(block.rows):
                yield kind, block

    def _with_room_for(self, indices: Ids) -> Iterator[VoterModel]:
        for _, model in sorted(self._models.items()):
            model.reserve(int(indices.max(initial=0)) + 1, 0)
            yield model

    def _restart(self, program: GroundProgram, kind: Coverage) -> Ids:
        self._models[kind] = _new_model(self._options, kind)
        self._drift[kind], self._is_new[kind] = Drift(), True
        return self._votes(program, kind).table.rows[:, 0]

    def _measure_drift(self, kind: Coverage, indices: Ids) -> None:
        model = self._models[kind]
        self._drift[kind].measure(indices, model.parameters(indices), model.counted.rows_of_voter[indices])

    def _statements_of_drifted(self, program: GroundProgram, kind: Coverage) -> Ids:
        indices, table = self._drift[kind].voters, self._votes(program, kind).table
        if not len(indices):
            return NO_IDS
        rows = table.match((1,), np.append(indices - 1, EVERYONE))[1]
        return np.asarray(table.rows[:, 0][rows[self._models[kind].counted.amount[rows] != 0]])
