"""Constraints as evidence: each violation multiplies a world's weight by ε = 1 − strength.

A set of statements that matches is one hidden atom, of weight log ε. For k values of which n are allowed,

    ε^max(k − n, 0) = ε^k / ε^min(k, n).

So each value weighs log ε, and n hidden atoms, "at least j of the values hold", each weigh −log ε. That is a
clause for each value where n is 1, and 2n for each otherwise.
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.closure.facts import Lexicon
from oxibelief.grounding.axioms import Axioms, Given
from oxibelief.grounding.hidden import HiddenProgram, mixed
from oxibelief.grounding.identity import identities, joined_to, number
from oxibelief.grounding.strengths import rule_keys

DEFAULT_STRENGTH = 0.99
_LEAST_WEIGHT = 1e-9  # for a strength of 1, so that verdicts on both sides can still be met
NO_CLASH = -1


class Setting(NamedTuple):
    closure: Closure
    axioms: Axioms
    given: Given
    hidden: HiddenProgram
    lexicon: Lexicon


class Clashes(Table):
    """By match of a constraint."""

    atom = Column(
        np.int32, NO_CLASH
    )  # shared by the matches of one set, or of one group with too many values
    allowed = Column(np.int32)
    value = Column(np.int32)  # the same for values that are one
    strength = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=0)

    def update(
        self, setting: Setting, change: ClosureChange, revised: Ids, links: Ids, relinked: Ids
    ) -> None:
        """`revised` statements have another strength or certainty. `links` are the rows of terms that are the
        same, and the `relinked` terms have gained or lost one."""
        matches, rules = setting.closure.matches, setting.closure.rules
        self.size = len(matches)
        stale = distinct(change.matched, change.unmatched, matches.using(revised))
        if len(relinked) and len(matches):
            ends = distinct(links, relinked)
            fellows = ends[np.isin(joined_to(ends, links), joined_to(relinked, links))]
            stale = distinct(stale, ids_where(matches.alive & np.isin(matches.value, fellows)))
        if not len(stale):
            return
        is_counted = np.array([rule.counted is not None for rule in rules])
        sets, groups = stale[~is_counted[matches.rule[stale]]], stale[is_counted[matches.rule[stale]]]
        if len(sets):
            near = distinct(sets, matches.using(distinct(matches.last_premises(sets))))
            near = near[~is_counted[matches.rule[near]]]
            self._ground_sets(setting, *self._renew(setting, near, _set_keys(setting, near), sets))
        if len(groups):
            near = distinct(groups, matches.concluding(distinct(matches.conclusion[groups])))
            near = near[is_counted[matches.rule[near]]]
            self._ground_groups(
                setting, *self._renew(setting, near, _group_keys(setting, near), groups), links
            )

    def _renew(self, setting: Setting, near: Ids, keys: Words, stale: Ids) -> tuple[Ids, Words]:
        """Forget the clashes of the stale matches. Returns all their living matches, and each one's key."""
        concerned = np.isin(keys, keys[near.searchsorted(stale)]) if len(stale) < len(near) else slice(None)
        near, keys = near[concerned], keys[concerned]
        setting.hidden.clear(distinct(self.atom[near][self.atom[near] != NO_CLASH]))
        self.remember(near)
        self.atom[near], alive = NO_CLASH, setting.closure.matches.alive[near]
        self.strength[near] = _strengths(setting, near)
        return near[alive], keys[alive]

    def _ground_sets(self, setting: Setting, ids: Ids, keys: Words) -> None:
        matches, hidden = setting.closure.matches, setting.hidden
        atoms = self.atom[ids] = hidden.name(keys)
        hidden.add_clauses(atoms, atoms, *_distinct_premises(setting, ids))
        self.allowed[ids], self.value[ids] = 0, matches.value[ids]
        order = np.lexsort((self.strength[ids], atoms))
        strongest = order[np.append(np.diff(atoms[order]) != 0, True)[: len(order)]]
        hidden.weigh(atoms[strongest], atoms[strongest], _weights(self.strength[ids[strongest]]))

    def _ground_groups(self, setting: Setting, ids: Ids, keys: Words, links: Ids) -> None:
        matches, hidden, given = setting.closure.matches, setting.hidden, setting.given
        self.allowed[ids], self.value[ids] = _allowed(setting, ids), matches.value[ids]
        group = np.unique(keys, return_inverse=True)[1].astype(np.int32)
        crowded = np.bincount(group)[group] > self.allowed[ids]
        ids, keys, group = ids[crowded], keys[crowded], group[crowded]
        self.value[ids] = identities(matches.value[ids], links, setting.lexicon.kind, given.term_text)
        values = Table(width=2)
        value = values.intern(np.column_stack([group, self.value[ids]]))
        crowded = np.bincount(values.rows[:, 0])[group] > self.allowed[ids]
        ids, keys, value = ids[crowded], keys[crowded], value[crowded]
        if not len(ids):
            return
        owners = self.atom[ids] = hidden.name(keys)

        # One atom for each value. If only the statement that gives it is in doubt, that statement serves.
        at, premises = matches.premises_of(ids)
        atoms = matches.last_premises(ids)
        in_doubt = (
            np.bincount(at, ~setting.axioms.is_certain[premises] & (premises != atoms[at]), len(ids)) > 0
        )
        own = ids_where(in_doubt | (np.bincount(value)[value] > 1))
        names = np.zeros(len(values), np.uint64)
        np.maximum.at(names, value[own], given.term_key[matches.value[ids[own]]])
        atoms[own] = hidden.name(mixed(keys[own], names[value[own]]))
        hidden.add_clauses(owners[own], atoms[own], *_distinct_premises(setting, ids[own]))

        first = np.unique(value, return_index=True)[1]
        first = first[np.lexsort((given.term_key[matches.value[ids[first]]], owners[first]))]
        ids, keys, owners, atoms = ids[first], keys[first], owners[first], atoms[first]
        weights, allowed = _weights(self.strength[ids]), self.allowed[ids]
        hidden.weigh(owners, atoms, weights)
        some, starts = ids_where(allowed > 0), ids_where(np.diff(owners, prepend=-1) != 0)
        hidden.add_clauses(owners[some], owners[some], np.ones(len(some), np.int32), atoms[some])
        heads = starts[allowed[starts] > 0]
        hidden.weigh(owners[heads], owners[heads], -weights[heads])
        for start, stop in zip(
            starts[allowed[starts] > 1], np.append(starts[1:], len(ids))[allowed[starts] > 1], strict=True
        ):
            _count(hidden, owners[start], keys[start], atoms[start:stop], allowed[start], weights[start])


def _count(hidden: HiddenProgram, owner: int, key: int, values: Ids, allowed: int, weight: float) -> None:
    """The atoms "at least j of the first i values hold", of which the last weigh against the values."""
    fewer, places = NO_IDS, np.arange(len(values), dtype=np.uint64)
    for least in range(1, allowed + 1):
        atoms, mine = hidden.name(mixed(key, least, places)), np.full(len(values), owner, np.int32)
        ones = np.ones(len(values), np.int32)
        hidden.add_clauses(mine[1:], atoms[1:], ones[1:], atoms[:-1])
        if least == 1:
            hidden.add_clauses(mine, atoms, ones, values)
        else:
            hidden.add_clauses(
                mine[1:], atoms[1:], 2 * ones[1:], np.column_stack([values[1:], fewer[:-1]]).ravel()
            )
            hidden.weigh(mine[:1], atoms[-1:], np.array([-weight]))
        fewer = atoms


def _weights(strengths: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(1 - strengths, _LEAST_WEIGHT)))


def _is_axiom(setting: Setting, ids: Ids) -> tuple[Ids, Ids, Flags]:
    """Each premise of these matches: its match's position, itself, and whether it is part of the axiom."""
    matches = setting.closure.matches
    owners, premises = matches.premises_of(ids)
    axioms = np.array([rule.axioms for rule in setting.closure.rules])[matches.rule[ids]]
    starts = matches.count[ids].cumsum() - matches.count[ids]
    return owners, premises, np.arange(len(owners)) < (starts + axioms)[owners]


def _strengths(setting: Setting, ids: Ids) -> Floats:
    closure = setting.closure
    strengths = np.array([np.nan if rule.strength is None else rule.strength for rule in closure.rules])[
        closure.matches.rule[ids]
    ]
    if setting.axioms.has_strengths:
        owners, premises, is_axiom = _is_axiom(setting, ids)
        np.fmax.at(strengths, owners[is_axiom], setting.axioms.strength[premises[is_axiom]])
    return np.asarray(np.nan_to_num(strengths, nan=DEFAULT_STRENGTH))


def _distinct_premises(setting: Setting, ids: Ids) -> tuple[Ids, Ids]:
    """How many each match has, and they."""
    pairs = Table(width=2)
    pairs.intern(np.column_stack(setting.closure.matches.premises_of(ids)))
    return np.bincount(pairs.rows[:, 0], minlength=len(ids)).astype(np.int32), pairs.rows[:, 1]


def _set_keys(setting: Setting, ids: Ids) -> Words:
    """The same for the same constraint on the same statements, whichever way its axiom is stated."""
    (owners, premises, is_axiom), pairs = _is_axiom(setting, ids), Table(width=2)
    pairs.intern(np.column_stack([owners, premises])[~is_axiom])
    keys = np.zeros(len(ids), np.uint64)
    np.add.at(keys, pairs.rows[:, 0], setting.given.key[pairs.rows[:, 1]])
    return mixed(rule_keys(setting.closure)[setting.closure.matches.rule[ids]], keys)


def _group_keys(setting: Setting, ids: Ids) -> Words:
    matches, given = setting.closure.matches, setting.given
    keys = mixed(given.key[matches.first_premises(ids)], given.term_key[matches.conclusion[ids]])
    co_owners = np.array([rule.co_owners for rule in setting.closure.rules])[matches.rule[ids]]
    for back in range(1, co_owners.max(initial=0) + 1):
        at = ids_where(co_owners >= back)
        subjects, _, objects = setting.closure.statements.rows[matches.last_premises(ids[at], back)].T
        owners = np.where(subjects == matches.value[ids[at]], objects, subjects)
        keys[at] = mixed(keys[at], given.term_key[owners])
    return keys


def _allowed(setting: Setting, ids: Ids) -> Ids:
    """The number that is its axiom's object, or else one."""
    closure = setting.closure
    bounds = closure.statements.rows[:, 2][closure.matches.first_premises(ids)]
    terms = distinct(bounds)
    is_literal = (setting.given.term_text(term).startswith('"') for term in terms.tolist())
    amounts = [
        number(setting.given.term_text(term)) if literal else 1
        for term, literal in zip(terms.tolist(), is_literal, strict=True)
    ]
    # A bound that is no count allows anything.
    counts = [
        min(int(amount), 2**31 - 1) if amount is not None and amount >= 0 else 2**31 - 1 for amount in amounts
    ]
    found: Ids = np.array(counts, np.int32)[terms.searchsorted(bounds)]
    return found
