"""Discounts the votes that may only show what a voter chose to judge.

A run of false votes that nobody contradicts may come from someone who is looking for errors. So unanimous
votes count as far as the voter has been checked, or has agreed with others both ways, and a vote that is
alone on its statement counts as far as the voter's other votes do. Without this, someone who only
flags errors is taken to say false of everything, and is not believed.
"""

import numpy as np

from oxibelief.arrays.types import Floats
from oxibelief.inference.voters.factors.latent_trait import POINTS
from oxibelief.inference.voters.votes import UNANIMOUS

_ENOUGH_TESTED = 0.125  # the share of a voter's votes that, if tested, vouches for the rest
_BENEFIT_OF_DOUBT = 0.5  # in tested votes; saves 0.004 bits at two votes a statement


def discounted(counts: Floats) -> Floats:
    """Sum expected counts, by [voter, agreement class, says, cell], over the classes."""
    votes = np.einsum("vcsp->cvs", counts[..., POINTS:])
    single, unanimous, checked = votes[..., 0] + votes[..., 1]
    tested = checked + np.minimum(votes[UNANIMOUS, :, 0], votes[UNANIMOUS, :, 1]) + _BENEFIT_OF_DOUBT
    # Squared, so that 20 statements flagged by the same two people fall to 0.26, and not only to 0.37.
    of_unanimous = np.minimum(1, tested / (_ENOUGH_TESTED * np.maximum(checked + unanimous, 1))) ** 2
    of_single = (checked + of_unanimous * unanimous) / np.maximum(checked + unanimous + single, 1)
    return np.asarray(np.einsum("vcsp,cv->vsp", counts, [of_single, of_unanimous, np.ones(len(counts))]))
