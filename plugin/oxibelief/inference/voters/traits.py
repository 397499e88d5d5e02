"""A voter's ability and lean: they say true with log-odds ability × appearance + lean.

The belief about the pair is normal, fitted at its mode (Laplace's method). Its prior is centred on the
community's pair, with heavy tails, so that a spammer is found out and does not drag the others along.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats

_LARGEST_STEP = 1.0
_FOUNDERS = 5.0  # imaginary voters with the prior's traits, counted in the community


class Community(NamedTuple):
    """What is assumed of a kind of voter before any vote."""

    spread: float  # of appearances: how often a statement misleads everyone
    ability: float
    variety: tuple[float, float]  # the scales of ability and of lean among voters
    # A community that leans to true looks much like one whose statements are mostly true. Where voters can be
    # taken to be even-handed on the whole, this share of the evidence on each lean is put at zero.
    anchor: float
    shared_lean: float  # the part of the voters' mean lean that is expected of the next


PEOPLE = Community(spread=0.9, ability=1.7, variety=(0.4, 1.1), anchor=0.035, shared_lean=0.85)
# Sources that answer a question, and so dispute other answers.
RIVALS = Community(spread=0.7, ability=1.7, variety=(0.6, 0.7), anchor=0.035, shared_lean=0.85)
# Sources that note a small and unknown part of what they might.
COLLECTORS = Community(spread=0.4, ability=1.2, variety=(0.25, 0.6), anchor=0.0, shared_lean=1.0)


class Fit(NamedTuple):
    """For each voter, the slope of the log posterior in (ability, lean), and the covariance."""

    slope: Floats
    covariance: Floats

    def step(self) -> Floats:
        step = (self.covariance * self.slope[:, None]).sum(axis=2)
        return np.asarray(step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP))


def log_odds(traits: Floats, grid: Floats) -> Floats:
    """Of each voter saying true at each appearance."""
    return traits[:, :1] * grid + traits[:, 1:]


def log_chances(traits: Floats, grid: Floats) -> Floats:
    """Of each voter saying false, and true, at each appearance."""
    odds = log_odds(traits, grid)
    says_false = -np.log1p(np.exp(odds))
    return np.stack([says_false, says_false + odds], axis=1)


def fit(traits: Floats, counts: Floats, grid: Floats, centre: Floats, community: Community) -> Fit:
    """A logistic regression of each voter's votes on appearances, given as `counts[voter, says, point]`."""
    chance, votes = expit(log_odds(traits, grid)), counts[:, 0] + counts[:, 1]
    surprise, information = counts[:, 1] - votes * chance, votes * chance * (1 - chance)
    # Not a matrix product, whose rounding may depend on a row's position.
    on_ability, on_both, on_lean = (np.einsum("vp,p->v", information, grid**power) for power in (2, 1, 0))
    pull = _closeness(traits, centre, community) / np.square(community.variety)

    slope = np.column_stack([np.einsum("vp,p->v", surprise, grid**power) for power in (1, 0)])
    slope -= pull * (traits - centre)
    slope[:, 1] -= community.anchor * on_lean * traits[:, 1]
    on_ability, on_lean = on_ability + pull[:, 0], (1 + community.anchor) * on_lean + pull[:, 1]
    adjugate = np.column_stack([on_lean, -on_both, -on_both, on_ability]).reshape(-1, 2, 2)
    return Fit(slope, adjugate / (on_ability * on_lean - on_both**2)[:, None, None])


def centre_terms(traits: Floats, centre: Floats, community: Community) -> Floats:
    """Each voter's terms in the community's mean, where outliers count for less: two weights, two products."""
    closeness = _closeness(traits, centre, community)
    return np.hstack([closeness, closeness * traits])


def centre_from(summed_terms: Floats, community: Community) -> Floats:
    founders = _FOUNDERS * np.array([community.ability, 0.0])
    return np.asarray(
        (summed_terms[2:] + founders) / (summed_terms[:2] + _FOUNDERS) * [1, community.shared_lean]
    )


def _closeness(traits: Floats, centre: Floats, community: Community) -> Floats:
    """The prior is hyperbolic: log-concave, with exponential tails. This is its pull beside a normal's."""
    return np.asarray(1 / np.sqrt(1 + ((traits - centre) / community.variety) ** 2))
