"""Which coins each observed statement rests on, and so which observed statements belong in one tangle."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.index import EMPTY, Index, find_slot
from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import Flags, Ids, Words, distinct
from oxibelief.inference.rules.cone import ALL, MOST_RANKED, Cone, Scope, gather, rank_proofs
from oxibelief.inference.rules.graph import UNCERTAIN, Graph

MOST_MEMBERS = 32

# A cone that is too intricate keeps only its shortest proofs: this many for the observed statement, and
# this many for each of the others. Each step keeps a part of what the one before it does.
THINNINGS = ((ALL, ALL), (MOST_RANKED, 2), (16, 1), (4, 1), (1, 1))
_MOST_INTRICACY = 1024
_WIDE = 16  # further derivations of one statement make it wide, which is cheap, and no more intricate


class Links(NamedTuple):
    rows: Ids
    alive: Flags
    by_observed: Index
    by_coin: Index
    sharers: Ids  # for each statement, how many lineages hold its coins


class Lineages(Table):
    """Rows of (observed statement, statement with a coin in its cone). Each is in its own lineage."""

    alive = Column(np.bool_, False)

    def __init__(self) -> None:
        super().__init__(width=2)
        self.sharers: Ids = np.zeros(0, np.int32)
        self._group: Ids = np.zeros(0, np.int32)

    @property
    def links(self) -> Links:
        by_observed, by_coin = self._index((0,), self.size), self._index((1,), self.size)
        return Links(self.rows, self.alive, by_observed, by_coin, self.sharers)

    def grow(self, size: int) -> None:
        self.sharers = grown(self.sharers, size)
        self._group = grown(self._group, size)

    def resting_on(self, statements: Ids) -> Ids:
        found = self.match((1,), statements)[1]
        observed: Ids = self.rows[found[self.alive[found]], 0]
        return observed

    def retrace(self, graph: Graph, cone: Cone, stale: Ids, observed: Ids) -> Ids:
        """Drop the stale lineages and trace the observed ones. Returns who gained or lost a neighbour."""
        before = self.match((0,), stale)[1]
        before = before[self.alive[before]]
        after = self.intern(_trace(graph, cone, observed))
        lost, gained = np.setdiff1d(before, after, assume_unique=True), after[~self.alive[after]]
        self.alive[lost], self.alive[gained] = False, True
        np.subtract.at(self.sharers, self.rows[lost, 1], np.int32(1))
        coins = distinct(self.rows[lost, 1], self.rows[gained, 1])
        coins = coins[self.sharers[coins] <= MOST_MEMBERS]
        np.add.at(self.sharers, self.rows[gained, 1], np.int32(1))
        return self.resting_on(coins)

    def groups(self, observed: Ids, hub: int, seed: Words) -> tuple[Ids, Ids, Ids]:
        """Connect statements through coins with at most `hub` sharers, and find the groups of these.

        Returns the members end to end, each group's size, and the statements whose group is too large.
        """
        reached, group = _connect(self.links, self.find(observed, (0,)), hub, self._group)
        left = observed[self._group[observed] < 0]
        self._group[reached] = 0
        members, group = reached[group > 0], group[group > 0]
        sizes = np.bincount(group).astype(np.int32)
        return members[np.lexsort((seed[members], group))], sizes[sizes > 0], left


@subkernel
def _is_intricate(cone: Cone, size: int) -> bool:
    intricacy = 0
    for at in range(1, size):
        intricacy += min(cone.end[at] - cone.end[at - 1], _WIDE)
    return intricacy > _MOST_INTRICACY


@subkernel
def gather_thinned(graph: Graph, cone: Cone, targets: Ids, least: int) -> tuple[int, int]:
    """Gather the cone at the first step of THINNINGS, from `least` on, at which it is not intricate.

    Returns its size and the step. Several targets are never thinned: the size is then 0.
    """
    for step in range(len(THINNINGS)):
        size = gather(graph, cone, targets, Scope(True, THINNINGS[step][0], THINNINGS[step][1], ALL))
        if step >= least and not _is_intricate(cone, size):
            break
        if len(targets) > 1:
            return 0, step
        if step == 0:
            rank_proofs(graph, cone, size)
    return size, step


@kernel
def _trace(graph: Graph, cone: Cone, observed: Ids) -> Ids:
    pairs = []
    for at in range(len(observed)):
        for position in range(1, gather_thinned(graph, cone, observed[at : at + 1], as_int(0))[0]):
            if graph.role[cone.statement[position]] >= UNCERTAIN:
                pairs.append(observed[at])
                pairs.append(cone.statement[position])
    flat = np.empty(len(pairs), np.int32)
    for at in range(len(pairs)):
        flat[at] = pairs[at]
    return flat


@subkernel
def newest_alike(index: Index, rows: Ids, row: int) -> int:
    """The head of the chain of rows that have the same key as this one."""
    return int(index.slots[find_slot(index, rows, rows, row, index.columns)])


@kernel
def _connect(links: Links, starts: Ids, hub: int, group: Ids) -> tuple[Ids, Ids]:
    """Search breadth first from each row's statement. Groups are numbered from 1; -1 is one too large."""
    rows = links.rows
    queue = [as_int(0) for _ in range(0)]  # a row of each statement reached
    for number in range(1, len(starts) + 1):
        if group[rows[starts[number - 1], 0]]:
            continue
        first = at = len(queue)
        queue.append(as_int(starts[number - 1]))
        group[rows[queue[at], 0]], fits = number, True
        while fits and at < len(queue):
            link = newest_alike(links.by_observed, rows, queue[at])
            while fits and link != EMPTY:
                joins = links.alive[link] and 1 < links.sharers[rows[link, 1]] <= hub
                other = newest_alike(links.by_coin, rows, link) if joins else EMPTY
                while other != EMPTY:
                    if links.alive[other] and not group[rows[other, 0]]:
                        group[rows[other, 0]] = number
                        queue.append(other)
                    fits &= not links.alive[other] or group[rows[other, 0]] == number
                    other = links.by_coin.older[other]
                fits &= len(queue) - first <= MOST_MEMBERS
                link = links.by_observed.older[link]
            at += 1
        for at in range(first, len(queue) if not fits else first):
            group[rows[queue[at], 0]] = -1
    reached, numbers = np.empty(len(queue), np.int32), np.empty(len(queue), np.int32)
    for at in range(len(queue)):
        reached[at] = rows[queue[at], 0]
        numbers[at] = group[reached[at]]
    return reached, numbers
