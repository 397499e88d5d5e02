"""Whether chains have mixed, told from where each one was at two times."""

import math
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags
from oxibelief.inference.rules.batches import Bits, count_worlds
from oxibelief.inference.rules.lanes import BITS

_SIGNIFICANT = 4.5  # standard deviations, which one variable in 150,000 reaches by chance
_STUCK, _STUCK_HUB = 0.1, 0.75
_NEGLIGIBLE = 0.01  # a variance that leaves no error worth more sweeps


class Mixing(NamedTuple):
    """For each variable."""

    drifts: Flags  # more chains moved one way than chance allows (McNemar's test)
    lags: Flags  # over half of the chains' memory of where they were is left
    is_stuck: Flags  # and nearly all of it


def mixing(before: Bits, after: Bits, is_hub: Flags) -> Mixing:
    before, after = (bits.reshape(len(bits), math.prod(bits.shape[1:])) for bits in (before, after))
    rises, falls, chains = count_worlds(after & ~before), count_worlds(before & ~after), BITS * after.shape[1]
    share = count_worlds(after) / chains
    variance = share * (1 - share)
    # Chains that had forgotten where they were would differ with probability 2 × the variance.
    forgotten = np.where(
        variance > _NEGLIGIBLE, (rises + falls) / (2 * np.maximum(variance, _NEGLIGIBLE) * chains), 1
    )
    drifts = np.abs(rises - falls) > _SIGNIFICANT * np.sqrt(rises + falls)
    # Several hubs can be stuck together, in a way that shows only faintly in each.
    is_stuck = forgotten < np.where(is_hub, _STUCK_HUB, _STUCK)
    return Mixing(drifts, is_stuck | (forgotten < 0.5), is_stuck)
