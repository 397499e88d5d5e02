"""Logistic regression with normal priors, by iteratively reweighted least squares (IRLS).

Near a linear predictor η, a statement's log-likelihood is a parabola with curvature h, its information, and
its peak at η + gradient / h, its working response z. The coefficients then solve (XᵀHX + Λ) w = XᵀHz, where Λ
holds the prior precisions. Each statement's h and hz are kept, so an edit replaces only its own.

Green (1984), Iteratively Reweighted Least Squares for Maximum Likelihood Estimation.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import NO_IDS, Floats, Ids, ids_where

_MOST_ITERATIONS = 300  # of conjugate gradients; the next step goes on from there
_PRECISION = 1e-4  # of a coefficient, at which they stop
_LARGEST_STEP = 1.5  # of a linear predictor; a parabola is no guide beyond that
_LEAST_INFORMATION = 0.25  # as a share of a verdict's, since a vote's can be negative


class Design(NamedTuple):
    """A sparse matrix. Most of a statement's row is that of its cell, which many statements share."""

    cell: Ids  # by statement
    shared: Ids  # by cell, the terms whose value is 1
    at: Ids  # the other entries: each one's statement, term and value
    term: Ids
    value: Floats

    @staticmethod
    def dense(columns: Floats) -> "Design":
        """From values by [term, statement]."""
        term, at = np.indices(columns.shape, np.int32).reshape(2, -1)
        return Design(
            np.zeros(columns.shape[1], np.int32), np.empty((1, 0), np.int32), at, term, columns.ravel()
        )

    def times(self, coefficients: Floats) -> Floats:
        found = coefficients[self.shared].sum(axis=1)[self.cell]
        if len(self.at) and coefficients.any():
            found += np.bincount(self.at, self.value * coefficients[self.term], len(found))
        return np.asarray(found)

    def transposed(self, by_statement: Floats, terms: int, power: int = 1) -> Floats:
        by_cell = np.bincount(self.cell, by_statement, len(self.shared)).repeat(self.shared.shape[1])
        found = np.bincount(self.shared.ravel(), by_cell, terms).astype(np.float64)
        if len(self.at):
            found += np.bincount(self.term, self.value**power * by_statement[self.at], terms)
        return found

    def of(self, statements: Ids) -> "Design":
        """The rows at these positions, which are in order."""
        position = np.full(len(self.cell), -1, np.int32)
        position[statements] = np.arange(len(statements))
        kept = ids_where(position[self.at] >= 0)
        return Design(
            self.cell[statements], self.shared, position[self.at[kept]], self.term[kept], self.value[kept]
        )

    def merged(self) -> tuple[Ids, "Design"]:
        """Each statement's row in a design that has one for each cell, and one for each with more entries."""
        special, at = np.unique(self.at, return_inverse=True)
        row, cells = self.cell.copy(), np.arange(len(self.shared), dtype=np.int32)
        row[special] = len(cells) + np.arange(len(special))
        return row, self._replace(
            cell=np.append(cells, self.cell[special]), at=(len(cells) + at).astype(np.int32)
        )


class Parabolas(NamedTuple):
    information: Floats
    response: Floats  # times the information

    @staticmethod
    def of(
        predictor: Floats, cavity: Floats, evidence: Floats, weight: Floats, slope: Floats | float = 1
    ) -> "Parabolas":
        """For statements that have these log-odds without their evidence, and that follow η at this slope."""
        before, after = expit(cavity), expit(cavity + evidence)
        variance = before * (1 - before)
        # A small slope itself grows with η. Without that curvature, steps overshoot and swing.
        curvature = slope * (variance - after * (1 - after)) - (1 - slope) * (after - before)
        information = np.maximum(curvature, _LEAST_INFORMATION * slope * variance) * weight * slope
        return Parabolas(information, information * predictor + weight * slope * (after - before))

    def summed(self, row: Ids, rows: int) -> "Parabolas":
        return Parabolas(*(np.bincount(row, each, rows).astype(np.float64) for each in self))


def fitted(
    design: Design, parabolas: Parabolas, deviation: Floats, start: Floats, slack: float = 0
) -> Floats:
    """One step of IRLS, by conjugate gradients; or none, if no coefficient alone would move by `slack`."""
    (information, response), terms = parabolas, len(start)
    precision = np.divide(1, deviation**2, out=np.zeros(terms), where=deviation > 0)
    start = start * (deviation > 0)
    scale = (deviation > 0) / (design.transposed(information, terms, 2) + precision + 1e-300)
    residual = design.transposed(response - information * design.times(start), terms) - precision * start
    step, direction = np.zeros(terms), scale * residual
    if np.abs(direction).max(initial=0) <= slack:
        return start
    size = np.einsum("t,t", residual, direction)  # BLAS may round differently with more threads
    for _ in range(_MOST_ITERATIONS):
        if np.abs(residual * deviation**2).max() < max(_PRECISION, slack) or size == 0:
            break
        pulled = design.transposed(information * design.times(direction), terms) + precision * direction
        length = size / np.einsum("t,t", direction, pulled)
        step += length * direction
        residual -= length * pulled
        size, before = np.einsum("t,t", residual, scale * residual), size
        direction = scale * residual + size / before * direction
    largest = np.abs(design.times(step)[information > 0]).max(initial=0)
    return np.asarray(start + step / max(1, largest / _LARGEST_STEP))


class _Rows(Table):
    """A cell, and a hash of any other entries."""

    information = Column(np.float64)
    response = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=3)
        self.intern([0, 0, 0])  # for the statements that add nothing


class _Entries(Table):
    """Rows of a row and a term."""

    value = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=2)


class Regression:
    """The parabolas of all the statements, summed over those with the same row of the design."""

    def __init__(self, terms: int = 0) -> None:
        self.coefficients: Floats = np.zeros(terms)
        self.clear()

    def clear(self) -> None:
        self._rows, self._entries = _Rows(), _Entries()
        self._row: Ids = NO_IDS  # by statement
        self._counted = np.empty((0, 2), np.float32)

    def observe(self, ids: Ids, design: Design, parabolas: Parabolas) -> None:
        """Replace what these statements add."""
        rows, new = self._rows, np.column_stack(parabolas).astype(np.float32)
        size = int(ids.max(initial=0)) + 1
        self._row, self._counted = grown(self._row, size), grown(self._counted, size)
        row = self._rows_for(design)
        for at, values in (self._row[ids], -self._counted[ids]), (row, new):
            np.add.at(rows.information, at, values[:, 0].astype(np.float64))
            np.add.at(rows.response, at, values[:, 1].astype(np.float64))
        self._row[ids], self._counted[ids] = row, new

    def forget(self, ids: Ids) -> None:
        ids = ids[ids < len(self._row)]
        if len(ids := ids[self._counted[ids, 0] != 0]):
            self.observe(ids, Design.dense(np.empty((0, len(ids)))), Parabolas(*np.zeros((2, len(ids)))))

    def observed(self) -> Ids:
        return ids_where(self._counted[:, 0] != 0)

    def summed(self, shared: Ids) -> tuple[Design, Parabolas]:
        """`shared` are the terms of each cell."""
        rows, entries = self._rows, self._entries
        design = Design(rows.rows[:, 0], shared, entries.rows[:, 0], entries.rows[:, 1], entries.value)
        return design, Parabolas(rows.information.clip(0), rows.response)

    def implied(self, shared: Ids, deviation: Floats, slack: float) -> Floats:
        """The coefficients that the parabolas call for."""
        return fitted(*self.summed(shared), deviation, self.padded(len(deviation)), slack)

    def padded(self, terms: int) -> Floats:
        """The coefficients, with 0 for terms that are new."""
        if len(self.coefficients) < terms:
            self.coefficients = np.append(self.coefficients, np.zeros(terms - len(self.coefficients)))
        return self.coefficients

    def _rows_for(self, design: Design) -> Ids:
        keys, first = np.zeros(len(design.cell), np.uint64), len(self._rows)
        mixed = (design.value.view(np.uint64) + design.term.astype(np.uint64) + 1) * np.uint64(
            0x9E3779B97F4A7C15
        )
        np.add.at(keys, design.at, (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9))
        row = self._rows.intern(np.column_stack([design.cell, keys.view(np.int32).reshape(-1, 2)]))
        if len(design.at):
            is_first = np.zeros(len(row), np.bool_)
            is_first[np.unique(row, return_index=True)[1]] = True
            new = ids_where((is_first & (row >= first))[design.at])
            added = self._entries.append(np.column_stack([row[design.at[new]], design.term[new]]))
            self._entries.value[added] = design.value[new]
        return row
