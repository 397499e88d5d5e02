"""The survey of a knowledge base, with the way back from its rows to statements."""

from functools import cached_property

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.auditing.survey import Now, Survey, survey_of
from oxibelief.store.evidence.reports import AUTHOR, KIND, STATEMENT
from oxibelief.store.samples import NO_SAMPLES, keys_of, population, read_samples
from oxibelief.store.tables import Tables


class Study:
    def __init__(self, tables: Tables, *, restart: bool = False) -> None:
        self.tables = tables
        self.recorded = NO_SAMPLES if restart else read_samples(tables)
        self.population: Flags = population(tables)
        self._ids = distinct(ids_where(self.population), self.recorded.statements)

    @cached_property
    def survey(self) -> Survey:
        tables, ids = self.tables, self._ids
        confidence = np.nan_to_num(tables.confidence[ids])
        now = Now(keys_of(tables, ids), confidence, tables.summary.verdict[ids], self.population[ids])
        return survey_of(self.recorded.draws, now)

    @cached_property
    def statement(self) -> Ids:
        """For each row, or -1 if it was deleted and never drawn."""
        return np.append(self._ids, np.int32(-1))[self.survey.place]

    @cached_property
    def row(self) -> Ids:
        """For each statement, or -1."""
        row, known = np.full(len(self.tables.statements), -1, np.int32), ids_where(self.statement >= 0)
        row[self.statement[known]] = known
        return row

    @property
    def open_statements(self) -> Ids:
        """Those that were drawn and have no verdict, in the order of their sheets."""
        drawn = self.recorded.statements
        return drawn.compress(self.population[drawn] & (self.tables.summary.verdict[drawn] == 0))

    def unanswered_by(self, user: str | None) -> Ids:
        """The same, without those of which this user is unsure, or disputes another's verdict."""
        terms, reports = self.tables.terms, self.tables.reports
        rows = reports.rows[reports.on(waiting := self.open_statements)]
        own = rows[(rows[:, KIND] == terms.named[v.VERDICT]) & (rows[:, AUTHOR] == terms.id_of(user or ""))]
        return waiting.compress(~np.isin(waiting, own[:, STATEMENT]))
