"""The prior of each statement's two variables: that it holds in its own right, and that it is an exception.

This is the table "A statement's own chance" in docs/model.md.
"""

import numpy as np

from oxibelief.arrays.types import Codes, Flags, Floats, Ids, ids_where
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.program import GroundProgram, Origin

# These three define the model, and are not tuned.
UNKNOWN_PROOF = 0.5  # that a derived statement with full support holds for a reason not recorded
FALLIBILITY = 0.05  # that a fully doubted axiom fails, or a fully doubted conclusion is an exception
_SCORE_TAIL = 0.1  # a score's distance into a tail of this width is halved

_VERDICT_LOG_ODDS = np.array([0, np.inf, -np.inf])  # indexed by 0, 1 and -1


def has_exact_prior(origin: Codes) -> Flags:
    return np.asarray((origin == Origin.PRIOR) | (origin == Origin.GRAPH_PRIOR))


def is_known(program: GroundProgram, ids: Ids) -> Flags:
    """Whether each statement's truth is given outright."""
    is_certain = has_exact_prior(program.origin[ids]) & (program.given[ids] % 1 == 0)
    return np.asarray(is_certain | (program.verdict[ids] != 0) | np.isinf(program.belief[ids]))


def verdict_log_odds(program: GroundProgram, ids: Ids) -> Floats:
    return _VERDICT_LOG_ODDS[program.verdict[ids]]


def stated_log_odds(program: GroundProgram, ids: Ids) -> Floats:
    """Of each statement's verdict or, if it has none, its beliefs."""
    return np.where(program.verdict[ids] != 0, verdict_log_odds(program, ids), program.belief[ids])


class Priors:
    """Those of some statements, as a function of the base rate and of what people say of each."""

    def __init__(self, program: GroundProgram, options: ModelOptions, ids: Ids) -> None:
        origin, given = program.origin[ids], program.given[ids]
        self._is_calibrated = options.model == "calibrated"
        self._fixed = np.full(len(ids), 0.5 if options.model == "voting" else options.prior)
        if options.model in ("D1", "D2"):
            self._fixed[program.is_declaration[ids] & (origin != Origin.ABSENT)] = 1
        exact, scored = has_exact_prior(origin) | (origin == Origin.HIDDEN), origin == Origin.SCORE
        self._fixed[exact] = given[exact]
        self._fixed[scored] = (given[scored] + given[scored].clip(_SCORE_TAIL, 1 - _SCORE_TAIL)) / 2
        self._restated = ids_where(origin == Origin.RESTATED)
        # Statements outside the closure are given the base rate, but do not count towards it.
        self.at_base_rate = self._is_calibrated & (origin == Origin.BASE_RATE)
        self.follows_rate = self.at_base_rate | self._is_calibrated & (origin == Origin.ABSENT)
        self._derived, self._schema = ids_where(origin == Origin.DERIVED), ids_where(origin == Origin.SCHEMA)

    def given(self, base_rate: float, testimony: Floats) -> tuple[Floats, Floats]:
        """Own and exception priors. `testimony` is the log-odds of each one's votes and verdict."""
        own = np.where(self.follows_rate, base_rate, self._fixed)
        if not self._is_calibrated:
            return own, np.zeros(len(own))
        fails = FALLIBILITY * (1 - np.exp(np.minimum(testimony, 0)))
        own[self._derived] = UNKNOWN_PROOF * (1 - np.exp(-np.maximum(testimony[self._derived], 0)))
        own[self._schema] = 1 - fails[self._schema]
        own[self._restated] = fails[self._restated] = 0
        return own, fails
