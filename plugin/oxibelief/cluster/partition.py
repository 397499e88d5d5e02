"""The core's model, holding a part of the graph. It is the authority only on its own statements."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, Words, ids_where
from oxibelief.closure.closure import ClosureChange
from oxibelief.closure.rules import Rule
from oxibelief.cluster.parcels import Clauses, Parcel, unpack
from oxibelief.cluster.placing import owners
from oxibelief.grounding.axiom_forms import AxiomForms
from oxibelief.grounding.hidden import mixed
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import as_texts
from oxibelief.store.grounding_stage import Stages
from oxibelief.store.model import Model
from oxibelief.store.strength_stage import LearnedStrengths
from oxibelief.store.tables import Tables


@dataclass(frozen=True)
class Common:
    """What every partition is given."""

    partitions: int
    quads: Quads
    voters: Sequence[str] = field(default=())
    features: Sequence[str] = field(default=())  # terms that have the same id everywhere, as the voters do


class Compared(Table):
    """By statement, the result of the sources' consensus. It has no rows where there is none."""

    log_odds = Column(np.float64, np.nan)
    speakers = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=0)

    def of(self, ids: Ids) -> Floats | None:
        return np.array([self.log_odds[ids], self.speakers[ids]]) if self.size else None

    def take(self, ids: Ids, columns: Floats | Sequence[Floats] | None, size: int) -> None:
        if columns is not None:
            self.size = size
            self.log_odds[ids], self.speakers[ids] = columns


class Partition(Model):
    def __init__(self, common: Common, number: int, own: Iterable[Quads] = ()) -> None:
        super().__init__()
        self.partitions, self.number = common.partitions, number
        self.consensus, self._common = Compared(), NO_IDS
        self.at_home = NO_IDS  # the statements of its halo that it is to write
        self.evidence.voters.intern(self.terms.add(as_texts(common.voters)))
        self.terms.add(as_texts(common.features))
        self.added = self.quads.resolve([common.quads, *own], (), self.terms)
        self.edit(self.added)

    def read_rules(self) -> tuple[list[Rule], Ids]:
        """From the common quads, so that every partition has the same rules in the same order."""
        self.evidence.describe(self.added.added, self.quads, self.terms)
        rules, items = self.rulebook.reread(
            self.added.added, self.quads, self.terms, self.configuration, self.evidence.list_cells
        )
        assert rules is not None and items is not None
        self.closure.rules = list(dict.fromkeys([*self.closure.rules, *rules]))
        return rules, items

    @property
    def tables(self) -> Tables:
        return Tables(self, np.empty(0))

    @property
    def everything(self) -> Ids:
        return np.arange(len(self.statements), dtype=np.int32)

    def term_owners(self, terms: Ids) -> Ids:
        return owners(self.terms.rows.take(terms, axis=0), self.partitions)

    def owners(self) -> Ids:
        """Of every statement."""
        return owners(self.terms.rows, self.partitions)[self.statements.rows[:, 0]]

    def keys(self) -> Words:
        """Of every statement, the same in every partition."""
        return mixed(*self.terms.rows.view(np.uint64)[:, 0][self.statements.rows.T])

    def receive(self, parcels: Iterable[Parcel], *, may_repeat: bool = False) -> None:
        """Take in a finished closure. Several partitions may have found one derivation."""
        closure, seen = self.closure, (Table(width=3), Table(width=3))
        self.read_rules()
        for parcel in parcels:
            statements, derivations, matches = unpack(self, parcel)
            self.consensus.take(statements[parcel.described], parcel.consensus, len(self.statements))
            closure.facts.holds[statements[parcel.holds]] = True
            if parcel.homes is not None:
                self.at_home = np.append(
                    self.at_home, statements[parcel.described[parcel.homes == self.number]]
                )
            if parcel.is_for_all:
                self._common = np.append(self._common, statements[parcel.described])
            if may_repeat:
                derivations, matches = map(_unseen, (derivations, matches), seen)
            derivations.add_to(closure.derivations)
            added = matches.add_to(closure.matches)
            closure.matches.value[added] = matches.heads[:, 1]
        closure.facts.size = self.evidence.summary.size = len(self.statements)
        closure.facts.asserted[:] = self.evidence.summary.asserted
        self.evidence.claims = self.evidence.said.rows[self.evidence.said.is_asserted]

    def ground(self, strengths: LearnedStrengths) -> None:
        self.grounding.strengths = strengths
        closure, everything = self.closure, self.everything
        derivations, matches = (ids_where(table.alive) for table in (closure.derivations, closure.matches))
        self.grounding.update(
            Stages(self.terms, self.quads, self.evidence, closure, self.configuration.settings),
            ClosureChange(everything, derivations, NO_IDS, matches, NO_IDS),
            everything,
            NO_IDS,
            self.rulebook.lexicon(self.terms),
        )

    def is_copy(self) -> Flags:
        """For learning, a judged statement goes to one partition; or to all, and the first counts it."""
        found = np.zeros(len(self.statements), np.bool_)
        found[self._common] = self.number > 0
        return found

    def forms(self) -> AxiomForms:
        return AxiomForms(
            self.statements.rows, self.closure.facts.asserted, self.terms.kind, self.terms.id_of
        )

    def has_feedback(self) -> Flags:
        summary = self.evidence.summary
        return np.asarray(summary.voted_on(self.everything) | (summary.belief != 0))


def positions(wanted: Words, keys: Words) -> Ids:
    """Of the wanted among the keys, or -1."""
    table = Table(width=2)
    table.append(keys.view(np.int32).reshape(-1, 2))
    return table.find(wanted.view(np.int32))


def _unseen(clauses: Clauses, seen: Table) -> Clauses:
    """Those that no earlier parcel had. Two bindings can give one clause, which then stays twice."""
    if not len(clauses.rule):
        return clauses
    starts = clauses.counts.cumsum() - clauses.counts
    places = np.arange(len(clauses.premises)) - starts.repeat(clauses.counts)
    premises = np.add.reduceat(mixed(clauses.premises.astype(np.uint64), places.astype(np.uint64)), starts)
    keys = mixed(clauses.rule.astype(np.uint64), *clauses.heads.T.astype(np.uint64), premises)
    order, place = keys.argsort(), np.arange(len(keys))
    repeats = np.empty(len(keys), np.int32)
    repeats[order] = place - np.maximum.accumulate(place * np.append(True, np.diff(keys[order]) != 0))
    first = len(seen)
    return clauses.take(seen.intern(np.column_stack([keys.view(np.int32).reshape(-1, 2), repeats])) >= first)
