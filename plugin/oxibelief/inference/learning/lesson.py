"""One fit of all that is learned to some statements, a step in each sweep.

Each judged statement gives the probability of its feedback, given all else: its prior, its proofs, its rivals
and its beliefs. So a statement that lost to a rival teaches only what that does not already explain.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where
from oxibelief.inference.learning import calibration
from oxibelief.inference.learning.learner import SELECTION_DEVIATION, Learner, Shared, Totals
from oxibelief.inference.learning.regression import Design, Parabolas, fitted
from oxibelief.inference.priors import is_learnable
from oxibelief.inference.program import GroundProgram
from oxibelief.inference.voters.votes import Block

_CERTAIN = 25.0  # log-odds at which a statement is settled without its feedback


class Sums(NamedTuple):
    """All that a step needs to know of some statements."""

    totals: Floats
    priors: tuple[Design, Parabolas]
    selection: tuple[Design, Parabolas]
    calibration: tuple[Design, Parabolas]


class Lesson:
    """Its `parameters` are what is `Shared`, and the coefficients of selection, calibration and priors."""

    def __init__(
        self, learner: Learner, program: GroundProgram, ids: Ids, block: Block | None, followers: Ids = NO_IDS
    ) -> None:
        """`block` has the votes on `ids`. `followers` have no feedback, and take their priors as learned."""
        self._learner, self._ids, self._counts = learner, ids, np.zeros(len(ids))
        if block:
            self._counts[block.at] = np.add.reduceat(block.amount, block.start[:-1])
        has_votes = self.has_votes = self._counts > 0
        self._start = learner.consensus.log_odds(program, ids)
        self._verdict, self._belief = program.verdict[ids], program.belief[ids]
        self._is_sampled = program.is_sampled[ids]
        is_judged = (has_votes | (self._verdict != 0)) & ~program.is_copy(ids) & learner.learns
        learnable = is_learnable(program.origin[ids]) & learner.learns

        self._judged = ids_where(is_judged & learnable)
        tables = program.votes, program.verdicts
        weight = learner.teachers.weights(tables, ids[self._judged], program.is_sampled)
        self._teaching, self._chosen = self._judged[weight > 0], self._judged[weight < 1]
        self._weight = weight[weight > 0] * learner.worth(program, ids[self._teaching])
        self._chosen_weight = 1 - weight[weight < 1]
        self._checked = ids_where(is_judged & has_votes & (self._verdict != 0))
        self._checked_weight = learner.teachers.weights(tables[1:], ids[self._checked], program.is_sampled)

        has_terms = len(self._teaching) > 0 or learner.priors.coefficients.any() or program.part is not None
        self._learnable = ids_where(learnable & has_terms)
        self.followers = followers if has_terms else NO_IDS
        self._followers_start = learner.consensus.log_odds(program, self.followers)
        self._design, self._followers_design = (
            learner.design(program, members, start)
            for members, start in (
                (ids[self._learnable], self._start[self._learnable]),
                (self.followers, self._followers_start),
            )
        )
        self._teachers_design = self._design.of(self._learnable.searchsorted(self._teaching).astype(np.int32))
        self._row, self._merged = self._teachers_design.merged()

        is_calibrated = (
            len(self._checked) > 0 or program.part is not None or learner.calibration.coefficients.any()
        )
        self._block, self._no_voters = block, calibration.voters_design(None, len(ids))
        self._checked_voters = (self._voters if len(self._checked) else self._no_voters).of(self._checked)

        parts = (
            learner.shared,
            learner.selection.coefficients,
            learner.calibration.padded(
                calibration.COMMON_TERMS + len(program.coverage) * bool(is_calibrated)
            ),
            learner.priors.padded(len(learner.terms.table)),
        )
        self.parameters = np.concatenate(parts)
        self._shared, self._selection, self._calibration, self._coefficients = np.split(
            self.parameters, np.cumsum([len(part) for part in parts[:-1]])
        )

    @cached_property
    def _voters(self) -> Design:
        """It has an entry for each vote, and is not needed until there are verdicts."""
        return calibration.voters_design(self._block, len(self._ids))

    @property
    def shared(self) -> Shared:
        return Shared(*self._shared.tolist())

    def own(self) -> Floats:
        """Each statement's probability in its own right, as far as that is not given outright."""
        at, (self._effect, self._overlap) = self._learnable, np.zeros((2, len(self._ids)))
        self._effect[at] = self._design.times(self._coefficients)
        self._overlap[at] = self.shared.overlap(self._effect[at], self._counts[at])
        self._own: Floats = expit(self._start + self._effect - self._overlap)
        return np.asarray(self._own)

    def followers_own(self) -> Floats:
        return np.asarray(expit(self._followers_start + self._followers_design.times(self._coefficients)))

    def calibrated(self, votes: Floats) -> Floats:
        """From the log-odds that the voter model gives each statement's votes."""
        self._votes = votes
        voters = self._voters if self._calibration[calibration.COMMON_TERMS :].any() else self._no_voters
        self._calibrated = calibration.calibrated(votes, voters, self._calibration) * self.has_votes
        return self._calibrated

    def hear(self, cavity: Floats) -> Floats:
        """Take each statement's log-odds apart from its own feedback. Returns its offset for selection."""
        cavity = np.nan_to_num(cavity + self._belief, posinf=_CERTAIN, neginf=-_CERTAIN).clip(
            -_CERTAIN, _CERTAIN
        )
        is_open = np.abs(cavity) < _CERTAIN
        evidence = np.where(self._verdict, 4 * _CERTAIN * self._verdict, self._calibrated)

        at = self._teaching
        # Where proofs make it likely anyway, its prior has that much less to do with its truth.
        slope = np.minimum(1, self._own[at] / expit(cavity[at]))
        self._of_priors = Parabolas.of(
            self._effect[at],
            cavity[at] + slope * self._overlap[at],
            evidence[at],
            self._weight * is_open[at],
            slope,
        )

        at, offset = self._chosen, np.zeros(len(cavity))
        offset[at] = self._selection * self._chosen_weight
        self._of_selection = Parabolas.of(
            self._selection, cavity[at] + self._selection, evidence[at], self._chosen_weight * is_open[at]
        )

        at = self._checked
        self._of_calibration = Parabolas.of(
            self._calibrated[at] - self._votes[at],
            cavity[at] + offset[at] + self._calibrated[at],
            evidence[at],
            self._checked_weight * is_open[at],
        )
        return offset

    def sums(self) -> Sums:
        chosen = np.zeros(len(self._chosen), np.int32)
        return Sums(
            np.array([values.sum() for _, values in self._totals()]),
            (self._merged, self._of_priors.summed(self._row, len(self._merged.cell))),
            (Design.dense(np.ones((1, 1))), self._of_selection.summed(chosen, 1)),
            (self._calibration_design(), self._of_calibration),
        )

    def step(self, sums: Sums | None = None) -> None:
        """Refit the parameters to the sums over all statements with feedback; by default, its own."""
        learner, sums = self._learner, sums or self.sums()
        totals = Totals(*sums.totals)
        self._shared[:] = totals.shared(learner.options.prior)
        for coefficients, rows, deviation in (
            (self._coefficients, sums.priors, learner.terms.deviations(totals.sampled)),
            (self._selection, sums.selection, SELECTION_DEVIATION),
            (self._calibration, sums.calibration, totals.calibration_deviations(len(self._calibration))),
        ):
            coefficients[:] = fitted(*rows, deviation, coefficients)

    def commit(self) -> None:
        learner, ids = self._learner, self._ids
        if not learner.learns:
            return
        for regression, coefficients, at, design, parabolas in (
            (learner.priors, self._coefficients, self._teaching, self._teachers_design, self._of_priors),
            (learner.selection, self._selection, self._chosen, self._selection_design(), self._of_selection),
            (
                learner.calibration,
                self._calibration,
                self._checked,
                self._calibration_design(),
                self._of_calibration,
            ),
        ):
            regression.coefficients = coefficients.copy()
            regression.forget(np.delete(ids, at))
            regression.observe(ids[at], design, parabolas)
        learner.shared = self.shared
        rows = np.zeros((len(ids), len(Totals._fields)))
        for column, (at, values) in enumerate(self._totals()):
            rows[at, column] = values
        learner.totals.replace(ids, rows)

    def _totals(self) -> list[tuple[Ids, Floats]]:
        judged, checked, weight = self._judged, self._checked, self._checked_weight
        agrees = self._is_sampled[checked] | (self._votes[checked] * self._verdict[checked] > 0)
        return [
            (judged, np.ones(len(judged))),
            (judged, self._own[judged]),
            (judged, self._effect[judged]),
            (judged, self._is_sampled[judged].astype(np.float64)),
            (self._teaching, self._weight),
            (self._teaching, self._weight * (self._verdict[self._teaching] == 0)),
            (checked, weight),
            (checked, weight * agrees),
        ]

    def _selection_design(self) -> Design:
        return Design.dense(np.ones((1, len(self._chosen))))

    def _calibration_design(self) -> Design:
        return calibration.design(self._checked_voters, self._votes[self._checked])
