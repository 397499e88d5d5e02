"""Sums over the whole graph, for code that may see only a part of it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oxibelief.arrays.types import Ids, distinct


class Peers:
    """One store has none. Partitions must all make the same calls, in the same order."""

    def total(self, values: ArrayLike) -> NDArray[Any]:
        return np.asarray(values)

    def union(self, ids: Ids) -> Ids:
        """Sorted. The ids must mean the same everywhere, as those of voters and of claimed properties do."""
        return distinct(ids)

    def any(self, flags: ArrayLike) -> bool:
        return bool(self.total(np.count_nonzero(flags)))
