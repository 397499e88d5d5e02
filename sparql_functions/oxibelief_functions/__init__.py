"""SPARQL functions that filter and rank by confidence, for pyoxigraph. They only read."""

from oxibelief_functions.functions import (
    CARRIED_CONFIDENCE,
    CARRIER_SCHEME,
    NEEDS_MODEL,
    SIGNATURES,
    aggregates,
    functions,
)
from oxibelief_functions.protocol import Beliefs, Reasoning, Record

__all__ = [
    "CARRIED_CONFIDENCE",
    "CARRIER_SCHEME",
    "NEEDS_MODEL",
    "SIGNATURES",
    "Beliefs",
    "Reasoning",
    "Record",
    "aggregates",
    "functions",
]
