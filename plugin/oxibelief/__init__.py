"""Oxibelief says how likely each triple of an Oxigraph store is to be true."""

from typing import TYPE_CHECKING, Any

from oxibelief.errors import (
    ForbiddenError,
    InputError,
    LimitError,
    OxibeliefError,
    StoreError,
    StoreInUseError,
)

if TYPE_CHECKING:
    from oxibelief.knowledge_base import Ballot, KnowledgeBase

__all__ = [
    "Ballot",
    "ForbiddenError",
    "InputError",
    "KnowledgeBase",
    "LimitError",
    "OxibeliefError",
    "StoreError",
    "StoreInUseError",
]


def __getattr__(name: str) -> Any:
    # On demand, so that `oxibelief --help` does not wait for numpy.
    if name in ("Ballot", "KnowledgeBase"):
        from oxibelief import knowledge_base

        return getattr(knowledge_base, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
