"""The cases in which people have tested an axiom or a user's rule, by judging one of its conclusions.

A conclusion counts only as far as the facts behind it are confirmed. Otherwise they may be what is wrong.
One that is asserted too is no fair test, since someone had other reasons to state it.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, distinct, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.inference.learning.teachers import Teachers
from oxibelief.inference.priors import has_exact_prior
from oxibelief.inference.program import Origin, Votes

_VOTE_ERROR = 0.3  # the most that a majority of one is taken to be wrong; a majority of n, 1 / n of that
_UNIT = 2.0**-10  # counts are multiples of this, so that adding and taking away leaves no trace


class Feedback(NamedTuple):
    """The arrays are by statement."""

    origin: Codes
    given: Floats
    verdict: Codes
    true_votes: Ids
    false_votes: Ids
    is_sampled: Flags
    tables: tuple[Votes, Votes]  # of votes, and of verdicts
    authors: int

    def judgment(self, ids: Ids) -> Floats:
        """Positive if judged true and negative if false, by the least probability that this is right."""
        margin = self.true_votes[ids] - self.false_votes[ids]
        by_votes = np.sign(margin) * (1 - _VOTE_ERROR / np.maximum(np.abs(margin), 1))
        return np.where(self.verdict[ids], self.verdict[ids], by_votes)


class Counts(Table):
    tested = Column(np.float64)  # by authors who say both true and false, or at random
    held = Column(np.float64)
    expected = Column(np.float64)  # to be judged true, at the least, if the axiom always holds
    flagged = Column(np.float64)  # as false by other authors, less what mistaken votes may explain
    doubted = Column(np.float64)  # as false by those, whether or not the facts are confirmed


class Cases:
    """An axiom's key is its statement, and a user's rule's is the complement of its number."""

    def __init__(self) -> None:
        self.totals = Counts(width=1)  # by key
        self._counts = Counts(width=2)  # by key and conclusion
        self._teachers = Teachers()

    def reached(self, closure: Closure, feedback: Feedback, changed: Ids) -> Ids:
        """The conclusions to count again, now that anything about these statements may be new."""
        if not any(map(len, feedback.tables)):
            return NO_IDS
        ids, derivations = changed, closure.derivations
        if len(concluded := changed[derivations.find(changed) >= 0]):
            self._teachers = deepcopy(self._teachers)  # which has no savepoint
            is_derived = feedback.origin[concluded] == Origin.DERIVED
            ids = distinct(
                ids, self._teachers.follow(feedback.tables, feedback.authors, concluded, is_derived)
            )
        if len(changed) < len(feedback.origin):
            facts = changed[~np.isin(feedback.origin[changed], (Origin.SCHEMA, Origin.GENERALISATION))]
            ids = distinct(ids, derivations.conclusion[derivations.using(facts)])
        is_judged = (feedback.judgment(ids) != 0) & (feedback.origin[ids] == Origin.DERIVED)
        found: Ids = ids[is_judged | (self._counts.find(ids, (1,)) >= 0)]
        return found

    def recount(self, closure: Closure, forms: AxiomForms, feedback: Feedback, conclusions: Ids) -> None:
        counts, earlier = self._counts, self._counts.match((1,), conclusions)[1]
        self._replace(earlier, np.zeros((len(Counts.columns), len(earlier))))
        is_test = (feedback.judgment(conclusions) != 0) & (feedback.origin[conclusions] == Origin.DERIVED)
        found = closure.derivations.concluding(conclusions[is_test])
        key, facts = _applied(closure, forms, feedback, found)
        conclusion = closure.derivations.conclusion[found]
        said = feedback.judgment(conclusion)
        weight = self._teachers.weights(feedback.tables, conclusion, feedback.is_sampled)
        counted = ids_where((facts > 0) | (facts == 0) & (weight < 1) & (said < 0))
        # Of the ways in which one axiom gives a conclusion, the best confirmed counts.
        counted = counted[np.argsort(facts[counted], kind="stable")]
        rows = counts.intern(np.column_stack([key, conclusion])[counted])
        rows, last = np.unique(rows[::-1], return_index=True)
        facts, said, weight = (each[counted[::-1][last]] for each in (facts, said, weight))
        tested, doubted = weight * (facts > 0), (1 - weight) * (said < 0)
        sure = facts * np.abs(said)
        flagged = (1 - weight) * (sure - (said > 0))
        self._replace(rows, np.array([tested, tested * (said > 0), tested * sure, flagged, doubted]))

    def _replace(self, rows: Ids, values: Floats) -> None:
        at = self.totals.intern(self._counts.rows[rows, 0])
        self._counts.remember(rows)
        self.totals.remember(distinct(at))
        for name, new in zip(Counts.columns, np.round(values / _UNIT) * _UNIT, strict=True):
            column = getattr(self._counts, name)
            np.add.at(getattr(self.totals, name), at, new - column[rows])
            column[rows] = new


def own_rule_keys(closure: Closure) -> Ids:
    """By rule, or 0 for one that is built in. A rule with several conclusions has one key."""
    first = {rule.name: ~number for number, rule in reversed(list(enumerate(closure.rules)))}
    return np.array(
        [first[rule.name] * rule.name.startswith(("<", "_:")) for rule in closure.rules], np.int32
    )


def _applied(closure: Closure, forms: AxiomForms, feedback: Feedback, ids: Ids) -> tuple[Ids, Floats]:
    """For each derivation, the key of what it applies, and the least probability that its facts hold.

    That is 0 if some are not confirmed, and -1 if one is refuted or no single axiom could take the blame.
    """
    at, premises = closure.derivations.premises_of(ids)
    is_schema, key = forms.is_schema(premises), own_rule_keys(closure)[closure.derivations.rule[ids]]
    is_axiom = is_schema & ~forms.is_part(premises) & (key[at] == 0)
    is_case = (key != 0) | (np.bincount(at, is_axiom, len(ids)) == 1)
    is_case &= np.bincount(at, ~is_schema, len(ids)) > 0
    key[at[is_axiom]] = premises[is_axiom]

    said = feedback.judgment(premises)
    is_certain = has_exact_prior(feedback.origin[premises]) & (feedback.given[premises] == 1)
    facts = np.ones(len(ids))
    np.multiply.at(facts, at, np.where(is_schema | is_certain, 1, said.clip(0)))
    is_case[at[(said < 0) & ~is_schema]] = False
    return key, np.where(is_case, facts, -1)
