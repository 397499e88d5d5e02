"""Finds the knots: where tangles form loops, or one is thinned.

A knot takes in every observed statement that shares a coin with it, short of the largest hubs.
"""

from dataclasses import dataclass

import numpy as np

from oxibelief.arrays.types import NO_IDS, Flags, Ids, Words, distinct
from oxibelief.inference.rules.cone import ALL, whole_cone
from oxibelief.inference.rules.graph import KINDS, TRUTH, UNCERTAIN, Graph
from oxibelief.inference.rules.knots import Knots
from oxibelief.inference.rules.network import Network
from oxibelief.inference.rules.workspace import workspace

_DERIVATIONS_PER_MEMBER = 64


@dataclass(frozen=True)
class KnotSearch:
    graph: Graph
    network: Network
    knots: Knots
    seed: Words
    most: int  # observed statements in a knot; a coin that more of them share ties none together

    def around(self, tangles: Ids, least_shared: int) -> tuple[list[Ids], Ids]:
        """The members of each knot round these tangles, and the leaves of old knots that were in the way."""
        found: list[set[int]] = []
        hopeless: set[int] = set()
        seen: set[int] = set()
        untied = [NO_IDS]
        for tangle in self._suspects(tangles, least_shared).tolist():
            if tangle in seen:
                continue
            members, cone = self._expand(tangle, hopeless)
            untied.append(self.knots.untie(distinct(members, cone)))
            group = set(members.tolist())
            if len(cone) and not seen.isdisjoint(group):  # a thinned one can reach some that do not reach it
                group = group.union(*(other for other in found if not other.isdisjoint(group)))
                found = [other for other in found if other.isdisjoint(group)]
            seen |= group
            if len(cone) and len(group) <= self.most:
                found.append(group)
            else:
                hopeless |= group
        groups = (np.fromiter(group, np.int32) for group in found)
        return [members for members in groups if self._is_inexact(members)], distinct(*untied)

    def cone_of(self, members: Ids) -> Ids:
        """Empty if it is too large."""
        most = min(_DERIVATIONS_PER_MEMBER * self.most, ALL)
        return whole_cone(self.graph, workspace(self.graph).cone, members, True, most).copy()

    def own_coins(self, cone: Ids) -> Ids:
        """The statements of a knot's cone whose coins are no concern of anyone outside it."""
        coins: Ids = cone[(self.graph.role[cone] >= UNCERTAIN) & self._ties(cone)]
        return coins

    def _ties(self, statements: Ids) -> Flags:
        return self.network.lineages.sharers[statements] <= self.most

    def _suspects(self, tangles: Ids, least_shared: int) -> Ids:
        """Those that are thinned, or that share so many coins with others. One on a loop shares two."""
        if not len(tangles):
            return tangles
        network = self.network
        variables, owner, first = network.layers(tangles)
        others = network.received[variables] - network.nodes.rows["message"][first]
        is_shared = (np.abs(others) > 1e-9) & self._ties(variables // KINDS) & (variables % KINDS != TRUTH)
        sharing, counts = np.unique(owner[is_shared], return_counts=True)
        suspects = distinct(sharing[counts >= least_shared], tangles[np.isin(tangles, network.leaks.thinned)])
        return suspects[self.seed[suspects].argsort()]

    def _expand(self, first: int, hopeless: set[int]) -> tuple[Ids, Ids]:
        """The statements that are tied to this one, and their cone; which is empty if there are too many."""
        members = np.array([first], np.int32)
        while len(members) <= self.most and hopeless.isdisjoint(members.tolist()):
            cone = self.cone_of(members)
            met = (self.knots[number].members for number in self.knots.of(cone))
            wider = distinct(members, self.network.lineages.resting_on(self.own_coins(cone)), *met)
            if len(wider) == len(members):
                return members, cone
            members = wider
        return members, NO_IDS

    def _is_inexact(self, members: Ids) -> bool:
        """A connected graph has a loop unless it has fewer edges than vertices."""
        tangles = distinct(self.network.home[members])
        variables = self.network.layers(tangles)[0]
        edges = variables[self._ties(variables // KINDS)]
        has_loop = len(edges) >= len(tangles) + len(distinct(edges))
        return has_loop or bool(np.isin(tangles, self.network.leaks.thinned).any())
