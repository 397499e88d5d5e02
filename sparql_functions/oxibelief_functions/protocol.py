"""All that the functions ask of a knowledge base. A statement's key is its 128-bit content hash."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Record(NamedTuple):
    confidence: float
    is_asserted: bool
    is_derived: bool
    true_votes: int
    false_votes: int


class Reliability(NamedTuple):
    overall: float
    on_true: float
    on_false: float


class Beliefs(Protocol):
    """Published results. Each method gives None for what it does not know."""

    def confidence(self, key: int) -> float | None: ...

    def record(self, key: int) -> Record | None: ...

    def reliability(self, user: str) -> Reliability | None: ...


class Reasoning(Protocol):
    """Questions that take the derivations to answer."""

    def all_hold(self, keys: Sequence[int]) -> float: ...

    def any_holds(self, keys: Sequence[int]) -> float: ...

    def review_value(self, key: int) -> float: ...
