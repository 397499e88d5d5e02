"""Keeps the posterior of a program: from scratch, or by following a change as far as it matters.

An update solves the statements that changed, with all that voters share held fixed. It then widens, as far
as drift demands: to the other statements of voters who have moved, to every judged statement once the
population or the base rate has moved, and to the whole store once the base rate has moved enough to show.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.inference.base_rate import Rates
from oxibelief.inference.fixed_point import solve
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import Priors, stated_log_odds
from oxibelief.inference.program import GroundProgram, Hidden, Origin
from oxibelief.inference.results import Breakdown, Convergence, Moved
from oxibelief.inference.rules import Reasoner
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.sweep import Sweep
from oxibelief.inference.unaries import Unaries
from oxibelief.inference.voter_models import VoterModels
from oxibelief.inference.voters.drift import SHARED_DRIFT

# In log-odds, before statements without feedback follow. It leaves a probability at most 0.002 out.
_BASE_RATE_DRIFT = 0.008
_MOST_WIDENINGS = 10  # ends an edit that keeps spreading; replayed real votes took at most 5 rounds
_IMPOSSIBLE = 1e-9  # a confidence that is 0 but for rounding


class Engine:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._forget()

    def run(self, program: GroundProgram) -> None:
        self._forget()
        program, everything = self._as_seen(program), np.arange(len(program.origin), dtype=np.int32)
        self._reset_priors(program, everything)
        self._voters.follow_sources(program, everything)
        self._solve_all_judged(program, whole_store=True)

    def update(self, program: GroundProgram, changed: Ids) -> Moved:
        """`changed` are the statements whose origin, feedback, claims or derivations have changed."""
        program = self._as_seen(program)
        self._reset_priors(program, changed)
        from_sources = self._voters.follow_sources(program, changed)
        stale: Ids | None = distinct(changed, from_sources)
        rounds: list[Moved] = []
        while stale is not None and len(stale):
            rounds.append(self._solve_near(program, stale))
            has_drifted = self._rates.drift() > SHARED_DRIFT or len(rounds) > _MOST_WIDENINGS
            stale = None if has_drifted else self._voters.stale_statements(program)

        if stale is None and self._base_rate_holds():
            rounds.append(self._solve_all_judged(program, whole_store=False))
        if stale is None and not self._base_rate_holds():
            self.run(program)
            rounds.append(Moved(np.arange(len(program.origin), dtype=np.int32), NO_IDS))
        statements = distinct(*(moved.statements for moved in rounds))
        if stale is None or len(from_sources):
            return Moved(statements, np.arange(len(program.coverage), dtype=np.int32))
        return Moved(statements, distinct(*(moved.voters for moved in rounds)))

    def reliabilities(self, voters: Ids) -> Floats:
        """Beta parameters, by [voter, (overall, on true statements, on false ones), (α, β)]."""
        return self._voters.reliabilities(voters)

    def vote_totals(self, voters: Ids) -> Floats:
        """The true and the false votes that each has cast. A source's may be fractions."""
        return self._voters.vote_totals(voters)

    def all_hold(self, program: GroundProgram, ids: Ids) -> float:
        return self._reasoner.all_hold(self._as_seen(program), self.unaries(program), ids)

    def any_holds(self, program: GroundProgram, ids: Ids) -> float:
        return self._reasoner.any_holds(self._as_seen(program), self.unaries(program), ids)

    def contradictions(self, program: GroundProgram) -> Ids:
        """Statements whose hard evidence the rules cannot meet, or whose feedback opposes a certainty."""
        program, unaries = self._as_seen(program), self.unaries(program)
        ids = ids_where(unaries.judged & (program.origin != Origin.ABSENT))
        own, belief, verdict = unaries.own[ids], program.belief[ids], program.verdict[ids]
        feedback = stated_log_odds(program, ids) + self._votes_weight[ids]
        opposed = (own == 1) & (feedback < 0)
        opposed |= (own == 0) & (feedback > 0) & (self.confidence[ids] < _IMPOSSIBLE)
        opposed |= np.isinf(belief) & (np.sign(belief) == -verdict)
        return distinct(ids[opposed], self._reasoner.contradictions(program, unaries))

    def breakdown(self, program: GroundProgram, statement: int) -> Breakdown:
        program, unaries = self._as_seen(program), self.unaries(program)
        forward, from_consequences, exception, method, error = self._reasoner.breakdown(
            program, unaries, statement
        )
        shares = self._voters.shares(program, statement)
        verdict = bool(program.verdict[statement] > 0) if program.verdict[statement] else None
        own, belief = float(unaries.own[statement]), float(program.belief[statement])
        return Breakdown(own, forward, exception, shares, belief, verdict, from_consequences, method, error)

    def next_vote(self, program: GroundProgram, ids: Ids) -> Floats:
        """For each statement, the probability that one more typical vote is true if it holds, and if not."""
        return self._voters.next_vote(ids)

    def unaries(self, program: GroundProgram) -> Unaries:
        """What the rules are given: views, which the next update may change."""
        size, (own, exception, weight, judged, none) = len(program.origin), self._unaries
        potential = (
            program.hidden.potential if self.options.uses_rules and len(program.hidden.potential) else none
        )
        return Unaries(own[:size], exception[:size], weight[:size], judged[:size], potential[:size])

    def _forget(self) -> None:
        self.confidence: Floats = np.empty(0)
        self.convergence = Convergence(converged=True, iterations=0, residual=0.0)
        self.base_rate = self.options.prior  # as given to statements without feedback
        self._rates = Rates.starting_at(self.options.prior)
        self._unaries = Unaries(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.bool_), np.empty(0))
        self._votes_weight: Floats = np.empty(0)
        self._voters = VoterModels(self.options)
        self._reasoner = Reasoner(self.options)

    def _as_seen(self, program: GroundProgram) -> GroundProgram:
        return (
            program
            if self.options.uses_rules
            else replace(program, derivations=Derivations(), hidden=Hidden())
        )

    def _reset_priors(self, program: GroundProgram, ids: Ids) -> None:
        """Give these statements the priors that they have without votes."""
        size = len(program.origin)
        self.confidence, self._votes_weight = grown(self.confidence, size), grown(self._votes_weight, size)
        self._unaries = Unaries._make(grown(array, size) for array in self._unaries)
        priors = Priors(program, self.options, ids)
        self._unaries.own[ids] = priors.given(self.base_rate, np.zeros(len(ids)))[0]
        self._unaries.judged[ids] = stated_log_odds(program, ids) != 0
        self._rates.base.observe(ids, priors.at_base_rate.astype(np.float64), np.zeros(len(ids)))

    def _base_rate_holds(self) -> bool:
        return bool(abs(self._rates.base.implied() - logit(self.base_rate)) < _BASE_RATE_DRIFT)

    def _solve_near(self, program: GroundProgram, ids: Ids) -> Moved:
        sweep = self._sweep(program, ids)
        region = self._reasoner.focus(program, self.unaries(program), ids)
        wider = distinct(ids, region.judged)
        if len(wider) > len(ids):
            sweep = self._sweep(program, wider)
        was_converged = self.convergence.converged
        moved = self._commit(sweep, region, solve(sweep, region, followers=None))
        # A local update leaves whatever had not converged elsewhere as it was.
        self.convergence = self.convergence._replace(converged=was_converged and self.convergence.converged)
        return moved

    def _solve_all_judged(self, program: GroundProgram, *, whole_store: bool) -> Moved:
        """Learn voters and rates from scratch. Other statements take the new rate only in the whole store."""
        unaries = self.unaries(program)
        ids = distinct(self._voters.restart(program), ids_where(unaries.judged))
        for rate in self._rates:
            rate.log_odds = float(logit(rate.prior))
        sweep = self._sweep(program, ids)
        region = self._reasoner.focus(program, unaries, None if whole_store else ids)
        moves_rate = whole_store and self.options.model == "calibrated" and len(ids) > 0
        followers = (
            ids_where((program.origin == Origin.BASE_RATE) & ~unaries.judged) if moves_rate else NO_IDS
        )
        convergence = solve(sweep, region, followers)
        if moves_rate:
            self.base_rate = float(expit(self._rates.base.log_odds))
        return self._commit(sweep, region, convergence)

    def _sweep(self, program: GroundProgram, ids: Ids) -> Sweep:
        ids = ids[np.argsort(program.seed[ids])]
        fits = self._voters.fit(program, ids)
        return Sweep(program, self.options, ids, fits, self.unaries(program), self._rates)

    def _commit(self, sweep: Sweep, region: Region, convergence: Convergence) -> Moved:
        voters = self._voters.commit(sweep.fits)
        self._votes_weight[sweep.ids] = sweep.votes_weight
        ids, confidences = region.finish(sweep.unaries)
        self.confidence[ids] = confidences
        self.convergence = convergence._replace(converged=convergence.converged and region.converged)
        return Moved(ids, voters)
