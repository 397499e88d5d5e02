"""Keeps the posterior of a program: from scratch, or by following a change as far as it matters.

An update solves the statements that changed, with all that they share held fixed. It then widens, as far as
drift demands: to the other statements of voters who have moved, to those whose learned prior has, and to
every judged statement once something that all votes share has.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.inference.fixed_point import solve
from oxibelief.inference.learning.learner import Learner
from oxibelief.inference.learning.prospects import nats_taught
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.priors import applicability, follows_consensus, is_learnable, stated_log_odds
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.results import Breakdown, Convergence, Moved, Share
from oxibelief.inference.rules import Reasoner
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.sweep import Sweep
from oxibelief.inference.unaries import Unaries
from oxibelief.inference.voter_models import Voters

_MOST_WIDENINGS = 15  # ends an edit that keeps spreading; replayed real votes took at most 5 rounds
_MOST_REFITS = 2  # of all feedback: for the edit, and again once the unjudged have followed
_IMPOSSIBLE = 1e-9  # a confidence that is 0 but for rounding


class Solved(NamedTuple):
    region: Region
    voters: Ids  # whose parameters it has moved


class Engine:
    def __init__(self, options: ModelOptions) -> None:
        self.options = options
        self._forget()

    def run(self, program: GroundProgram) -> None:
        self._forget()
        program, everything = self._as_seen(program), np.arange(len(program.origin), dtype=np.int32)
        self._learner.follow(program, everything)
        self._make_room(len(everything))
        self._unaries.own[everything] = self._learner.own(program, everything)
        self._unaries.judged[everything] = stated_log_odds(program, everything) != 0
        self._finish(program, self._solve_all_judged(program, whole_store=True).region)
        self._learner.consensus.tally(self._learner.consensus.statements, self.confidence)

    def update(self, program: GroundProgram, changed: Ids) -> Moved:
        """`changed` are the statements whose origin, feedback, claims or derivations have changed."""
        program, consensus = self._as_seen(program), self._learner.consensus
        tallies, everyone = consensus.tallies, np.arange(len(program.coverage), dtype=np.int32)
        stale: Ids | None = distinct(changed, self._learner.follow(program, changed))
        self._make_room(len(program.origin))
        region, voters, rounds, refits = None, NO_IDS, 0, 0
        while stale is None or len(stale):
            if stale is not None:
                region, reached = self._solve_near(program, stale)
                voters, rounds = distinct(voters, reached), rounds + 1
            elif refits < _MOST_REFITS:
                region = self._solve_all_judged(program, whole_store=False).region
                voters, rounds, refits = everyone, 1, refits + 1
            else:
                self.run(program)
                return Moved(np.arange(len(program.origin), dtype=np.int32), everyone)
            stale = self._stale(program) if rounds <= _MOST_WIDENINGS else None

        moved = self._finish(program, region) if region else NO_IDS
        if consensus.tallies is not tallies:
            consensus.tally(consensus.statements, self.confidence)
            return Moved(moved, everyone)
        return Moved(moved, distinct(voters, consensus.tally(moved, self.confidence)))

    @property
    def base_rate(self) -> float:
        """The mean prior of the statements that have been judged, as far as it is learned."""
        return float(expit(self._learner.shared.base_log_odds))

    def reliabilities(self, voters: Ids) -> Floats:
        """Beta parameters, by [voter, (overall, on true statements, on false ones), (α, β)].

        A graph that is both a source and the author of votes is described as a source.
        """
        found, (at, _, of_sources) = (
            self._voters.reliabilities(voters),
            self._learner.consensus.records(voters),
        )
        found[at] = of_sources
        return found

    def vote_totals(self, voters: Ids) -> Floats:
        """The true and the false votes that each has cast; for a source, its claims and its silences."""
        found, (at, of_sources, _) = self._voters.vote_totals(voters), self._learner.consensus.records(voters)
        found[at] += of_sources
        return found

    def teaching(self, program: GroundProgram, ids: Ids) -> Floats:
        """How many verdicts each statement's feedback is worth to the priors of others like it."""
        return self._learner.teaching(program, ids)

    def prospects(self, program: GroundProgram, worth: Floats, rate: Floats) -> tuple[Ids, Floats]:
        return nats_taught(self._learner, program, self.confidence, worth, rate)

    def one_sided(self) -> Ids:
        """The voters who nearly always say one thing of asserted statements, and so teach nothing."""
        return self._learner.teachers.one_sided()

    def all_hold(self, program: GroundProgram, ids: Ids) -> float:
        found = self._reasoner.all_hold(self._as_seen(program), self.unaries(program), ids)
        return found * float(applicability(program, distinct(ids)).prod())

    def any_holds(self, program: GroundProgram, ids: Ids) -> float:
        general = distinct(ids[applicability(program, ids) < 1])
        others = ids[~np.isin(ids, general)]
        found = (
            self._reasoner.any_holds(self._as_seen(program), self.unaries(program), others)
            if len(others)
            else 0
        )
        return found + (1 - found) * (1 - float((1 - self.confidence[general]).prod()))

    def contradictions(self, program: GroundProgram) -> Ids:
        """Statements whose hard evidence the rules cannot meet, or whose feedback opposes a certainty."""
        program, unaries = self._as_seen(program), self.unaries(program)
        ids = ids_where(unaries.judged & (program.origin != Origin.ABSENT))
        own, belief, verdict = unaries.own[ids], program.belief[ids], program.verdict[ids]
        feedback = stated_log_odds(program, ids) + self._votes_weight[ids]
        opposed = (own == 1) & (feedback < 0) & (program.origin[ids] != Origin.GENERALISATION)
        opposed |= (own == 0) & (feedback > 0) & (self.confidence[ids] < _IMPOSSIBLE)
        opposed |= np.isinf(belief) & (np.sign(belief) == -verdict)
        return distinct(ids[opposed], self._reasoner.contradictions(program, unaries))

    def breakdown(self, program: GroundProgram, statement: int) -> Breakdown:
        program, unaries = self._as_seen(program), self.unaries(program)
        forward, from_consequences, exception, method, error = self._reasoner.breakdown(
            program, unaries, statement
        )
        own, terms = float(unaries.own[statement]), self._learner.prior_terms(program, statement)
        ids = np.array([statement], np.int32)
        shares = self._voters.shares(program, statement, self._learner.calibration.coefficients)
        if follows_consensus(program, ids, self._learner.consensus.position(ids) >= 0)[0]:
            own, forward, of_sources = _set_apart(
                own, forward, self._learner.consensus.shares(program, statement)
            )
            shares += of_sources
        if (share := float(applicability(program, ids)[0])) < 1:  # which allows for the votes on it
            own, forward, shares = (
                own * share,
                forward * share,
                [each._replace(weight=0.0) for each in shares],
            )
        verdict = bool(program.verdict[statement] > 0) if program.verdict[statement] else None
        shares.sort(key=lambda share: -abs(share.weight))
        belief = float(program.belief[statement])
        return Breakdown(
            own, terms, forward, exception, shares, belief, verdict, from_consequences, method, error
        )

    def next_vote(self, program: GroundProgram, ids: Ids) -> Floats:
        """For each statement, the probability that one more typical vote is true if it holds, and if not."""
        return self._voters.model.next_vote(ids)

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
        self._learner = Learner(self.options)
        self._unaries = Unaries(np.empty(0), np.empty(0), np.empty(0), np.empty(0, np.bool_), np.empty(0))
        self._votes_weight: Floats = np.empty(0)
        self._voters = Voters(self.options)
        self._reasoner = Reasoner(self.options)

    def _as_seen(self, program: GroundProgram) -> GroundProgram:
        return program.seen_by(self.options)

    def _make_room(self, size: int) -> None:
        self.confidence, self._votes_weight = grown(self.confidence, size), grown(self._votes_weight, size)
        self._unaries = Unaries._make(grown(array, size) for array in self._unaries)

    def _stale(self, program: GroundProgram) -> Ids | None:
        """The statements to solve next, or None for all that have feedback."""
        stale = None if self._learner.has_drifted() else self._voters.stale_statements(program)
        if stale is not None and not len(stale):
            stale = self._learner.reselect()
        if stale is None or len(stale):
            return stale
        return self._learner.lagging(program, self._unaries.own, self._unaries.judged)

    def _solve_near(self, program: GroundProgram, ids: Ids) -> Solved:
        sweep = self._sweep(program, ids)
        region = self._reasoner.focus(program, self.unaries(program), ids)
        wider = distinct(ids, region.judged)
        if len(wider) > len(ids):
            sweep = self._sweep(program, wider)
        was_converged = self.convergence.converged
        done = self._commit(sweep, region, solve(sweep, region, learns=False))
        # A local update leaves whatever had not converged elsewhere as it was.
        self.convergence = self.convergence._replace(converged=was_converged and self.convergence.converged)
        return done

    def _solve_all_judged(self, program: GroundProgram, *, whole_store: bool) -> Solved:
        """Learn all together, from where it stands. The unjudged follow at once only in the whole store."""
        unaries, learner = self.unaries(program), self._learner
        has_feedback = unaries.judged.copy()
        has_feedback[program.votes.rows[:, 0]] = True
        ids = ids_where(has_feedback)
        learner.clear_sums()
        followers = ids_where(is_learnable(program.origin) & ~has_feedback) if whole_store else NO_IDS
        sweep = self._sweep(program, ids, followers, is_whole=True)
        region = self._reasoner.focus(program, unaries, None if whole_store else ids)
        done = self._commit(sweep, region, self._learn(sweep, region))
        if whole_store:
            learner.mark_current()
        return done

    def _learn(self, sweep: Sweep, region: Region) -> Convergence:
        """A partition learns together with the others instead."""
        return solve(sweep, region, learns=self._learner.learns)

    def _sweep(
        self, program: GroundProgram, ids: Ids, followers: Ids = NO_IDS, *, is_whole: bool = False
    ) -> Sweep:
        ids = ids[np.argsort(program.seed[ids])]
        return Sweep(
            program,
            ids,
            self._voters.fit(program, ids, is_whole=is_whole),
            self.unaries(program),
            self._learner,
            followers,
        )

    def _commit(self, sweep: Sweep, region: Region, convergence: Convergence) -> Solved:
        voters = self._voters.commit(sweep.fit)
        sweep.lesson.commit()
        self._votes_weight[sweep.ids] = sweep.votes_weight
        region.settle(sweep.unaries)
        self.convergence = convergence._replace(converged=convergence.converged and region.converged)
        return Solved(region, voters)

    def _finish(self, program: GroundProgram, region: Region) -> Ids:
        """Sampling and the consequences wait for the last round, since nothing is learned from them."""
        ids, confidences = region.finish(self.unaries(program))
        self.confidence[ids] = confidences * applicability(program, ids)
        self.convergence = self.convergence._replace(
            converged=self.convergence.converged and region.converged
        )
        return ids


def _set_apart(own: float, forward: float, shares: list[Share]) -> tuple[float, float, list[Share]]:
    """Take the sources' shares out of a prior, so that they can be shown beside votes, after its proofs."""
    whole = sum(share.weight for share in shares)
    if not whole or not 0 < forward < 1:
        return own, forward, shares
    without = float(expit(logit(own) - whole))
    apart = 1 - (1 - without) * min(1, (1 - forward) / (1 - own))
    scale = float(logit(forward) - logit(apart)) / whole
    return without, apart, [share._replace(weight=share.weight * scale) for share in shares]
