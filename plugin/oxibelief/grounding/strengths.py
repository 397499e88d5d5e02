"""Derivations that can fail. Inference reads each as a hidden clause with one more premise: a variable."""

import numpy as np
from xxhash import xxh3_64_intdigest

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.grounding.axioms import Axioms, Given
from oxibelief.grounding.hidden import HiddenProgram, mixed


def rule_keys(closure: Closure) -> Words:
    return np.array([xxh3_64_intdigest(rule.name.encode()) for rule in closure.rules], np.uint64)


class Firings(Table):
    """By derivation."""

    variable = Column(np.int32)  # 0 if it always fires; no hidden atom is the first

    def __init__(self) -> None:
        super().__init__(width=0)

    def update(
        self,
        closure: Closure,
        change: ClosureChange,
        stronger: Ids,
        axioms: Axioms,
        given: Given,
        hidden: HiddenProgram,
    ) -> None:
        """`stronger` are the statements whose strength has changed."""
        derivations = closure.derivations
        self.size = len(derivations)
        stale = distinct(change.dropped, derivations.using(stronger))
        old = stale[self.variable[stale] > 0]
        hidden.clear(~old)
        self.remember(stale)
        self.variable[old] = 0

        ids = distinct(change.added, stale[derivations.alive[stale]])
        chance = given.rule_strengths()[derivations.rule[ids]]
        if axioms.has_strengths:
            owners, premises = derivations.premises_of(ids)
            at = ids_where(axioms.strength[premises] < 1)
            at = at[~np.array([rule.rewords for rule in closure.rules])[derivations.rule[ids[owners[at]]]]]
            np.multiply.at(chance, owners[at], axioms.strength[premises[at]])
        if len(ids := ids[chance < 1]):
            variables = self.variable[ids] = hidden.name(
                _binding_keys(closure, ids, given), chance[chance < 1]
            )
            counts, premises = derivations.count[ids], derivations.premises_of(ids)[1]
            hidden.add_clauses(
                ~ids, derivations.conclusion[ids], counts + 1, np.insert(premises, counts.cumsum(), variables)
            )


def premise_keys(table: Derivations, ids: Ids, key: Words) -> Words:
    """One for each row's premises, in their order."""
    owners, premises = table.premises_of(ids)
    places = np.arange(len(owners)) - (table.count[ids].cumsum() - table.count[ids])[owners]
    keys = np.zeros(len(ids), np.uint64)
    np.add.at(keys, owners, mixed(key[premises], places.astype(np.uint64)))
    return keys


def _binding_keys(closure: Closure, ids: Ids, given: Given) -> Words:
    """The conclusions of one binding share a key. Bindings that only repeat other premises do not."""
    rules = closure.derivations.rule[ids]
    keys = mixed(rule_keys(closure)[rules], premise_keys(closure.derivations, ids, given.key))
    order = np.lexsort((given.key[closure.derivations.conclusion[ids]], keys, rules))
    is_first = np.append(True, (np.diff(keys[order]) != 0) | (np.diff(rules[order]) != 0))
    place = np.arange(len(ids))
    repeats = np.empty(len(ids), np.uint64)
    repeats[order] = place - np.maximum.accumulate(place * is_first)
    return mixed(keys, repeats)
