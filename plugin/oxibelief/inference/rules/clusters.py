"""The compiled clusters, and expectation propagation among them through the variables that they share."""

import numpy as np

from oxibelief.arrays.table import grown
from oxibelief.arrays.types import NO_IDS, Flags, Floats, Ids, distinct
from oxibelief.inference.rules.bdd import MOST_STEPS
from oxibelief.inference.rules.compilation import LAYER, OPAQUE, Candidates, compile_clusters
from oxibelief.inference.rules.lineage import Lineages
from oxibelief.inference.rules.lists import Lists
from oxibelief.inference.rules.messages import FactorGraph, read_beliefs
from oxibelief.inference.rules.odds import DECIDED
from oxibelief.inference.rules.proof_graph import INTRACTABLE, KINDS, TRUTH, ProofGraph
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.unaries import Unaries

NONE = -1
# A change in log-odds that is worth passing on. In a probability it is 0.002, the least that is published.
DRIFT = 0.008


class Clusters:
    """A cluster goes by the id of its first member."""

    def __init__(self) -> None:
        self.lineages = Lineages()
        self.members = Lists(np.zeros(0, np.int32))
        self.layers = Lists(np.zeros(0, LAYER))
        self.nodes = Lists(np.zeros((0, 2), np.int32))
        self.of: Ids = np.zeros(0, np.int32)  # each factor's cluster, or NONE
        self.is_opaque: Flags = np.zeros(0, np.bool_)  # a factor whose proofs did not compile
        self.received: Floats = np.zeros(0)
        self.elsewhere: Floats = np.zeros(0)
        self._announced = np.zeros(0, np.float32)  # each variable's log-odds when its clusters last heard

    def grow(self, size: int) -> None:
        for part in self.lineages, self.members, self.layers, self.nodes:
            part.grow(size)
        self.of, self.is_opaque = grown(self.of, size, NONE), grown(self.is_opaque, size)
        self.received = grown(self.received, KINDS * size)
        self._announced = grown(self._announced, KINDS * size)

    def factor_graph(self, graph: ProofGraph, unaries: Unaries) -> FactorGraph:
        layers, nodes = self.layers, self.nodes
        return FactorGraph(
            graph.role,
            unaries,
            self.received,
            self.elsewhere,
            layers.span,
            layers.rows,
            nodes.span,
            nodes.rows,
        )

    def containing(self, atoms: Ids) -> Ids:
        clusters = self.of[atoms]
        return distinct(clusters[clusters != NONE])

    def members_of(self, clusters: Ids) -> Ids:
        members: Ids = self.members.rows[self.members.positions(clusters)]
        return members

    def variables(self, clusters: Ids) -> Ids:
        return distinct(self.layers.rows["variable"][self.layers.positions(clusters)])

    def dissolve(self, clusters: Ids) -> Ids:
        """Take back their messages. Returns their variables."""
        if not len(clusters):
            return NO_IDS
        layers = self.layers.rows[self.layers.positions(clusters)]
        np.subtract.at(self.received, layers["variable"], layers["message"])
        self.received[KINDS * self.members_of(clusters) + TRUTH] = 0
        self.of[self.members_of(clusters)], self.is_opaque[clusters] = NONE, False
        for part in self.members, self.layers, self.nodes:
            part.clear(clusters)
        return distinct(layers["variable"])

    def compile(
        self, graph: ProofGraph, members: Ids, counts: Ids, steps: tuple[int, int]
    ) -> tuple[Ids, Ids]:
        """Make a cluster of each group that fits, in place of the clusters that its members were in.

        `steps` are the limits in `Candidates`. Returns the clusters made, and the dissolved ones' variables.
        """
        if not len(members):
            return NO_IDS, NO_IDS
        ends, role = counts.cumsum(dtype=np.int32), graph.role.copy()
        if steps[0] != OPAQUE and len(counts) == len(members):  # a group has more steps than those had
            role[self.is_opaque] = INTRACTABLE
        groups = Candidates(members, ends, *steps, role, np.zeros((len(counts), 2), np.int32))
        names, start, freed = members[ends - counts], 0, [NO_IDS]
        layers, nodes = np.empty(3 * MOST_STEPS // 2, LAYER), np.empty((3 * MOST_STEPS // 2, 2), np.int32)
        while start < len(counts):
            stop = compile_clusters(
                graph, self.lineages.degree, workspace(graph), groups, start, layers, nodes
            )
            fits = groups.sizes[start:stop, 0] > 0
            made, sizes, lengths = (each[start:stop][fits] for each in (names, groups.sizes, counts))
            joined = members[ends[start] - counts[start] : ends[stop - 1]][fits.repeat(counts[start:stop])]
            freed.append(self.dissolve(self.containing(joined)))
            self.members.put(made, lengths, joined)
            self.layers.put(made, sizes[:, 0], layers[: sizes[:, 0].sum()])
            self.nodes.put(made, sizes[:, 1], nodes[: sizes[:, 1].sum()])
            self.of[joined], start = made.repeat(lengths), stop
        return names[groups.sizes[:, 0] > 0], distinct(*freed)

    def to_update(self, factors: FactorGraph, variables: Ids) -> Ids:
        """The clusters with one of these variables that has moved enough to matter since they last heard."""
        shared = variables[(variables % KINDS != TRUTH) & (self.lineages.degree[variables // KINDS] > 0)]
        odds = beliefs(factors, shared).clip(-DECIDED, DECIDED)
        moved = np.abs(odds - self._announced[shared]) > DRIFT
        self._announced[shared[moved]] = odds[moved]
        return self.containing(self.lineages.resting_on(distinct(shared[moved] // KINDS)))

    def unfinished(self, clusters: Ids) -> Ids:
        """Those whose last step was damped."""
        found: Ids = clusters[np.isinf(self.layers.rows["cavity"][self.layers.span[clusters, 0]])]
        return found


def beliefs(factors: FactorGraph, variables: Ids) -> Floats:
    odds = np.empty(len(variables))
    read_beliefs(factors, variables, odds)
    return odds
