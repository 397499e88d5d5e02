"""Which statements may have priors that are out of date, told from the coefficients alone.

Looking at the statements takes time in proportion to the store. But those of one cell all lag alike, apart
from the terms of their reports, so they are looked at only once the cell or such a term has moved.
"""

import numpy as np

from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.inference.learning.terms import Terms, has_reports
from oxibelief.inference.priors import is_learnable
from oxibelief.inference.program import GroundProgram
from oxibelief.inference.sources.consensus import Consensus

# In log-odds, how far a cell may move unseen. In a large store a look takes a good part of a second, and
# solving the cell again several, so it waits until a probability may be 0.004 out.
_SLACK, _LARGE_SLACK, LARGE = 0.003, 0.016, 50_000
_REPORT_VALUE = 3  # about the largest value that a report gives a term


class Lag:
    def __init__(self) -> None:
        self.suspects: Ids = NO_IDS
        self._effects, self._coefficients = np.zeros(0), np.zeros(0)  # by cell and term, when last looked at

    def reset(self, terms: Terms, coefficients: Floats) -> None:
        """All statements have their priors from these coefficients."""
        self._effects, self.suspects = coefficients[terms.all_shared()].sum(axis=1), NO_IDS
        self._coefficients = coefficients * terms.of_reports()

    def suspect(self, ids: Ids) -> None:
        self.suspects = distinct(self.suspects, ids)

    def follow(
        self, program: GroundProgram, consensus: Consensus, terms: Terms, coefficients: Floats
    ) -> None:
        slack = _LARGE_SLACK if len(program.origin) > LARGE else _SLACK
        if coefficients.any() and not self._effects.any():  # until now, most had no need of their cells
            terms.cells(program, consensus, ids_where(is_learnable(program.origin)))
            coefficients = np.append(coefficients, np.zeros(len(terms.table) - len(coefficients)))
        effects = coefficients[terms.all_shared()].sum(axis=1)
        self._effects, cells = _caught_up(self._effects, effects, slack)
        self._coefficients, reported = _caught_up(
            self._coefficients, coefficients * terms.of_reports(), slack / _REPORT_VALUE
        )
        if len(cells) or len(reported):
            ids = ids_where(is_learnable(program.origin))
            is_reached = np.isin(terms.cells(program, consensus, ids), cells, kind="table")
            self.suspect(
                ids[is_reached | has_reports(program, consensus, ids) if len(reported) else is_reached]
            )


def _caught_up(seen: Floats, now: Floats, slack: float) -> tuple[Floats, Ids]:
    """The values as last seen, once those that have moved are seen again; and which those are."""
    seen = np.append(seen, np.zeros(len(now) - len(seen)))
    is_moved = np.abs(now - seen) > slack
    return np.where(is_moved, now, seen), ids_where(is_moved)
