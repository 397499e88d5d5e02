"""The matches of constraints, and the clashes among those whose statements all stand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Flags, Floats, Ids, Words, ids_where
from oxibelief.closure.rules import Rule


class Matches(NamedTuple):
    """The arrays are by match, as in `constraints.Clashes`."""

    rules: Sequence[Rule]
    table: Derivations
    clash: Ids
    allowed: Ids
    value: Ids
    strength: Floats

    def is_counted(self, ids: Ids) -> Flags:
        return np.array([rule.counted is not None for rule in self.rules], np.bool_)[self.table.rule[ids]]

    def facts(self, ids: Ids) -> tuple[Ids, Ids]:
        """The premises that are not the constraint's axiom: each one's position in `ids`, and itself."""
        owners, premises = self.table.premises_of(ids)
        counts, axioms = self.table.count[ids], np.array([rule.axioms for rule in self.rules])
        is_fact = np.arange(len(owners)) >= (counts.cumsum() - counts + axioms[self.table.rule[ids]])[owners]
        return owners[is_fact], premises[is_fact]

    def rivals(self, ids: Ids) -> tuple[Ids, Ids]:
        """The same without the conditions of a cardinality: only the statement that gives the value."""
        owners, premises = self.facts(ids)
        kept = ~self.is_counted(ids)[owners] | (np.diff(owners, append=-1) != 0)
        return owners[kept], premises[kept]

    def axiom(self, match: int) -> list[int]:
        return self.table.premise_list(match)[: self.rules[self.table.rule[match]].axioms]

    def clashing(self) -> Ids:
        return ids_where(self.table.alive & (self.clash >= 0) & (self.strength > 0))


class OpenClashes(NamedTuple):
    """Those whose statements all stand, numbered from 0."""

    matches: Matches
    ids: Ids  # of their matches
    clash: Ids  # for each of those
    first: Ids  # for each clash, one of its matches

    def persist(self, among: Ids, stands: Flags) -> Flags:
        """Whether each still holds and clashes. These positions in `ids` must cover whole clashes."""
        return _persist(self.matches, self.ids[among], stands)


def among(matches: Matches, stands: Flags, key: Words) -> OpenClashes:
    ids = matches.clashing()
    ids = ids[_persist(matches, ids, stands)]
    # An axiom that is stated both ways is always named by the same one of them.
    ids = ids[np.argsort(key[matches.table.first_premises(ids)], kind="stable")]
    _, first, clash = np.unique(matches.clash[ids], return_index=True, return_inverse=True)
    return OpenClashes(matches, ids, clash.astype(np.int32), ids[first])


def _persist(matches: Matches, ids: Ids, stands: Flags) -> Flags:
    persists = matches.table.fire(ids, stands)
    if len(counted := ids_where(persists & matches.is_counted(ids))):
        clash, values = Table(width=1).intern(matches.clash[ids[counted]]), Table(width=2)
        values.intern(np.column_stack([clash, matches.value[ids[counted]]]))
        persists[counted] = np.bincount(values.rows[:, 0])[clash] > matches.allowed[ids[counted]]
    return persists
