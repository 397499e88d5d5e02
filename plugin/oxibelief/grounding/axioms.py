"""What the other steps of grounding need to know of each statement."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct
from oxibelief.closure.closure import Closure


class Given(NamedTuple):
    """What the evidence says. The arrays are by statement."""

    key: Words
    strength: Floats  # its ob:strength or the one that is learned, or NaN
    rule_strengths: Callable[[], Floats]  # by rule
    is_certain: Callable[[Ids], Flags]  # in its own right
    term_key: Words
    term_text: Callable[[int], str]


class Axioms(Table):
    """By statement. An axiom that a rule only rewords, as an equivalence into subclasses, passes these on."""

    strength = Column(np.float64, np.nan)
    is_certain = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=0)
        self.has_strengths = False  # or ever had

    def update(self, closure: Closure, given: Given, changed: Ids) -> tuple[Ids, Ids]:
        """Returns the statements whose strength, and those whose certainty, is now different."""
        self.size, derivations = len(closure.statements), closure.derivations
        rewords = np.array([rule.rewords for rule in closure.rules])
        if len(changed) < len(self):
            reworded = derivations.using(changed[self._differs(given, changed)])
            changed = distinct(changed, derivations.conclusion[reworded[rewords[derivations.rule[reworded]]]])
        strength, is_certain = given.strength[changed], given.is_certain(changed)
        found = (
            derivations.concluding(changed) if len(changed) < len(self) else np.flatnonzero(derivations.alive)
        )
        found = found[rewords[derivations.rule[found]]]
        at, sources = changed.searchsorted(derivations.conclusion[found]), derivations.first_premises(found)
        is_certain[at[given.is_certain(sources)]] = True
        # It is as strong as the strongest of its wordings, and one without a strength always applies.
        strongest = np.where(
            closure.facts.asserted[changed] | ~np.isnan(strength), np.nan_to_num(strength, nan=2), -1
        )
        np.maximum.at(strongest, at, np.nan_to_num(given.strength[sources], nan=2))
        strength = np.where((strongest >= 0) & (strongest <= 1), strongest, np.nan)
        self.has_strengths |= bool((strength >= 0).any())

        stronger = np.nan_to_num(strength, nan=2) != np.nan_to_num(self.strength[changed], nan=2)
        surer = is_certain != self.is_certain[changed]
        self.remember(changed[stronger | surer])
        self.strength[changed[stronger]], self.is_certain[changed[surer]] = (
            strength[stronger],
            is_certain[surer],
        )
        return changed[stronger], changed[surer]

    def _differs(self, given: Given, ids: Ids) -> Flags:
        has_strength = ~np.isnan(given.strength[ids]) | ~np.isnan(self.strength[ids])
        return np.asarray(has_strength | (given.is_certain(ids) != self.is_certain[ids]))
