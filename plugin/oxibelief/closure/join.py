"""Evaluates one rule, semi-naively: only matches that use something new, and each of them once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from oxibelief.arrays.derivations import NO_PREMISE
from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.closure.facts import Facts, Kind, Lexicon, Steps
from oxibelief.closure.rules import Pattern, Rule, is_variable


@dataclass(frozen=True)
class Round:
    statements: Table
    facts: Facts
    steps: Steps
    lexicon: Lexicon
    new_statements: Ids
    new_steps: Ids
    is_first: bool  # nothing held before
    most_matches: int


@dataclass(frozen=True)
class _Matches:
    """Partial matches of a rule: a term for each variable, and a statement for each premise, so far."""

    terms: dict[str, Ids]
    premises: dict[int, Ids]

    def __len__(self) -> int:
        return len(next(iter(self.premises.values())))

    def take(self, rows: Ids) -> "_Matches":
        return _Matches(
            {name: column.take(rows) for name, column in self.terms.items()},
            {position: column.take(rows) for position, column in self.premises.items()},
        )

    def where(self, keep: Flags) -> "_Matches":
        return self if keep.all() else self.take(ids_where(keep))

    def table(self, terms: tuple[str, ...], lexicon: Lexicon) -> Ids:
        rows = np.empty((len(self), len(terms)), np.int32)
        for column, term in enumerate(terms):
            rows[:, column] = self.terms[term] if is_variable(term) else lexicon.ids[term]
        return rows


def fire(rule: Rule, this: Round) -> Iterator[tuple[Ids, Ids]]:
    """The rule's new conclusions as triples, each with its row of premises."""
    last = len(rule.premises) - 1
    for new in [last] if this.is_first else range(last + 1):
        matches = _start(rule, new, this)
        while len(matches) and len(matches.premises) <= last:
            matches = _extend(matches, rule, new, this)
        if len(matches):
            yield _conclude(matches, rule, this.lexicon)


def _start(rule: Rule, new: int, this: Round) -> _Matches:
    ids = this.new_steps if rule.needs_step and new == 0 else this.new_statements
    for column, term in enumerate(rule.premises[new]):
        if not is_variable(term):
            ids = ids[this.statements.rows[:, column][ids] == this.lexicon.ids[term]]
    return _bind(_Matches({}, {}), rule.premises[new], new, ids, this.statements)


def _extend(matches: _Matches, rule: Rule, new: int, this: Round) -> _Matches:
    """Join the premise about which most is known."""

    def known(position: int) -> tuple[int, ...]:
        pattern = rule.premises[position]
        return tuple(at for at, term in enumerate(pattern) if not is_variable(term) or term in matches.terms)

    waiting = [position for position in range(len(rule.premises)) if position not in matches.premises]
    position = max(waiting, key=lambda position: len(known(position)))
    pattern, columns, statements = rule.premises[position], known(position), this.statements
    keys = matches.table(tuple(pattern[column] for column in columns), this.lexicon)
    if rule.needs_step and position == 0:
        owners, rows = _match(this.steps, columns, keys, this.most_matches)
        ids, present, is_new = this.steps.rows[:, 3][rows], this.facts.is_step, this.facts.newly_step
    else:
        owners, ids = _match(statements, columns, keys, this.most_matches)
        present, is_new = this.facts.holds, this.facts.newly_holds
    # A match belongs to the last of its premises that is new.
    keep = present[ids] & ~is_new[ids] if position > new else present[ids]
    return _bind(matches.take(owners[keep]), pattern, position, ids[keep], statements)


def _match(table: Table, columns: tuple[int, ...], keys: Ids, most: int) -> tuple[Ids, Ids]:
    if columns:
        return table.match(columns, keys, most)
    if len(keys) * len(table) > most:  # nothing is known of the premise, so every row goes with every key
        raise TooManyMatchesError
    owners, rows = np.indices((len(keys), len(table)), np.int32)
    return owners.ravel(), rows.ravel()


def _bind(matches: _Matches, pattern: Pattern, position: int, ids: Ids, statements: Table) -> _Matches:
    found: dict[str, Ids] = {}
    agree = np.ones(len(ids), np.bool_)
    for column, term in enumerate(pattern):
        if term in found:  # twice in this pattern
            agree &= found[term] == statements.rows[:, column][ids]
        elif is_variable(term) and term not in matches.terms:
            found[term] = statements.rows[:, column][ids]
    return _Matches(matches.terms | found, matches.premises | {position: ids}).where(agree)


def _conclude(matches: _Matches, rule: Rule, lexicon: Lexicon) -> tuple[Ids, Ids]:
    def value(term: str) -> Ids | int:
        return matches.terms[term] if is_variable(term) else lexicon.ids[term]

    subject, predicate, _ = rule.conclusion
    keep = np.ones(len(matches), np.bool_)
    keep &= (lexicon.kind[value(subject)] <= Kind.BLANK) & (lexicon.kind[value(predicate)] == Kind.IRI)
    for left, right in rule.unequal:
        keep &= value(left) != value(right)
    matches = matches.where(keep)
    premises = np.column_stack([matches.premises[position] for position in range(len(rule.premises))])
    # One statement can match two premises, as `rdfs:domain rdfs:domain rdf:Property` does. It counts once.
    for earlier, later in combinations(premises.T, 2):
        later[later == earlier] = NO_PREMISE
    return matches.table(rule.conclusion, lexicon), premises
