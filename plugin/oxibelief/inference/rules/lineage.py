"""Each factor's lineage: the atoms whose variables it rests on. These are the edges of the factor graph."""

import numpy as np

from oxibelief.arrays.kernel import as_int, kernel
from oxibelief.arrays.table import Column, Table, TooManyMatchesError, grown
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct
from oxibelief.inference.rules.proof_graph import EXCEPTION, OWN, ProofGraph
from oxibelief.inference.rules.subgraph import UNLIMITED, Subgraph, search
from oxibelief.inference.rules.workspace import workspace

HUB = 32  # an atom that more factors rest on
_PAIRS_AT_ONCE = 1 << 20


class Lineages(Table):
    """Rows of a factor and an atom in its lineage."""

    alive = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=2)
        self.degree: Ids = np.zeros(0, np.int32)  # for each atom, how many factors rest on it

    def grow(self, size: int) -> None:
        self.degree = grown(self.degree, size)

    def edges(self, factors: Ids, most: int = UNLIMITED) -> tuple[Ids, Ids]:
        """Each atom in these factors' lineages: the factor's position, and the atom."""
        return self._living(0, factors, most)

    def resting_on(self, atoms: Ids, most: int = UNLIMITED) -> Ids:
        return distinct(self._living(1, atoms[self.degree[atoms] > 0], most)[1])

    def retrace(self, graph: ProofGraph, stale: Ids, factors: Ids) -> tuple[Ids, Ids]:
        """Drop the lineages of `stale`, and trace those of `factors`.

        Returns every atom in either, and those that have joined or left one.
        """
        before = self.match((0,), stale)[1]
        before = before[self.alive[before]]
        traced, start = [NO_IDS], 0
        while start < len(factors):
            pairs = np.empty((len(graph.role) + _PAIRS_AT_ONCE, 2), np.int32)
            start, count = _trace(graph, workspace(graph).subgraph, factors, start, pairs)
            traced.append(self.intern(pairs[:count]))
        after = np.concatenate(traced)
        joined = after[~self.alive[after]]
        for rows, is_alive, step in (before, False, -1), (after, True, 1):
            self.alive[rows] = is_alive
            np.add.at(self.degree, self.rows[rows, 1], np.int32(step))
        atoms, left = self.rows[:, 1], before[~self.alive[before]]
        return distinct(atoms[before], atoms[after]), distinct(atoms[joined], atoms[left])

    def connected(self, factors: Ids, most: int = UNLIMITED, barred: Flags | None = None) -> Ids | None:
        """These factors and all that are joined to them, though not by a `barred` atom.

        None if that takes more than `most` edges.
        """
        is_seen = np.zeros((2, len(self.degree)), np.bool_)  # as a factor, and in a lineage
        found, left = [factors], most
        try:
            while len(found[-1]):
                is_seen[0, found[-1]] = True
                atoms = self.edges(found[-1], left)[1]
                left -= len(atoms)
                atoms = distinct(atoms[~is_seen[1, atoms] & (self.degree[atoms] > 1)])
                is_seen[1, atoms] = True
                reached = self.resting_on(atoms if barred is None else atoms[~barred[atoms]], most)
                found.append(reached[~is_seen[0, reached]])
        except TooManyMatchesError:
            return None
        return distinct(*found)

    def _living(self, column: int, keys: Ids, most: int) -> tuple[Ids, Ids]:
        owners, rows = self.match((column,), keys, most)
        alive = self.alive[rows]
        return owners[alive], self.rows[:, 1 - column][rows[alive]]


@kernel
def _trace(graph: ProofGraph, subgraph: Subgraph, factors: Ids, start: int, pairs: Ids) -> tuple[int, int]:
    """List pairs from `start` on while there is room. Returns the next factor, and how many are listed."""
    count = 0
    while start < len(factors) and count + len(graph.role) <= len(pairs):
        target = factors[start : start + 1]
        for at in range(1, search(graph, graph.role, subgraph, target, start >= 0, as_int(UNLIMITED))):
            atom = subgraph.atom[at]
            if graph.has_variable[atom, OWN] or graph.has_variable[atom, EXCEPTION]:
                pairs[count, 0], pairs[count, 1] = factors[start], atom
                count += 1
        start += 1
    return start, count
