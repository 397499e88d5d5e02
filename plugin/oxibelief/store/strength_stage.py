"""Keeps the learned strengths of axioms and rules current, from the evidence and the ground program."""

from collections.abc import Callable

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.grounding import generalisations
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.grounding.cases import Cases, Feedback
from oxibelief.grounding.clash_rates import ClashRates
from oxibelief.grounding.generalisations import NO_RATES, Rates
from oxibelief.grounding.open_clashes import Matches
from oxibelief.grounding.outside import Outside
from oxibelief.inference.program import Origin
from oxibelief.store.evidence.reading import Evidence


class LearnedStrengths:
    outside = Outside()

    def __init__(self) -> None:
        self.cases, self.clashes = Cases(), ClashRates()
        self.rates, self._is_due = NO_RATES, True
        self.wordings: Ids = NO_IDS  # the derived statements that say a generalisation in other words

    def count(
        self,
        closure: Closure,
        change: ClosureChange,
        matches: Matches,
        feedback: Feedback,
        key: Words,
        claimed: Ids,
        forms: Callable[[], AxiomForms],
        changed: Ids,
        reasserted: Ids,
    ) -> None:
        if len(conclusions := self.cases.reached(closure, feedback, changed)):
            self.cases.recount(closure, forms(), feedback, conclusions)
            self._is_due = True
        axioms = changed[np.isin(feedback.origin[changed], (Origin.SCHEMA, Origin.GENERALISATION))]
        if len(matches.table) and self.clashes.is_stale(
            closure, change, matches, distinct(axioms, reasserted)
        ):
            self.clashes.update(closure, matches, feedback, key, claimed, forms, self.outside)
            self._is_due = True
        self._is_due |= any(map(len, (axioms, reasserted, change.added, change.dropped)))

    def learn(self, closure: Closure, evidence: Evidence, *, learns: bool) -> Ids:
        """Returns the keys whose strength has changed, and the wordings that go with them."""
        totals, clashing, before = self.cases.totals, self.clashes.found, self.rates
        is_due, self._is_due = self._is_due, False
        if not is_due or len(totals) + len(clashing.key) + len(before.key) == 0:
            return NO_IDS
        is_doubted = _against(evidence, generalisations.sources(closure, totals.rows[:, 0])) < 0
        judged = generalisations.tally(closure, totals, is_doubted, self.outside)
        keys = distinct(judged.key[judged.tested + judged.doubted > 0], clashing.key)
        keys = keys[_is_open(closure, evidence, keys) & learns]
        return self.adopt(closure, generalisations.learned(judged, clashing, keys, _against(evidence, keys)))

    def adopt(self, closure: Closure, rates: Rates) -> Ids:
        before, self.rates = self.rates, rates
        keys = distinct(before.general, rates.general)
        revised = keys[np.nan_to_num(before.of(keys)) != np.nan_to_num(rates.of(keys))]
        earlier, self.wordings = (
            self.wordings,
            generalisations.wordings(closure, rates.general[rates.general >= 0]),
        )
        return distinct(
            revised, distinct(earlier, self.wordings) if len(revised) else np.setxor1d(earlier, self.wordings)
        )


def _against(evidence: Evidence, keys: Ids) -> Floats:
    summary, axioms = evidence.summary, keys.clip(0)
    margin = summary.true_votes[axioms] - summary.false_votes[axioms]
    return np.where(keys >= 0, generalisations.votes_against(margin, summary.belief[axioms]), 0)


def _is_open(closure: Closure, evidence: Evidence, keys: Ids) -> Flags:
    """Whether each is presumed right, and has no strength, prior or verdict that settles it."""
    found, summary, at = np.zeros(len(keys), np.bool_), evidence.summary, ids_where(keys >= 0)
    found[keys < 0] = [closure.rules[~key].strength is None for key in keys[keys < 0].tolist()]
    axioms = keys[at]
    found[at] = summary.origins(axioms, closure.facts.holds[axioms])[0] == Origin.SCHEMA
    found[at] &= np.isnan(summary.strength[axioms]) & (summary.verdict[axioms] == 0)
    found[at] &= np.isfinite(summary.belief[axioms])
    return found
