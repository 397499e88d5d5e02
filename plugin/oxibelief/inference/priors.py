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


def softened(score: Floats) -> Floats:
    """So that people can overturn a score of 0 or 1."""
    return np.asarray((score + score.clip(_SCORE_TAIL, 1 - _SCORE_TAIL)) / 2)


def applicability(program: GroundProgram, ids: Ids) -> Floats:
    """The probability that each holds of any one case, if it holds at all: 1, but for a generalisation."""
    origin, given = program.origin[ids], program.given[ids]
    return np.where((origin == Origin.GENERALISATION) | (origin == Origin.DERIVED) & (given > 0), given, 1)


def is_learnable(origin: Codes) -> Flags:
    return np.asarray((origin == Origin.BASE_RATE) | (origin == Origin.SCORE))


def follows_consensus(program: GroundProgram, ids: Ids, is_near_sources: Flags) -> Flags:
    """Whether each one's prior comes from reports and learning. A graph's prior can be one more report."""
    origin = program.origin[ids]
    is_report = (origin == Origin.GRAPH_PRIOR) & is_near_sources & (program.given[ids] % 1 != 0)
    return np.asarray(is_learnable(origin) | is_report)


class Priors:
    """Those of some statements, as a function of what is learned and of what people say of each."""

    def __init__(
        self, program: GroundProgram, options: ModelOptions, ids: Ids, is_near_sources: Flags
    ) -> None:
        origin = program.origin[ids]
        self._is_calibrated = options.model == "calibrated"
        self._follows = follows_consensus(program, ids, is_near_sources)
        self._fixed = np.full(len(ids), 0.5 if options.model == "voting" else options.prior)
        exact = has_exact_prior(origin) | (origin == Origin.HIDDEN)
        if options.model in ("D1", "D2"):
            declared = program.is_declaration[ids] & ~np.isin(origin, (Origin.ABSENT, Origin.SCORE)) & ~exact
            self._fixed[declared], self._follows[declared] = 1, False
        self._fixed[exact] = program.given[ids[exact]]
        self._fixed[origin == Origin.GENERALISATION] = 1
        self._restated = ids_where(origin == Origin.RESTATED)
        self._derived, self._schema = ids_where(origin == Origin.DERIVED), ids_where(origin == Origin.SCHEMA)

    def given(self, learned: Floats, testimony: Floats) -> tuple[Floats, Floats]:
        """Own and exception priors. `testimony` is the log-odds of each one's votes and verdict."""
        own = np.where(self._follows, learned, self._fixed)
        if not self._is_calibrated:
            return own, np.zeros(len(own))
        fails = FALLIBILITY * (1 - np.exp(np.minimum(testimony, 0)))
        own[self._derived] = UNKNOWN_PROOF * (1 - np.exp(-np.maximum(testimony[self._derived], 0)))
        own[self._schema] = 1 - fails[self._schema]
        own[self._restated] = fails[self._restated] = 0
        return own, fails
