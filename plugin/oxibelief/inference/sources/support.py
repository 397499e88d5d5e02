"""Sources that each note some of what they might, such as extractors that read the same input.

Their mistakes are shared, so treating them as independent is wildly overconfident. Instead each statement's
support, which is its claims weighted by their sources' precision, is set against what a true one can expect.
Only where the data shows many sources to err independently is it taken at its word, by a latent class model.

Dawid and Skene (1979), Maximum Likelihood Estimation of Observer Error-Rates Using the EM Algorithm.
"""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.types import Floats, ids_where
from oxibelief.inference.peers import Peers
from oxibelief.inference.program import Coverage
from oxibelief.inference.ramp import ramp
from oxibelief.inference.sources.answers import Answers
from oxibelief.inference.sources.silence import Scope

# These four are near the best of `benchmarks.fusion --fit`, which also scores them on data left out.
SLOPE = 2.2  # log-odds for each unit of the square root of support, whose variance is about constant
EVEN_SHARE = 0.4  # of a true statement's expected support, at which the odds are even
RATE_WEIGHT = 0.25  # of the log-odds of the share that is true
SCORE_WEIGHT = 0.15  # of scores that are standardised within each source

_ROUNDS = 10  # 50 move no figure of that benchmark by 0.002
_PSEUDO_CLAIMS = 20  # at the community's rates, in each source's under the latent class model
# Sources that are hardly ever silent score what they are given, and then their scores say it all.
_SILENCE = (0.05, 0.25)
# The variance of the number of claims, over what independence implies. Real matchers have 1.7 to 3.6.
_DISPERSION = (1.45, 1.2)
_CLAIMS_IF_TRUE = (4.0, 6.0)  # with fewer, two classes fit any data, and the dispersion shows nothing
_SUREST = 12.0


class Support:
    def __init__(self, answers: Answers, scopes: list[Scope], peers: Peers) -> None:
        self._peers, self._total = peers, peers.total
        self._scopes, self._sources = scopes, len(answers.voters)
        self._is_covered = np.asarray(sum(scope.weight for scope in scopes)) > 0
        rows = ids_where(self._is_covered[answers.answer])
        self._rows, self._answer, self._source = rows, answers.answer[rows], answers.source[rows]
        # Any other source covers just what it claims.
        self._is_guest = answers.coverage[self._source] < Coverage.BOTH_ITEMS
        self._claims = self._over_claims(np.ones(self._sources))
        self._speakers = np.maximum(self._over_speakers(np.ones(self._sources)), self._claims)

    def weight(self) -> Floats:
        """How far each answer's log-odds come from here, and not from its reports as they stand."""
        claims, speakers = self._total([self._claims.sum(), self._speakers.sum()])
        silence = 1 - claims / max(speakers, 1)
        return np.asarray(ramp(silence, *_SILENCE) * (1 - np.maximum(self._speakers, 1) ** -2))

    def log_odds(self, standard_scores: Floats) -> Floats:
        size, claims = len(self._claims), np.maximum(self._claims, 1)
        scores = np.bincount(self._answer, standard_scores[self._rows], size) / np.sqrt(claims)
        claimed = self._by_source(np.ones(size))[0]
        truth = self._claims / self._peers.union(claims.astype(np.int32))[-1]
        for _ in range(_ROUNDS):
            right, chances = self._by_source(truth)
            recall, quality = (right + 1) / (chances + 2), ((right + 1) / (claimed + 2)) ** 2
            quality *= (recall @ (claimed > 0)) / ((quality * recall) @ (claimed > 0))
            even = EVEN_SHARE * self._over_speakers(quality * recall)
            found = SLOPE * (np.sqrt(self._over_claims(quality)) - np.sqrt(even)) + SCORE_WEIGHT * scores
            truth = expit(found := found + RATE_WEIGHT * logit(self._share(truth)))

        if_true, true = self._total([self._claims @ truth, truth @ self._is_covered])
        independence = ramp(if_true / true, *_CLAIMS_IF_TRUE)
        if independence:
            exact, dispersion = self._latent_classes(truth)
            found += independence * ramp(dispersion, *_DISPERSION) * (exact - found)
        return np.asarray(found)

    def _latent_classes(self, truth: Floats) -> tuple[Floats, float]:
        """The log-odds if sources err independently, and the larger of the two classes' dispersions."""
        for _ in range(_ROUNDS):
            classes = np.array([1 - truth, truth]) * self._is_covered
            false, true = rates = [self._claim_rates(each) for each in classes]
            found = self._over_claims(logit(true) - logit(false)) + logit(self._share(truth))
            found += self._over_speakers(np.log1p(-true) - np.log1p(-false))
            truth = expit(found)
        dispersions = (
            self._total(each @ (self._claims - self._over_speakers(rate)) ** 2)
            / (self._total(each @ self._over_speakers(rate * (1 - rate))) + 1)
            for each, rate in zip(classes, rates, strict=True)
        )
        return found.clip(-_SUREST, _SUREST), float(max(dispersions))

    def _claim_rates(self, members: Floats) -> Floats:
        claims, chances = self._by_source(members)
        typical = (claims.sum() + 1) / (chances.sum() + 2)
        pseudo_count = _PSEUDO_CLAIMS / typical
        return np.asarray((claims + _PSEUDO_CLAIMS) / (np.maximum(chances, claims) + pseudo_count))

    def _share(self, truth: Floats) -> float:
        true, covered = self._total([truth @ self._is_covered, self._is_covered.sum()])
        return float((true + 1) / (covered + 2))

    def _over_claims(self, by_source: Floats) -> Floats:
        return np.asarray(np.bincount(self._answer, by_source[self._source], len(self._is_covered)), float)

    def _over_speakers(self, by_source: Floats) -> Floats:
        answer, source = self._answer[self._is_guest], self._source[self._is_guest]
        guests = np.bincount(answer, by_source[source], len(self._is_covered))
        return np.asarray(guests + sum(scope.over_sources(by_source) for scope in self._scopes))

    def _by_source(self, by_answer: Floats) -> Floats:
        """For each source, the sum over the answers that it claims, and over all that it speaks to."""
        claimed = np.bincount(self._source, by_answer[self._answer], self._sources)
        answer, source = self._answer[self._is_guest], self._source[self._is_guest]
        guests = np.bincount(source, by_answer[answer], self._sources)
        covered = sum(each.over_answers(by_answer, self._sources) for each in self._scopes)
        return self._total(np.array([claimed, guests + covered], np.float64))
