"""Each statement's chance of holding in its own right, and of being an exception; and the base rate."""

import numpy as np
from scipy.special import logit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import Codes, Flags, Floats, Ids, ids_where
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Origin, Problem

UNKNOWN_PROOF = 0.5  # the chance that a derived statement with full support holds for a reason not recorded
FALLIBILITY = (
    0.05  # the chance that a fully doubted axiom fails, or a fully doubted conclusion is an exception
)
IMAGINARY_STATEMENTS = 50
_SCORE_TAIL = 0.1


def has_exact_chance(origin: Codes) -> Flags:
    return np.asarray((origin == Origin.PRIOR) | (origin == Origin.GRAPH_PRIOR))


def is_known(problem: Problem, ids: Ids) -> Flags:
    """Whether each statement's truth is given outright."""
    is_certain = has_exact_chance(problem.origin[ids]) & (problem.given[ids] % 1 == 0)
    return np.asarray(is_certain | (problem.verdict[ids] != 0) | np.isinf(problem.belief[ids]))


class Coins:
    """The chances of some statements, as a function of the base rate and of what people say of each."""

    def __init__(self, problem: Problem, options: ModelOptions, ids: Ids) -> None:
        origin, given = problem.origin[ids], problem.given[ids]
        self._learns = options.model == "calibrated"
        self._fixed = np.full(len(ids), 0.5 if options.model == "voting" else options.prior)
        if options.model in ("D1", "D2"):
            self._fixed[problem.is_declaration[ids] & (origin != Origin.ABSENT)] = 1
        exact, scored = has_exact_chance(origin), origin == Origin.SCORE
        self._fixed[exact] = given[exact]
        self._fixed[scored] = (given[scored] + given[scored].clip(_SCORE_TAIL, 1 - _SCORE_TAIL)) / 2
        self.at_base_rate = self._learns & (origin == Origin.BASE_RATE)
        self._follows_rate = self.at_base_rate | self._learns & (origin == Origin.ABSENT)
        self._derived, self._schema = ids_where(origin == Origin.DERIVED), ids_where(origin == Origin.SCHEMA)

    def chances(self, base_rate: float, testimony: Floats) -> tuple[Floats, Floats]:
        """Own chances and exceptions, where `testimony` is the log-odds of each statement's votes and verdict."""
        own = np.where(self._follows_rate, base_rate, self._fixed)
        if not self._learns:
            return own, np.zeros(len(own))
        fails = FALLIBILITY * (1 - np.exp(np.minimum(testimony, 0)))
        own[self._derived] = UNKNOWN_PROOF * (1 - np.exp(-np.maximum(testimony[self._derived], 0)))
        own[self._schema] = 1 - fails[self._schema]
        return own, fails


class BaseRate:
    """The mean posterior of the coins that have it, each without feedback being counted at the prior."""

    def __init__(self, prior: float) -> None:
        self.prior = prior
        self.log_odds = float(logit(prior))  # as used for statements with feedback
        self._has_it: Flags = np.empty(0, np.bool_)
        self._excess: Floats = np.empty(0)  # of each posterior over the prior
        self._statements = IMAGINARY_STATEMENTS
        self._total_excess = 0.0

    def enrol(self, ids: Ids, has_it: Flags, size: int) -> None:
        """Say which of these statements have the base rate, and forget their feedback."""
        self._has_it, self._excess = grown(self._has_it, size), grown(self._excess, size)
        self._statements += int(has_it.sum()) - int(self._has_it[ids].sum())
        self._has_it[ids] = has_it
        self.observe(ids, np.zeros(len(ids)))

    def observe(self, ids: Ids, excess: Floats) -> None:
        self._total_excess += float(excess.sum() - self._excess[ids].sum())
        self._excess[ids] = excess

    def holders(self) -> Ids:
        return ids_where(self._has_it)

    def implied(self) -> float:
        """The log-odds that the posteriors call for."""
        return float(logit(self.prior + self._total_excess / self._statements))
