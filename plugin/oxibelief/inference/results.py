"""What the engine tells its callers."""

from typing import NamedTuple

from oxibelief.arrays.types import Ids
from oxibelief.inference.methods import Method


class Moved(NamedTuple):
    """The ids whose confidence, or reliability, may differ after an update."""

    statements: Ids
    voters: Ids


class Convergence(NamedTuple):
    converged: bool
    iterations: int
    residual: float  # the largest change of a confidence or a learned quantity in the last iteration


class Share(NamedTuple):
    """One voter's or source's part in a confidence."""

    voter: int  # -1 for all the silent sources, where they are many
    says_true: bool
    amount: float  # 1, or the number of silent sources
    weight: float  # log-odds
    is_implicit: bool  # cast by a source's claims or silence
    score: float | None = None


class PriorTerm(NamedTuple):
    """What was learned from statements that have something in common with one."""

    kind: str  # a `learning.terms.Kind`
    number: int  # for a property, a graph or a score, its term
    weight: float  # log-odds


class Breakdown(NamedTuple):
    """The log-odds of `forward`, plus the shares, `belief` and `from_consequences`, are the confidence's.

    A verdict overrides them all.
    """

    own: float  # the probability of holding in its own right, apart from the sources' shares
    terms: list[PriorTerm]
    forward: float  # the probability once its proofs are added
    exception: float  # the posterior of being an exception, so that its proofs do not make it hold
    shares: list[Share]
    belief: float  # log-odds
    verdict: bool | None
    from_consequences: float  # log-odds
    method: Method
    standard_error: float | None  # of a sampled confidence
