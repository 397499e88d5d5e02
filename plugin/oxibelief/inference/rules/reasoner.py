"""What the engine calls: inference over a region, and questions about its result."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats, Ids, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.methods import Method
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Hidden, Origin, Problem, Votes
from oxibelief.inference.rules import clauses
from oxibelief.inference.rules.clusters import beliefs
from oxibelief.inference.rules.contradictions import against_the_rules
from oxibelief.inference.rules.odds import VERDICT, chance_odds, weight_odds
from oxibelief.inference.rules.plain import PlainRegion
from oxibelief.inference.rules.proof_graph import EXCEPTION, KINDS
from oxibelief.inference.rules.region import ClusterRegion
from oxibelief.inference.rules.solver import Solver

_VISIBLE = 36.0  # log-odds beyond which a probability rounds to 0 or 1


class Region(Protocol):
    judged: Ids
    converged: bool  # set by `finish`

    def sweep(self, chances: Chances) -> tuple[Floats, Floats]:
        """For each of `judged`: its log-odds given all but its own weight, and its own coin's posterior."""

    def finish(self, chances: Chances) -> tuple[Ids, Floats]:
        """The statements that may have moved, and their confidences."""


class Breakdown(NamedTuple):
    forward: float  # the probability from its own coin, its proofs and the evidence on their premises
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

    def focus(self, problem: Problem, chances: Chances, changed: Ids | None) -> Region:
        """Begin inference after a change to these statements, or from scratch."""
        if self._is_plain:
            self._plain, self._solver = PlainRegion(problem, chances), None
            return self._plain
        if changed is None or self._solver is None:
            self._solver, changed = Solver(self._most_members), None
        return ClusterRegion(self._solver, problem, chances, changed)

    def all_hold(self, problem: Problem, chances: Chances, ids: Ids) -> float:
        each = self._confidences(problem, chances)[ids].tolist()
        chance = self._solved(problem, chances).together(chances, problem.seed, ids, every=True)
        return float(min(max(chance, sum(each) - len(each) + 1), min(each)))

    def any_holds(self, problem: Problem, chances: Chances, ids: Ids) -> float:
        each = self._confidences(problem, chances)[ids].tolist()
        chance = self._solved(problem, chances).together(chances, problem.seed, ids, every=False)
        return float(max(min(chance, sum(each), 1), max(each)))

    def contradictions(self, problem: Problem, chances: Chances) -> Ids:
        """The statements whose hard evidence cannot be met together with the rest."""
        hard = ids_where(chances.judged & np.isinf(chances.weight) & (problem.origin != Origin.ABSENT))
        if not len(hard):
            return hard
        # Messages also show a statement that could be proved, but only from what the rest rules out.
        weight = weight_odds(chances.weight[hard])
        cavity = self._solved(problem, chances).leaf_odds(chances, hard) - weight
        is_unmet = np.sign(weight) * cavity < -VERDICT / 2
        return hard[
            is_unmet | np.isin(hard, against_the_rules(clauses.as_table(*clauses.listed(problem)), chances))
        ]

    def breakdown(self, problem: Problem, chances: Chances, statement: int) -> Breakdown:
        solver, ids = self._solved(problem, chances), np.array([statement], np.int32)
        exception = float(expit(beliefs(solver.factor_graph(chances), KINDS * ids + EXCEPTION)[0]))
        if self._plain:
            return Breakdown(*self._plain.breakdown(chances, statement), exception, Method.PLAIN, None)
        forward = _from_above(problem, chances, ids, self._most_members)
        is_sampled = solver.plan.is_sampled[statement] and 0 < solver.confidence[statement] < 1
        if chances.judged[statement] and not is_sampled:
            odds = solver.leaf_odds(chances, ids)
        else:
            odds = chance_odds(solver.confidence[ids])
        cavity = odds - weight_odds(chances.weight[ids]) * chances.judged[statement]
        with_them, without = np.append(cavity, chance_odds(forward)).clip(-_VISIBLE, _VISIBLE)
        return Breakdown(
            float(forward[0]),
            float(with_them - without),
            exception,
            *solver.method(chances, problem.seed, statement),
        )

    def _confidences(self, problem: Problem, chances: Chances) -> Floats:
        return (self._plain or self._solved(problem, chances)).confidence

    def _solved(self, problem: Problem, chances: Chances) -> Solver:
        """Plain messages know nothing of joint events, so questions are always put to a solver."""
        if self._solver is None:
            self._solver = _solve(problem, chances, self._most_members)
        return self._solver


def _solve(problem: Problem, chances: Chances, most_members: int) -> Solver:
    solver = Solver(most_members)
    ClusterRegion(solver, problem, chances, None).finish(chances)
    return solver


def _from_above(problem: Problem, chances: Chances, statement: Ids, most_members: int) -> Floats:
    """The statement's probability from its proofs alone, with no constraints and no weight on itself."""
    atoms, frontier, found = statement, statement, []
    while len(frontier):
        found.append(clauses.listed(problem, frontier))
        frontier = np.setdiff1d(found[-1][-1], atoms)
        atoms = distinct(atoms, frontier)
    conclusions, counts, premises = map(np.concatenate, zip(*found, strict=True))
    derivations = clauses.as_table(
        atoms.searchsorted(conclusions).astype(np.int32),
        counts,
        atoms.searchsorted(premises).astype(np.int32),
    )
    above = replace(
        problem,
        seed=problem.seed[atoms],
        origin=problem.origin[atoms],
        derivations=derivations,
        votes=Votes(),
        hidden=Hidden(),
    )
    chances, at = Chances._make(column[atoms] for column in chances), np.searchsorted(atoms, statement)
    chances.weight[at] = chances.potential[:] = 0
    return _solve(above, chances, most_members).confidence[at]
