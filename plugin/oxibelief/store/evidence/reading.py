"""Reads the user's quads as evidence: what is asserted, how it is trusted, and what people say of it."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.inference.program import Coverage, Votes
from oxibelief.store.evidence import schema
from oxibelief.store.evidence.description import Description, subjects_of
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.graph_marks import GraphMarks
from oxibelief.store.evidence.reports import KIND, STATEMENT, Reports
from oxibelief.store.evidence.summary import EvidenceSummary
from oxibelief.store.evidence.user_quads import GRAPH, UserQuads


class Claimed(Table):
    """Rows of a statement and the source that asserts it."""

    alive = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=2)


class Evidence:
    def __init__(self, statements: Table) -> None:
        """A triple that is asserted or has feedback is given an id in `statements`."""
        self._statements = statements
        self.summary = EvidenceSummary()
        self.graphs = GraphMarks()
        self.reports = Reports()
        self.votes = Votes()
        self.voters = Table(width=1)  # their terms
        self.claimed = Claimed()
        self.claims: Ids = self.claimed.rows  # the living ones
        self.list_cells = NO_IDS

    def describe(self, edited: Ids, quads: UserQuads, terms: Terms) -> Description:
        """Everything whose meaning these quads, just added or removed, can have changed."""
        about = Description(subjects_of(edited, quads), quads, terms)
        graphs = self.graphs.reread(about)
        others = subjects_of(quads.living((GRAPH,), graphs), quads)
        if schema.may_change_lists(edited, quads, terms):
            before, self.list_cells = self.list_cells, schema.owl_list_cells(quads, terms)
            others = distinct(others, np.setxor1d(before, self.list_cells))
        subjects = distinct(about.subjects, others)
        return about if len(subjects) == len(about.subjects) else Description(subjects, quads, terms)

    def reread(self, about: Description, quads: UserQuads, *, limited: bool) -> Ids:
        """Returns the statements whose evidence may have changed."""
        asserting = self._statements.intern(about.rows[about.is_statement, :3])
        reported = self.reports.reread(about, self._statements, limited)
        self.summary.size = len(self._statements)
        gone = np.concatenate([about.every_id[~quads.alive[about.every_id]], about.ids[~about.is_statement]])
        withdrawn = self._statements.find(quads.rows.take(gone, axis=0)[:, :3])
        described = distinct(asserting, withdrawn[withdrawn >= 0])
        reasserted = self._read_assertions(about, asserting, described) if len(described) else NO_IDS
        if len(reported):
            self._read_reports(reported, about.terms)
        return distinct(reasserted, reported)

    def _read_assertions(self, about: Description, asserting: Ids, described: Ids) -> Ids:
        summary, graphs = self.summary, about.graph[about.is_statement]
        marks = self.graphs.of(about.graph)
        trusted = about.is_statement & (self.graphs.coverage[marks] == Coverage.NEVER)
        is_schema = schema.is_schema(about, trusted, self.list_cells)[about.is_statement]
        is_structure = schema.is_structure(about, self.list_cells)[about.is_statement]
        trusted, marks = trusted[about.is_statement], marks[about.is_statement]

        summary.remember(described)
        columns = summary.asserted, summary.trusted, summary.is_schema, summary.is_structure
        before = [column[described] for column in columns]
        prior_before = np.nan_to_num(summary.graph_prior[described], nan=-1)
        for column, chosen in zip(
            columns,
            (asserting, asserting[trusted], asserting[is_schema], asserting[is_structure]),
            strict=True,
        ):
            column[described], column[chosen] = False, True
        summary.graph_prior[described] = np.nan
        np.fmax.at(summary.graph_prior, asserting[marks > 0], self.graphs.prior[marks[marks > 0]])

        changed = prior_before != np.nan_to_num(summary.graph_prior[described], nan=-1)
        for column, old in zip(columns, before, strict=True):
            changed |= column[described] != old
        return distinct(
            described[changed], self._read_claims(described, asserting[~trusted], graphs[~trusted])
        )

    def _read_claims(self, described: Ids, statements: Ids, sources: Ids) -> Ids:
        claimed = self.claimed
        if not len(claimed) and not len(statements):
            return NO_IDS
        old = claimed.match((0,), described)[1]
        new = claimed.intern(np.column_stack([statements, self.voters.intern(sources)]))
        flipped = np.setxor1d(old[claimed.alive[old]], new)
        if len(flipped):
            claimed.remember(flipped)
            claimed.alive[flipped] ^= True
            self.claims = claimed.rows[claimed.alive]
        # A source's coverage can change while its claims stay, so they all count as changed.
        return distinct(claimed.rows[flipped, 0], statements)

    def _read_reports(self, ids: Ids, terms: Terms) -> None:
        summary, reports = self.summary, self.reports
        found = reports.on(ids)
        kinds = reports.rows[:, KIND][found]
        summary.remember(ids)
        summary.has_tie[ids] = summary.is_disputed[ids] = False

        for kind, column in (
            (v.PRIOR, summary.prior),
            (v.SCORE, summary.score),
            (v.STRENGTH, summary.strength),
        ):
            chosen = found[kinds == terms.named[kind]]
            column[ids] = np.nan
            np.fmax.at(column, reports.rows[chosen, STATEMENT], reports.value[chosen])

        summary.is_sampled[ids] = False
        summary.is_sampled[reports.rows[found[kinds == terms.named[v.DRAWN_IN]], STATEMENT]] = True

        def opinions(kind: str) -> tuple[Ids, Ids, Floats]:
            chosen = found[kinds == terms.named[kind]]
            if not len(chosen):
                return NO_IDS, NO_IDS, np.empty(0)
            said = reports.opinions(chosen)
            summary.has_tie[said.statement[said.tied]] = True
            counted = ids_where(~said.tied)
            return said.statement[counted], said.author[counted], said.value[counted]

        def count(statements: Ids) -> Ids:
            return np.bincount(np.searchsorted(ids, statements), minlength=len(ids)).astype(np.int32)

        def certainty(true: Ids, false: Ids) -> Ids:
            affirmed, denied = count(true) > 0, count(false) > 0
            summary.is_disputed[ids] |= affirmed & denied
            return affirmed.astype(np.int32) - denied

        statement, author, value = opinions(v.VOTE)
        earlier = self.votes.match((0,), ids)[1]
        self.votes.remember(earlier)
        self.votes.value[earlier] = 0
        rows = self.votes.intern(np.column_stack([statement, self.voters.intern(author)]))
        self.votes.value[rows] = value
        summary.true_votes[ids], summary.false_votes[ids] = (
            count(statement[value > 0]),
            count(statement[value < 0]),
        )

        statement, _, value = opinions(v.VERDICT)
        summary.verdict[ids] = certainty(statement[value > 0], statement[value < 0])

        statement, _, value = opinions(v.BELIEF)
        soft = ids_where((value > 0) & (value < 1))
        soft = soft[np.argsort(value[soft])]  # a fixed order of addition, so that the sum repeats exactly
        summary.belief[ids] = 0
        np.add.at(summary.belief, statement[soft], np.log(value[soft]) - np.log1p(-value[soft]))
        sure = certainty(statement[value == 1], statement[value == 0])
        summary.belief[ids[sure != 0]] = sure[sure != 0] * np.inf
