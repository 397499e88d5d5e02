"""Log-odds that stay finite, so that hard evidence adds and subtracts like any other."""

import numpy as np
from scipy.special import logit

from oxibelief.arrays.types import Floats

VERDICT = 1e6  # outweighs any number of votes
CERTAIN = 1e8  # a chance of 0 or 1, which outweighs verdicts
DECIDED = 12.0  # beyond this no change shows in six decimals


def log_odds_of(chance: Floats) -> Floats:
    odds: Floats = logit(chance)
    return np.minimum(np.maximum(odds, -CERTAIN), CERTAIN)


def weight_odds(weight: Floats) -> Floats:
    return np.minimum(np.maximum(weight, -VERDICT), VERDICT)
