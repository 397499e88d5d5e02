"""The planner: which factors are compiled together, and which method solves each component.

    A component of the factor graph that ...          is solved by
    compiles into one cluster                         that cluster, exactly
    is a tree of clusters, joined at single atoms     messages between them, also exactly
    is anything else                                  sampling, with messages for learning and for a start

Every method is right for what it is given, so the limits here only trade time against noise.
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.graphs import breadth_first, components
from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Flags, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.bdd import MOST_STEPS
from oxibelief.inference.rules.clusters import NONE, Clusters
from oxibelief.inference.rules.compilation import OPAQUE
from oxibelief.inference.rules.lineage import HUB
from oxibelief.inference.rules.proof_graph import FACTOR, ProofGraph

# Chains move poorly between the states of several hubs (0.2 off, where compiling is exact), so a component
# with hubs is compiled whole up to this many factors, which is about what the steps allow.
MOST_ROUND_HUBS = 1 << 15
_STEPS_ALONE = 1 << 14  # for a factor that will be sampled anyway; on the wine ontology, more took 15 s
SMALL_COMPONENT = 8192  # edges; such a one is planned and sampled afresh at every edit


class Budget(NamedTuple):
    steps_per_premise: int  # for a cluster's diagram
    query_steps: int  # for that of an atom without evidence
    batches: int  # of sampled worlds


SMALL_PROGRAM = 20_000  # premises
GENEROUS, THRIFTY = Budget(1024, 1 << 16, 64), Budget(64, 1 << 10, 16)
_ALL_QUERY_STEPS = 1 << 27  # some seconds, if every query of a small program failed


def budget_for(premises: int) -> Budget:
    budget = GENEROUS if premises <= SMALL_PROGRAM else THRIFTY
    steps = max(_ALL_QUERY_STEPS >> premises.bit_length(), THRIFTY.query_steps)
    return budget._replace(query_steps=min(steps, budget.query_steps))


class Replanned(NamedTuple):
    clusters: Ids  # that are new
    variables: Ids  # of those, and of the ones that are gone
    atoms: Ids  # whose lineage or method is new, or that have joined or left a lineage


class Plan:
    """Each array is by atom, and covers the factors and the atoms that they rest on."""

    def __init__(self, most_members: int) -> None:
        self._most_members = most_members  # of a cluster, which every edit inside it compiles again
        self.clusters = Clusters()
        self.is_sampled: Flags = np.zeros(0, np.bool_)
        # The rest describe the trees.
        self.home: Ids = NO_IDS  # the cluster nearest the root that has the atom, or NONE
        self.root: Ids = NO_IDS  # by cluster
        self.has_others: Flags = np.zeros(0, np.bool_)  # by cluster, whether its tree is more than it
        self.separator: Ids = NO_IDS  # by cluster, the atom that it shares with its parent, or NONE

    def grow(self, size: int) -> None:
        self.clusters.grow(size)
        self.has_others = grown(self.has_others, size)
        self.is_sampled, self.home = grown(self.is_sampled, size), grown(self.home, size, NONE)
        self.root, self.separator = grown(self.root, size), grown(self.separator, size, NONE)

    def update(self, graph: ProofGraph, seed: Words, stale: Ids, budget: Budget) -> Replanned:
        """`stale` are the atoms whose proofs, or anything beneath them, have been rewired."""
        clusters = self.clusters
        stale = stale[(graph.role[stale] == FACTOR) | (clusters.of[stale] != NONE)]
        if not len(stale):
            return Replanned(NO_IDS, NO_IDS, NO_IDS)
        gone = clusters.containing(stale)
        homeless = distinct(stale, clusters.members_of(gone))
        freed = [clusters.dissolve(gone)]
        beneath, relinked = clusters.lineages.retrace(graph, stale, stale[graph.role[stale] == FACTOR])
        part = _Part(clusters, seed, self._scope(homeless[graph.role[homeless] == FACTOR], beneath))

        made = []
        pending = np.ones(len(part.factors), np.bool_)
        for groups, wanted, steps in part.attempts(budget, self._most_members):
            members, counts = part.new_groups(groups, wanted & pending)
            compiled, variables = clusters.compile(graph, part.factors[members], counts, steps)
            clusters.is_opaque[compiled] = steps[0] == OPAQUE
            pending &= ~wanted
            pending[members] = ~np.isin(clusters.of[part.factors[members]], compiled)
            made.append(compiled)
            freed.append(variables)

        touched = distinct(stale, beneath)
        concerned = distinct(touched, part.factors, part.atoms)
        was_sampled = self.is_sampled[concerned]
        left = touched[clusters.lineages.degree[touched] == 0]
        self.is_sampled[left], self.home[left] = False, NONE
        self._choose_methods(part)
        new = distinct(*made)
        return Replanned(
            new,
            distinct(*freed, clusters.variables(new)),
            distinct(stale, relinked, concerned[was_sampled != self.is_sampled[concerned]]),
        )

    def _scope(self, factors: Ids, beneath: Ids) -> Ids:
        """Their components; except that a large one that is being sampled stays so, and is not searched."""
        lineages, is_sampled = self.clusters.lineages, self.is_sampled[beneath]
        if is_sampled.any() and lineages.degree[beneath].sum() <= SMALL_COMPONENT:
            scope = lineages.connected(distinct(factors, lineages.resting_on(beneath)), SMALL_COMPONENT)
            if scope is not None:
                return scope
        factors = distinct(factors, lineages.resting_on(beneath[~is_sampled]))
        scope = lineages.connected(factors, barred=self.is_sampled)
        assert scope is not None
        return scope

    def _choose_methods(self, part: "_Part") -> None:
        factors, cluster = part.factors, self.clusters.of[part.factors]
        name = part.position_of(cluster)
        is_sampled = part.is_loopy(name) | part.anywhere(self.clusters.is_opaque[factors])
        self.is_sampled[factors], self.is_sampled[part.atoms] = is_sampled, is_sampled[part.owner]
        home = np.where(is_sampled, np.int32(NONE), cluster)
        self.home[part.atoms], self.home[factors] = home[part.owner], home
        self.root[cluster], self.separator[cluster] = cluster[part.component], NONE

        left, right = part.separators(name, ~is_sampled)
        self.has_others[cluster] = part.anywhere(left)
        parent = breadth_first(part.size, left, right, distinct(name[part.component]))[1]
        self.home[part.vertices[right]] = part.vertices[parent[right]]
        children = left[parent[left] >= 0]
        self.separator[part.vertices[children]] = part.vertices[parent[children]]


class _Part:
    """Some factors as a graph. Its vertices are they, and then the atoms that they share, each by content."""

    def __init__(self, clusters: Clusters, seed: Words, factors: Ids) -> None:
        self._clusters, self._sorted = clusters, factors
        order = seed[factors].argsort()
        self.factors, self._position = factors[order], order.argsort().astype(np.int32)
        self.owner, self.atoms = clusters.lineages.edges(self.factors)
        degree = clusters.lineages.degree
        is_shared = degree[self.atoms] > 1
        shared = distinct(self.atoms[is_shared])
        order = seed[shared].argsort()
        self.vertices = np.concatenate([self.factors, shared[order]])
        self.size = len(self.vertices)
        self._left = self.owner[is_shared]
        self._right = (len(factors) + order.argsort()[shared.searchsorted(self.atoms[is_shared])]).astype(
            np.int32
        )
        self.component = components(self.size, self._left, self._right)[: len(factors)]

        is_beyond = np.bincount(self._right, minlength=self.size) < degree[self.vertices]
        self._is_open = self.anywhere(self._left[is_beyond[self._right]])
        is_plain = degree[self.vertices[self._right]] <= HUB
        self._piece, self._rank = _banded(
            len(factors), self.size, self._left[is_plain], self._right[is_plain]
        )

    def position_of(self, factors: Ids) -> Ids:
        return self._position[self._sorted.searchsorted(factors)]

    def anywhere(self, chosen: Flags | Ids) -> Flags:
        """For each factor, whether one of these is in its component."""
        marked = np.zeros(len(self.factors), np.bool_)
        marked[self.component[chosen]] = True
        return marked[self.component]

    def attempts(self, budget: Budget, most: int) -> list[tuple[Ids, Flags, tuple[int, int]]]:
        """Ways to group the factors, best first: each one's group, whether to try it, and with what steps."""
        component, piece, alone = self.component, self._piece, np.arange(len(self.factors), dtype=np.int32)
        is_loopy, members = self.is_loopy(piece), np.bincount(piece)[piece]
        whole = is_loopy & ~self._is_open & (np.bincount(component)[component] <= MOST_ROUND_HUBS)
        everyone = np.ones(len(alone), np.bool_)
        return [
            (component, whole, (budget.steps_per_premise, MOST_STEPS)),
            (piece, (members <= most) & ~(is_loopy & (members == 1)), (budget.steps_per_premise, MOST_STEPS)),
            (alone, everyone, (THRIFTY.steps_per_premise, _STEPS_ALONE)),
            (alone, everyone, (OPAQUE, _STEPS_ALONE)),
        ]

    def new_groups(self, groups: Ids, wanted: Flags) -> tuple[Ids, Ids]:
        """The wanted groups that are not clusters already: their members end to end, and their sizes."""
        members = ids_where(wanted)
        cluster, group = self._clusters.of[self.factors], groups[members]
        differs = (cluster[members] == NONE) | (cluster[members] != cluster[group])
        differs |= self._clusters.members.lengths(cluster[members]) != np.bincount(group)[group]
        members = members[np.isin(group, group[differs])]
        # The narrowest first, since one that does not fit spares those that rest on it.
        group, widths = groups[members], np.bincount(groups[self.owner], minlength=len(groups))
        members = members[np.lexsort((self._rank[members], self._piece[members], group, widths[group]))]
        return members, np.diff(ids_where(np.diff(groups[members], prepend=-1, append=-1) != 0))

    def separators(self, groups: Ids, among: Flags) -> tuple[Ids, Ids]:
        """The edges from groups of these factors to the atoms that several groups share."""
        kept = among[self._left]
        keys = np.unique(groups[self._left[kept]].astype(np.int64) * self.size + self._right[kept])
        left, right = (each.astype(np.int32) for each in np.divmod(keys, max(self.size, 1)))
        is_separator = np.bincount(right)[right] > 1
        return left[is_separator], right[is_separator]

    def is_loopy(self, groups: Ids) -> Flags:
        """For each factor, whether its component's groups form a loop, or may do so beyond this part.

        A connected graph is a tree if it has fewer edges than vertices. A shared factor always closes a loop,
        since its premises are shared too.
        """
        left, right = self.separators(groups, ~self._is_open)
        size, one_each = len(self.factors), np.unique(right, return_index=True)[1]
        edges = np.bincount(self.component[left], minlength=size)
        vertices = np.bincount(self.component[np.append(distinct(groups), left[one_each])], minlength=size)
        shares_factor = self.anywhere(left[np.isin(self.vertices[right], self.factors)])
        loopy: Flags = (edges >= vertices)[self.component] | shares_factor | self._is_open
        return loopy


def _banded(factors: int, size: int, left: Ids, right: Ids) -> tuple[Ids, Ids]:
    """Each factor's component, and a rank that sweeps each from one end to the other (Cuthill and McKee)."""
    piece = components(size, left, right)[:factors]
    rank = breadth_first(size, left, right, distinct(piece))[0][:factors]
    farthest = np.arange(factors, dtype=np.int32)
    order = rank.argsort()
    farthest[piece[order]] = order
    return piece, breadth_first(size, left, right, farthest[distinct(piece)])[0][:factors]
