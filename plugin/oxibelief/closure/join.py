"""Evaluates one rule, semi-naively: only matches that use something new, and each of them once."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.closure.delta import OBJECT, PREDICATE, Delta
from oxibelief.closure.facts import Facts, Lexicon, Steps
from oxibelief.closure.lists import Items
from oxibelief.closure.rules import Pattern, Rule, is_item, is_variable
from oxibelief.vocabulary import TYPE

MOST_AT_ONCE = 4_000_000  # partial matches; a larger join is done in parts
SAMPLED_FROM, _SAMPLE = 256, 64  # so many partial matches are worth a trial of which premise to join next
_FAR_FEWER = 4


class JoinTooLargeError(Exception):
    def __init__(self, matches: "Matches") -> None:
        self.matches = matches  # that could not be extended


@dataclass
class Relations:
    statements: Table
    facts: Facts
    steps: Steps
    items: Items
    lexicon: Lexicon
    most: int  # partial matches that may still be made


@dataclass(frozen=True)
class Matches:
    """Matches of some of a rule's premises: a term for each variable, and a row for each premise."""

    terms: dict[str, Ids]
    premises: dict[int, Ids]
    lexicon: Lexicon

    def __len__(self) -> int:
        return len(next(iter(self.premises.values())))

    def take(self, rows: Ids | slice) -> "Matches":
        return Matches(
            {name: column[rows] for name, column in self.terms.items()},
            {position: column[rows] for position, column in self.premises.items()},
            self.lexicon,
        )

    def where(self, keep: Flags) -> "Matches":
        return self if keep.all() else self.take(ids_where(keep))

    def value(self, term: str) -> Ids | int:
        if is_variable(term):
            return self.terms[term]
        return int(term[1:]) if term.startswith("#") else self.lexicon.ids[term]

    def table(self, terms: tuple[str, ...]) -> Ids:
        rows = np.empty((len(self), len(terms)), np.int32)
        for column, term in enumerate(terms):
            rows[:, column] = self.value(term)
        return rows


def matches_from(rule: Rule, start: int, delta: Delta, relations: Relations) -> Iterator[Matches]:
    """The matches with one of these statements as the premise `start`, and with nothing new after it."""
    pattern, rows = rule.premises[start], relations.statements.rows
    if not len(groups := _mentioned(rule, start, delta, relations)):
        return
    ids = delta.members(groups)
    for column in 0, OBJECT:
        if not is_variable(pattern[column]):
            ids = ids[rows[:, column][ids] == relations.lexicon.ids[pattern[column]]]
    if len(ids):
        first = _bind(Matches({}, {}, relations.lexicon), rule, start, ids, rows)
        yield from _completed(first, rule, start, relations, may_reorder=True)


def _mentioned(rule: Rule, start: int, delta: Delta, relations: Relations) -> Ids:
    """The groups whose property or class fits this premise, and has a row in each axiom that it joins."""
    predicate, examples, ids = rule.premises[start][PREDICATE], delta.examples, relations.lexicon.ids
    if is_variable(predicate):
        groups = np.arange(len(examples), dtype=np.int32)
    else:
        groups = ids_where(examples[:, PREDICATE] == ids[predicate])
    column, axioms = _axioms_about(rule, start)
    for position, columns in axioms:
        if not len(groups):
            break
        topic = Matches(
            {rule.premises[start][column]: examples[groups, column]}, {start: groups}, relations.lexicon
        )
        keys = topic.table(tuple(rule.premises[position][at] for at in columns))
        groups = groups[_table(rule, position, relations).find(keys, columns) >= 0]
    return groups


@lru_cache(maxsize=4096)
def _axioms_about(rule: Rule, start: int) -> tuple[int, list[tuple[int, tuple[int, ...]]]]:
    """Where a premise has its property or class, and the premises about that, with their known columns."""
    column = OBJECT if rule.premises[start][PREDICATE] == TYPE else PREDICATE
    topic = rule.premises[start][column]
    return column, [
        (position, _known((topic,), pattern))
        for position, pattern in enumerate(rule.premises)
        if is_variable(topic)
        and topic in pattern
        and position != start
        and not is_variable(pattern[PREDICATE])
    ]


def _completed(
    matches: Matches, rule: Rule, start: int, relations: Relations, may_reorder: bool
) -> Iterator[Matches]:
    while len(matches) and len(matches.premises) < len(rule.premises):
        position, *others = _best_known(rule, frozenset(matches.premises))
        if others and may_reorder and len(matches) >= SAMPLED_FROM:
            cheapest = _cheapest(matches, rule, [position, *others], relations)
            position, may_reorder = cheapest, cheapest == position
        try:
            matches = _extended(matches, rule, position, start, relations)
        except TooManyMatchesError:
            if len(matches) == 1 or relations.most < MOST_AT_ONCE:
                raise JoinTooLargeError(matches) from None
            for half in slice(len(matches) // 2), slice(len(matches) // 2, None):
                yield from _completed(matches.take(half), rule, start, relations, may_reorder)
            return
    if len(matches):
        yield matches


def _known(bound: Container[str], pattern: Pattern) -> tuple[int, ...]:
    return tuple(at for at, term in enumerate(pattern) if not is_variable(term) or term in bound)


@lru_cache(maxsize=4096)
def _best_known(rule: Rule, joined: frozenset[int]) -> list[int]:
    """The waiting premises about which most is known, in the rule's order, which has its axioms first."""
    bound = {term for position in joined for term in rule.premises[position] if is_variable(term)}
    merits = {
        position: (not bound.isdisjoint(pattern), len(_known(bound, pattern)))
        for position, pattern in enumerate(rule.premises)
        if position not in joined
    }
    best = max(merits.values())
    return [position for position, merit in merits.items() if merit == best]


def _cheapest(matches: Matches, rule: Rule, positions: list[int], relations: Relations) -> int:
    """The first, unless a sample shows another to multiply the matches far less.

    A class may be disjoint with a hundred others, while its members have three types each.
    """
    sample = matches.take(slice(None, None, len(matches) // _SAMPLE))

    def found(position: int) -> float:
        try:
            return len(_rows(sample, rule, position, relations, MOST_AT_ONCE)[0])
        except TooManyMatchesError:
            return np.inf

    first = found(positions[0])
    if first <= _FAR_FEWER * len(sample):
        return positions[0]
    fewest, position = min((found(position), position) for position in positions[1:])
    return position if _FAR_FEWER * fewest < first else positions[0]


def _table(rule: Rule, position: int, relations: Relations) -> Table:
    if is_item(rule.premises[position]):
        return relations.items
    return relations.steps if rule.needs_step and position == 0 else relations.statements


def _rows(matches: Matches, rule: Rule, position: int, relations: Relations, most: int) -> tuple[Ids, Ids]:
    pattern, table = rule.premises[position], _table(rule, position, relations)
    if columns := _known(matches.terms, pattern):
        return table.match(columns, matches.table(tuple(pattern[column] for column in columns)), most)
    if (
        len(matches) * len(table) > most
    ):  # nothing is known of the premise, so every row goes with every match
        raise TooManyMatchesError
    owners, rows = np.indices((len(matches), len(table)), np.int32)
    return owners.ravel(), rows.ravel()


def _extended(matches: Matches, rule: Rule, position: int, start: int, relations: Relations) -> Matches:
    most = relations.most if len(matches) == 1 else min(relations.most, MOST_AT_ONCE)
    (owners, ids), table, facts = (
        _rows(matches, rule, position, relations, most),
        _table(rule, position, relations),
        relations.facts,
    )
    relations.most -= len(ids)
    if table is relations.items:
        keep = relations.items.alive[ids]
    else:
        present, is_new = facts.holds, facts.newly_holds
        if table is relations.steps:
            ids, table, present, is_new = (
                table.rows[:, 3][ids],
                relations.statements,
                facts.is_step,
                facts.newly_step,
            )
        # A match belongs to the last of its premises that is new.
        keep = present[ids] & ~is_new[ids] if position > start else present[ids]
    return _bind(matches.take(owners[keep]), rule, position, ids[keep], table.rows)


def _bind(matches: Matches, rule: Rule, position: int, ids: Ids, rows: Ids) -> Matches:
    """Also applies each of the rule's conditions, as soon as its variables are bound."""
    found: dict[str, Ids] = {}
    keep = np.ones(len(ids), np.bool_)
    for column, term in enumerate(rule.premises[position]):
        if term in found:  # twice in this pattern
            keep &= found[term] == rows[:, column][ids]
        elif is_variable(term) and term not in matches.terms:
            found[term] = rows[:, column][ids]
    bound = Matches(matches.terms | found, matches.premises | {position: ids}, matches.lexicon)
    for pair in rule.unequal:
        is_decided = all(term in bound.terms or not is_variable(term) for term in pair)
        if is_decided and not (matches.premises and found.keys().isdisjoint(pair)):
            keep &= bound.value(pair[0]) != bound.value(pair[1])
    if rule.kind and rule.kind[0] in found:
        keep &= matches.lexicon.kind[found[rule.kind[0]]] == rule.kind[1]
    return bound.where(keep)
