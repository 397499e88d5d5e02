"""The rules and constraints that the user's graphs declare, as SPARQL text or in SWRL."""

from collections.abc import Mapping
from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.closure.rules import Rule
from oxibelief.errors import InputError, LimitError
from oxibelief.rdf.terms import short
from oxibelief.rdf.values import parse_value, text_of
from oxibelief.settings import Configuration
from oxibelief.sparql.rules import read_rules
from oxibelief.store.evidence import swrl
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.user_quads import GRAPH, PREDICATE, SUBJECT, Edit, UserQuads

_DECLARING = (*v.RULE_PROPERTIES, v.SWRL_BODY, v.SWRL_HEAD)
_SIGNS = (
    *(*v.RULE_PROPERTIES, v.STRENGTH, v.SETTINGS),
    *(*v.SWRL_PROPERTIES, v.SWRL_VARIABLE, v.SWRL_SAME, v.SWRL_DIFFERENT, v.FIRST, v.REST, v.INVERSE_OF),
)
_BATCH = 100_000


def may_change_rules(edited: Ids, quads: UserQuads, terms: Terms) -> bool:
    """Whether adding or removing these quads can change what `user_rules` gives."""
    is_sign = np.zeros(len(terms.named) + 1, np.bool_)  # the vocabulary has the lowest ids
    is_sign[terms.ids(*_SIGNS)] = True
    pieces = (edited[start : start + _BATCH] for start in range(0, len(edited), _BATCH))
    return any(is_sign.take(quads.rows.take(ids, axis=0), mode="clip").any() for ids in pieces)


def user_rules(quads: UserQuads, terms: Terms, configuration: Configuration) -> list[Rule]:
    """In an order that depends only on content. What is not valid is passed over, so that a store opens."""
    declared = DeclaredRules(quads, terms, configuration.prefixes)
    readings = declared.texts + (declared.swrl if applies_swrl(configuration) else [])
    return [
        rule._replace(strength=max(declared.strengths(reading.name), default=None))
        for reading in readings
        for rule in reading.rules
    ]


def applies_swrl(configuration: Configuration) -> bool:
    return configuration.settings.rules != "rdfs"


class Reading(NamedTuple):
    """What one text or SWRL rule says, or why it cannot be used."""

    name: str
    predicate: str
    value: str
    rules: list[Rule]
    error: InputError | LimitError | None = None

    @property
    def noun(self) -> str:
        return "constraint" if self.predicate == v.FORBID else "rule"


class DeclaredRules:
    """As the quads stand, or as they would after an edit."""

    def __init__(
        self, quads: UserQuads, terms: Terms, prefixes: Mapping[str, str], edit: Edit | None = None
    ) -> None:
        self._quads, self._terms, self._prefixes = quads, terms, prefixes
        self._alive = quads.alive
        if edit:
            self._alive = quads.alive.copy()
            self._alive[edit.removed], self._alive[edit.added] = False, True
        self._described: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def texts(self) -> list[Reading]:
        found = []
        for name, property_, value in self._declarations:
            if property_ in v.RULE_PROPERTIES:
                try:
                    rules = read_rules(name, property_, text_of(value), self._prefixes)
                    found.append(Reading(name, property_, value, rules))
                except (InputError, LimitError) as error:
                    found.append(Reading(name, property_, value, [], error))
        return found

    @cached_property
    def swrl(self) -> list[Reading]:
        """Those that are enabled."""
        found = []
        for name in sorted({name for name, part, _ in self._declarations if part not in v.RULE_PROPERTIES}):
            if swrl.is_enabled(name, self.describe):
                try:
                    found.append(Reading(name, v.SWRL_BODY, "", swrl.read_swrl(name, self.describe)))
                except (InputError, LimitError) as error:
                    found.append(Reading(name, v.SWRL_BODY, "", [], error))
        return found

    @cached_property
    def names(self) -> set[str]:
        return {name for name, _, _ in self._declarations}

    def strengths(self, name: str) -> list[float]:
        numbers = {parse_value(v.STRENGTH, value) for value in self.describe(name).get(v.STRENGTH, ())}
        return sorted(number for number in numbers if not isnan(number))

    def show(self, name: str) -> str:
        """A rule that is a blank node goes by its label."""
        labels = self.describe(name).get(v.LABEL, ()) if name.startswith("_:") else ()
        return short(next((label for label in labels if text_of(label)), name), self._prefixes)

    def describe(self, subject: str) -> Mapping[str, list[str]]:
        """Its values, by property."""
        if subject not in self._described:
            said = self._described[subject] = {}
            about = self._quads.about(np.array([self._terms.id_of(subject)], np.int32))
            for _, property_, value in self._triples(about):
                said.setdefault(property_, []).append(value)
        return self._described[subject]

    def living(self, ids: Ids) -> Ids:
        found: Ids = ids[self._alive[ids]]
        return found

    @cached_property
    def _declarations(self) -> list[tuple[str, ...]]:
        return self._triples(ids_where(is_among(self._quads.rows[:, PREDICATE], self._terms, *_DECLARING)))

    def _triples(self, ids: Ids) -> list[tuple[str, ...]]:
        rows = self._quads.rows[self.living(ids)]
        rows = rows[rows[:, GRAPH] != self._terms.named[v.SETTINGS], SUBJECT:GRAPH]
        return sorted({tuple(map(self._terms.text, row)) for row in rows.tolist()})
