"""Keeps the closure and its derivations current. A first build is an update of the empty closure."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table, TooManyMatchesError
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.closure.facts import Facts, Kind, Lexicon, Steps
from oxibelief.closure.join import Round, fire
from oxibelief.closure.rules import RULES, TRANSITIVITY, Rule
from oxibelief.vocabulary import SUBPROPERTY_OF


class ClosureTooLargeError(Exception):
    """Leaves the closure half made, for a savepoint to roll back."""

    def __init__(self, predicate: int) -> None:
        self.predicate = predicate  # of most of the statements that were still multiplying


class ClosureChange(NamedTuple):
    statements: Ids  # whose presence or derivations may have changed
    added: Ids  # derivations
    dropped: Ids


class Closure:
    def __init__(self, rules: Sequence[Rule] = RULES, statements: Table | None = None) -> None:
        """`statements` gives triples their ids. Others may number triples there too, and no row changes."""
        self.rules = list(rules)
        self.statements = Table(width=3) if statements is None else statements
        self.facts = Facts()
        self.derivations = Derivations()
        self.asserted_count = 0
        self.statement_count = 0
        self.derivation_count = 0
        self._steps = Steps()
        self._linear = True

    def update(
        self, ids: Ids, asserted: Flags, voted_on: Flags, lexicon: Lexicon, *, linear: bool, most: int
    ) -> ClosureChange:
        """Set which of these distinct statements are asserted and voted on, and follow the consequences.

        Without `linear` every statement is a step, as in the paper. `most` limits the derivations.
        """
        facts, first_new = self.facts, len(self.derivations)
        facts.size = len(self.statements)
        was_asserted, was_voted_on = facts.asserted[ids], facts.voted_on[ids]
        self.asserted_count += int(asserted.sum()) - int(was_asserted.sum())
        reformed = ids_where(facts.holds) if linear != self._linear else NO_IDS

        self._linear |= linear
        facts.remember(ids)
        facts.asserted[ids], facts.voted_on[ids] = asserted & was_asserted, voted_on & was_voted_on
        weakened = ids[(was_asserted & ~asserted) | (was_voted_on & ~voted_on)]
        dropped, lost = self._retract(distinct(weakened, reformed), lexicon)

        self._linear = linear
        facts.asserted[ids], facts.voted_on[ids] = asserted, voted_on
        present = distinct(ids[asserted | facts.holds[ids]], reformed[facts.holds[reformed]])
        self._saturate(present, lexicon, most)

        added = np.arange(first_new, len(self.derivations), dtype=np.int32)
        conclusion = self.derivations.conclusion
        flipped = ids[asserted != was_asserted]
        return ClosureChange(distinct(flipped, lost, conclusion[added], conclusion[dropped]), added, dropped)

    def _saturate(self, present: Ids, lexicon: Lexicon, most: int) -> None:
        statements, facts = self.statements, self.facts
        is_first = self.statement_count == 0
        new_statements, new_steps = self._establish(present, NO_IDS)
        while len(new_statements) or len(new_steps):
            self._steps.add(statements, facts, new_steps)
            facts.newly_holds[new_statements] = facts.newly_step[new_steps] = True
            first = len(self.derivations)
            try:
                self._fire(
                    Round(statements, facts, self._steps, lexicon, new_statements, new_steps, is_first, most)
                )
            except TooManyMatchesError:
                predicates = statements.rows[distinct(new_statements, new_steps), 1]
                raise ClosureTooLargeError(int(np.bincount(predicates).argmax())) from None
            facts.newly_holds[new_statements] = facts.newly_step[new_steps] = False
            found = np.arange(first, len(self.derivations), dtype=np.int32)
            new_statements, new_steps = self._conclude(found, lexicon)
            is_first = False

    def _fire(self, this: Round) -> None:
        for number, rule in enumerate(self.rules):
            for triples, premises in fire(rule, this):
                if self.derivation_count + len(triples) > this.most_matches:
                    raise TooManyMatchesError
                conclusions = self.statements.intern(triples)
                self.facts.size = len(self.statements)
                circular = np.zeros(len(conclusions), np.bool_)
                for premise in premises.T:
                    circular |= premise == conclusions
                if circular.any():
                    conclusions, premises = conclusions[~circular], premises[~circular]
                self.derivation_count += len(self.derivations.add(conclusions, premises, number))

    def _conclude(self, derivations: Ids, lexicon: Lexicon) -> tuple[Ids, Ids]:
        """Let these derivations take effect. Returns the statements that newly hold, and the new steps."""
        rule, conclusions = self.derivations.rule[derivations], self.derivations.conclusion[derivations]
        gives_step = np.array([each.name != TRANSITIVITY for each in self.rules])[rule]
        # A blank node cannot be a predicate, so a chain of subproperties through one must be taken at once.
        on_properties = np.array([each.conclusion[1] == SUBPROPERTY_OF for each in self.rules])[rule]
        chains = ids_where(on_properties & ~gives_step)
        middle = self.statements.rows[self._first_premises(derivations[chains]), 2]
        gives_step[chains] = lexicon.kind[middle] != Kind.IRI
        return self._establish(distinct(conclusions), conclusions[gives_step])

    def _establish(self, holding: Ids, steps: Ids) -> tuple[Ids, Ids]:
        facts = self.facts
        in_own_right = facts.asserted[holding] | facts.voted_on[holding] | (not self._linear)
        steps = distinct(steps, holding[in_own_right])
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
        dropped = suspects[~self._applies(suspects)]
        derivations.remember(dropped)
        derivations.alive[dropped] = False
        self.derivation_count -= len(dropped)
        return dropped, region[~facts.holds[region]]

    def _applies(self, derivations: Ids) -> Flags:
        needs_step = np.array([rule.needs_step for rule in self.rules])[self.derivations.rule[derivations]]
        may_step: Flags = self.facts.is_step[self._first_premises(derivations)] | ~needs_step
        return self.derivations.fire(derivations, self.facts.holds) & may_step

    def _first_premises(self, derivations: Ids) -> Ids:
        first: Ids = self.derivations.premises.rows[:, 0][self.derivations.first[derivations]]
        return first
