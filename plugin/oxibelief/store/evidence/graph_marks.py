"""What the user says of whole graphs: their priors, and which are sources."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Ids
from oxibelief.inference.program import Coverage
from oxibelief.store.evidence.description import Description, is_among
from oxibelief.store.evidence.values import read_values


class GraphMarks(Table):
    """A row for each term that has been given an ob:prior or called an ob:Source."""

    prior = Column(np.float64, np.nan)
    coverage = Column(np.int8)

    def __init__(self) -> None:
        super().__init__(width=1)
        self.intern([-1])  # row 0 stands for every unmarked graph

    def of(self, graphs: Ids) -> Ids:
        return np.maximum(self.find(graphs), 0)

    def reread(self, about: Description) -> Ids:
        """Returns the graphs whose marks have changed."""
        priors = about.using(v.PRIOR) & ~about.same_subject(about.using(v.REIFIES))
        sources = about.using(v.TYPE) & is_among(about.object, about.terms, v.SOURCE)
        self.intern(about.subject[priors | sources])
        rows = self.of(about.subjects)
        rows = rows[rows > 0]
        if not len(rows):
            return NO_IDS
        prior, coverage = self.prior[rows], self.coverage[rows]
        self.remember(rows)
        self.prior[rows], self.coverage[rows] = np.nan, Coverage.NEVER
        values = read_values(v.PRIOR, about.object[priors], about.terms)
        np.fmax.at(self.prior, self.of(about.subject[priors]), values)
        self.coverage[self.of(about.subject[sources])] = Coverage.SAME_PROPERTY
        covers = about.using(v.COVERS) & about.same_subject(sources)
        values = np.nan_to_num(read_values(v.COVERS, about.object[covers], about.terms))
        np.maximum.at(self.coverage, self.of(about.subject[covers]), values.astype(np.int8))
        same_prior = np.isclose(prior, self.prior[rows], rtol=0, atol=0, equal_nan=True)
        changed: Ids = self.rows[rows[~same_prior | (coverage != self.coverage[rows])], 0]
        return changed
