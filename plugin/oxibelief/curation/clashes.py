"""The matches of constraints, and the clashes among them that nobody has settled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, ids_where
from oxibelief.closure.closure import Closure
from oxibelief.closure.facts import Lexicon
from oxibelief.closure.owl import built_in
from oxibelief.closure.rules import Rule
from oxibelief.curation.axioms import using
from oxibelief.grounding.identity import joined_to
from oxibelief.store.tables import Tables


class Matches(NamedTuple):
    """As `Tables` has them."""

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


def matches_of(tables: Tables) -> Matches:
    return Matches(
        tables.rules, tables.matches, tables.clash, tables.allowed, tables.value, tables.constraint_strength
    )


class Clashes(NamedTuple):
    """Those whose statements all stand, numbered from 0."""

    matches: Matches
    ids: Ids  # of their matches
    clash: Ids  # for each of those
    first: Ids  # for each clash, one of its matches

    def persist(self, among: Ids, stands: Flags) -> Flags:
        """Whether each still holds and clashes. These positions in `ids` must cover whole clashes."""
        return _persist(self.matches, self.ids[among], stands)


def open_clashes(tables: Tables, stands: Flags) -> list[Clashes]:
    """With `rules=rdfs` disjoint classes and functional properties are no evidence, but still clash."""
    sources = [matches_of(tables)]
    if tables.configuration.settings.rules == "rdfs":
        sources.append(_unweighed_matches(tables, stands))
    found = []
    for matches in sources:
        ids = matches.clashing()
        if len(ids := ids[_persist(matches, ids, stands)]):
            # An axiom that is stated both ways is always named by the same one of them.
            ids = ids[np.argsort(tables.inputs.key_high[matches.table.first_premises(ids)], kind="stable")]
            _, first, clash = np.unique(matches.clash[ids], return_index=True, return_inverse=True)
            found.append(Clashes(matches, ids, clash.astype(np.int32), ids[first]))
    return found


def _persist(matches: Matches, ids: Ids, stands: Flags) -> Flags:
    persists = matches.table.fire(ids, stands)
    if len(counted := ids_where(persists & matches.is_counted(ids))):
        clash, values = Table(width=1).intern(matches.clash[ids[counted]]), Table(width=2)
        values.intern(np.column_stack([clash, matches.value[ids[counted]]]))
        persists[counted] = np.bincount(values.rows[:, 0])[clash] > matches.allowed[ids[counted]]
    return persists


def _unweighed_matches(tables: Tables, stands: Flags) -> Matches:
    rows, terms = tables.statements.rows, tables.terms
    axioms = {"disjointClasses": (1, v.DISJOINT_WITH), "functional": (2, v.FUNCTIONAL_PROPERTY)}
    rules = [
        rule
        for rule in built_in("owl", {})
        if rule.name in axioms and rule.premises[0][axioms[rule.name][0]] == axioms[rule.name][1]
    ]
    is_declared = any((rows[:, place] == terms.named[term]).any() for place, term in axioms.values())
    closure, ids = Closure(rules, tables.statements), ids_where(stands) if is_declared else NO_IDS
    everything, lexicon = np.ones(len(ids), np.bool_), Lexicon(terms.named, terms.kind)
    closure.update(ids, everything, ~everything, lexicon, linear=True, most=2**31)

    table, every = closure.matches, np.arange(len(closure.matches), dtype=np.int32)
    same = using(tables, v.SAME_AS)
    links, ones = rows[same[stands[same]], ::2], np.ones(len(every), np.int32)
    matches = Matches(rules, table, every, ones, joined_to(table.value, links), ones.astype(np.float64))
    # A clash is a functional property and its subject, or two types in either order.
    starts, premises = table.first, table.premises.rows[:, 0]
    is_counted = matches.is_counted(every)
    types = np.sort(np.column_stack([premises[starts + 1], table.last_premises(every)]))
    keys = np.where(is_counted[:, None], np.column_stack([-1 - premises[starts], table.conclusion]), types)
    return matches._replace(clash=Table(width=2).intern(keys))
