"""Sampled worlds, for the statements whose diagrams are too large.

The worlds come from the posterior itself, so none needs a weight and strong evidence costs no accuracy.
"""

import numpy as np

from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.bits import DIGITS, FULL, draw_uniforms, ones, toss
from oxibelief.inference.rules.circuit import close, draw_coins, wire
from oxibelief.inference.rules.cone import ALL, Cone, whole_cone
from oxibelief.inference.rules.graph import KINDS, UNCERTAIN, Graph
from oxibelief.inference.rules.knots import Knots
from oxibelief.inference.rules.posterior import NO_HOME, Posterior, leaf_position

_MOST_WORDS = 1 << 23  # held at once


def sample(
    graph: Graph, posterior: Posterior, knots: Knots, cone: Cone, seed: Words, targets: Ids, worlds: int
) -> Floats:
    """The shares of worlds in which each target holds; then in which all do, and in which any does."""
    statements = whole_cone(graph, cone, targets, False, ALL)
    is_leaf = graph.role[statements] >= UNCERTAIN
    circuit, wiring = wire(cone, is_leaf, np.zeros_like(is_leaf))
    leaves, leaf_rows = statements[is_leaf], np.append(0, is_leaf.cumsum()).astype(np.int32)
    knot = posterior.knot[leaves]
    home = np.where(knot > 0, NO_HOME, posterior.home[leaves])
    homes = distinct(home[home != NO_HOME])
    nodes = int((posterior.span[homes, 1] - posterior.span[homes, 0]).max(initial=0)) + 2
    chances, seeds = posterior.leaf[leaves] * (home == NO_HOME) * (knot == 0), seed[leaves]
    knotted = [(knots[number], ids_where(knot == number)) for number in knots.of(leaves)]
    holds, reaches, digits = _room(len(circuit.end), nodes)
    counts, rows, words = np.zeros(len(targets) + 2), _rows(cone, wiring.holds, targets), holds.shape[1]
    for first in range(0, worlds // 64, words):
        draw_coins(chances, seeds, first, digits, holds)
        if len(homes):
            _draw_tangles(graph, posterior, cone, seed, homes, leaf_rows, first, digits, holds, reaches)
        for each, at in knotted:
            holds[1 + at] = each.worlds[each.leaves.searchsorted(leaves[at]), first : first + words]
        close(circuit, circuit.gates, holds)
        _count(rows, holds, counts)
    return counts / worlds


def sample_coins(
    cone: Cone, own: Floats, exception: Floats, seeds: Words, targets: Ids, worlds: int
) -> Floats:
    """The share of worlds in which each target holds, when the coins of its whole cone are independent."""
    has_own, excusable = own > 0, exception > 0
    circuit, wiring = wire(cone, has_own, excusable)
    chances = np.append(own[has_own], 1 - exception[excusable])
    seeds = np.append(seeds[has_own], ~seeds[excusable])
    holds, _, digits = _room(len(circuit.end), 0)
    counts, rows = np.zeros(len(targets) + 2), _rows(cone, wiring.holds, targets)
    for first in range(0, worlds // 64, holds.shape[1]):
        draw_coins(chances, seeds, first, digits, holds)
        close(circuit, circuit.gates, holds)
        _count(rows, holds, counts)
    return counts[:-2] / worlds


def _rows(cone: Cone, holds: Ids, statements: Ids) -> Ids:
    rows: Ids = np.append(np.int32(0), holds)[cone.mark[statements] - cone.base[0]]
    return rows


def _room(rows: int, nodes: int) -> list[Words]:
    """A batch of worlds for each row, for each node, and for each digit and one toss."""
    words = 64
    while words > 8 and words * max(rows, nodes) > _MOST_WORDS:
        words //= 2
    return [np.empty((count, words), np.uint64) for count in (rows, nodes, DIGITS + 1)]


@kernel
def _draw_tangles(
    graph: Graph,
    posterior: Posterior,
    cone: Cone,
    seed: Words,
    homes: Ids,
    leaf_rows: Ids,
    first: int,
    digits: Words,
    holds: Words,
    reaches: Words,
) -> None:
    """Send all worlds down each tangle from its root, and note the sides that they take at its leaves."""
    words, heads = holds.shape[1], digits[DIGITS]
    for home in homes:
        nodes = posterior.nodes[posterior.span[home, 0] : posterior.span[home, 1]]
        reaches[: len(nodes) + 2] = 0
        reaches[0], start = FULL, 0
        while start < len(nodes):
            statement, kind = divmod(nodes[start]["variable"], KINDS)
            position = leaf_position(graph, cone, nodes[start]["variable"])
            is_leaf = position > 0 and posterior.home[statement] == home
            draw_uniforms(seed[statement], kind, first, digits)
            for at in range(start, nodes[start]["layer_end"]):
                low, high = nodes[at]["low"], nodes[at]["high"]
                toss(digits, nodes[at]["chance"], heads)
                for word in range(words):
                    heads[word] &= reaches[at, word]
                for word in range(words):
                    reaches[low, word] |= reaches[at, word] ^ heads[word]
                for word in range(words):
                    reaches[high, word] |= heads[word]
                for word in range(words if is_leaf else 0):
                    holds[leaf_rows[position], word] |= heads[word]
            start = nodes[start]["layer_end"]


@kernel
def _count(rows: Ids, holds: Words, counts: Floats) -> None:
    words = holds.shape[1]
    every, some = np.full(words, FULL), np.full(words, np.uint64(0))
    for at in range(len(rows)):
        count = 0
        for word in range(words):
            bits = holds[rows[at], word]
            every[word] &= bits
            some[word] |= bits
            count += ones(bits)
        counts[at] += count
    for word in range(words):
        counts[-2] += ones(every[word])
        counts[-1] += ones(some[word])
