"""Forward sampling, for the atoms whose diagrams are too large or whose leaves were sampled.

The leaves are drawn from the posterior itself, so no world needs a weight and strong evidence costs no
accuracy. A tree is drawn from its root down, each cluster given the variable that it shares with its parent.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import as_int, kernel
from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct
from oxibelief.inference.rules.batches import (
    FULL,
    UNIFORM,
    Bits,
    Singles,
    draw_rows,
    noise_table,
    variable_seeds,
    window,
)
from oxibelief.inference.rules.circuit import close, wire
from oxibelief.inference.rules.clusters import NONE, beliefs
from oxibelief.inference.rules.lanes import WORDS, anywhere, below, everywhere, load, store
from oxibelief.inference.rules.messages import FactorGraph, sum_below
from oxibelief.inference.rules.planner import Plan
from oxibelief.inference.rules.proof_graph import FACTOR, KINDS, OWN, TRUTH, ProofGraph, leaf_variables
from oxibelief.inference.rules.queries import Posterior
from oxibelief.inference.rules.workspace import workspace
from oxibelief.inference.rules.worlds import Worlds


class Forward:
    """The worlds in which each of some targets holds."""

    def __init__(
        self,
        graph: ProofGraph,
        factors: FactorGraph,
        plan: Plan,
        posterior: Posterior,
        seed: Words,
        targets: Ids,
    ) -> None:
        wiring = self._wiring = wire(graph, posterior.role, targets, whole=False)
        is_factor = graph.role[wiring.atoms] == FACTOR
        variables, rows = wiring.variables(np.arange(KINDS) == np.where(is_factor, TRUTH, OWN)[:, None])
        clusters = _with_ancestors(plan, plan.home[variables // KINDS])
        separators = plan.separator[clusters]
        others = np.setdiff1d(leaf_variables(graph, separators[separators != NONE]), variables)
        self._variables = np.concatenate([variables, others])
        self._rows = np.concatenate([rows, len(wiring.circuit.end) + np.arange(len(others), dtype=np.int32)])
        self._holds = wiring.new_batch(len(others))
        self._leaf, self._seeds = (
            posterior.leaf[self._variables // KINDS],
            variable_seeds(seed, self._variables),
        )
        self._is_sampled = plan.is_sampled[self._variables // KINDS]
        self._walk = self._prepare_walk(factors, plan, seed, clusters, graph) if len(clusters) else None

    def batches(self, worlds: Worlds, count: int) -> Iterator[Bits]:
        holds, rows, is_sampled = self._holds, self._rows, self._is_sampled
        slots = worlds.find(self._variables[is_sampled])
        drawn = rows[~is_sampled], self._leaf[~is_sampled], self._seeds[~is_sampled]
        for batch in range(count):
            draw_rows(noise_table(), *drawn, batch, holds)
            if len(slots):
                holds[rows[is_sampled]] = worlds.bits[slots, batch % worlds.bits.shape[1]]
            if self._walk:
                _walk(self._walk, noise_table(), batch, holds)
            close(self._wiring.circuit, self._wiring.schedule, holds)
            yield holds[self._wiring.targets]

    def extremes(self) -> tuple[Flags, Flags]:
        """Which targets hold in every possible world, and which in any. The rules are monotone."""
        self._holds[self._rows, 0], self._holds[self._rows, 1] = (
            FULL * (self._leaf >= 1),
            FULL * (self._leaf > 0),
        )
        close(self._wiring.circuit, self._wiring.schedule, self._holds)
        return self._holds[self._wiring.targets, 0] > 0, self._holds[self._wiring.targets, 1] > 0

    def _rows_of(self, variables: Ids) -> Ids:
        """Or 0."""
        order = self._variables.argsort()
        at = order[self._variables[order].searchsorted(variables).clip(max=len(order) - 1)]
        return np.where(self._variables[at] == variables, self._rows[at], np.int32(0))

    def _prepare_walk(
        self, factors: FactorGraph, plan: Plan, seed: Words, clusters: Ids, graph: ProofGraph
    ) -> "_Walk":
        layer_lists, node_lists = plan.clusters.layers, plan.clusters.nodes
        layers, nodes = (
            layer_lists.rows[layer_lists.positions(clusters)],
            node_lists.rows[node_lists.positions(clusters)],
        )
        variables, owner = layers["variable"].copy(), clusters.repeat(layer_lists.lengths(clusters))
        separators = KINDS * plan.separator + OWN
        walk = _Walk(
            layer_ends=layer_lists.lengths(clusters).cumsum(dtype=np.int32),
            given=self._rows_of(separators[clusters]),
            ends=layers["end"].copy(),
            seeds=~variable_seeds(seed, variables),
            rows=self._rows_of(variables) * (plan.home[variables // KINDS] == owner),
            nodes=nodes,
            chances=np.empty((2, len(nodes)), np.float32),
            reaches=np.zeros((node_lists.lengths(clusters).max(), WORDS), np.uint32),
        )
        cavities, is_separator = (
            beliefs(factors, variables) - layers["message"],
            variables == separators[owner],
        )
        for side, certain in enumerate((-np.inf, np.inf)):
            forced = np.where(is_separator, certain, cavities)
            _transitions(walk, layers, forced, workspace(graph).numbers[0], walk.chances[side])
        return walk


class _Walk(NamedTuple):
    """Clusters end to end, parents first."""

    layer_ends: Ids  # by cluster
    given: Ids  # the row of its separator; for a root, row 0
    ends: Ids  # by layer, of its nodes within the cluster
    seeds: Words
    rows: Ids  # where to put its variable, or 0
    nodes: Ids
    chances: Singles  # of going high at each node, if the separator is false, and if it is true
    reaches: Bits  # room for the worlds that get to each node


def _with_ancestors(plan: Plan, clusters: Ids) -> Ids:
    """Parents first."""
    depth = np.zeros(len(plan.home), np.int32)
    found, level = [distinct(clusters[clusters != NONE])], 0
    while len(found[-1]):
        depth[found[-1]] = level = level + 1
        separators = plan.separator[found[-1]]
        found.append(distinct(plan.home[separators[separators != NONE]]))
    clusters = distinct(*found)
    return clusters[np.argsort(-depth[clusters], kind="stable")]


@kernel
def _transitions(walk: _Walk, layers: Floats, cavities: Floats, below: Floats, chances: Singles) -> None:
    first = base = 0
    for last in walk.layer_ends:
        nodes = walk.nodes[base : base + walk.ends[last - 1]]
        sum_below(layers[first:last], nodes, cavities[first:last], below, first >= 0)
        for layer in range(first, last):
            for node in range(walk.ends[layer - 1] if layer > first else 0, walk.ends[layer]):
                chances[base + node] = math.exp(
                    below[nodes[node, 1]] + min(cavities[layer], 0.0) - below[node]
                )
        first, base = last, base + len(nodes)


@kernel
def _walk(walk: _Walk, noise: Singles, batch: int, holds: Bits) -> None:
    """Send all worlds down each cluster from its root, and note the side that they take at each layer."""
    reaches, first, base = walk.reaches, 0, 0
    for cluster in range(len(walk.layer_ends)):
        last, given = walk.layer_ends[cluster], load(holds, walk.given[cluster])
        for side in range(walk.given[cluster] == 0, 2):
            store(reaches, 0, given ^ everywhere(not side))
            for layer in range(first, last):
                numbers, row = window(noise, as_int(UNIFORM), walk.seeds[layer], batch), walk.rows[layer]
                for node in range(walk.ends[layer - 1] if layer > first else 0, walk.ends[layer]):
                    here = load(reaches, node)
                    if not anywhere(here):
                        continue
                    high = here & below(numbers, walk.chances[side, base + node])
                    if row:
                        store(holds, row, (load(holds, row) | here) ^ here | high)
                    for branch in range(2):
                        child = walk.nodes[base + node, branch]
                        if child < walk.ends[last - 1]:
                            store(reaches, child, load(reaches, child) | (high if branch else here ^ high))
                    store(reaches, node, everywhere(False))
        first, base = last, base + walk.ends[last - 1]
