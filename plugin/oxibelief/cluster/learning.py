"""The core's fixed point, with its sums taken over all partitions.

The client keeps the parameters, as a model with every voter and term and no statements. In each sweep a
partition gets the parameters, and returns what its own statements add to the sums.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where
from oxibelief.cluster.hubs import Agreement, Cut, Hubs
from oxibelief.cluster.partition import Common, Partition
from oxibelief.cluster.strengths import GivenStrengths, Keyed, SettledTeachers
from oxibelief.cluster.sweepers import Kept, Learned, Sweeper, Swept, added
from oxibelief.cluster.tasks import Future, Result, Round, Tasks, opened
from oxibelief.inference.engine import Engine, Solved
from oxibelief.inference.fixed_point import iterate
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import GroundProgram, Part
from oxibelief.inference.results import Convergence
from oxibelief.inference.rules import Region
from oxibelief.inference.sources.consensus import Agreed, Consensus
from oxibelief.inference.sweep import Sweep


@dataclass(frozen=True)
class Whole:
    """What inference in a partition must know of the whole graph."""

    common: Common
    said: NDArray[np.int64]  # as in `Settled`
    premises: int
    asserted: int
    strengths: Keyed | None = None  # that are learned
    scores: Floats | None = None  # how each source spreads them
    cut: Cut = field(default_factory=Cut)


class _GivenConsensus(Consensus):
    def __init__(self, options: ModelOptions, agreed: Agreed | None) -> None:
        super().__init__(options)
        self._agreed = agreed

    def follow(self, program: GroundProgram, changed: Ids) -> bool:
        if self._agreed:
            self.adopt(program, self._agreed)
        return self._agreed is not None


class PartEngine(Engine):
    """An engine that takes its parameters from the client."""

    def __init__(self, model: Partition, whole: Whole, learned: Learned | None = None) -> None:
        self._said, self._learned, self._agreed = whole.said[0], learned, None
        self._model, self._cut = model, whole.cut
        if whole.scores is not None:
            ids = ids_where(~np.isnan(model.consensus.log_odds))
            self._agreed = Agreed(
                ids, model.consensus.log_odds[ids], model.consensus.speakers[ids], whole.scores
            )
        super().__init__(model.configuration.settings.model_options)

    def run(self, program: GroundProgram) -> None:
        self._program = self._as_seen(program)
        super().run(program)

    def _hubs(self, region: Region) -> Hubs | None:
        return Hubs(self._cut, self._model.keys(), self._program, region) if len(self._cut.keys) else None

    def _forget(self) -> None:
        super()._forget()
        self._learner.teachers = SettledTeachers(self._said)
        self._learner.consensus = _GivenConsensus(self.options, self._agreed)

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        if self._learned:
            self._learned.set_in(sweep, self._learned.places(self._learner.terms.keys(), sweep))
            if self._learned.hubs is not None and (hubs := self._hubs(region)):
                hubs.settle(sweep.unaries, self._learned.hubs)
        sweep.to_voters(sweep.positions(region.judged), region.sweep(sweep.unaries))
        return Convergence(converged=True, iterations=1, residual=0.0)


class _Preparing(PartEngine):
    """An engine that stops before its first sweep."""

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        self.sweeper = Sweeper(sweep, region, self._learner.terms.keys(), self._hubs(region))
        return Convergence(converged=False, iterations=0, residual=1.0)

    def _commit(self, sweep: Sweep, region: Region, convergence: Convergence) -> Solved:
        return Solved(region, NO_IDS)

    def _finish(self, program: GroundProgram, region: Region) -> Ids:
        return NO_IDS


class Coordinator(PartEngine):
    """The client's engine."""

    def __init__(self, whole: Whole, voters: Ids) -> None:
        model, self._program = gathered(whole, 0, None)[:2]
        super().__init__(model, whole)
        self._has_voted = voters
        self._terms = self._learner.terms.keys()
        self.learned: Learned | None = None

    def learn(self, tasks: Tasks, prepared: Round) -> None:
        self._tasks, self._sweepers = tasks, prepared.states
        self._terms = np.unique(np.concatenate([terms for terms, _ in prepared.reports]), axis=0)
        self.run(self._program)
        del self._tasks, self._sweepers

    def voters(self) -> tuple[Ids, Floats]:
        """Those who have votes, and the Beta parameters of their reliabilities."""
        self._voters.model.reserve(len(self._said), 0)
        return self._has_voted, self._voters.model.reliabilities(self._has_voted)

    def terms(self) -> tuple[Ids, Floats, Partition]:
        """The keys of the priors' terms, their coefficients, and the model whose ids the keys have."""
        return self._terms, self._learner.priors.padded(len(self._terms)), self._model

    def _sweep(
        self, program: GroundProgram, ids: Ids, followers: Ids = NO_IDS, *, is_whole: bool = False
    ) -> Sweep:
        self._learner.terms.table.append(self._terms[1:, :2])
        model = self._voters.model
        block = model.gather(program.votes, NO_IDS, np.zeros(0, np.bool_), program.voter_seed)
        fit = (
            model.fit(block._replace(voters=self._has_voted), is_whole=True) if len(self._has_voted) else None
        )
        return Sweep(program, NO_IDS, fit, self.unaries(program), self._learner)

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        guesses: list[Future] = []
        hubs = Agreement(self._cut)

        def swept(learned: Learned) -> Swept:
            guesses.append(self._tasks.share(learned))
            calls = ((sweeper, *guesses) for sweeper in self._sweepers)
            sums: Swept = self._tasks.total(f"Learning, sweep {len(guesses)}", Kept.step, calls, added)
            return sums

        def step() -> float:
            learned = Learned(self._terms, self._has_voted, sweep.parameters(), hubs.odds)
            sums = swept(learned)
            change = max(sums.change, hubs.take_in(sums.hubs) if sums.hubs.size else 0)
            self.learned = learned._replace(hubs=hubs.odds)
            if sweep.fit and sums.counts is not None:
                sweep.fit.elsewhere[sums.voters] = sums.counts
            sweep.to_voters(NO_IDS, np.empty(0))
            if self._learner.learns:
                sweep.lesson.step(sums.lesson)
            return change

        convergence = iterate(sweep, step)
        if (last := self.learned) and last.hubs is not None:
            hubs.verify(lambda odds: swept(last._replace(hubs=odds)).hubs)
        return convergence


def gathered(
    whole: Whole, number: int, halo: list[bytes] | None, *, counts_cases: bool = False
) -> tuple[Partition, GroundProgram, Keyed]:
    """Also the judged cases of axioms among its own statements, if it is to count them."""
    model = Partition(whole.common, number)
    model.receive(opened(halo))
    model.ground(strengths := GivenStrengths(model, whole.strengths, whole.said[1] if counts_cases else None))
    program = replace(model.program(), part=Part(model.is_copy(), whole.premises, whole.asserted))
    return model, program, strengths.counted()


def prepare(whole: Whole, number: int, halo: list[bytes] | None) -> Result:
    model, program, cases = gathered(whole, number, halo, counts_cases=True)
    (engine := _Preparing(model, whole)).run(program)
    return Result(Kept.of(engine.sweeper), report=(engine.sweeper.terms, cases))
