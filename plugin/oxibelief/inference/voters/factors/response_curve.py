"""The factor between a latent trait and a vote, and the M-step for a voter's two parameters.

A voter says true with log-odds discrimination × trait + intercept. The pair is fitted at its posterior mode.
Its prior is centred on the population's mean, and is hyperbolic: log-concave, but with exponential tails, so
that a spammer is found out and does not drag the others along. With spam, a normal prior costs 0.017 bits.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats

_LARGEST_STEP = 1.0  # without it, Newton's method fails on one of the ten crowds


class Population(NamedTuple):
    """What is assumed of voters before any vote."""

    trait_deviation: float  # the larger, the more often a statement misleads everyone
    discrimination: float
    pseudo_count: float  # voters with that discrimination and an intercept of 0, counted in the mean
    scales: tuple[float, float]  # of discriminations and of intercepts about the mean
    # Votes leave some things open however many there are. Voters biased to true look much like statements
    # that are mostly true. These penalties decide, so they are multiplied by each voter's Fisher information.
    # Each is given by its gradient:
    intercept_penalty: float = 0.0  # times a voter's intercept
    mean_intercept_penalty: float = 0.0  # times the cube of the mean intercept


def log_odds(parameters: Floats, points: Floats) -> Floats:
    """Of each voter saying true at each point."""
    return parameters[:, :1] * points + parameters[:, 1:]


def log_responses(parameters: Floats, points: Floats) -> Floats:
    """The log-probability of each voter saying false, and true, at each point."""
    odds = log_odds(parameters, points)
    says_false = -np.log1p(np.exp(odds))
    return np.stack([says_false, says_false + odds], axis=1)


def newton_step(
    parameters: Floats, counts: Floats, points: Floats, mean: Floats, population: Population
) -> Floats:
    """In a logistic regression for each voter, on the expected counts by [voter, says, point].

    With n votes at a point z, r of them true, and p the curve there, the gradient is Σ (r − np) (z, 1) and
    the information is Σ np(1 − p) (z, 1)ᵀ(z, 1). The prior enters as a normal of its present precision.
    """
    curve, votes = expit(log_odds(parameters, points)), counts[:, 0] + counts[:, 1]
    residual, variance = counts[:, 1] - votes * curve, votes * curve * (1 - curve)
    # Not matrix products, whose rounding may depend on the number of threads.
    powers = np.array([points**2, points, np.ones(len(points))])
    on_slope, on_both, on_intercept = np.einsum("vp,kp->kv", variance, powers)
    gradient = np.einsum("vp,kp->vk", residual, powers[1:])

    precision = _robust_weights(parameters, mean, population) / np.square(population.scales)
    gradient -= precision * (parameters - mean)
    gradient[:, 1] -= on_intercept * (
        population.intercept_penalty * parameters[:, 1] + population.mean_intercept_penalty * mean[1] ** 3
    )
    on_slope = on_slope + precision[:, 0]
    on_intercept = (1 + population.intercept_penalty) * on_intercept + precision[:, 1]

    step = np.column_stack([on_intercept, on_slope]) * gradient - on_both[:, None] * gradient[:, ::-1]
    step /= (on_slope * on_intercept - on_both**2)[:, None]
    return np.asarray(step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP))


def mean_terms(parameters: Floats, mean: Floats, population: Population) -> Floats:
    """Each voter's two weights and two weighted parameters, for a step of reweighted least squares."""
    weights = _robust_weights(parameters, mean, population)
    return np.hstack([weights, weights * parameters])


def next_mean(summed_terms: Floats, population: Population) -> Floats:
    prior = population.pseudo_count * np.array([population.discrimination, 0.0])
    return np.asarray((summed_terms[2:] + prior) / (summed_terms[:2] + population.pseudo_count))


def _robust_weights(parameters: Floats, mean: Floats, population: Population) -> Floats:
    """The gradient of the hyperbolic log-density −√(1 + x²), over that of the normal's."""
    return np.asarray(1 / np.sqrt(1 + ((parameters - mean) / population.scales) ** 2))
