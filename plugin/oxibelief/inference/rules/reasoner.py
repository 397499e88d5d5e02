"""What the engine calls."""

from typing import NamedTuple

from oxibelief.arrays.types import Ids
from oxibelief.inference.chances import Chances
from oxibelief.inference.problem import Problem
from oxibelief.inference.rules.plain import PlainRegion as Region

__all__ = ["Breakdown", "Reasoner", "Region"]


class Breakdown(NamedTuple):
    forward: float  # the probability from its own coin and its proofs
    from_consequences: float  # log-odds
    exception: float  # the posterior of being an exception


class Reasoner:
    def __init__(self, plain: bool) -> None:
        self._plain = plain

    def focus(self, problem: Problem, chances: Chances, changed: Ids | None) -> Region:
        return Region(problem, chances)
