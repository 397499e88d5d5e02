"""Remembers what the computed graphs show, and works out the least that brings them up to date."""

from functools import partial

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct, ids_where
from oxibelief.rdf.texts import as_texts
from oxibelief.store.model import Inferred, Model, Reasoned
from oxibelief.store.publishing import layout
from oxibelief.store.publishing.lookup import Base, Lookup, Records
from oxibelief.store.publishing.pieces import Difference, Lines, Piece, last_pieces, pieces
from oxibelief_functions.protocol import Reliability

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


class Publisher:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.shown = Shown()
        self.asked_threshold: float | None = None
        self._reliabilities: Floats = np.empty((0, 3, 3))  # see `layout.reliability_lines`; NaN if not shown
        self._views: dict[str, float] = {}
        self._shows_derivations = False
        self._run: set[str] = set()

    def structure(self, reasoned: Reasoned) -> Difference:
        """Everything that does not wait for inference."""
        model, shown, ids = self.model, self.shown, reasoned.statements
        statements, derivations = model.closure.statements, model.closure.derivations
        shown.size = len(statements)
        holds = statements.holds[ids]
        inferred = holds & ~statements.asserted[ids]

        was, now = np.stack([shown.stated[ids], shown.inferred[ids]]), np.stack([holds, inferred])
        difference = Difference(
            self._statement_pieces(ids, was & ~now), self._statement_pieces(ids, now & ~was)
        )
        for render, quads_each, removed, added in (
            (layout.derivation_lines, 4, *self._derivation_changes(reasoned)),
            (layout.annotation_lines, 1, reasoned.annotations.removed, reasoned.annotations.added),
        ):
            difference.remove += pieces(partial(render, model), removed, quads_each)
            difference.add += pieces(partial(render, model), added, quads_each)

        shown.stated[ids], shown.inferred[ids] = holds, inferred
        weakened = derivations.conclusion[reasoned.closure.dropped]
        shown.derived[weakened] = False
        for proofs in (derivations.concluding(np.unique(weakened)), reasoned.closure.added):
            shown.derived[derivations.conclusion[proofs]] = True
        return difference

    def beliefs(self, inferred: Inferred, changed: Ids, before: Lookup | None) -> tuple[Difference, Lookup]:
        """The confidences, views and reliabilities, and the lookup that agrees with them."""
        shown, ids = self.shown, inferred.statements
        old = shown.confidence[ids]
        new = np.where(shown.stated[ids], layout.rounded(self.model.engine.confidence[ids]), np.nan)
        is_changed = np.isin(ids, changed)
        moved = _worth_showing(old, new, is_changed | inferred.afresh | (old % 1 == 0) | (new % 1 == 0))

        difference = self._view_changes(ids[moved], new[moved])
        for side, values in ((difference.remove, old), (difference.add, new)):
            render, chosen = (
                partial(self._confidence_lines, ids, values),
                ids_where(moved & ~np.isnan(values)),
            )
            side += last_pieces(render, chosen)
        shown.confidence[ids[moved]] = new[moved]
        voters = self._reliability_changes(inferred, difference)
        return difference, self._lookup(before, ids[moved | is_changed], voters)

    def run(self) -> Difference:
        """The few lines about convergence."""
        before, self._run, difference = self._run, layout.run_triples(self.model), Difference()
        for side, triples in ((difference.remove, before - self._run), (difference.add, self._run - before)):
            if triples:
                side.append(Piece.of(Lines.in_graph(v.BELIEFS, as_texts(list(triples)))))
        return difference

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
            return layout.statement_lines(self.model, *(ids[chosen[flags[chosen]]] for flags in wanted))

        return pieces(render, ids_where(wanted[0] | wanted[1]), 3)

    def _membership(self, graph: str, ids: Ids, before: Flags, after: Flags) -> Difference:
        render = partial(layout.triple_lines, self.model, graph)
        return Difference(pieces(render, ids[before & ~after]), pieces(render, ids[after & ~before]))

    def _confidence_lines(self, ids: Ids, values: Floats, chosen: Ids) -> Lines:
        return layout.confidence_lines(self.model, ids[chosen], values[chosen])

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

    def _reliability_changes(self, inferred: Inferred, difference: Difference) -> Ids:
        model, voters = self.model, inferred.voters
        if not len(voters):
            return voters
        self._reliabilities = grown(self._reliabilities, len(model.evidence.voters), np.nan)
        beta = model.engine.reliabilities(voters)
        new: Floats = np.dstack([beta[..., 0] / beta.sum(axis=2), beta]).round(layout.DECIMALS)
        new[model.engine.vote_totals(voters).sum(axis=1) == 0] = np.nan
        old = self._reliabilities[voters]
        # Beta parameters count votes, so it is their relative change that shows.
        scale = np.fmax(new, 1) * [1, _PARAMETER_SLACK, _PARAMETER_SLACK]
        moved = _worth_showing(old / scale, new / scale, inferred.afresh).any(axis=(1, 2))

        def render(values: Floats, chosen: Ids) -> Lines:
            return layout.reliability_lines(model, voters[chosen], values[chosen])

        for side, values in ((difference.remove, old), (difference.add, new)):
            side += pieces(partial(render, values), ids_where(moved & ~np.isnan(values[:, 0, 0])), 9)
        self._reliabilities[voters[moved]] = new[moved]
        return voters[moved]

    def _lookup(self, before: Lookup | None, statements: Ids, voters: Ids) -> Lookup:
        if before and before.overlay.size + len(statements) + len(voters) <= _LARGEST_OVERLAY:
            return before.overlaid(self._records(statements), self._users(voters))
        everyone = np.arange(min(len(self._reliabilities), len(self.model.evidence.voters)), dtype=np.int32)
        return Lookup(Base.of(self._records(ids_where(self.shown.stated)), self._users(everyone)))

    def _records(self, ids: Ids) -> Records:
        inputs, standing, shown = self.model.inputs, self.model.evidence.standing, self.shown
        return Records(
            inputs.key_high[ids],
            inputs.key_low[ids],
            shown.confidence[ids],
            standing.asserted[ids],
            shown.derived[ids],
            standing.true_votes[ids],
            standing.false_votes[ids],
            ids,
        )

    def _users(self, voters: Ids) -> dict[str, Reliability | None]:
        names = self.model.terms.texts.take(self.model.evidence.voters.rows[voters, 0]).to_pylist()
        means = self._reliabilities[voters, :, 0].tolist()
        return {
            name: None if np.isnan(row[0]) else Reliability(*row)
            for name, row in zip(names, means, strict=True)
        }


def _worth_showing(old: Floats, new: Floats, exactly: Flags | bool) -> Flags:
    """NaN stands for a value that is not shown."""
    distance = np.abs(np.nan_to_num(new, nan=-1) - np.nan_to_num(old, nan=-1))
    differs: Flags = distance > 0
    return differs if differs.sum() <= _FEW else differs & (exactly | (distance >= _TOLERANCE))
