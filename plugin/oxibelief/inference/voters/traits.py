"""A voter's ability and lean: they say true with log-odds ability × appearance + lean.

The pair is fitted at its posterior mode. Its prior is centred on the community's pair, with heavy tails, so
that a spammer is found out and does not drag the others along.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Floats
from oxibelief.inference.voters.appearance import POINTS
from oxibelief.inference.voters.ballots import AGREED

_LARGEST_STEP = 1.0
_ENOUGH_TESTED = 0.125  # the share of a voter's votes that, if tested, vouches for the rest
_BENEFIT_OF_DOUBT = 0.5  # in tested votes


class Community(NamedTuple):
    """What is assumed of a kind of voter before any vote."""

    spread: float  # of appearances: how often a statement misleads everyone
    ability: float
    founders: float  # imaginary voters with that ability and no lean, counted in the community's mean
    variety: tuple[float, float]  # the scales of ability and of lean among voters
    # Votes leave some things open however many there are. A community that leans to true looks much like one
    # whose statements are mostly true, and so does one that can hardly tell true from false. These pulls
    # decide, so they grow with the evidence on each voter.
    anchor: float = 0.0  # on a voter's lean
    barrier: float = 0.0  # on the cube of the community's lean
    ballast: float = 0.0  # on the distance of the community's ability from the prior's
    proposes: bool = False  # whether the votes are conditioned on someone's having claimed the statement


PEOPLE = Community(spread=0.85, ability=1.9, founders=5, variety=(0.4, 1.1), anchor=0.015, barrier=0.25)
# Sources that answer a question, and so dispute other answers.
RIVALS = Community(spread=0.7, ability=1.7, founders=5, variety=(0.6, 0.7), anchor=0.015, barrier=0.25)
# Sources that note a small and unknown part of what they might.
COLLECTORS = Community(
    spread=0.2, ability=0.7, founders=1.5, variety=(0.15, 0.4), ballast=0.05, proposes=True
)


def log_odds(traits: Floats, grid: Floats) -> Floats:
    """Of each voter saying true at each appearance."""
    return traits[:, :1] * grid + traits[:, 1:]


def log_chances(traits: Floats, grid: Floats) -> Floats:
    """Of each voter saying false, and true, at each appearance."""
    odds = log_odds(traits, grid)
    says_false = -np.log1p(np.exp(odds))
    return np.stack([says_false, says_false + odds], axis=1)


def lessons(counts: Floats) -> Floats:
    """Sum counts by [voter, company, says, cell] over company, as far as each is telling.

    People choose what they judge. A run of false votes that nobody contradicts may only show that someone is
    looking for errors, so it counts as far as the voter has been checked, or has agreed both ways.
    """
    votes = np.einsum("vcsp->cvs", counts[..., POINTS:])
    lone, agreed, checked = votes[..., 0] + votes[..., 1]
    tested = checked + np.minimum(votes[AGREED, :, 0], votes[AGREED, :, 1]) + _BENEFIT_OF_DOUBT
    of_agreed = np.minimum(1, tested / (_ENOUGH_TESTED * np.maximum(checked + agreed, 1))) ** 2
    of_lone = (checked + of_agreed * agreed) / np.maximum(checked + agreed + lone, 1)
    return np.asarray(np.einsum("vcsp,cv->vsp", counts, [of_lone, of_agreed, np.ones(len(counts))]))


def step(traits: Floats, counts: Floats, grid: Floats, centre: Floats, community: Community) -> Floats:
    """Newton's step in a logistic regression of each voter's votes, `counts[voter, says, point]`."""
    chance, votes = expit(log_odds(traits, grid)), counts[:, 0] + counts[:, 1]
    surprise, information = counts[:, 1] - votes * chance, votes * chance * (1 - chance)
    # Not matrix products, whose rounding may depend on the number of threads.
    powers = np.array([grid**2, grid, np.ones(len(grid))])
    on_ability, on_both, on_lean = np.einsum("vp,kp->kv", information, powers)
    slope = np.einsum("vp,kp->vk", surprise, powers[1:])

    pull = _closeness(traits, centre, community) / np.square(community.variety)
    slope -= pull * (traits - centre)
    slope[:, 0] -= community.ballast * on_ability * (centre[0] - community.ability)
    slope[:, 1] -= on_lean * (community.anchor * traits[:, 1] + community.barrier * centre[1] ** 3)
    on_ability, on_lean = on_ability + pull[:, 0], (1 + community.anchor) * on_lean + pull[:, 1]
    step = np.column_stack([on_lean, on_ability]) * slope - on_both[:, None] * slope[:, ::-1]
    step /= (on_ability * on_lean - on_both**2)[:, None]
    return np.asarray(step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _LARGEST_STEP))


def centre_terms(traits: Floats, centre: Floats, community: Community) -> Floats:
    """Two weights and two products for each voter, in a mean where outliers count for less."""
    closeness = _closeness(traits, centre, community)
    return np.hstack([closeness, closeness * traits])


def centre_from(summed_terms: Floats, community: Community) -> Floats:
    founders = community.founders * np.array([community.ability, 0.0])
    return np.asarray((summed_terms[2:] + founders) / (summed_terms[:2] + community.founders))


def _closeness(traits: Floats, centre: Floats, community: Community) -> Floats:
    """The prior is hyperbolic: log-concave, with exponential tails. This is its pull beside a normal's."""
    return np.asarray(1 / np.sqrt(1 + ((traits - centre) / community.variety) ** 2))
