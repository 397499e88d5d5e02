"""The default voter model, in which mistakes are shared: a two-parameter logistic item response model.

    truth ─▶ latent trait ─▶ vote ◀─ the voter's discrimination and intercept ◀─ the population's mean

Statements take the place of examinees, and voters that of test items. A statement's latent trait is how true
it looks, and votes are independent only given that. However many agree, they measure the trait and not the
truth, so confidences stay short of certain. The voters are fitted by EM over quadrature points.

Bock and Aitkin (1981), Marginal Maximum Likelihood Estimation of Item Parameters: Application of an EM
Algorithm.
"""

import numpy as np
from scipy.special import expit

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Codes, Floats, Ids
from oxibelief.inference.running_sum import RunningSum
from oxibelief.inference.voters.base import Fit, VoterModel
from oxibelief.inference.voters.factors import latent_trait, response_curve
from oxibelief.inference.voters.factors.latent_trait import CELLS, POINTS, Likelihoods
from oxibelief.inference.voters.factors.response_curve import Population
from oxibelief.inference.voters.factors.selection import discounted
from oxibelief.inference.voters.votes import AGREEMENT_CLASSES, Block

PEOPLE = Population(
    trait_deviation=0.85,  # 0.47 bits; with 0.2, at which mistakes are nearly independent, 0.94
    discrimination=1.9,
    pseudo_count=5,  # without it, 0.68 bits become 0.74 at two votes a statement
    scales=(0.4, 1.1),
    intercept_penalty=0.015,  # saves 0.007 bits at two votes a statement, and costs 0.003 with all
    mean_intercept_penalty=0.25,  # saves 0.018 bits
)

_MEAN_DRIFT = 3e-4  # with 4e-4, the worst distance in `benchmarks.replay` grows from 0.0047 to 0.0052
_MOST_MEAN_STEPS = 30  # after an edit, before the model is fitted from scratch instead
_PATH_STEPS = 64  # of the integral in `vote_weights`
_PSEUDO_VOTES = 4  # in a published reliability, at the population's rates


class ItemResponseModel(VoterModel):
    def __init__(self, population: Population, base_log_odds: float) -> None:
        super().__init__()
        self.population, self.base_log_odds = population, base_log_odds
        self.points = latent_trait.quadrature_points(population.trait_deviation)
        self.mean: Floats = np.array([population.discrimination, 0.0])
        self._mean_terms = RunningSum(4)
        self.curves: Floats = np.empty((0, 2))  # each voter's discrimination and intercept
        self.counts: Floats = np.empty((0, len(AGREEMENT_CLASSES), 2, CELLS))
        # What each statement last added to the counts, kept in its slot.
        self._slot: Ids = NO_IDS
        self._slots_used = 1  # slot 0 adds nothing
        self._posterior = np.zeros((1, CELLS), np.float32)
        self._agreement: Codes = np.zeros(1, np.int8)
        self._next_vote: Floats = np.zeros((1, 2))

    def reserve(self, voters: int, rows: int) -> None:
        super().reserve(voters, rows)
        self.curves, self.counts = grown(self.curves, voters), grown(self.counts, voters)

    def fit(self, block: Block, *, is_whole: bool) -> Fit:
        self.curves[block.voters[~self.counted.has_voted(block.voters)]] = self.mean
        self._slot = grown(self._slot, int(block.statements.max(initial=0)) + 1)
        elsewhere = np.zeros_like(self.counts[block.voters]) if is_whole else self._counts_without(block)
        return _EM(self, block, elsewhere, fits_mean=is_whole)

    def parameters(self, voters: Ids) -> Floats:
        return self.curves[voters]

    def refit_population(self) -> Ids | None:
        """Alternate between the mean and the voters, on the counts as they stand.

        Without this, 30 newcomers who only say true leave confidences 0.07 from a fresh run's, not 0.001.
        """
        voters = NO_IDS
        for _ in range(_MOST_MEAN_STEPS):
            mean = response_curve.next_mean(self._mean_terms.total, self.population)
            if np.abs(mean - self.mean).max() < _MEAN_DRIFT:
                return voters
            self.mean, voters = mean, self.counted.voters()
            self.curves[voters] += self.m_step(self.curves[voters], self.counts[voters], mean)
            self._count_in_mean(voters)
        return None

    def reliabilities(self, voters: Ids) -> Floats:
        """The expected right and wrong votes, and a few more at the population's rates."""
        counts = np.maximum(discounted(self.counts[voters])[..., POINTS:], 0)
        counted = np.stack([counts[:, ::-1, 1], counts[:, :, 0]], axis=1)
        if_true, if_false = self._typical_true_votes().sum(axis=1)
        prior = _PSEUDO_VOTES * np.array([[if_true, 1 - if_true], [1 - if_false, if_false]])
        rate = expit(self.base_log_odds)
        overall = counted.sum(axis=1, keepdims=True) + rate * prior[0] + (1 - rate) * prior[1]
        return np.concatenate([overall, counted + prior], axis=1)

    def vote_weights(self, block: Block) -> Floats:
        """Aumann–Shapley values: bring all the votes in together, and credit each with its effect."""
        curves, likelihoods = self.curves[block.voters], Likelihoods.empty(1)
        logs = (
            block.amount[:, None] * response_curve.log_responses(curves, self.points)[block.voter, block.says]
        )
        # The steps are shortest at first, where the effect of many votes changes fastest.
        total, edges = logs.sum(axis=0), np.linspace(0, 1, _PATH_STEPS + 1) ** 4
        likelihood = np.exp(np.outer((edges[1:] + edges[:-1]) / 2, total - total.max()))
        posterior = self.trait_priors()[:, None] * likelihood
        posterior /= posterior.sum(axis=2, keepdims=True)
        weights = logs @ (np.diff(edges) @ (posterior[1] - posterior[0]))
        self.weigh(block, curves, likelihoods)
        remainder = likelihoods.log_odds()[0] - weights.sum()
        return np.asarray(weights + remainder * np.abs(weights) / max(np.abs(weights).sum(), 1e-300))

    def next_vote(self, ids: Ids) -> Floats:
        self._slot = grown(self._slot, int(ids.max(initial=0)) + 1)
        self._next_vote[0] = self._typical_true_votes().sum(axis=1)
        return self._next_vote.take(self._slot[ids], axis=0)

    def trait_priors(self) -> Floats:
        return latent_trait.priors(self.population.trait_deviation, self.base_log_odds)

    def weigh(self, block: Block, curves: Floats, out: Likelihoods) -> None:
        latent_trait.to_truth(
            block, response_curve.log_responses(curves, self.points), self.trait_priors(), out
        )

    def m_step(self, curves: Floats, counts: Floats, mean: Floats) -> Floats:
        counts = discounted(counts)[..., :POINTS]
        return response_curve.newton_step(curves, counts, self.points, mean, self.population)

    def keep(self, block: Block, elsewhere: Floats, result: Likelihoods) -> None:
        """Add a block's posteriors to the counts, in a form that can later be taken away without trace."""
        slots, posterior = self._slots_for(block.statements), result.by_trait
        posterior[:] = self._posterior[slots] = posterior.astype(np.float32)
        self._agreement[slots] = block.agreement
        latent_trait.add_expected_counts(block, posterior, elsewhere)
        self.counts[block.voters] = elsewhere
        self._count_in_mean(block.voters)

        self.weigh(block, self.curves[block.voters], result)
        with_true_vote = np.einsum("sp,tp->st", result.by_trait[:, :POINTS], self._typical_true_votes())
        self._next_vote[slots] = with_true_vote / result.by_truth[:, ::-1]

    def _slots_for(self, statements: Ids) -> Ids:
        new = statements[self._slot[statements] == 0]
        self._slot[new] = np.arange(self._slots_used, self._slots_used + len(new))
        self._slots_used += len(new)
        self._posterior = grown(self._posterior, self._slots_used)
        self._agreement = grown(self._agreement, self._slots_used)
        self._next_vote = grown(self._next_vote, self._slots_used)
        return self._slot[statements]

    def _counts_without(self, block: Block) -> Floats:
        counts, slots, counted = self.counts[block.voters], self._slot[block.statements], self.counted
        undoing = block._replace(
            agreement=self._agreement[slots],
            says=counted.says[block.rows],
            amount=-counted.amount[block.rows],
        )
        latent_trait.add_expected_counts(undoing, self._posterior[slots].astype(np.float64), counts)
        return counts

    def _count_in_mean(self, voters: Ids) -> None:
        terms = response_curve.mean_terms(self.curves[voters], self.mean, self.population)
        self._mean_terms.replace(voters, terms * self.counted.has_voted(voters)[:, None])

    def _typical_true_votes(self) -> Floats:
        """The probability of each point and a true vote there, for a true statement and for a false one."""
        says_true = expit(response_curve.log_odds(self.mean[None], self.points))
        return np.asarray(self.trait_priors()[::-1] * says_true)


class _EM(Fit):
    """Its parameters are the population's mean, followed by each voter's pair."""

    def __init__(self, model: ItemResponseModel, block: Block, elsewhere: Floats, *, fits_mean: bool) -> None:
        """`elsewhere` are the voters' expected counts from statements outside the block."""
        super().__init__(block)
        self._model, self.elsewhere, self._fits_mean = model, elsewhere, fits_mean
        self._likelihoods = Likelihoods.empty(0)
        self.parameters = np.concatenate([model.mean, model.curves[block.voters].ravel()])
        self._mean, self._curves = self.parameters[:2], self.parameters[2:].reshape(-1, 2)

    def to_truth(self, base_log_odds: float) -> Floats:
        self._model.base_log_odds = base_log_odds
        if len(self._likelihoods.by_truth) != len(self.block.at):
            self._likelihoods = Likelihoods.empty(len(self.block.at))
        self._model.weigh(self.block, self._curves, self._likelihoods)
        return self._likelihoods.log_odds()

    def to_voters(self, cavity: Floats) -> None:
        model, curves, self.counts = self._model, self._curves, self._e_step(cavity)
        if self.only_counts:  # a worker holds many such fits, and needs the likelihoods of one at a time
            self._likelihoods = Likelihoods.empty(0)
            return
        curves += model.m_step(curves, self.counts, self._mean)
        if self._fits_mean:
            terms = response_curve.mean_terms(curves, self._mean, model.population)
            self._mean[:] = response_curve.next_mean(terms.sum(axis=0), model.population)

    def commit(self) -> None:
        self._model.mean, self._model.curves[self.block.voters] = self._mean.copy(), self._curves
        self._model.keep(self.block, self.elsewhere, self._likelihoods)

    def _e_step(self, cavity: Floats) -> Floats:
        block, likelihoods, counts = self.block, self._likelihoods, self.elsewhere.copy()
        confidence = expit(cavity + likelihoods.log_odds())
        latent_trait.to_posterior(likelihoods, self._model.trait_priors(), confidence)
        likelihoods.by_trait[self.copies] = 0
        latent_trait.add_expected_counts(block, likelihoods.by_trait, counts)
        return counts
