"""Each statement's chance of holding in its own right, and of being an exception."""

import numpy as np

from oxibelief.arrays.types import Codes, Flags, Floats, Ids, ids_where
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.problem import Origin, Problem

UNKNOWN_PROOF = 0.5  # the chance that a derived statement with full support holds for a reason not recorded
FALLIBILITY = (
    0.05  # the chance that a fully doubted axiom fails, or a fully doubted conclusion is an exception
)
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
        self.follows_rate = self.at_base_rate | self._learns & (origin == Origin.ABSENT)
        self._derived, self._schema = ids_where(origin == Origin.DERIVED), ids_where(origin == Origin.SCHEMA)

    def chances(self, base_rate: float, testimony: Floats) -> tuple[Floats, Floats]:
        """Own chances and exceptions. `testimony` is the log-odds of each one's votes and verdict."""
        own = np.where(self.follows_rate, base_rate, self._fixed)
        if not self._learns:
            return own, np.zeros(len(own))
        fails = FALLIBILITY * (1 - np.exp(np.minimum(testimony, 0)))
        own[self._derived] = UNKNOWN_PROOF * (1 - np.exp(-np.maximum(testimony[self._derived], 0)))
        own[self._schema] = 1 - fails[self._schema]
        return own, fails
