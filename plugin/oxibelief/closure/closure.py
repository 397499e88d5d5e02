"""Keeps the closure, its derivations and the matches of constraints current.

A first build is an update of the empty closure.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import NO_PREMISE, Derivations
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.closure.delta import Delta
from oxibelief.closure.facts import Facts, Kind, Lexicon, Steps
from oxibelief.closure.join import JoinTooLargeError, Matches, Relations, matches_from
from oxibelief.closure.lists import Items
from oxibelief.closure.rules import RDFS, TRANSITIVITY, Rule, Step, is_item
from oxibelief.vocabulary import SUBPROPERTY_OF

_PARTIAL_MATCHES = 40  # that may be tried, for each derivation that is allowed
_EXAMPLES = 1000


class ClosureTooLargeError(Exception):
    """Leaves the closure half made, for a savepoint to roll back."""

    def __init__(self, rule: Rule, premises: Ids) -> None:
        self.rule = rule  # which made most of the derivations, or was too much to join
        self.premises = premises  # of some of those


class ConstraintMatches(Derivations):
    """Every premise is listed. For a cardinality, the conclusion is the term that has the value."""

    value = Column(np.int32)


class ClosureChange(NamedTuple):
    statements: Ids  # whose presence or derivations may have changed
    added: Ids  # derivations
    dropped: Ids
    matched: Ids  # matches of constraints
    unmatched: Ids


class Closure:
    def __init__(self, rules: Sequence[Rule] = RDFS, statements: Table | None = None) -> None:
        """`statements` gives triples their ids. Others may number triples there too, and no row changes."""
        self.rules = list(rules)  # by number; some may no longer apply
        self.statements = Table(width=3) if statements is None else statements
        self.facts = Facts()
        self.derivations = Derivations()
        self.matches = ConstraintMatches()
        self.asserted_count = 0
        self.statement_count = 0
        self.derivation_count = 0
        self.match_count = 0
        self._active = list(range(len(self.rules)))
        self._steps, self._items = Steps(), Items()
        self._linear = True
        self._used: frozenset[str] = frozenset()  # the rules' constants that some statement has had

    def update(
        self,
        ids: Ids,
        asserted: Flags,
        voted_on: Flags,
        lexicon: Lexicon,
        *,
        linear: bool,
        most: int,
        rules: Sequence[Rule] | None = None,
        items: Ids | None = None,
        elsewhere: Ids = NO_IDS,
    ) -> ClosureChange:
        """Set which of these distinct statements are asserted and voted on, and follow the consequences.

        Without `linear` every statement is a step, as in the paper. `most` limits the derivations. `rules`
        and the lists' `items` replace those before, unless they are None. The statements in `elsewhere` hold
        by proofs that another partition has.
        """
        facts, first_new, first_match = self.facts, len(self.derivations), len(self.matches)
        facts.size = len(self.statements)
        was_asserted, was_voted_on = facts.asserted[ids], facts.voted_on[ids]
        self.asserted_count += int(asserted.sum()) - int(was_asserted.sum())
        reformed = ids_where(facts.holds) if linear != self._linear else NO_IDS
        new_rules, old_rules = self._replace_rules(rules)
        lists = NO_IDS if items is None else self._items.replace(items)
        axioms = self.statements.match((2,), lists if self.statement_count else NO_IDS)[1]
        withdrawn, unmatched = (
            self._withdraw(table, old_rules, axioms) for table in (self.derivations, self.matches)
        )

        self._linear |= linear
        facts.remember(ids)
        facts.asserted[ids], facts.voted_on[ids] = asserted & was_asserted, voted_on & was_voted_on
        weakened = ids[(was_asserted & ~asserted) | (was_voted_on & ~voted_on)]
        dropped, lost = self._retract(
            distinct(weakened, reformed, self.derivations.conclusion[withdrawn]), lexicon
        )
        dropped = distinct(dropped, withdrawn)
        unmatched = distinct(unmatched, _drop(self.matches, distinct(self.matches.using(lost))))
        self.derivation_count -= len(dropped)
        self.match_count -= len(unmatched)

        self._linear = linear
        facts.asserted[ids], facts.voted_on[ids] = asserted, voted_on
        present = distinct(ids[asserted | facts.holds[ids]], reformed[facts.holds[reformed]], elsewhere)
        relations = Relations(
            self.statements, facts, self._steps, self._items, lexicon, _PARTIAL_MATCHES * (most + 1)
        )
        self._catch_up(new_rules, axioms, relations, most)
        self._saturate(present, first_new, relations, most)

        added = np.arange(first_new, len(self.derivations), dtype=np.int32)
        conclusion, flipped = self.derivations.conclusion, ids[asserted != was_asserted]
        changed = distinct(flipped, lost, conclusion[added], conclusion[dropped])
        return ClosureChange(
            changed, added, dropped, np.arange(first_match, len(self.matches), dtype=np.int32), unmatched
        )

    def _replace_rules(self, rules: Sequence[Rule] | None) -> tuple[list[int], list[int]]:
        """Returns the numbers of those that now apply and did not, and the reverse."""
        if rules is None:
            return [], []
        numbers = {rule: number for number, rule in enumerate(dict.fromkeys([*self.rules, *rules]))}
        before, self.rules, self._active = (
            self._active,
            list(numbers),
            list(dict.fromkeys(numbers[rule] for rule in rules)),
        )
        return sorted({*self._active} - {*before}), sorted({*before} - {*self._active})

    def _withdraw(self, table: Derivations, rules: list[int], axioms: Ids) -> Ids:
        """Drop what these rules made, and what was made from the lists of these axioms."""
        found = ids_where(table.alive & np.isin(table.rule, rules)) if rules else NO_IDS
        if len(axioms):
            reads_list, using = np.array([_reads_list(rule) for rule in self.rules]), table.using(axioms)
            using = using[reads_list[table.rule[using]]]
            found = distinct(found, using[np.isin(table.first_premises(using), axioms)])
        return _drop(table, found)

    def _catch_up(self, new_rules: list[int], axioms: Ids, relations: Relations, most: int) -> None:
        """Apply new rules, and changed lists, to what held before."""
        if not self.statement_count or not (new_rules or len(axioms)):
            return
        facts, holding = self.facts, ids_where(self.facts.holds)
        self._used |= self._constants_in(holding, relations.lexicon)
        old = holding if new_rules else NO_IDS
        statements, steps, lists = (
            Delta(ids, self.statements.rows, relations.lexicon)
            for ids in (old, old[facts.is_step[old]], axioms[facts.holds[axioms]])
        )
        for number in self._active:
            rule = self.rules[number]
            if _constants(rule)[0] <= self._used and number in new_rules:
                last = _starts(rule)[-1]
                self._fire(
                    number, last, steps if rule.needs_step and last == 0 else statements, relations, most
                )
            elif _constants(rule)[0] <= self._used and _reads_list(rule):
                self._fire(number, 0, lists, relations, most)

    def _saturate(self, present: Ids, first: int, relations: Relations, most: int) -> None:
        """From these statements, and from the derivations numbered `first` and later."""
        facts, lexicon, is_first = self.facts, relations.lexicon, self.statement_count == 0
        promoted = NO_IDS
        while True:
            # A derivation that is already recorded may pass on that its premise has become a step.
            found = np.append(
                np.arange(first, len(self.derivations), dtype=np.int32), self.derivations.using(promoted)
            )
            new_statements, new_steps = self._conclude(found, lexicon, present)
            if not len(new_statements) and not len(new_steps):
                return
            self._steps.add(self.statements, facts, new_steps)
            facts.newly_holds[new_statements] = facts.newly_step[new_steps] = True
            first, promoted, present = len(self.derivations), new_steps[~facts.newly_holds[new_steps]], NO_IDS
            seen = self._constants_in(np.concatenate([new_statements, promoted]), lexicon)
            self._used |= seen
            statements, steps = (
                Delta(ids, self.statements.rows, lexicon) for ids in (new_statements, new_steps)
            )
            for number in self._active:
                rule = self.rules[number]
                needed, by_premise = _constants(rule)
                for start in _starts(rule)[-1 if is_first else 0 :] if needed <= self._used else ():
                    if by_premise[start] <= seen:
                        delta = steps if rule.needs_step and start == 0 else statements
                        self._fire(number, start, delta, relations, most)
            facts.newly_holds[new_statements] = facts.newly_step[new_steps] = is_first = False

    def _constants_in(self, statements: Ids, lexicon: Lexicon) -> frozenset[str]:
        ids = np.fromiter(lexicon.ids.values(), np.int32)
        is_used = np.zeros(len(lexicon.kind), np.bool_)
        is_used[self.statements.rows.take(statements, axis=0)] = True
        return frozenset(text for text, used in zip(lexicon.ids, is_used[ids].tolist(), strict=True) if used)

    def _fire(self, number: int, start: int, delta: Delta, relations: Relations, most: int) -> None:
        """Recording takes far longer than joining, so it waits until all the matches are known to fit."""
        rule, parts, count = self.rules[number], [], 0
        try:
            for matches in matches_from(rule, start, delta, relations):
                parts.append(matches)
                count += len(matches)
                if self.derivation_count + self.match_count + count > most:
                    raise self._too_large(number, matches, count)
        except JoinTooLargeError as error:
            raise ClosureTooLargeError(rule, _premises(rule, error.matches)[-_EXAMPLES:].ravel()) from None
        while parts:
            self._record(number, parts.pop())

    def _too_large(self, number: int, matches: Matches, count: int) -> ClosureTooLargeError:
        table = self.derivations
        made = np.bincount(table.rule[table.alive], minlength=len(self.rules))
        if made[number] + count >= made.max():
            return ClosureTooLargeError(
                self.rules[number], _premises(self.rules[number], matches)[-_EXAMPLES:].ravel()
            )
        recent = ids_where(table.alive & (table.rule == made.argmax()))[-_EXAMPLES:]
        return ClosureTooLargeError(self.rules[made.argmax()], table.premises_of(recent)[1])

    def _record(self, number: int, matches: Matches) -> None:
        rule, kind = self.rules[number], matches.lexicon.kind
        if rule.conclusion is None:
            owners, values = (
                matches.table(rule.counted).T if rule.counted else np.zeros((2, len(matches)), np.int32)
            )
            made = self.matches.add(owners, _premises(rule, matches), number)
            self.matches.value[made] = values
            self.match_count += len(made)
            return
        triples, premises = matches.table(rule.conclusion), _premises(rule, matches)
        if not (is_triple := (kind[triples[:, 0]] <= Kind.BLANK) & (kind[triples[:, 1]] == Kind.IRI)).all():
            triples, premises = triples[is_triple], premises[is_triple]
        conclusions = self.statements.intern(triples)
        self.facts.size = len(self.statements)
        circular = np.zeros(len(conclusions), np.bool_)
        for premise in premises.T:
            circular |= premise == conclusions
        if circular.any():
            conclusions, premises = conclusions[~circular], premises[~circular]
        # A statement that matches two premises, as `rdfs:domain rdfs:domain rdf:Property` does, counts once.
        for earlier, later in combinations(premises.T, 2):
            later[later == earlier] = NO_PREMISE
        self.derivation_count += len(self.derivations.add(conclusions, premises, number))

    def _conclude(self, ids: Ids, lexicon: Lexicon, present: Ids = NO_IDS) -> tuple[Ids, Ids]:
        """Let these derivations take effect. Returns the statements that newly hold, and the new steps."""
        derivations, facts = self.derivations, self.facts
        rule, conclusions = derivations.rule[ids], derivations.conclusion[ids]
        step = np.array([each.step for each in self.rules], np.int8)[rule]
        gives_step, carried = step == Step.ALWAYS, ids_where(step == Step.LIKE_LAST_PREMISE)
        gives_step[carried] = facts.is_step[derivations.last_premises(ids[carried])]
        # A blank node cannot be a predicate, so a chain of subproperties through one must be taken at once.
        chains = ids_where(np.array([_chains_properties(each) for each in self.rules])[rule])
        middle = self.statements.rows[derivations.first_premises(ids[chains]), 2]
        gives_step[chains] = lexicon.kind[middle] != Kind.IRI

        holding = distinct(conclusions, present)
        in_own_right = facts.asserted[holding] | facts.voted_on[holding] | (not self._linear)
        steps = distinct(conclusions[gives_step], holding[in_own_right])
        holding, steps = holding[~facts.holds[holding]], steps[~facts.is_step[steps]]
        facts.remember(np.concatenate([holding, steps]))
        facts.holds[holding] = facts.is_step[steps] = True
        self.statement_count += len(holding)
        return holding, steps

    def _retract(self, weakened: Ids, lexicon: Lexicon) -> tuple[Ids, Ids]:
        """Delete and rederive. Returns the derivations dropped and the statements lost.

        Doubt everything that rests on `weakened`, then restore what the recorded derivations still reach.
        Counting derivations instead would let a cycle keep itself alive.
        """
        facts, derivations = self.facts, self.derivations
        doubted, frontier = [NO_IDS], weakened
        while len(frontier := frontier[facts.holds[frontier] & ~facts.asserted[frontier]]):
            facts.remember(frontier)
            facts.holds[frontier] = facts.is_step[frontier] = False
            self.statement_count -= len(frontier)
            doubted.append(frontier)
            frontier = distinct(derivations.conclusion[derivations.using(frontier)])
        region = np.concatenate(doubted)
        if not len(region):
            return NO_IDS, NO_IDS

        candidates = derivations.concluding(region)
        while len(candidates):
            restored = self._conclude(candidates[self._applies(candidates)], lexicon)
            candidates = derivations.using(distinct(*restored))

        suspects = distinct(derivations.using(region))
        return _drop(derivations, suspects[~self._applies(suspects)]), region[~facts.holds[region]]

    def _applies(self, ids: Ids) -> Flags:
        derivations = self.derivations
        needs_step = np.array([rule.needs_step for rule in self.rules])[derivations.rule[ids]]
        may_step: Flags = self.facts.is_step[derivations.first_premises(ids)] | ~needs_step
        return derivations.fire(ids, self.facts.holds) & may_step


def _drop(table: Derivations, ids: Ids) -> Ids:
    table.remember(ids)
    table.alive[ids] = False
    return ids


def _premises(rule: Rule, matches: Matches) -> Ids:
    return np.column_stack(
        [matches.premises[position] for position in _starts(rule) if position in matches.premises]
    )


@cache
def _starts(rule: Rule) -> Sequence[int]:
    """The premises that are statements."""
    return [position for position, pattern in enumerate(rule.premises) if not is_item(pattern)]


def _reads_list(rule: Rule) -> bool:
    return len(_starts(rule)) < len(rule.premises)


@cache
def _constants(rule: Rule) -> tuple[frozenset[str], Sequence[frozenset[str]]]:
    """Those that its premises need, all together and one by one."""
    each = [frozenset(term for term in pattern if term[0] not in "?#") for pattern in rule.premises]
    return frozenset().union(*each), each


def _chains_properties(rule: Rule) -> bool:
    return rule.name == TRANSITIVITY and rule.premises[0][1] == SUBPROPERTY_OF
