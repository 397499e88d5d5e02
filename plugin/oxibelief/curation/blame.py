"""Traces clashes to their root causes.

A clash that is no axiom's fault goes to the least probable asserted statement behind it.
"""

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.curation.axioms import Axioms
from oxibelief.curation.standing import Standing
from oxibelief.grounding.culprits import Beliefs, Culprits, is_hedged
from oxibelief.grounding.open_clashes import OpenClashes
from oxibelief.store.tables import Tables


class Blame:
    """Axioms that are `suspected` on other grounds need only one case."""

    def __init__(
        self, tables: Tables, standing: Standing, clashes: OpenClashes, suspected: Ids = NO_IDS
    ) -> None:
        self._tables, self._standing, self._clashes = tables, standing, clashes
        self._derivations, self._axioms = tables.derivations, Axioms(tables)
        is_firm = standing.on_its_own & (~_is_hedged(tables) | (tables.summary.verdict > 0))
        beliefs = Beliefs(
            standing.stands, standing.on_its_own, is_firm, standing.leaning > 0, tables.confidence
        )
        found = Culprits(
            tables.derivations,
            tables.rules,
            self._axioms,
            beliefs,
            clashes,
            tables.inputs.key_high,
            suspected,
        )
        self._fires, self._behind = found.fires, found.behind
        self.culprits, self.unexplained = found.blamed, found.unexplained
        # For each clash: a statement that takes part in it, and the asserted one that it comes from.
        self.weakest, self.root = self._weakest_facts()

    def _weakest_facts(self) -> tuple[Ids, Ids]:
        tables, clashes, ids = self._tables, self._clashes, ids_where(self._behind)
        # Of equally probable statements, blame a fact before an axiom, and both before what people confirm.
        trust = np.zeros(len(self._behind))
        trust[ids] = tables.confidence[ids].round(2) + 1e-7 * tables.inputs.key_high[ids] / 2.0**64
        trust[ids] += 1e-3 * self._axioms.is_schema(ids) + 1e-3 * self._axioms.is_part(ids)
        trust[ids] += 3e-3 * (self._standing.leaning[ids] > 0)
        root = self._roots(trust)
        owners, facts = clashes.matches.rivals(clashes.ids)
        involved = np.bincount(root[facts])[root[facts]]
        # And one that takes part in many clashes before one that takes part in few.
        chosen = _least(clashes.clash[owners], trust[root[facts]] - 1e-5 * np.log2(involved))
        return facts[chosen], root[facts[chosen]]

    def _roots(self, trust: Floats) -> Ids:
        """For each statement behind a clash, the least trusted given statement of its shortest proofs."""
        derivations, candidates = self._derivations, ids_where(self._fires)
        root, has_root = np.arange(len(trust), dtype=np.int32), np.ones(len(trust), np.bool_)
        has_root[derivations.conclusion[candidates]] = False
        while len(candidates := candidates[derivations.fire(candidates, has_root)]):
            owners, premises = derivations.premises_of(candidates)
            roots = root[premises[_least(owners, trust[root[premises]])]]
            reached, at = np.unique(derivations.conclusion[candidates], return_inverse=True)
            root[reached], has_root[reached] = roots[_least(at, -trust[roots])], True
            candidates = distinct(derivations.using(reached))
            candidates = candidates[self._fires[candidates] & ~has_root[derivations.conclusion[candidates]]]
        return root


def _is_hedged(tables: Tables) -> Flags:
    found = is_hedged(tables.inputs.origin, tables.inputs.given)
    found[tables.claims[:, 0]] = True
    return found


def _least(groups: NDArray[np.integer], values: Floats) -> Ids:
    """For each group, numbered from 0, the position of its least value."""
    least = np.full(groups.max(initial=-1) + 1, np.inf)
    np.minimum.at(least, groups, values)
    winners, found = ids_where(values == least[groups]), np.empty(len(least), np.int32)
    found[groups[winners]] = winners
    return found
