"""What the engine calls: inference over a region, and questions about its result."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.methods import Method
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import GroundProgram, Hidden, Origin, Votes
from oxibelief.inference.rules import clauses
from oxibelief.inference.rules.clusters import beliefs
from oxibelief.inference.rules.contradictions import against_the_rules
from oxibelief.inference.rules.odds import VERDICT, log_odds_of, weight_odds
from oxibelief.inference.rules.plain import PlainRegion
from oxibelief.inference.rules.proof_graph import EXCEPTION, KINDS
from oxibelief.inference.rules.region import ClusterRegion
from oxibelief.inference.rules.solver import Solver
from oxibelief.inference.unaries import Unaries

_VISIBLE = 36.0  # log-odds beyond which a probability rounds to 0 or 1


class Region(Protocol):
    judged: Ids
    converged: bool  # set by `settle` and `finish`

    def sweep(self, unaries: Unaries) -> Floats:
        """For each of `judged`, its log-odds without its own weight."""

    def settle(self, unaries: Unaries) -> None:
        """Pass messages until they are still. Further rounds need no more than that."""

    def finish(self, unaries: Unaries) -> tuple[Ids, Floats]:
        """After the last round: the statements that any may have moved, and their confidences."""


class Attribution(NamedTuple):
    forward: float  # the probability from its own variable, its proofs and the evidence on their premises
    from_consequences: float  # the log-odds of all other evidence, apart from its own weight
    exception: float  # the posterior of being an exception
    method: Method
    standard_error: float | None  # of a sampled confidence


class Reasoner:
    """Questions are answered as of the last `finish`."""

    def __init__(self, options: ModelOptions) -> None:
        self._is_plain, self._most_members = options.inference == "plain", options.max_knot_statements
        self._plain: PlainRegion | None = None
        self._solver: Solver | None = None

    def focus(self, program: GroundProgram, unaries: Unaries, changed: Ids | None) -> Region:
        """Begin inference after a change to these statements, or from scratch."""
        if self._is_plain:
            self._plain, self._solver = PlainRegion(program, unaries), None
            return self._plain
        if changed is None or self._solver is None:
            self._solver, changed = Solver(self._most_members), None
        return ClusterRegion(self._solver, program, unaries, changed)

    def all_hold(self, program: GroundProgram, unaries: Unaries, ids: Ids) -> float:
        each = self._confidences(program, unaries)[ids].tolist()
        chance = self._solved(program, unaries).together(unaries, program.seed, ids, every=True)
        return float(min(max(chance, sum(each) - len(each) + 1), min(each)))

    def any_holds(self, program: GroundProgram, unaries: Unaries, ids: Ids) -> float:
        each = self._confidences(program, unaries)[ids].tolist()
        chance = self._solved(program, unaries).together(unaries, program.seed, ids, every=False)
        return float(max(min(chance, sum(each), 1), max(each)))

    def contradictions(self, program: GroundProgram, unaries: Unaries) -> Ids:
        """The statements whose hard evidence cannot be met together with the rest."""
        hard = ids_where(unaries.judged & np.isinf(unaries.weight) & (program.origin != Origin.ABSENT))
        if not len(hard):
            return hard
        # Messages also show a statement that could be proved, but only from what the rest rules out.
        weight = weight_odds(unaries.weight[hard])
        cavity = self._solved(program, unaries).leaf_odds(unaries, hard) - weight
        is_unmet = np.sign(weight) * cavity < -VERDICT / 2
        return hard[
            is_unmet | np.isin(hard, against_the_rules(clauses.as_table(*clauses.listed(program)), unaries))
        ]

    def breakdown(self, program: GroundProgram, unaries: Unaries, statement: int) -> Attribution:
        solver, ids = self._solved(program, unaries), np.array([statement], np.int32)
        exception = float(expit(beliefs(solver.factor_graph(unaries), KINDS * ids + EXCEPTION)[0]))
        if self._plain:
            return Attribution(*self._plain.breakdown(unaries, statement), exception, Method.PLAIN, None)
        forward = _from_above(program, unaries, ids, self._most_members)
        is_sampled = solver.plan.is_sampled[statement] and 0 < solver.confidence[statement] < 1
        if unaries.judged[statement] and not is_sampled:
            odds = solver.leaf_odds(unaries, ids)
        else:
            odds = log_odds_of(solver.confidence[ids])
        cavity = odds - weight_odds(unaries.weight[ids]) * unaries.judged[statement]
        with_them, without = np.append(cavity, log_odds_of(forward)).clip(-_VISIBLE, _VISIBLE)
        return Attribution(
            float(forward[0]),
            float(with_them - without),
            exception,
            *solver.method(unaries, program.seed, statement),
        )

    def _confidences(self, program: GroundProgram, unaries: Unaries) -> Floats:
        return (self._plain or self._solved(program, unaries)).confidence

    def _solved(self, program: GroundProgram, unaries: Unaries) -> Solver:
        """Plain messages know nothing of joint events, so questions are always put to a solver."""
        if self._solver is None:
            self._solver = _solve(program, unaries, self._most_members)
        return self._solver


def _solve(program: GroundProgram, unaries: Unaries, most_members: int) -> Solver:
    solver = Solver(most_members)
    (region := ClusterRegion(solver, program, unaries, None)).settle(unaries)
    region.finish(unaries)
    return solver


def _from_above(program: GroundProgram, unaries: Unaries, statement: Ids, most_members: int) -> Floats:
    """The statement's probability from its proofs alone, with no constraints and no weight on itself."""
    atoms, frontier, found = statement, statement, []
    while len(frontier):
        found.append(clauses.listed(program, frontier))
        frontier = np.setdiff1d(found[-1][-1], atoms)
        atoms = distinct(atoms, frontier)
    conclusions, counts, premises = map(np.concatenate, zip(*found, strict=True))
    derivations = clauses.as_table(
        atoms.searchsorted(conclusions).astype(np.int32),
        counts,
        atoms.searchsorted(premises).astype(np.int32),
    )
    above = replace(
        program,
        seed=program.seed[atoms],
        origin=program.origin[atoms],
        derivations=derivations,
        votes=Votes(),
        hidden=Hidden(),
    )
    unaries, at = Unaries._make(column[atoms] for column in unaries), np.searchsorted(atoms, statement)
    unaries.weight[at] = unaries.potential[:] = 0
    return _solve(above, unaries, most_members).confidence[at]
