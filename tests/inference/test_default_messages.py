"""The default model's messages against fine quadrature and numerical differentiation."""

import numpy as np
import pytest
from scipy.special import expit, log_expit
from scipy.stats import norm

from oxibelief.inference.anderson import Anderson
from oxibelief.inference.voters.factors import latent_trait, response_curve
from oxibelief.inference.voters.item_response import PEOPLE, ItemResponseModel
from tests.inference.problems import problem_of

FINE = np.linspace(-8, 8, 4001)


@pytest.mark.parametrize("seed", range(8))
def test_messages_to_the_truth_and_to_a_voter_match_quadrature(seed):
    random = np.random.default_rng(seed)
    size, cavity = seed % 4 + 1, random.normal()
    says, voters = random.integers(0, 2, size), random.normal([1.5, 0], 0.5, (size, 2))
    problem, model = (
        problem_of(1, size, [(0, voter, says[voter]) for voter in range(size)]),
        ItemResponseModel(PEOPLE, 0.0),
    )
    block = model.gather(problem.votes, np.zeros(1, np.int32), np.ones(1, bool), problem.voter_seed)
    fit = model.fit(block, is_whole=True)
    fit.parameters[2:] = voters[block.voters].ravel()

    to_truth = fit.to_truth(0.0)[0]
    fit.to_voters(np.array([cavity]))
    fit.commit()

    likelihood = expit((2 * says[:, None] - 1) * (voters[:, :1] * FINE + voters[:, 1:])).prod(axis=0)
    if_false, if_true = (norm.pdf(FINE, mean, PEOPLE.trait_deviation) * likelihood for mean in (-1, 1))
    assert to_truth == pytest.approx(np.log(if_true.sum() / if_false.sum()), abs=0.01)
    posterior, counts = if_false + np.exp(cavity) * if_true, model.counts[0, :, says[0]].sum(axis=0)
    assert counts[-1] == pytest.approx(1 - if_false.sum() / posterior.sum(), abs=0.005)
    for power in (0, 1, 2):
        assert counts[:-2] @ model.points**power == pytest.approx(
            posterior @ FINE**power / posterior.sum(), abs=0.02, rel=0.02
        )


def test_a_voters_parameters_reach_the_mode_of_their_posterior():
    random, grid, mean = (
        np.random.default_rng(0),
        latent_trait.quadrature_points(PEOPLE.trait_deviation),
        np.array([1.4, 0.3]),
    )
    counts, population = (
        random.exponential(3, (1, 2, latent_trait.POINTS)),
        PEOPLE._replace(intercept_penalty=0.0, mean_intercept_penalty=0.0),
    )

    def log_posterior(point):
        odds = point[0] * grid + point[1]
        prior = -np.sqrt(1 + ((point - mean) / population.scales) ** 2).sum()
        return prior + counts[0, 1] @ log_expit(odds) + counts[0, 0] @ log_expit(-odds)

    def slope(point):
        return [
            (log_posterior(point + step) - log_posterior(point - step)) / 2e-6 for step in 1e-6 * np.eye(2)
        ]

    voter = np.array([[1.0, -0.5]])
    for _ in range(20):
        voter += response_curve.newton_step(voter, counts, grid, mean, population)
    assert slope(voter[0]) == pytest.approx([0, 0], abs=1e-5)


def test_extrapolation_solves_a_slow_iteration_in_a_few_steps():
    rates, target = np.array([0.99, 0.9, -0.5]), np.array([1.0, -1.0, 0.5])
    anderson, guess = Anderson(), np.zeros(3)
    for _ in range(15):
        guess = anderson.next_guess(guess, target + rates * (guess - target))
    assert guess == pytest.approx(target, abs=1e-4)
