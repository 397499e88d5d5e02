"""A rate's denominator covers the whole graph, of which a closure may be only a part."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags, Floats, Ids


class Unclashing(NamedTuple):
    """Statements outside the closure. None of them leads to a clash."""

    of_axiom: Ids  # by statement, those that it concludes from premises that stand
    of_rule: Mapping[str, int]  # the same for a user's rule, by its name
    of_topic: Ids  # by statement, those with its property or, for rdf:type, its class


class Outside:
    """Nothing is outside one store."""

    def conclusions(self, keys: Ids) -> Floats:
        """How many each axiom or rule has there."""
        return np.zeros(len(keys))

    def unclashing(self, stands: Flags) -> Unclashing:
        none = np.zeros(len(stands), np.int32)
        return Unclashing(none, {}, none)
