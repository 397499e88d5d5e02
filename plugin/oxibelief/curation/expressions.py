"""Blank class expressions and lists in words, after OWL's Manchester syntax."""

from collections.abc import Callable

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.closure.facts import Kind
from oxibelief.curation.axioms import owl_ids
from oxibelief.grounding.axiom_forms import CONSTRUCTORS
from oxibelief.rdf.terms import to_term
from oxibelief.store.tables import Tables

_MOST_TERMS = 16  # in one expression. It also ends one that contains itself

_JOINERS = {
    "intersectionOf": " and ",
    "unionOf": " or ",
    "oneOf": ", ",
    "members": ", ",
    "distinctMembers": ", ",
}
_PREFIXES = {"complementOf": "not", "inverseOf": "inverse"}
_QUANTIFIERS = {"someValuesFrom": "some", "allValuesFrom": "only", "hasValue": "value"}
_BOUNDS = {
    "cardinality": "exactly",
    "qualifiedCardinality": "exactly",
    "minCardinality": "min",
    "minQualifiedCardinality": "min",
    "maxCardinality": "max",
    "maxQualifiedCardinality": "max",
}
_DENIED = ("sourceIndividual", "assertionProperty", "targetIndividual", "targetValue")


class Expressions:
    """`spell` words the terms in an expression that are no expressions themselves."""

    def __init__(self, tables: Tables, spell: Callable[[str], str]) -> None:
        self._tables, self._spell, self._room = tables, spell, 0
        self._names = (*CONSTRUCTORS, "first", "rest")
        self._predicates = np.append(owl_ids(tables, *CONSTRUCTORS), tables.terms.ids(v.FIRST, v.REST))

    def of(self, node: int) -> str | None:
        """In brackets. None for a node that is no expression."""
        self._room = _MOST_TERMS
        return self._expression(node)

    def _expression(self, node: int) -> str | None:
        parts = self._parts(node)
        if "first" in parts:
            return f"({self._members(node, ', ')})"
        for name, part in parts.items():
            if name in _JOINERS:
                members = self._members(part, _JOINERS[name])
                return f"{{{members}}}" if name == "oneOf" else f"({members})"
            if name in _PREFIXES:
                return f"({_PREFIXES[name]} {self._term(part)})"
            if name in _DENIED:
                return f"(not {' '.join(self._term(parts[each]) for each in _DENIED if each in parts)})"
            if "onProperty" in parts and (name in _QUANTIFIERS or name in _BOUNDS or name == "hasSelf"):
                return f"({self._term(parts['onProperty'])} {self._restriction(name, parts)})"
        return None

    def _restriction(self, name: str, parts: dict[str, int]) -> str:
        if name in _QUANTIFIERS:
            return f"{_QUANTIFIERS[name]} {self._term(parts[name])}"
        if name not in _BOUNDS:
            return "Self"
        fillers = [self._term(parts[each]) for each in ("onClass", "onDataRange") if each in parts]
        bound = getattr(to_term(self._tables.terms.text(parts[name])), "value", "?")
        return " ".join([_BOUNDS[name], bound, *fillers])

    def _members(self, cell: int, joiner: str) -> str:
        members = []
        while "first" in (parts := self._parts(cell)):
            members.append(self._term(parts["first"]))
            if self._room < 0 or "rest" not in parts:
                break
            cell = parts["rest"]
        return joiner.join(members)

    def _term(self, term: int) -> str:
        self._room -= 1
        if self._room < 0:
            return "…"
        is_blank = self._tables.terms.kind[term] == Kind.BLANK
        return (is_blank and self._expression(term)) or self._spell(self._tables.terms.text(term))

    def _parts(self, node: int) -> dict[str, int]:
        statements = self._tables.statements
        keys = np.column_stack([np.full(len(self._predicates), node), self._predicates])
        places, found = statements.match((0, 1), keys)
        return {
            self._names[place]: int(statements.rows[statement, 2])
            for place, statement in zip(places.tolist(), found.tolist(), strict=True)
            if self._tables.asserted[statement]
        }
