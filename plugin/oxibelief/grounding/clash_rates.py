"""How often the axioms that are to blame for clashes fail. Only firm facts count, and no votes on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.closure.closure import Closure, ClosureChange
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.grounding.cases import Feedback, own_rule_keys
from oxibelief.grounding.culprits import Beliefs, Culprits, is_hedged
from oxibelief.grounding.open_clashes import Matches, among
from oxibelief.grounding.outside import Outside
from oxibelief.inference.program import Origin


class Failures(NamedTuple):
    key: Ids  # as in `Cases`
    failures: Floats
    cases: Floats
    share: Floats  # of the blame, which axioms that explain the same clashes equally well divide


NO_FAILURES = Failures(NO_IDS, *np.zeros((3, 0)))
_NO_ROOMS = np.zeros(0, np.float32)


class ClashRates:
    def __init__(self) -> None:
        self.found = NO_FAILURES
        self._behind: Flags = np.zeros(0, np.bool_)  # by statement: a clash with a derived side rests on it
        self._room, self._common_room = _NO_ROOMS, np.inf  # as in `Culprits`

    def is_stale(self, closure: Closure, change: ClosureChange, matches: Matches, revised: Ids) -> bool:
        """The `revised` statements are asserted on other terms, or are axioms with other feedback."""
        premises = closure.derivations.premises_of(np.append(change.added, change.dropped))[1]
        premises = premises[premises < len(self._room)]
        np.subtract.at(self._room, premises, 1)
        self._common_room -= len(change.statements) if len(change.added) + len(change.dropped) else 0
        if (
            self._common_room <= 0 < len(change.added) + len(change.dropped)
            or (self._room[premises] <= 0).any()
        ):
            return True
        self._behind = grown(self._behind, len(closure.statements))
        if self._behind[revised].any() or self._behind[change.statements].any():
            return True
        return bool(len(change.matched) + len(change.unmatched) or len(matches.table.using(revised)))

    def update(
        self,
        closure: Closure,
        matches: Matches,
        feedback: Feedback,
        key: Words,
        claimed: Ids,
        forms: Callable[[], AxiomForms],
        outside: Outside,
    ) -> None:
        derivations, origin, ids = closure.derivations, feedback.origin, matches.clashing()
        self.found, self._room, self._common_room = NO_FAILURES, _NO_ROOMS, np.inf
        sides = matches.rivals(ids)[1]
        behind = self._behind = np.zeros(len(origin), np.bool_)
        frontier = distinct(sides[origin[sides] == Origin.DERIVED])
        if not len(frontier):
            return
        frontier, proofs = distinct(matches.table.premises_of(ids)[1]), [NO_IDS]
        while len(frontier):
            behind[frontier] = True
            proofs.append(derivations.concluding(frontier))
            frontier = distinct(derivations.premises_of(proofs[-1])[1])
            frontier = frontier[~behind[frontier]]

        axioms, at = forms(), ids_where(behind)
        judged = at[axioms.is_schema(at)]
        is_firm = (origin > Origin.DERIVED) & ~is_hedged(origin, feedback.given)
        is_firm[claimed] = is_firm[judged[feedback.verdict[judged] < 0]] = False
        is_confirmed = np.zeros(len(origin), np.bool_)
        is_confirmed[judged] = feedback.judgment(judged) > 0
        stands = np.where(behind, is_firm, origin > Origin.ABSENT)
        derivations.extend(stands, np.concatenate(proofs), behind)
        clashes = among(matches, stands, key)
        if (origin[matches.rivals(clashes.ids)[1]] == Origin.DERIVED).any():
            beliefs = Beliefs(stands, is_firm, is_firm, is_confirmed, np.ones(len(origin)))
            culprits = Culprits(derivations, closure.rules, axioms, beliefs, clashes, key, outside=outside)
            self.found = _failures(closure, culprits)
            self._room, self._common_room = culprits.room, culprits.common_room


def _failures(closure: Closure, culprits: Culprits) -> Failures:
    keys, rows = (
        dict(zip((rule.name for rule in closure.rules), own_rule_keys(closure).tolist(), strict=True)),
        [],
    )
    for first in culprits.blamed:
        tied = [
            each
            for each in (first, *first.others)
            if each.failures * first.cases == first.failures * each.cases and not each.is_constraint
        ]
        rows += [
            (keys[each.rule] if each.rule else each.axiom, each.failures, each.cases, 1 / len(tied))
            for each in tied
        ]
    key, *counts = np.array(rows, np.float64).reshape(-1, 4).T
    return Failures(key.astype(np.int32), *counts)
