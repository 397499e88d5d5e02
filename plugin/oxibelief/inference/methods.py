"""The ways that a confidence can be found."""

from enum import StrEnum


class Method(StrEnum):
    EXACT = "exact"  # from one decision diagram
    MESSAGES = "messages"  # between clusters that form a tree, which is exact too
    SAMPLING = "sampling"
    PLAIN = "plain"  # the paper's expectation propagation
