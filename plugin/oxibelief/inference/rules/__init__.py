"""Inference under the rules: from each statement's chances and evidence to its confidence."""

from oxibelief.inference.rules.reasoner import Breakdown, Reasoner, Region

__all__ = ["Breakdown", "Reasoner", "Region"]
