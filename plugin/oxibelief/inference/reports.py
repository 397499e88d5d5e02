"""What the engine tells its callers."""

from typing import NamedTuple

from oxibelief.arrays.types import Ids


class Moved(NamedTuple):
    """The ids whose confidence, or reliability, may differ after an update."""

    statements: Ids
    voters: Ids


class Convergence(NamedTuple):
    converged: bool
    iterations: int
    residual: float  # the largest change of a confidence in the last iteration
