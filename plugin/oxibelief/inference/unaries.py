"""What the engine hands to the rules: each atom's priors, and the evidence on it."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags, Floats, Ids


class Unaries(NamedTuple):
    """The unary terms, by atom. The engine rewrites those of `judged` statements between sweeps."""

    own: Floats  # the prior of holding in its own right
    exception: Floats  # the prior that its derivations do not make it hold
    weight: Floats  # the log-odds of all evidence on the statement itself; infinite for a verdict
    judged: Flags  # has any evidence, so that `weight` and the two priors may still change
    potential: Floats  # the log-odds of constraints, which no sweep changes

    def evidence(self, atoms: Ids | slice) -> Floats:
        return np.where(self.judged[atoms], self.weight[atoms], 0) + self.potential[atoms]
