"""The core's fixed point, with its sums taken over all partitions.

The client keeps the parameters, as a model with every voter and term and no statements. In each sweep a
partition gets the parameters, and returns what its own statements add to the sums.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where
from oxibelief.cluster.partition import Common, Partition
from oxibelief.cluster.strengths import GivenStrengths, Keyed, SettledTeachers
from oxibelief.cluster.tasks import Future, Result, Round, Tasks, frozen, opened, thawed
from oxibelief.inference.engine import Engine
from oxibelief.inference.fixed_point import iterate
from oxibelief.inference.learning.lesson import Sums
from oxibelief.inference.learning.regression import Design, Parabolas
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import GroundProgram, Part
from oxibelief.inference.results import Convergence, Moved
from oxibelief.inference.rules import Region
from oxibelief.inference.sources.consensus import Agreed, Consensus
from oxibelief.inference.sweep import Sweep


@dataclass(frozen=True)
class Whole:
    """What inference in a partition must know of the whole graph."""

    common: Common
    said: NDArray[np.int64]  # as in `Settled`
    premises: int
    strengths: Keyed | None = None  # that are learned
    scores: Floats | None = None  # how each source spreads them


class Learned(NamedTuple):
    """The parameters, for voters and terms in the client's numbering."""

    terms: Ids  # their keys
    voters: Ids  # who have votes, in order
    parameters: Floats

    def places(self, terms: Ids, sweep: Sweep) -> Ids:
        """For each of a sweep's parameters, its place among these; or -1 for a term that nothing teaches."""
        known, shared = Table(width=self.terms.shape[1]), len(sweep.lesson.parameters) - len(terms)
        known.append(self.terms)
        found = known.find(terms)
        places = [np.arange(shared), np.where(found < 0, -1, shared + found)]
        if sweep.fit and len(sweep.fit.parameters):  # a pair for the population, and one for each voter
            pairs = np.append(0, 1 + self.voters.searchsorted(sweep.fit.block.voters))
            places.append(shared + len(self.terms) + (2 * pairs[:, None] + [0, 1]).ravel())
        return np.concatenate(places).astype(np.int32)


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
        if whole.scores is not None:
            ids = ids_where(~np.isnan(model.consensus.log_odds))
            self._agreed = Agreed(
                ids, model.consensus.log_odds[ids], model.consensus.speakers[ids], whole.scores
            )
        super().__init__(model.configuration.settings.model_options)

    def _forget(self) -> None:
        super()._forget()
        self._learner.teachers = SettledTeachers(self._said)
        self._learner.consensus = _GivenConsensus(self.options, self._agreed)

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        if self._learned:
            _set(sweep, self._learned.parameters, self._learned.places(self._learner.terms.keys(), sweep))
        sweep.to_voters(sweep.positions(region.judged), region.sweep(sweep.unaries))
        return Convergence(converged=True, iterations=1, residual=0.0)


class _Sweeper(PartEngine):
    """An engine that stops before its first sweep, and is then stepped.

    It is the one state that tasks change in place, since copying it would take longer than a sweep. Each task
    names all the sweeps so far, so a copy that is behind, or one that is made anew, first catches up.
    """

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        self.sweep, self._region, self._at = sweep, region, sweep.positions(region.judged)
        self.terms, self._done, self._confidence = (
            self._learner.terms.keys(),
            0,
            np.full(len(sweep.ids), np.inf),
        )
        return Convergence(converged=False, iterations=0, residual=1.0)

    def _commit(
        self, program: GroundProgram, sweep: Sweep, region: Region, convergence: Convergence
    ) -> Moved:
        return Moved(NO_IDS, NO_IDS)

    def step(self, guesses: Sequence[Learned]) -> "_Sums":
        sweep, places = self.sweep, guesses[0].places(self.terms, self.sweep)
        for guess in guesses[self._done :]:
            _set(sweep, guess.parameters, places)
            confidence = sweep.to_voters(self._at, self._region.sweep(sweep.unaries))
            self._change = float(np.abs(confidence - self._confidence).max(initial=0))
            self._confidence, self._done = confidence, self._done + 1
        sums, end = sweep.lesson.sums(), len(sweep.lesson.parameters)
        term = places[end - len(self.terms) : end] - (end - len(self.terms))
        design, parabolas = sums.priors
        sums = sums._replace(
            priors=(design._replace(shared=term[design.shared], term=term[design.term]), parabolas)
        )
        if not sweep.fit or not len(sweep.fit.counts):
            return _Sums(self._change, sums, NO_IDS, None)
        return _Sums(
            self._change, sums, guesses[0].voters.searchsorted(sweep.fit.block.voters), sweep.fit.counts
        )


class _Sums(NamedTuple):
    change: float  # the largest in a confidence
    lesson: Sums
    voters: NDArray[Any]  # positions in `Learned.voters`
    counts: Floats | None


class _Kept:
    """Holds a sweeper for Dask, which may spill it or move it."""

    def __init__(self, state: bytes) -> None:
        self.sweeper: _Sweeper = thawed(state)
        self._size, self.lock = len(state), Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        with self.lock:  # or Dask could spill it in the middle of a sweep
            return _Kept, (frozen(self.sweeper, keeps_views=True),)

    def __sizeof__(self) -> int:
        return self._size


class _Dropped:
    """A function of the model, which need not be kept once a sweep is made."""

    def __init__(self, function: Callable[[Ids], Any] | None = None) -> None:
        self._function = function

    def __call__(self, ids: Ids) -> Any:
        assert self._function
        return self._function(ids)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Dropped, ()


class Coordinator(PartEngine):
    """The client's engine."""

    def __init__(self, whole: Whole, voters: Ids) -> None:
        self._model, self._program = gathered(whole, 0, None)[:2]
        super().__init__(self._model, whole)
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

    def _sweep(self, program: GroundProgram, ids: Ids, followers: Ids = NO_IDS) -> Sweep:
        self._learner.terms.table.append(self._terms[1:, :2])
        model = self._voters.model
        block = model.gather(program.votes, NO_IDS, np.zeros(0, np.bool_), program.voter_seed)
        fit = (
            model.fit(block._replace(voters=self._has_voted), is_whole=True) if len(self._has_voted) else None
        )
        return Sweep(program, NO_IDS, fit, self.unaries(program), self._learner)

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        guesses: list[Future] = []

        def step() -> float:
            self.learned = Learned(self._terms, self._has_voted, sweep.parameters())
            guesses.append(self._tasks.share(self.learned))
            calls = ((sweeper, *guesses) for sweeper in self._sweepers)
            sums: _Sums = self._tasks.total(f"Learning, sweep {len(guesses)}", take_step, calls, _added)
            if sweep.fit and sums.counts is not None:
                sweep.fit.elsewhere[sums.voters] = sums.counts
            sweep.to_voters(NO_IDS, np.empty(0))
            sweep.lesson.step(sums.lesson)
            return sums.change

        return iterate(sweep, step)


def gathered(
    whole: Whole, number: int, halo: list[bytes] | None, *, counts_cases: bool = False
) -> tuple[Partition, GroundProgram, Keyed]:
    """Also the judged cases of axioms among its own statements, if it is to count them."""
    model = Partition(whole.common, number)
    model.receive(opened(halo))
    model.ground(strengths := GivenStrengths(model, whole.strengths, whole.said[1] if counts_cases else None))
    program = replace(model.program(), part=Part(model.owners() != number, whole.premises))
    return model, program, strengths.counted()


def prepare(whole: Whole, number: int, halo: list[bytes] | None) -> Result:
    model, program, cases = gathered(whole, number, halo, counts_cases=True)
    claims = replace(program.claims, identify=_Dropped(program.claims.identify))
    sweeper = _Sweeper(model, whole)
    sweeper.run(replace(program, claims=claims, features=_Dropped(program.features)))
    return Result(_Kept(frozen(sweeper, keeps_views=True)), report=(sweeper.terms, cases))


def take_step(kept: _Kept, *guesses: Learned) -> _Sums:
    with kept.lock:
        return kept.sweeper.step(guesses)


def _set(sweep: Sweep, parameters: Floats, places: Ids) -> None:
    sweep.set_parameters(np.append(parameters, 0)[places])
    sweep.to_statements()


def _added(*parts: _Sums) -> _Sums:
    totals, *regressions = zip(*(part.lesson for part in parts), strict=True)
    voters = np.unique(np.concatenate([part.voters for part in parts]))
    counts = None
    for part in parts:
        if part.counts is not None:
            counts = np.zeros((len(voters), *part.counts.shape[1:])) if counts is None else counts
            counts[voters.searchsorted(part.voters)] += part.counts
    lesson = Sums(np.sum(totals, axis=0), *map(_stacked, regressions))
    return _Sums(max(part.change for part in parts), lesson, voters, counts)


def _stacked(parts: Sequence[tuple[Design, Parabolas]]) -> tuple[Design, Parabolas]:
    """One regression with the rows of all."""
    designs, cells, rows = [], 0, 0
    for design, _ in parts:
        designs.append(design._replace(cell=design.cell + cells, at=design.at + rows))
        cells, rows = cells + len(design.shared), rows + len(design.cell)
    parabolas = zip(*(each for _, each in parts), strict=True)
    return Design(*map(np.concatenate, zip(*designs, strict=True))), Parabolas(
        *map(np.concatenate, parabolas)
    )
