"""Remembers what the computed graphs show, and works out the least that brings them up to date."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.rdf.texts import as_texts, characters, offsets, release_memory
from oxibelief.store.model import Inferred, Model, Reasoned
from oxibelief.store.publishing import layout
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
    asked_threshold: float | None

    @staticmethod
    def merged(parts: Sequence["Publication"]) -> "Publication":
        def latest(ids: Sequence[Ids], values: Sequence[Floats]) -> tuple[Ids, Floats]:
            unique, last = np.unique(np.concatenate(ids)[::-1], return_index=True)
            return unique, np.concatenate(values)[::-1][last]

        statements, confidences, restated, voters, reliabilities, runs, asked = zip(*parts, strict=True)
        return Publication(
            *latest(statements, confidences),
            distinct(*restated),
            *latest(voters, reliabilities),
            runs[-1],
            asked[-1],
        )


class Publisher:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.shown = Shown()
        self.sizes = model.sizes  # when it was last published
        self.asked_threshold: float | None = None
        self._reliabilities: Floats = np.empty((0, 3, 3))  # see `layout.reliability_lines`; NaN if not shown
        self._views: dict[str, float] = {}
        self._shows_derivations = False
        self._run: frozenset[str] = frozenset()

    def tables(self) -> Tables:
        return Tables(self.model, self.shown.confidence)

    def structure(self, reasoned: Reasoned) -> Difference:
        """Everything that does not wait for inference."""
        model, shown, ids = self.model, self.shown, reasoned.statements
        facts, derivations = model.closure.facts, model.closure.derivations
        shown.size, self.sizes = len(facts), model.sizes
        holds = facts.holds[ids]
        inferred = holds & ~facts.asserted[ids]

        was, now = np.stack([shown.stated[ids], shown.inferred[ids]]), np.stack([holds, inferred])
        difference = Difference(
            self._statement_pieces(ids, was & ~now), self._statement_pieces(ids, now & ~was)
        )
        for render, quads_each, removed, added in (
            (layout.derivation_lines, 4, *self._derivation_changes(reasoned)),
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
        return Publication(ids[moved], new[moved], restated, voters, reliabilities, run, self.asked_threshold)

    def show(self, publication: Publication) -> Difference:
        """Its confidences, views and reliabilities."""
        ids, new, self.asked_threshold = (
            publication.statements,
            publication.confidences,
            publication.asked_threshold,
        )
        difference = self._view_changes(ids, new)
        for side, values in ((difference.remove, self.shown.confidence[ids]), (difference.add, new)):
            side += last_pieces(partial(self._confidence_lines, ids, values), ids_where(~np.isnan(values)))
        self.shown.confidence[ids] = new

        voters, new = publication.voters, publication.reliabilities
        self._reliabilities = grown(self._reliabilities, len(self.model.evidence.voters), np.nan)
        for side, values in ((difference.remove, self._reliabilities[voters]), (difference.add, new)):
            render = partial(self._reliability_lines, voters, values)
            side += pieces(render, ids_where(~np.isnan(values[:, 0, 0])), 9)
        self._reliabilities[voters] = new
        return difference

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
        return Lookup(Base.of(self._records(ids_where(self.shown.stated)), self._users(everyone), ranked))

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

    def _statement_pieces(self, ids: Ids, wanted: Flags) -> list[Piece]:
        """A statement's quads go in one piece, so that the loader stores the terms that they share once."""

        def render(chosen: Ids) -> Lines:
            return layout.statement_lines(self.tables(), *(ids[chosen[flags[chosen]]] for flags in wanted))

        return pieces(render, ids_where(wanted[0] | wanted[1]), 3)

    def _membership(self, graph: str, ids: Ids, before: Flags, after: Flags) -> Difference:
        render = self._rendering(layout.triple_lines, graph)
        return Difference(pieces(render, ids[before & ~after]), pieces(render, ids[after & ~before]))

    def _confidence_lines(self, ids: Ids, values: Floats, chosen: Ids) -> Lines:
        return layout.confidence_lines(self.tables(), ids[chosen], values[chosen])

    def _view_changes(self, moved: Ids, confidences: Floats) -> Difference:
        views = {graph: level for level, graph in self.model.configuration.settings.view_graphs.items()}
        if self.asked_threshold is not None:
            views[v.ASKED_VIEW] = self.asked_threshold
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

    def _users(self, voters: Ids) -> Users:
        names = self.model.terms.texts.take(self.model.evidence.voters.rows[voters, 0]).to_pylist()
        return Users(tuple(names), self._reliabilities[voters, :, 0])


def _worth_showing(old: Floats, new: Floats, exactly: Flags | bool) -> Flags:
    """NaN stands for a value that is not shown."""
    distance = np.abs(np.nan_to_num(new, nan=-1) - np.nan_to_num(old, nan=-1))
    differs: Flags = distance > 0
    return differs if differs.sum() <= _FEW else differs & (exactly | (distance >= _TOLERANCE))
