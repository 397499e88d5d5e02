"""What has been learned from feedback, and which statements an edit leaves behind it."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.inference.learning import calibration
from oxibelief.inference.learning.lag import Lag
from oxibelief.inference.learning.regression import Design, Regression
from oxibelief.inference.learning.teachers import Teachers, stepped
from oxibelief.inference.learning.terms import Kind, Terms, vote_counts
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import Priors, follows_consensus, is_learnable
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.ramp import ramp
from oxibelief.inference.results import PriorTerm
from oxibelief.inference.running_sum import RunningSum
from oxibelief.inference.sources.consensus import Consensus

# In log-odds, how far a statement's prior may lag. That leaves a probability at most 0.002 out.
PRIOR_DRIFT = 0.006
_REFIT_SLACK = PRIOR_DRIFT / 24  # of a coefficient, since several add up
# The same for what all votes share. Voters who move together confirm one another, which magnifies the move.
_SHARED_DRIFT = 0.002

# People look where they suspect errors, and held to the learned priors they would all seem biased to false.
# So voters are assessed with an offset for the statements whose feedback teaches nothing.
SELECTION_DEVIATION = np.array([0.8])
_FEW_CHOSEN = 0.1  # of the judged statements. Several rounds over more cost as much as starting afresh
NO_CELLS = np.empty((1, 0), np.int32)
# Of a statement that has only votes. Its truth rests on the voters' model, whose errors do not average out.
# From 0.1 to 0.4, DBpedia's unjudged statements stay within 0.015 bits; at 1 the crowds lose 0.007.
VOTED_WEIGHT = 0.15
# A few chosen votes say little about a large graph (Meng 2018, Statistical Paradises and Paradoxes in Big
# Data), and each would move all of it. So they teach in full from one to 200 statements, or from 2,000.
STATEMENTS_TO_A_VOTE, ENOUGH_VOTES = 200, 2000
_HALF_OVERLAP = 2  # votes on a statement, at which they say half of what the votes on similar ones do


class Shared(NamedTuple):
    """What the judged statements are like on the whole."""

    base_log_odds: float  # of their mean prior
    mean_effect: float  # of what is learned, on their log-odds
    voted_share: float  # of the feedback that teaches

    def overlap(self, effect: Floats, votes: Floats) -> Floats:
        """The part of a learned effect that a statement's own votes already hold.

        Voters make the same mistakes on similar statements, so what their votes teach about one is no
        independent evidence beside their votes on it. Counting both costs 0.13 bits on DBpedia.
        """
        return np.asarray((effect - self.mean_effect) * self.voted_share * votes / (votes + _HALF_OVERLAP))


class Totals(NamedTuple):
    """Over the statements with votes or a verdict."""

    learnable: float
    prior: float  # of those
    effect: float
    sampled: float
    teaching: float  # their weight
    voted: float  # and that of those without a verdict
    calibrating: float  # the weight of those with both
    agreeing: float  # and of those among them that were sampled, or whose verdict bears out the votes

    def shared(self, prior: float) -> Shared:
        base_rate = (self.prior + prior) / (self.learnable + 1)
        return Shared(logit(base_rate), self.effect / (self.learnable + 1), self.voted / (self.teaching + 1))

    def calibration_deviations(self, terms: int) -> Floats:
        return calibration.deviations(terms, self.agreeing / max(self.calibrating, 1))


class Learner:
    def __init__(self, options: ModelOptions) -> None:
        self.options, self.learns = options, options.model == "calibrated"
        self.consensus, self.teachers = Consensus(options), Teachers()
        self.terms = Terms()
        self.priors, self.selection = Regression(), Regression(1)
        self.calibration = Regression(calibration.COMMON_TERMS)
        self.totals, self.shared = RunningSum(len(Totals._fields)), Shared(logit(self.options.prior), 0, 0)
        self._lag, self._reach_of_votes = Lag(), 1.0

    def clear_sums(self) -> None:
        """Before all feedback is counted again. The coefficients stay, as a start."""
        for regression in self.priors, self.selection, self.calibration:
            regression.clear()
        self.totals = RunningSum(len(Totals._fields))

    def follow(self, program: GroundProgram, changed: Ids) -> Ids:
        """Returns the other statements that must be solved again, since they now teach more or less."""
        before = self.consensus.statements
        if self.consensus.follow(program, changed):
            reached = distinct(before, self.consensus.statements)
            self._lag.suspect(reached)
            self.terms.forget(reached)
        if not self.learns:
            return NO_IDS
        self.terms.forget(changed)
        is_asserted = program.origin[changed] > Origin.DERIVED
        tables = program.votes, program.verdicts
        revised = self.teachers.follow(tables, len(program.voter_seed), changed, is_asserted)
        asserted = (
            program.part.asserted if program.part else np.count_nonzero(program.origin > Origin.DERIVED)
        )
        enough = min(int(asserted) // STATEMENTS_TO_A_VOTE, ENOUGH_VOTES)
        reach = float(stepped(ramp(self.teachers.said.sum(), 0, enough))) if enough else 1.0
        if reach != self._reach_of_votes:
            self._reach_of_votes, revised = reach, distinct(revised, program.votes.rows[:, 0])
        return revised

    def mark_current(self) -> None:
        """All statements have their priors from the present coefficients."""
        self._lag.reset(self.terms, self.priors.padded(len(self.terms.table)))

    def log_odds(self, program: GroundProgram, ids: Ids) -> Floats:
        """Of each one's holding in its own right, as far as that is not given outright."""
        found = self.consensus.log_odds(program, ids)
        if self.priors.coefficients.any():
            at = ids_where(is_learnable(program.origin[ids]))
            effect = self.design(program, ids[at], found[at]).times(self.priors.padded(len(self.terms.table)))
            found[at] += effect - self.shared.overlap(effect, vote_counts(program, ids[at]))
        return found

    def own(self, program: GroundProgram, ids: Ids) -> Floats:
        """Each one's probability of holding in its own right, before any votes on it."""
        priors = Priors(program, self.options, ids, self.consensus.position(ids) >= 0)
        return priors.given(expit(self.log_odds(program, ids)), np.zeros(len(ids)))[0]

    def design(self, program: GroundProgram, ids: Ids, start: Floats) -> Design:
        return self.terms.design(program, self.consensus, ids, start, self.options.prior)

    def teaching(self, program: GroundProgram, ids: Ids) -> Floats:
        if not self.learns:
            return np.zeros(len(ids))
        weight = self.teachers.weights((program.votes, program.verdicts), ids, program.is_sampled)
        return weight * self.worth(program, ids)

    def worth(self, program: GroundProgram, ids: Ids) -> Floats:
        """Of each one's feedback, in verdicts, if its authors teach in full."""
        voted = VOTED_WEIGHT * np.where(program.is_sampled[ids], 1, self._reach_of_votes)
        return np.where(program.verdict[ids], 1.0, voted)

    def has_drifted(self) -> bool:
        """Whether an edit has moved what all votes share."""
        totals = Totals(*self.totals.total)
        deviations = totals.calibration_deviations(len(self.calibration.coefficients))
        moves = [
            self.calibration.implied(NO_CELLS, deviations, 0) - self.calibration.coefficients,
            np.subtract(totals.shared(self.options.prior), self.shared),
        ]
        return self.learns and bool(np.abs(np.concatenate(moves)).max() > _SHARED_DRIFT)

    def reselect(self) -> Ids | None:
        """Fit the offset for selection. If it moves, returns the statements that have it; None if many."""
        offset = self.selection.implied(NO_CELLS, SELECTION_DEVIATION, 0)
        if not self.learns or np.abs(offset - self.selection.coefficients).max() <= _SHARED_DRIFT:
            return NO_IDS
        self.selection.coefficients, chosen = offset, self.selection.observed()
        return None if len(chosen) > _FEW_CHOSEN * Totals(*self.totals.total).learnable else chosen

    def lagging(self, program: GroundProgram, own: Floats, judged: Flags) -> Ids:
        """Fit the priors to the latest feedback. Returns statements whose prior is then out of date.

        Those without feedback come last, so that they follow only once.
        """
        self._refit(program)
        for is_judged in True, False:
            chosen = judged[self._lag.suspects] == is_judged
            ids, self._lag.suspects = self._lag.suspects[chosen], self._lag.suspects[~chosen]
            ids = ids[follows_consensus(program, ids, np.ones(len(ids), np.bool_))]
            lagging: Ids = ids[np.abs(logit(self.own(program, ids)) - logit(own[ids])) > PRIOR_DRIFT]
            if len(lagging):
                return lagging
        return NO_IDS

    def prior_terms(self, program: GroundProgram, statement: int) -> list[PriorTerm]:
        ids = np.array([statement], np.int32)
        if not self.priors.coefficients.any() or not is_learnable(program.origin[ids])[0]:
            return []
        design = self.design(program, ids, self.consensus.log_odds(program, ids))
        shared, coefficients = design.shared[design.cell[0]], self.priors.padded(len(self.terms.table))
        terms, values = np.append(shared, design.term), np.append(np.ones(len(shared)), design.value)
        weights = coefficients[terms] * values
        found = [
            PriorTerm(Kind(kind).name.lower(), number, weight)
            for (kind, number), weight in zip(
                self.terms.table.rows[terms].tolist(), weights.tolist(), strict=True
            )
        ]
        overlap = float(self.shared.overlap(weights.sum(), vote_counts(program, ids))[0])
        return [term for term in (*found, PriorTerm("overlap", 0, -overlap)) if term.weight]

    def _refit(self, program: GroundProgram) -> None:
        terms = self.terms
        if len(terms.table) == 1:  # nobody has taught anything
            return
        deviation = terms.deviations(Totals(*self.totals.total).sampled)
        self.priors.coefficients = self.priors.implied(terms.all_shared(), deviation, _REFIT_SLACK)
        self._lag.follow(program, self.consensus, terms, self.priors.coefficients)
