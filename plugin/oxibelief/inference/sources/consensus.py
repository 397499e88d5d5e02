"""Each statement's log-odds before any feedback: from its scores and, where there are sources, from them.

Scores are pooled statement by statement. Sources are judged against one another, so a change that reaches
them works out all their statements again.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.peers import Peers
from oxibelief.inference.priors import softened
from oxibelief.inference.program import Coverage, GroundProgram, Origin
from oxibelief.inference.results import Share
from oxibelief.inference.sources.answers import Answers
from oxibelief.inference.sources.generality import consequences
from oxibelief.inference.sources.reports import PLAIN, Reports, pool_terms, pooled, reports_on, summed
from oxibelief.inference.sources.rivals import Rivals
from oxibelief.inference.sources.silence import Scope, collectors_scopes
from oxibelief.inference.sources.support import Support
from oxibelief.inference.sources.tallies import Tallies

_OUTSIDE = -1
_SUREST = 12.0  # log-odds, so that feedback can always overturn the sources
_LEAST_SPREAD = 0.03  # of a source's scores, so that noise in equal ones is not magnified
_FARTHEST_SCORE = 3.0  # in standard deviations
_MOST_NAMED = 20  # silent sources in an explanation


class Agreed(NamedTuple):
    """All that learning reads of a consensus."""

    statements: Ids
    log_odds: Floats
    speakers: Floats
    scores: Floats  # by voter


class Consensus:
    def __init__(self, options: ModelOptions) -> None:
        self._options, self._prior = options, 0.5 if options.model == "voting" else options.prior
        self.tallies: Tallies | None = None
        self.statements: Ids = NO_IDS  # all that have a property which some source uses
        self._position: Ids = NO_IDS  # by statement, among those
        self._answer: Ids = NO_IDS
        self._log_odds: Floats = np.empty(0)
        self._speakers: Floats = np.empty(0)  # the sources that claim or dispute each
        self._scores: Floats = np.empty((0, 2))  # by voter, their mean and spread
        self._properties: Ids = NO_IDS
        self._fingerprint: Floats = np.empty(0)
        self._marks: tuple[int, ...] = ()

    def follow(self, program: GroundProgram, changed: Ids) -> bool:
        """Returns whether the sources were worked out again."""
        table = program.claims.table
        if not (len(self.statements) or program.claims.has_sources) or not self._is_stale(program, changed):
            return False
        claimed = table.rows[table.is_asserted, 0]
        predicate, origin = program.claims.triples[:, 1], program.origin
        self._properties = program.peers.union(predicate[claimed])
        is_reached = (origin > Origin.DERIVED) & np.isin(predicate, self._properties)
        ids = ids_where(is_reached)
        ids = ids[~program.is_copy(ids)]
        self._cover(program, ids := ids[np.argsort(program.seed[ids])])
        reports = reports_on(program, ids, self._prior)
        self._fingerprint, self._marks = np.zeros(len(origin)), _marks(program)
        self._fingerprint[ids] = _fingerprint(program, ids, reports)
        self.tallies = self._agree(program, reports) if len(ids) else None
        return True

    def agreed(self) -> Agreed:
        return Agreed(self.statements, self._log_odds, self._speakers, self._scores)

    def adopt(self, program: GroundProgram, agreed: Agreed) -> None:
        """Take what was worked out elsewhere."""
        statements, self._log_odds, self._speakers, self._scores = agreed
        self._cover(program, statements)

    def log_odds(self, program: GroundProgram, ids: Ids) -> Floats:
        """Of each one's holding in its own right. They mean nothing for an exact prior or for schema."""
        found, at = np.full(len(ids), logit(self._prior)), self.position(ids)
        found[at != _OUTSIDE] = self._log_odds[at[at != _OUTSIDE]]
        is_scored = program.origin[ids] == Origin.SCORE
        if self._options.model != "calibrated":
            found[is_scored] = logit(softened(program.given[ids[is_scored]]))
        elif len(alone := ids_where(is_scored & (at == _OUTSIDE))):
            reports = reports_on(program, ids[alone], self._prior)
            found[alone] = pooled(summed(reports.at, pool_terms(reports.log_odds), len(alone)))
        return found

    def position(self, ids: Ids) -> Ids:
        self._position = grown(self._position, int(ids.max(initial=0)) + 1, _OUTSIDE)
        found: Ids = self._position[ids]
        return found

    def is_compared(self, ids: Ids) -> Flags:
        """Whether more than one source speaks to each."""
        found, at = np.zeros(len(ids), np.bool_), self.position(ids)
        found[at != _OUTSIDE] = self._speakers[at[at != _OUTSIDE]] > 1
        return found

    def standardised(self, voters: Ids, scores: Floats) -> Floats:
        """Each score's distance from its source's mean, or 0 where it or that mean is missing."""
        self._scores = grown(self._scores, int(voters.max(initial=0)) + 1, np.nan)
        mean, spread = self._scores[voters].T
        return np.asarray(np.nan_to_num((scores - mean) / spread).clip(-_FARTHEST_SCORE, _FARTHEST_SCORE))

    def tally(self, moved: Ids, confidence: Floats) -> Ids:
        """Bring the sources' records up to date. Returns those whose record may have changed."""
        at = self.position(moved) if self.tallies else NO_IDS
        if not self.tallies or not len(answers := distinct(self._answer[at[at != _OUTSIDE]])):
            return NO_IDS
        self.tallies.follow(answers, confidence)
        return self.tallies.voters.compress(self.tallies.coverage != Coverage.NEVER)

    def records(self, voters: Ids) -> tuple[Ids, Floats, Floats]:
        """The positions of the sources among these voters, with their totals and their reliabilities."""
        if not self.tallies:
            return NO_IDS, np.empty((0, 2)), np.empty((0, 3, 2))
        sources = ids_where(self.tallies.coverage != Coverage.NEVER)
        position = np.full(max(voters.max(initial=0), self.tallies.voters.max()) + 1, _OUTSIDE)
        position[self.tallies.voters[sources]] = sources
        at = ids_where(position[voters] != _OUTSIDE)
        found = position[voters[at]]
        return at, self.tallies.record.totals()[found], self.tallies.record.reliabilities()[found]

    def shares(self, program: GroundProgram, statement: int) -> list[Share]:
        """The parts that claims, scores and silence have in its log-odds, beyond a lone report's."""
        ids = np.array([statement], np.int32)
        reports, whole = reports_on(program, ids, self._prior), self.log_odds(program, ids)[0]
        pool = pooled(summed(reports.at, pool_terms(reports.log_odds), 1))[0]
        start = pool if len(reports.at) == 1 else logit(self._prior)
        weights = reports.log_odds - reports.log_odds.sum() / max(len(reports.at), 1)
        weights = (weights + pool - start) / max(len(weights), 1)
        said = dict(
            zip(
                reports.voter.tolist(),
                zip(weights.tolist(), reports.score.tolist(), strict=True),
                strict=True,
            )
        )
        supporters, silent = self._sides(statement)
        said = dict.fromkeys(supporters, (0.0, np.nan)) | said
        if (PLAIN in said and len(said) > 1) or silent:
            start += said.pop(PLAIN, (0.0,))[0]
        rest = whole - start - sum(weight for weight, _ in said.values())
        to_claims = rest * (PLAIN not in said and len(said) > 0)
        if silent and rest < 0:  # all who spoke share it, but silence takes what the claims cannot bear
            borne = max(sum(weight for weight, _ in said.values()), 0)
            to_claims = max(to_claims * len(said) / (len(said) + len(silent)), -borne)
        shares = [
            Share(voter, True, 1.0, weight + to_claims / len(said), True, None if np.isnan(score) else score)
            for voter, (weight, score) in said.items()
            if voter != PLAIN and (len(said) > 1 or program.coverage[voter] != Coverage.NEVER)
        ]
        if len(silent) > _MOST_NAMED:
            shares.append(Share(-1, False, len(silent), rest - to_claims, True))
        else:
            shares += [Share(voter, False, 1.0, (rest - to_claims) / len(silent), True) for voter in silent]
        return shares

    def _cover(self, program: GroundProgram, ids: Ids) -> None:
        self.statements, self._position = ids, np.full(len(program.origin), _OUTSIDE, np.int32)
        self._position[ids] = np.arange(len(ids))

    def _sides(self, statement: int) -> tuple[list[int], list[int]]:
        """The sources that support a statement, and those that leave it out."""
        at, tallies = self.position(np.array([statement], np.int32))[0], self.tallies
        if not tallies or at == _OUTSIDE:
            return [], []
        answer = self._answer[at]
        supporters = tallies.support.rows[tallies.support.match((0,), [answer])[1], 1]
        speakers = (
            scope.covering[scope.covering[:, 0] == scope.group[answer], 1]
            for scope in tallies.scopes.values()
            if scope.weight[answer] > 0
        )
        silent = np.setdiff1d(distinct(*speakers), supporters)
        supporters = np.sort(supporters[tallies.coverage[supporters] != Coverage.NEVER])
        return tallies.voters[supporters].tolist(), tallies.voters[silent].tolist()

    def _agree(self, program: GroundProgram, reports: Reports) -> Tallies:
        answers = Answers(program, self.statements, reports)
        self._measure_scores(reports, len(program.coverage), program.peers)
        rivals, scopes = Rivals(program, answers), collectors_scopes(program, answers)
        rivals.fit()
        log_odds = rivals.log_odds()
        if scopes:
            support = Support(answers, list(scopes.values()), program.peers)
            if program.peers.any(weight := support.weight()):
                scores = self.standardised(answers.voters[answers.source], answers.score)
                pool = pooled(summed(answers.answer, pool_terms(rivals.reports()), answers.size))
                log_odds += weight * (support.log_odds(scores) - pool)
        if len(rivals.scope.covering):
            scopes[Coverage.SAME_PROPERTY] = rivals.scope

        claims, silences = _counts(answers, scopes)
        if self._options.model == "voting":
            log_odds = np.log1p(claims) - np.log1p(silences)
        own = answers.own_probabilities(expit(log_odds.clip(-_SUREST, _SUREST)))
        is_unspoken = (claims + silences == 0)[answers.of]
        own[is_unspoken] = expit(pooled(summed(reports.at, pool_terms(reports.log_odds), len(own))))[
            is_unspoken
        ]
        self._answer, self._log_odds, self._speakers = answers.of, logit(own), (claims + silences)[answers.of]
        return Tallies(answers, scopes)

    def _measure_scores(self, reports: Reports, voters: int, peers: Peers) -> None:
        is_scored = ~np.isnan(reports.score)
        voter, score = reports.voter[is_scored], reports.score[is_scored]
        count = np.maximum(peers.total(np.bincount(voter, minlength=voters)), 1)
        mean = peers.total(np.bincount(voter, score, voters)) / count
        variance = peers.total(np.bincount(voter, (score - mean[voter]) ** 2, voters)) / count
        self._scores = np.column_stack([mean, np.sqrt(variance + _LEAST_SPREAD**2)])

    def _is_stale(self, program: GroundProgram, changed: Ids) -> bool:
        marks, predicate = _marks(program), program.claims.triples[:, 1]
        if not self._marks or marks[2:] != self._marks[2:]:
            return True
        self._fingerprint = grown(self._fingerprint, len(program.origin))
        table = program.claims.table
        at, rows = table.match((0,), changed)
        near = distinct(
            changed[at[table.is_asserted[rows]]], changed[np.isin(predicate[changed], self._properties)]
        )
        now = _fingerprint(program, near, reports_on(program, near, self._prior))
        if not np.array_equal(now * (program.origin[near] > Origin.DERIVED), self._fingerprint[near]):
            return True
        if marks == self._marks:
            return False
        self._marks, derivations = marks, program.derivations
        reached = consequences(derivations, changed)
        near = distinct(reached, derivations.premises_of(derivations.using(reached))[1])
        return bool(np.isin(predicate[near], self._properties).any())


def _counts(answers: Answers, scopes: dict[Coverage, Scope]) -> tuple[Floats, Floats]:
    """For each answer, the sources that support it, and those that leave it out."""
    coverage, silences = answers.coverage[answers.source], np.zeros(answers.size)
    for kind, scope in scopes.items():
        supporters = np.bincount(answers.answer, coverage == kind, answers.size)
        silences += scope.over_sources(np.ones(len(answers.voters))) - supporters * scope.weight
    claims = np.bincount(answers.answer, coverage != Coverage.NEVER, answers.size)
    return claims.astype(np.float64), silences.clip(0)


def _fingerprint(program: GroundProgram, ids: Ids, reports: Reports) -> Floats:
    """One number for all that the consensus reads of each statement."""
    coverage = np.append(program.coverage, 0)[reports.voter]
    salt = 1 + np.append(program.voter_seed, np.uint64(0))[reports.voter] / 2.0**64
    said = np.bincount(reports.at, salt * (np.pi * coverage + reports.log_odds + 10), len(ids))
    is_constrained = program.hidden.potential[ids] < 0 if len(program.hidden.potential) else 0
    return np.asarray(said + 4.0 * program.origin[ids] + 2.0 * is_constrained + program.given[ids])


def _marks(program: GroundProgram) -> tuple[int, ...]:
    """Two that change with the derivations, and then the statements that make two terms one."""
    derivations = program.derivations
    return len(derivations), int(np.count_nonzero(derivations.alive)), *program.claims.links.tolist()
