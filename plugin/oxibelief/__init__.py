"""Oxibelief says how likely each triple of an Oxigraph store is to be true."""

from importlib import import_module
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
    from oxibelief.cluster import batch
    from oxibelief.curation.frames import to_frame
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
    "batch",
    "to_frame",
]

# So that `oxibelief --help` does not wait for numpy.
_ON_DEMAND = {
    "Ballot": "knowledge_base",
    "KnowledgeBase": "knowledge_base",
    "batch": "cluster",
    "to_frame": "curation.frames",
}


def __getattr__(name: str) -> Any:
    if name in _ON_DEMAND:
        return getattr(import_module(f"{__name__}.{_ON_DEMAND[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
