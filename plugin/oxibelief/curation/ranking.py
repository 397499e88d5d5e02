"""The first few of many, without sorting them all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import Ids


def ranked(ids: Ids, merit: NDArray[Any], count: int) -> Ids:
    """The `count` ids of highest merit, in that order. Ties keep their order, so that pages fit together."""
    if 0 < count < len(ids):
        least = np.partition(merit, -count)[-count]
        chosen = merit > least
        chosen[np.flatnonzero(merit == least)[: count - np.count_nonzero(chosen)]] = True
        ids, merit = ids[chosen], merit[chosen]
    return ids[np.argsort(-merit, kind="stable")[:count]]
