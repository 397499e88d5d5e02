"""Runs the steps of grounding on what the closure has changed."""

from collections.abc import Callable

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.closure.facts import Lexicon
from oxibelief.grounding.axioms import Axioms, Given
from oxibelief.grounding.constraints import Clashes, Setting
from oxibelief.grounding.hidden import HiddenProgram
from oxibelief.grounding.restatements import Reports, Restatements
from oxibelief.grounding.strengths import Firings


class Grounder:
    def __init__(self, statements: Table, placeholder: int) -> None:
        self.hidden = HiddenProgram(statements, placeholder)
        self.axioms, self.firings = Axioms(), Firings()
        self.clashes, self.restatements = Clashes(), Restatements()
        self.links: Ids = NO_IDS  # the owl:sameAs statements that join values

    def update(
        self,
        closure: Closure,
        change: ClosureChange,
        changed: Ids,
        reasserted: Ids,
        given: Given,
        lexicon: Lexicon,
        joins: Callable[[Ids], Flags],
        reports: Reports,
    ) -> Ids:
        """Returns the atoms that inference must look at again.

        Anything about the `changed` statements may be new. The `reasserted` are in other graphs, or on other
        terms. `joins` tells which owl:sameAs statements make two values one.
        """
        derivations, rows = closure.derivations, closure.statements.rows
        stronger, surer = self.axioms.update(closure, given, changed)
        self.firings.update(closure, change, stronger, self.axioms, given, self.hidden)

        same = changed[rows[:, 1][changed] == lexicon.ids[v.SAME_AS]]
        relinked = same[joins(same) != np.isin(same, self.links)] if len(same) else NO_IDS
        if len(relinked):
            self.links = np.setxor1d(self.links, relinked)
        revised = distinct(stronger, surer)
        setting = Setting(closure, self.axioms, given, self.hidden, lexicon)
        self.clashes.update(
            setting, change, revised, rows[self.links][:, ::2], distinct(rows[relinked][:, ::2])
        )

        # A statement that is new has no derivations from before, and those of today are in `change`.
        reworded = (
            derivations.conclusion[derivations.using(revised)]
            if len(change.added) < len(derivations)
            else NO_IDS
        )
        stale = distinct(change.statements, reasserted, revised, reworded)
        restated = self.restatements.update(closure, self.axioms, self.firings, stale, given.key, reports)
        return distinct(restated, self.hidden.take_touched())
