"""Remembers what the computed graphs show, and works out the least that brings them up to date."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.closure.facts import Kind
from oxibelief.rdf.texts import Texts, as_texts, characters, offsets, release_memory
from oxibelief.store.model import Inferred, Model, Reasoned
from oxibelief.store.publishing import layout
from oxibelief.store.publishing.backlog import Arrears, Backlog, Debt, Deferral, Part
from oxibelief.store.publishing.lookup import Base, Lookup, Overlay, Records, Users
from oxibelief.store.publishing.pieces import Difference, Lines, Piece, last_pieces, pieces
from oxibelief.store.publishing.ranking import Sorted, Spellings
from oxibelief.store.tables import Tables

# When an edit nudges many values, those that move by less than this keep their published one.
_TOLERANCE = 0.002
_FEW = 100
_PARAMETER_SLACK = 10
_LARGEST_OVERLAY = 10_000


class Shown(Table):
    """Its rows match those of the statements."""

    stated = Column(np.bool_)
    inferred = Column(np.bool_)
    derived = Column(np.bool_)
    confidence = Column(np.float64, np.nan)

    def __init__(self) -> None:
        super().__init__(width=0)


class Publication(NamedTuple):
    """The results of inference that one generation shows anew. NaN stands for a value that is taken away."""

    statements: Ids
    confidences: Floats
    restated: (
        Ids  # statements whose evidence or derivations have changed, whether or not their confidence has
    )
    voters: Ids
    reliabilities: Floats
    run: frozenset[str]
    arrears: Arrears = Arrears()  # known once it has been shown

    @staticmethod
    def merged(parts: Sequence["Publication"]) -> "Publication":
        def latest(ids: Sequence[Ids], values: Sequence[Floats]) -> tuple[Ids, Floats]:
            unique, last = np.unique(np.concatenate(ids)[::-1], return_index=True)
            return unique, np.concatenate(values)[::-1][last]

        statements, confidences, restated, voters, reliabilities, runs, arrears = zip(*parts, strict=True)
        return Publication(
            *latest(statements, confidences),
            distinct(*restated),
            *latest(voters, reliabilities),
            runs[-1],
            Arrears.merged(arrears),
        )


class Publisher:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.shown = Shown()
        self.sizes = model.sizes  # when it was last published
        self.backlog = Backlog()
        self._reliabilities: Floats = np.empty((0, 3, 3))  # see `layout.reliability_lines`; NaN if not shown
        self._views: dict[str, float] = {}
        self._shows_derivations = False
        self._run: frozenset[str] = frozenset()

    @property
    def asked_threshold(self) -> float | None:
        """That of ob:above:asked. It belongs to no generation, so the store's state has the last word."""
        return self._views.get(v.ASKED_VIEW)

    @asked_threshold.setter
    def asked_threshold(self, threshold: float | None) -> None:
        self._views = self._wanted_views(threshold, self._views)

    def tables(self) -> Tables:
        return Tables(self.model, self.shown.confidence)

    def structure(self, reasoned: Reasoned, deferral: Deferral | None = None) -> Difference:
        """Everything that does not wait for inference."""
        model, shown, ids = self.model, self.shown, reasoned.statements
        facts, derivations = model.closure.facts, model.closure.derivations
        shown.size, self.sizes = len(facts), model.sizes
        holds = facts.holds[ids]
        inferred = holds & ~facts.asserted[ids]

        deferral = deferral or Deferral()
        was = np.stack([shown.stated[ids], shown.inferred[ids], shown.stated[ids]])
        now, toggled = np.stack([holds, inferred, holds]), ids_where(was[0] != holds)
        put_off = toggled[~deferral.at_once(Debt(Part.REIFIER, ids[toggled], was[0, toggled]), 1)]
        now[2, put_off] = was[2, put_off]
        difference = Difference(
            self._statement_pieces(ids, was & ~now), self._statement_pieces(ids, now & ~was)
        )
        for render, quads_each, removed, added in (
            (layout.derivation_lines, 4, *self._at_once(*self._derivation_changes(reasoned), deferral)),
            (layout.annotation_lines, 1, reasoned.annotations.removed, reasoned.annotations.added),
        ):
            difference.remove += pieces(self._rendering(render), removed, quads_each)
            difference.add += pieces(self._rendering(render), added, quads_each)

        shown.stated[ids], shown.inferred[ids] = holds, inferred
        weakened = derivations.conclusion[reasoned.closure.dropped]
        shown.derived[weakened] = False
        for proofs in (derivations.concluding(np.unique(weakened)), reasoned.closure.added):
            shown.derived[derivations.conclusion[proofs]] = True
        return difference

    def choose(self, inferred: Inferred, restated: Ids) -> Publication:
        """The confidences and reliabilities that have moved enough to be written."""
        shown, ids = self.shown, inferred.statements
        old = shown.confidence[ids]
        new = np.where(shown.stated[ids], layout.rounded(self.model.engine.confidence[ids]), np.nan)
        exactly = np.isin(ids, restated) | inferred.afresh | (old % 1 == 0) | (new % 1 == 0)
        moved, run = _worth_showing(old, new, exactly), frozenset(layout.run_triples(self.tables()))
        voters, reliabilities = self._moved_reliabilities(inferred)
        return Publication(ids[moved], new[moved], restated, voters, reliabilities, run)

    def show(self, publication: Publication, deferral: Deferral | None = None) -> Difference:
        """Its confidences, views and reliabilities."""
        deferral, ids, new = deferral or Deferral(), publication.statements, publication.confidences
        views = {graph: level for level, graph in self.model.configuration.settings.view_graphs.items()}
        difference = self._view_changes(ids, new, self._wanted_views(self.asked_threshold, views))
        old = self.shown.confidence[ids]
        at_once = deferral.at_once(Debt(Part.CONFIDENCE, ids, ~np.isnan(old)), 2)
        for side, values in ((difference.remove, old), (difference.add, new)):
            render = partial(self._confidence_lines, ids, values)
            side += last_pieces(render, ids_where(at_once & ~np.isnan(values)))
        self.shown.confidence[ids] = new

        voters, new = publication.voters, publication.reliabilities
        self._reliabilities = grown(self._reliabilities, len(self.model.evidence.voters), np.nan)
        old, terms, names = self._reliabilities[voters], self.model.terms, self._names(voters)
        # Erasing takes a subject that SPARQL can name, and whose other quads it can tell apart.
        at_once = (terms.kind[names] == Kind.BLANK) | (names == terms.named[v.RUN])
        debt = Debt(Part.RELIABILITIES, voters[~at_once], ~np.isnan(old[~at_once, 0, 0]))
        at_once[~at_once] = deferral.at_once(debt, 18)
        for side, values in ((difference.remove, old), (difference.add, new)):
            render = partial(self._reliability_lines, voters, values)
            side += pieces(render, ids_where(at_once & ~np.isnan(values[:, 0, 0])), 9)
        self._reliabilities[voters] = new
        return difference

    def ask_for_view(self, threshold: float) -> Difference:
        return self._view_changes(NO_IDS, np.empty(0), self._wanted_views(threshold, self._views))

    def owed(self, debt: Debt) -> tuple[Texts, Lines]:
        """The IRIs whose quads of this part are outdated, and the quads that all its ids should have."""
        tables, (part, ids, is_outdated) = self.tables(), debt
        if part is Part.RELIABILITIES:
            values = self._reliabilities[ids]
            lines = self._reliability_lines(ids, values, ids_where(~np.isnan(values[:, 0, 0])))
            return tables.terms.texts.take(self._names(ids[is_outdated])), lines
        if part is Part.DERIVATIONS:
            proofs = self.model.closure.derivations.concluding(ids) if self._shows_derivations else NO_IDS
            lines = layout.derivation_lines(tables, proofs)
        elif part is Part.REIFIER:
            lines = self._reifier_lines(ids[self.shown.stated[ids]])
        else:
            values = self.shown.confidence[ids]
            lines = self._confidence_lines(ids, values, ids_where(~np.isnan(values)))
        return layout.statement_iris(tables, ids[is_outdated]), lines

    def lookup(self, before: Lookup | None, publication: Publication | None) -> Lookup:
        """The lookup that agrees with what is shown, given the one before the last publication."""
        if before and not publication:
            return before
        if before and publication:
            statements, voters = distinct(publication.statements, publication.restated), publication.voters
            if before.overlay.size + len(statements) + len(voters) <= _LARGEST_OVERLAY:
                triples = self.model.statements.rows.take(statements, axis=0)
                changed = Overlay(self._records(statements), self._users(voters), triples)
                return before.overlaid(changed, self._spellings)
        release_memory()  # a large load is at its peak here
        everyone = np.arange(len(self.model.evidence.voters), dtype=np.int32)
        ranked = Sorted.of(self.model.statements.rows, self.shown.confidence, self._spellings)
        release_memory()
        base = Base.of(self._records(ids_where(self.shown.stated)), self._users(everyone), ranked)
        release_memory()
        return Lookup(base)

    def run(self, publication: Publication) -> Difference:
        """Its few lines about convergence."""
        before, self._run, difference = self._run, publication.run, Difference()
        for side, triples in ((difference.remove, before - self._run), (difference.add, self._run - before)):
            if triples:
                side.append(Piece.of(Lines.in_graph(v.BELIEFS, as_texts(list(triples)))))
        return difference

    def _rendering(self, render: Callable[..., Lines], *arguments: str) -> Callable[[Ids], Lines]:
        """A piece is rendered late, and must not hold on to tables that have been mapped from disk since."""
        return lambda ids: render(self.tables(), *arguments, ids)

    def _derivation_changes(self, reasoned: Reasoned) -> tuple[Ids, Ids]:
        """Those to remove from the store, and those to add."""
        dropped, added = reasoned.closure.dropped, reasoned.closure.added
        showed, shows = self._shows_derivations, self.model.configuration.settings.derivations == "stored"
        self._shows_derivations = shows
        if showed == shows:
            return (dropped, added) if shows else (NO_IDS, NO_IDS)
        alive = ids_where(self.model.closure.derivations.alive)
        return (NO_IDS, alive) if shows else (distinct(np.setdiff1d(alive, added), dropped), NO_IDS)

    def _at_once(self, dropped: Ids, added: Ids, deferral: Deferral) -> tuple[Ids, Ids]:
        conclusions = self.model.closure.derivations.conclusion[np.concatenate([dropped, added])]
        is_dropped = np.arange(len(conclusions)) < len(dropped)
        at_once = deferral.at_once(Debt(Part.DERIVATIONS, conclusions, is_dropped), 4)
        return dropped[at_once[is_dropped]], added[at_once[~is_dropped]]

    def _statement_pieces(self, ids: Ids, wanted: Flags) -> list[Piece]:
        """A statement's quads go in one piece, so that the loader stores the terms that they share once."""

        def render(chosen: Ids) -> Lines:
            stated, inferred, reified = (ids[chosen[flags[chosen]]] for flags in wanted)
            tables, lines = self.tables(), layout.triple_lines
            parts = lines(tables, v.STATEMENTS, stated), lines(tables, v.INFERRED, inferred)
            return Lines.concat([*parts, self._reifier_lines(reified)])

        return pieces(render, ids_where(wanted[0] | wanted[1]), 3 if wanted[2].any() else 2)

    def _reifier_lines(self, ids: Ids) -> Lines:
        return Lines.in_graph(v.BELIEFS, layout.reifier_triples(self.tables(), ids))

    def _membership(self, graph: str, ids: Ids, before: Flags, after: Flags) -> Difference:
        render = self._rendering(layout.triple_lines, graph)
        return Difference(pieces(render, ids[before & ~after]), pieces(render, ids[after & ~before]))

    def _confidence_lines(self, ids: Ids, values: Floats, chosen: Ids) -> Lines:
        return layout.confidence_lines(self.tables(), ids[chosen], values[chosen])

    @staticmethod
    def _wanted_views(asked: float | None, others: dict[str, float]) -> dict[str, float]:
        views = {graph: level for graph, level in others.items() if graph != v.ASKED_VIEW}
        return views if asked is None else views | {v.ASKED_VIEW: asked}

    def _view_changes(self, moved: Ids, confidences: Floats, views: dict[str, float]) -> Difference:
        difference = Difference()
        for graph in views | self._views:
            before, after = self._views.get(graph, np.inf), views.get(graph, np.inf)
            ids, new = moved, confidences
            if before != after:
                ids, new = np.arange(len(self.shown), dtype=np.int32), self.shown.confidence.copy()
                new[moved] = confidences
            difference.extend(
                self._membership(graph, ids, self.shown.confidence[ids] >= before, new >= after)
            )
        self._views = views
        return difference

    def _moved_reliabilities(self, inferred: Inferred) -> tuple[Ids, Floats]:
        model, voters = self.model, inferred.voters
        if not len(voters):
            return voters, np.empty((0, 3, 3))
        self._reliabilities = grown(self._reliabilities, len(model.evidence.voters), np.nan)
        beta = model.engine.reliabilities(voters)
        new: Floats = np.dstack([beta[..., 0] / beta.sum(axis=2), beta]).round(layout.DECIMALS)
        new[model.engine.vote_totals(voters).sum(axis=1) == 0] = np.nan
        # Beta parameters count votes, so it is their relative change that shows.
        scale = np.fmax(new, 1) * [1, _PARAMETER_SLACK, _PARAMETER_SLACK]
        moved = _worth_showing(self._reliabilities[voters] / scale, new / scale, inferred.afresh).any(
            axis=(1, 2)
        )
        return voters[moved], new[moved]

    def _reliability_lines(self, voters: Ids, values: Floats, chosen: Ids) -> Lines:
        return layout.reliability_lines(self.tables(), voters[chosen], values[chosen])

    def _records(self, ids: Ids) -> Records:
        inputs, summary, shown = self.model.inputs, self.model.evidence.summary, self.shown
        return Records(
            inputs.key_high[ids],
            inputs.key_low[ids],
            shown.confidence[ids],
            summary.asserted[ids],
            shown.derived[ids],
            summary.true_votes[ids],
            summary.false_votes[ids],
            ids,
        )

    def _spellings(self, ids: Ids) -> Spellings:
        terms = self.model.terms
        texts = terms.texts.take(ids)
        bounds = offsets(texts) if len(ids) else np.zeros(1, np.int64)
        return Spellings.of(ids, bounds, characters(texts), terms.rows.view(np.uint64)[ids, 0])

    def _names(self, voters: Ids) -> Ids:
        names: Ids = self.model.evidence.voters.rows[voters, 0]
        return names

    def _users(self, voters: Ids) -> Users:
        names = self.model.terms.texts.take(self._names(voters)).to_pylist()
        return Users(tuple(names), self._reliabilities[voters, :, 0])


def _worth_showing(old: Floats, new: Floats, exactly: Flags | bool) -> Flags:
    """NaN stands for a value that is not shown."""
    distance = np.abs(np.nan_to_num(new, nan=-1) - np.nan_to_num(old, nan=-1))
    differs: Flags = distance > 0
    return differs if differs.sum() <= _FEW else differs & (exactly | (distance >= _TOLERANCE))
