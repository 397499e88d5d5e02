"""What statements have in common: the terms of the regression, and the prior deviation of each.

Feedback on one property from one source should say little about the others. So the largest deviation is that
of the cell, which only statements that are alike in every way share. It takes several cells that agree to
move what they have in common.
"""

from enum import IntEnum

import numpy as np
from scipy.special import logit

from oxibelief.arrays.table import Table, grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, ids_where
from oxibelief.inference.learning.regression import Design
from oxibelief.inference.program import Coverage, Features, GroundProgram, Origin
from oxibelief.inference.sources.consensus import Consensus
from oxibelief.inference.sources.reports import PLAIN, reports_on


class Kind(IntEnum):
    NONE = 0
    LEVEL = 1
    PROPERTY = 2  # for rdf:type, the class
    NAMESPACE = 3
    OBJECT = 4
    ENTAILED = 5  # other statements entail it
    GRAPH = 6  # that asserts it, or the source that claims it
    CELL = 7
    CHOSEN = 8  # someone chose to judge it
    SCORE = 9  # one source's score
    # For statements that several sources speak to:
    COMPARED = 10
    COMPARED_CELL = 11
    CONSENSUS = 12  # the log-odds that they give it
    CLAIMS = 13  # the logarithm of their number
    SCORES = 14  # all their scores


# In log-odds. Those for comparisons are near the best of `benchmarks.fusion --fit`. The others are bound by
# what the first paragraph asks; halving or doubling one moves `benchmarks.unjudged` by about 0.01 bits.
DEVIATIONS = {
    Kind.NONE: 0.0,
    Kind.LEVEL: 0.2,
    Kind.PROPERTY: 0.45,
    Kind.NAMESPACE: 0.3,
    Kind.OBJECT: 0.42,
    Kind.ENTAILED: 0.5,
    Kind.GRAPH: 0.45,
    Kind.CELL: 0.95,
    Kind.CHOSEN: 1.5,
    Kind.SCORE: 0.3,
    Kind.COMPARED: 0.8,
    Kind.COMPARED_CELL: 0.3,
    Kind.CONSENSUS: 0.2,
    Kind.CLAIMS: 0.5,
    Kind.SCORES: 0.25,
}
RIVAL_CLAIM = 1.5  # a claim's value there, since such statements have no cell for each source
_HALF_SAMPLE = (
    10  # judged statements of a random sample, at which the offset for choice has half its deviation
)
_MOST_CLAIMS = 50  # on a statement; among more, no one source tells
_OF_REPORTS = Kind.GRAPH, Kind.SCORE, Kind.CONSENSUS, Kind.CLAIMS, Kind.SCORES
_UNKNOWN = 0
_WIDTH = 9


class Terms:
    def __init__(self) -> None:
        self.table = Table(width=2)  # rows of a kind, and the number of its property, graph or the like
        self.table.intern([Kind.NONE, 0])
        self.shared: Ids = np.zeros((1, _WIDTH), np.int32)  # by cell; the first has no terms
        self._cells = Table(width=8)  # the features, and whether it is scored, entailed, compared and chosen
        self._cells.append(np.full((1, 8), -1, np.int32))
        self._names = Table(width=7)  # a cell has one term, whether or not its statements were chosen
        self._cell: Ids = NO_IDS  # by statement, found when first needed

    def forget(self, ids: Ids) -> None:
        """These statements may be in other cells now."""
        self._cell[ids[ids < len(self._cell)]] = _UNKNOWN

    def deviations(self, sample_size: float) -> Floats:
        """Without a random sample, nothing could tell the offset for choice from the level."""
        by_kind = np.array([DEVIATIONS[kind] for kind in Kind])
        by_kind[Kind.CHOSEN] *= sample_size / (sample_size + _HALF_SAMPLE)
        return np.asarray(by_kind[self.table.rows[:, 0]])

    def design(
        self, program: GroundProgram, consensus: Consensus, ids: Ids, start: Floats, prior: float
    ) -> Design:
        """`start` is each statement's log-odds from the consensus."""
        if not len(ids):
            return Design(NO_IDS, self.all_shared(), NO_IDS, NO_IDS, np.empty(0))
        cell = self.cells(program, consensus, ids)
        compared = consensus.is_compared(ids)
        at = ids_where(has_reports(program, consensus, ids))
        reports = reports_on(program, ids[at], prior)
        owner, voter = at[reports.at], reports.voter
        count = np.bincount(owner, minlength=len(ids))
        is_told = (voter != PLAIN) & (count[owner] <= _MOST_CLAIMS)
        owner, voter, score, said = (
            each[is_told] for each in (owner, voter, reports.score, reports.log_odds)
        )
        is_source, share = program.coverage[voter] != Coverage.NEVER, 1 / np.sqrt(count[owner])
        scores = np.where(is_source, consensus.standardised(voter, score), said - logit(prior))
        together = np.bincount(owner, scores * share, len(ids))

        author, at = program.claims.voter_terms[voter], ids_where(compared)
        parts = [
            (owner, Kind.GRAPH, author, np.where(compared[owner], RIVAL_CLAIM, 1.0 * (count[owner] > 1))),
            (owner, Kind.SCORE, author, scores),
            (at, Kind.CONSENSUS, 0 * at, start[at]),
            (at, Kind.CLAIMS, 0 * at, np.log(np.maximum(count[at], 1) / 2)),
            (at, Kind.SCORES, 0 * at, together[at]),
        ]
        entries = [
            (at[value != 0], self._terms(kind, number[value != 0]), value[value != 0])
            for at, kind, number, value in parts
        ]
        return Design(cell, self.all_shared(), *map(np.concatenate, zip(*entries, strict=True)))

    def cells(self, program: GroundProgram, consensus: Consensus, ids: Ids) -> Ids:
        self._cell = grown(self._cell, len(program.origin))
        if len(new := ids[self._cell[ids] == _UNKNOWN]):
            first, compared = len(self._cells), consensus.is_compared(new)
            features = program.features(new)
            is_entailed = program.derivations.find(new) >= 0
            at, found = program.derivations.match((0,), new[is_entailed])
            is_entailed[is_entailed] = np.bincount(at, program.derivations.alive[found]) > 0
            is_scored = (program.origin[new] == Origin.SCORE) & ~compared
            graph = np.where(compared, -1, features.graph)
            is_chosen = ((vote_counts(program, new) > 0) | (program.verdict[new] != 0)) & ~program.is_sampled[
                new
            ]
            self._cell[new] = self._cells.intern(
                np.column_stack(
                    [*features._replace(graph=graph), is_scored, is_entailed, compared, is_chosen]
                )
            )
            self.shared = grown(self.shared, len(self._cells))
            self.shared[first : len(self._cells)] = self._shared(self._cells.rows[first:])
        return self._cell[ids]

    def of_reports(self) -> Flags:
        """Which terms can have a value of their own for a statement that has reports."""
        return np.isin(self.table.rows[:, 0], _OF_REPORTS)

    def keys(self) -> Ids:
        """For each term, its kind and then what it stands for, whatever order the terms were met in."""
        kind, number = self.table.rows.T
        keys = np.zeros((len(kind), 1 + self._names.rows.shape[1]), np.int32)
        keys[:, 0], keys[:, 1] = kind, number
        cells = np.isin(kind, (Kind.CELL, Kind.COMPARED_CELL))
        keys[cells, 1:] = self._names.rows[number[cells]]
        return keys

    def all_shared(self) -> Ids:
        return self.shared[: len(self._cells)]

    def _shared(self, cells: Ids) -> Ids:
        features, (is_entailed, is_compared, is_chosen) = Features(*cells.T[:4]), cells.T[5:]
        once = np.zeros(len(cells), np.int32)
        name = self._names.intern(cells[:, :-1])
        graph = self._terms(Kind.GRAPH, features.graph) * (features.graph >= 0)
        return np.column_stack(
            [
                self._terms(Kind.LEVEL, once),
                self._terms(Kind.PROPERTY, features.topic),
                self._terms(Kind.NAMESPACE, features.namespace),
                self._terms(Kind.OBJECT, features.object_kind),
                self._terms(Kind.ENTAILED, once) * is_entailed,
                graph,
                self._terms(Kind.COMPARED, once) * is_compared,
                self._terms(np.where(is_compared, Kind.COMPARED_CELL, Kind.CELL), name),
                self._terms(Kind.CHOSEN, once) * is_chosen,
            ]
        )

    def _terms(self, kind: Kind | Ids, numbers: Ids) -> Ids:
        return self.table.intern(np.column_stack([np.broadcast_to(kind, len(numbers)), numbers]))


def has_reports(program: GroundProgram, consensus: Consensus, ids: Ids) -> Flags:
    return np.asarray((program.origin[ids] == Origin.SCORE) | (consensus.position(ids) >= 0))


def vote_counts(program: GroundProgram, ids: Ids) -> Floats:
    at, rows = program.votes.match((0,), ids)
    return np.bincount(at, program.votes.value[rows] != 0, len(ids)).astype(np.float64)
