"""Replacing stretches of a query's text."""

from collections.abc import Iterable
from typing import TypeAlias

Splice: TypeAlias = tuple[int, int, str]  # the text between two offsets, and what replaces it


def spliced(text: str, splices: Iterable[Splice]) -> str:
    pieces, done = [], 0
    for start, end, replacement in sorted(splices):
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])
