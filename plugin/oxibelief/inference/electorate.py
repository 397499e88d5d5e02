"""Everyone who votes: people, and the sources of each kind of coverage, each before their own panel."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct
from oxibelief.inference.coins import is_known
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Coverage, Problem
from oxibelief.inference.reports import Share
from oxibelief.inference.sources.sources import Sources
from oxibelief.inference.voters import traits
from oxibelief.inference.voters.ballots import EVERYONE, Ballots, Block, ExplicitVotes
from oxibelief.inference.voters.crowd import Crowd
from oxibelief.inference.voters.panel import Hearing, Panel
from oxibelief.inference.voters.paper import IndependentVoters
from oxibelief.inference.voters.tally import Tally

PEOPLE = Coverage.NEVER

_COMMUNITIES = {
    PEOPLE: traits.PEOPLE,
    Coverage.SAME_PROPERTY: traits.RIVALS,
    Coverage.BOTH_ITEMS: traits.COLLECTORS,
    Coverage.EVERYTHING: traits.COLLECTORS,
}


class Electorate:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._sources = Sources()
        self._panels = {PEOPLE: self._new_panel(PEOPLE)}
        self._unheard = {PEOPLE}  # panels that start afresh at their next hearing

    def follow_sources(self, problem: Problem, changed: Ids) -> Ids:
        """Place the sources' votes, and return the statements that must be heard because of them."""
        former = self._sources.refresh(problem, changed)
        return distinct(
            *(votes.rows[:, 0] for votes in former.values()), *(self._restart(problem, k) for k in former)
        )

    def restart(self, problem: Problem) -> Ids:
        """Forget all that was learned, and return the statements that have ever had a vote."""
        return distinct(*(self._restart(problem, kind) for kind in list(self._panels)))

    def _blocks(self, problem: Problem, ids: Ids) -> Iterator[tuple[Coverage, Panel, Block]]:
        known = is_known(problem, ids)
        for kind, panel in sorted(self._panels.items()):
            yield kind, panel, panel.gather(self._ballots(problem, kind), ids, known, problem.voter_seed)

    def open(self, problem: Problem, ids: Ids) -> dict[Coverage, Hearing]:
        return {
            kind: panel.open(block, afresh=kind in self._unheard)
            for kind, panel, block in self._blocks(problem, ids)
            if len(block.rows)
        }

    def close(self, hearings: dict[Coverage, Hearing]) -> Ids:
        """Returns the voters who were heard."""
        for kind, hearing in hearings.items():
            hearing.close()
            self._panels[kind].record(hearing.block)
        self._unheard.clear()
        seats = distinct(*(hearing.block.seats for hearing in hearings.values()))
        return seats[seats > 0] - 1

    def stale_statements(self, problem: Problem) -> Ids | None:
        """Those whose voters have drifted since they were weighed, or None if people have as a whole."""
        stale = NO_IDS
        for kind, panel in sorted(self._panels.items()):
            statements = panel.stale_statements(self._ballots(problem, kind))
            if statements is None and kind == PEOPLE:
                return None
            stale = distinct(stale, self._restart(problem, kind) if statements is None else statements)
        return stale

    def reliabilities(self, voters: Ids) -> Floats:
        """A graph that is both a source and the author of votes is described as a source."""
        seats, beta = voters + 1, np.ones((len(voters), 3, 2))
        for panel in self._seating(seats):
            has_voted = panel.has_voted(seats)
            beta[has_voted] = panel.reliabilities(seats[has_voted])
        return beta

    def vote_totals(self, voters: Ids) -> Floats:
        return np.asarray(sum(panel.totals(voters + 1) for panel in self._seating(voters + 1)))

    def shares(self, problem: Problem, statement: int) -> list[Share]:
        """The part that each voter and source has in a statement's weight, heaviest first."""
        shares = []
        for kind, panel, block in self._blocks(problem, np.array([statement], np.int32)):
            if not len(block.rows):
                continue
            voters, amounts, weights = (
                block.seats[block.voter] - 1,
                block.whole_amounts(),
                panel.shares(block),
            )
            # Sources taken out of everyone's silence are simply not among the silent.
            silence, taken_out = voters == EVERYONE, amounts < 0
            amounts[silence] += amounts[taken_out].sum()
            weights[silence] += weights[taken_out].sum()
            shares += [
                Share(
                    int(voters[at]),
                    bool(block.says[at]),
                    float(amounts[at]),
                    float(weights[at]),
                    kind != PEOPLE,
                )
                for at in np.flatnonzero(amounts > 0)
            ]
        return sorted(shares, key=lambda share: -abs(share.weight))

    def next_vote(self, ids: Ids) -> Floats:
        return self._panels[PEOPLE].next_vote(ids)

    def _seating(self, seats: Ids) -> Iterator[Panel]:
        for _, panel in sorted(self._panels.items()):
            panel.reserve(int(seats.max(initial=0)) + 1, 0)
            yield panel

    def _restart(self, problem: Problem, kind: Coverage) -> Ids:
        self._panels[kind] = self._new_panel(kind)
        self._unheard.add(kind)
        return self._ballots(problem, kind).table.rows[:, 0]

    def _ballots(self, problem: Problem, kind: Coverage) -> Ballots:
        return ExplicitVotes(problem.votes) if kind == PEOPLE else self._sources.votes[kind]

    def _new_panel(self, kind: Coverage) -> Panel:
        options = self._options
        if options.model == "voting":
            return Tally()
        if options.model == "calibrated" or kind != PEOPLE:
            return Crowd(_COMMUNITIES[kind], float(logit(options.prior)))
        on_true, on_false = (options.alpha_u, options.beta_u), (options.alpha_u_false, options.beta_u_false)
        return (
            IndependentVoters(on_true)
            if options.model in ("I1", "D1")
            else IndependentVoters(on_false, on_true)
        )
