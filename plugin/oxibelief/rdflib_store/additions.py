"""Added triples wait here, so that parsing a file is one change."""

import warnings
from collections.abc import Iterable
from math import isnan

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.knowledge_base import KnowledgeBase
from oxibelief.rdf.change import Change
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.terms import short
from oxibelief.rdf.values import parse_value
from oxibelief.store.checks import refuse_computed_graphs

_EVIDENCE = (*v.FEEDBACK_PROPERTIES, v.SCORE, v.PRIOR, v.STRENGTH, v.AT, v.BY)

# Enough to find three refused quads among a million, by halving.
_MOST_REFUSALS = 64


class Additions:
    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._waiting: list[QuadText] = []

    def add(self, quad: QuadText) -> None:
        """What is wrong with a quad by itself is raised now."""
        _, predicate, object_, graph = quad
        if v.is_computed(graph):
            refuse_computed_graphs(Change(add=Quads.of([quad])))
        if predicate in _EVIDENCE and graph != v.SETTINGS and isnan(parse_value(predicate, object_)):
            raise InputError(f"{short(object_, v.PREFIXES)} is not a valid {short(predicate, v.PREFIXES)}")
        self._waiting.append(quad)

    def write(self) -> None:
        """What the knowledge base refuses is left out and raised. After any other failure, all wait."""
        if not self._waiting:
            return
        with self._kb.lock:
            count, parts = len(self._waiting), [self._waiting[:]]
            notes: list[str] = []
            refusals: list[InputError | LimitError] = []
            left_out = 0
            while parts and len(refusals) < _MOST_REFUSALS:
                part = parts.pop()
                try:
                    notes += self._kb.apply(Change(add=Quads.of(part))).notes if part else []
                except (InputError, LimitError) as error:
                    refusals.append(error)
                    half = len(part) // 2
                    parts += [part[half:], part[:half]] if half else []
                    left_out += not half
            del self._waiting[:count]
        warn(dict.fromkeys(notes))
        if left_out := left_out + sum(map(len, parts)):
            last = refusals[-1]
            raise type(last)(f"{last}. Of {count:,} added triples, {left_out:,} had to be left out")


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
