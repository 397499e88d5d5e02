"""Reads the user's quads as evidence: what is asserted, how it is trusted, and what people say of it."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import NO_IDS, Floats, Ids, distinct, ids_where
from oxibelief.inference.program import Coverage, Said, Votes
from oxibelief.store.evidence import schema
from oxibelief.store.evidence.description import Description, subjects_of
from oxibelief.store.evidence.dictionary import Terms
from oxibelief.store.evidence.graph_marks import GraphMarks
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER, STATEMENT, Reports
from oxibelief.store.evidence.summary import SEVERAL, EvidenceSummary
from oxibelief.store.evidence.user_quads import GRAPH, UserQuads


class Evidence:
    def __init__(self, statements: Table) -> None:
        """A triple that is asserted or has feedback is given an id in `statements`."""
        self._statements = statements
        self.summary = EvidenceSummary()
        self.graphs = GraphMarks()
        self.reports = Reports()
        self.votes, self.verdicts = Votes(), Votes()
        self.voters = Table(width=1)  # their terms
        self.said = Said()
        self.claims: Ids = self.said.rows  # those that a source asserts
        self.list_cells = NO_IDS

    def describe(self, edited: Ids, quads: UserQuads, terms: Terms) -> Description:
        """Everything whose meaning these quads, just added or removed, can have changed."""
        about = Description(subjects_of(edited, quads), quads, terms)
        graphs = self.graphs.reread(about)
        others = subjects_of(quads.living((GRAPH,), graphs), quads)
        if len(graphs):
            by_them = self.reports.alive & np.isin(self.reports.rows[:, AUTHOR], graphs)
            others = distinct(others, self.reports.rows[by_them, REIFIER])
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
        changed = distinct(reasserted, reported)
        self._read_standing(changed)
        return changed

    def _read_assertions(self, about: Description, asserting: Ids, described: Ids) -> Ids:
        summary, graphs = self.summary, about.graph[about.is_statement]
        marks = self.graphs.of(about.graph)
        trusted = about.is_statement & (self.graphs.coverage[marks] == Coverage.NEVER)
        is_schema = schema.is_schema(about, trusted, self.list_cells)[about.is_statement]
        is_structure = schema.is_structure(about, self.list_cells)[about.is_statement]
        trusted, marks = trusted[about.is_statement], marks[about.is_statement]

        summary.remember(described)
        flags = summary.asserted, summary.is_schema, summary.is_structure
        columns = *flags, summary.trusted, summary.graph
        before = [column[described] for column in columns]
        prior_before = np.nan_to_num(summary.graph_prior[described], nan=-1)
        for flag, chosen in zip(
            flags, (asserting, asserting[is_schema], asserting[is_structure]), strict=True
        ):
            flag[described], flag[chosen] = False, True
        summary.trusted[described], summary.graph[described], summary.graph[asserting] = 0, SEVERAL, graphs
        np.add.at(summary.trusted, asserting[trusted], np.int32(1))
        summary.graph[asserting[summary.graph[asserting] != graphs]] = SEVERAL
        summary.graph_prior[described] = np.nan
        np.fmax.at(summary.graph_prior, asserting[marks > 0], self.graphs.prior[marks[marks > 0]])

        changed = prior_before != np.nan_to_num(summary.graph_prior[described], nan=-1)
        for column, old in zip(columns, before, strict=True):
            changed |= column[described] != old
        return distinct(
            described[changed], self._read_claims(described, asserting[~trusted], graphs[~trusted])
        )

    def _read_claims(self, described: Ids, statements: Ids, sources: Ids) -> Ids:
        said = self.said
        if not len(self.claims) and not len(statements):
            return NO_IDS
        old = said.match((0,), described)[1]
        new = said.intern(np.column_stack([statements, self.voters.intern(sources)]))
        flipped = np.setxor1d(old[said.is_asserted[old]], new)
        if len(flipped):
            said.remember(flipped)
            said.is_asserted[flipped] ^= True
            self.claims = said.rows[said.is_asserted]
        # A source's coverage can change while its claims stay, so they all count as changed.
        return distinct(said.rows[flipped, 0], statements)

    def _read_standing(self, ids: Ids) -> None:
        """A score that is not a source's belongs to one of the graphs that assert the statement."""
        summary, said, graphs = self.summary, self.said, self.graphs
        at, rows = said.match((0,), ids)
        marks, is_scored = graphs.of(self.voters.rows[said.rows[rows, 1], 0]), ~np.isnan(said.score[rows])
        scorers = np.bincount(at[is_scored & (graphs.coverage[marks] == Coverage.NEVER)], minlength=len(ids))
        summary.remember(ids)
        is_plain = summary.is_plain[ids] = summary.trusted[ids] > scorers
        graph_prior = summary.graph_prior[ids]
        summary.is_vouched[ids] = is_plain & (
            (graph_prior == 1) | summary.is_schema[ids] & np.isnan(graph_prior)
        )
        summary.is_vouched[ids[at[said.is_asserted[rows] & ~is_scored & (graphs.prior[marks] == 1)]]] = True

    def _replace(self, table: Votes, ids: Ids, statement: Ids, author: Ids, value: Floats) -> None:
        earlier = table.match((0,), ids)[1]
        table.remember(earlier)
        table.value[earlier] = 0
        rows = table.intern(np.column_stack([statement, self.voters.intern(author)]))
        table.value[rows] = value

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

        earlier, scores = self.said.match((0,), ids)[1], found[kinds == terms.named[v.SCORE]]
        self.said.remember(earlier)
        self.said.score[earlier] = np.nan
        scorers = self.voters.intern(reports.rows[scores, AUTHOR])
        rows = self.said.intern(np.column_stack([reports.rows[scores, STATEMENT], scorers]))
        np.fmax.at(self.said.score, rows, reports.value[scores])

        summary.is_sampled[ids] = False
        for kind, is_sampled in (v.DRAWN_IN, True), (v.JUDGED_BEFORE, False):
            summary.is_sampled[reports.rows[found[kinds == terms.named[kind]], STATEMENT]] = is_sampled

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
        self._replace(self.votes, ids, statement, author, value)
        summary.true_votes[ids], summary.false_votes[ids] = (
            count(statement[value > 0]),
            count(statement[value < 0]),
        )

        statement, author, value = opinions(v.VERDICT)
        self._replace(self.verdicts, ids, statement, author, value)
        summary.verdict[ids] = certainty(statement[value > 0], statement[value < 0])

        statement, _, value = opinions(v.BELIEF)
        soft = ids_where((value > 0) & (value < 1))
        soft = soft[np.argsort(value[soft])]  # a fixed order of addition, so that the sum repeats exactly
        summary.belief[ids] = 0
        np.add.at(summary.belief, statement[soft], np.log(value[soft]) - np.log1p(-value[soft]))
        sure = certainty(statement[value == 1], statement[value == 0])
        summary.belief[ids[sure != 0]] = sure[sure != 0] * np.inf
