"""Sampled worlds, 64 to a machine word, for the statements whose diagrams are too large.

The worlds come from the posterior itself, so none needs a weight and strong evidence costs no accuracy. A
variable's random numbers depend only on its statement's content. So results repeat, and a small change in
a probability changes few worlds.
"""

import numpy as np

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.cone import ALL, Cone, Scope, gather
from oxibelief.inference.rules.graph import KINDS, OWN, UNCERTAIN, Graph
from oxibelief.inference.rules.posterior import NO_HOME, Posterior, leaf_position

_DIGITS = 16  # binary digits of a uniform number
_MOST_WORDS = 1 << 23  # held at once
_FULL = np.uint64(2**64 - 1)


def sample(graph: Graph, posterior: Posterior, cone: Cone, seed: Words, targets: Ids, worlds: int) -> Floats:
    """The shares of worlds in which each target holds; then in which all do, and in which any does."""
    statements = whole_cone(graph, cone, targets, False)
    home = posterior.home[statements]
    homes = distinct(home[home != NO_HOME])
    nodes = int((posterior.span[homes, 1] - posterior.span[homes, 0]).max(initial=0)) + 2
    is_free = (graph.role[statements] >= UNCERTAIN) & (home == NO_HOME)
    chances, seeds = posterior.leaf[statements] * is_free, seed[statements]
    holds, reaches, digits = _room(len(statements) + 1, nodes)
    counts, no_gates = np.zeros(len(targets) + 2), np.zeros(len(holds), np.int32)
    for first in range(0, worlds // 64, holds.shape[1]):
        _draw_coins(chances, seeds, first, digits, holds)
        if len(homes):
            _draw_tangles(graph, posterior, cone, seed, homes, first, digits, holds, reaches)
        _close(cone, no_gates, holds)
        _count(cone, targets, holds, counts)
    return counts / worlds


def sample_coins(
    cone: Cone, own: Floats, exception: Floats, seeds: Words, targets: Ids, worlds: int
) -> Floats:
    """The share of worlds in which each target holds, when the coins of its whole cone are independent."""
    gated = ids_where(exception > 0)
    gates = np.zeros(len(own) + 1, np.int32)
    gates[gated + 1] = len(gates) + np.arange(len(gated))
    chances, seeds = np.append(own, 1 - exception[gated]), np.append(seeds, ~seeds[gated])
    holds, _, digits = _room(len(chances) + 1, 0)
    counts = np.zeros(len(targets) + 2)
    for first in range(0, worlds // 64, holds.shape[1]):
        _draw_coins(chances, seeds, first, digits, holds)
        _close(cone, gates, holds)
        _count(cone, targets, holds, counts)
    return counts[:-2] / worlds


@kernel
def whole_cone(graph: Graph, cone: Cone, targets: Ids, through_judged: bool) -> Ids:
    """Gather a cone, and return its statements from position 1 on."""
    return cone.statement[1 : gather(graph, cone, targets, Scope(through_judged, ALL, ALL, ALL))]


def _room(positions: int, nodes: int) -> list[Words]:
    """A batch of worlds for each position, for each node, and for each digit and one toss."""
    words = 64
    while words > 8 and words * max(positions, nodes) > _MOST_WORDS:
        words //= 2
    return [np.empty((rows, words), np.uint64) for rows in (positions, nodes, _DIGITS + 1)]


@subkernel
def _uniforms(seed: np.uint64, kind: int, first: int, digits: Words) -> None:
    """A uniform number for each world, one binary digit to a row, by SplitMix64's mixing function."""
    for digit in range(_DIGITS):
        stream = seed + np.uint64((KINDS * digit + kind << 32) + first) * np.uint64(0x9E3779B97F4A7C15)
        for word in range(digits.shape[1]):
            bits = stream + np.uint64(word) * np.uint64(0x9E3779B97F4A7C15)
            bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            digits[digit, word] = bits ^ bits >> np.uint64(31)


@subkernel
def _toss(digits: Words, chance: float, heads: Words) -> None:
    """The worlds whose number is below the chance, comparing from the last digit to the first."""
    threshold = int(chance * (1 << _DIGITS) + 0.5)
    heads[:] = _FULL if threshold >> _DIGITS else np.uint64(0)
    for digit in range(_DIGITS if threshold & (1 << _DIGITS) - 1 else 0):
        if threshold >> digit & 1:
            for word in range(len(heads)):
                heads[word] |= digits[digit, word]
        else:
            for word in range(len(heads)):
                heads[word] &= digits[digit, word]


@kernel
def _draw_coins(chances: Floats, seeds: Words, first: int, digits: Words, holds: Words) -> None:
    """Fill the rows from 1 on. Row 0 is every world."""
    holds[0] = _FULL
    for at in range(len(chances)):
        if 0 < chances[at] < 1:
            _uniforms(seeds[at], as_int(OWN), first, digits)
        _toss(digits, chances[at], holds[at + 1])


@kernel
def _draw_tangles(
    graph: Graph,
    posterior: Posterior,
    cone: Cone,
    seed: Words,
    homes: Ids,
    first: int,
    digits: Words,
    holds: Words,
    reaches: Words,
) -> None:
    """Send all worlds down each tangle from its root, and note the sides that they take at its leaves."""
    words, heads = holds.shape[1], digits[_DIGITS]
    for home in homes:
        nodes = posterior.nodes[posterior.span[home, 0] : posterior.span[home, 1]]
        reaches[: len(nodes) + 2] = 0
        reaches[0], start = _FULL, 0
        while start < len(nodes):
            statement, kind = divmod(nodes[start]["variable"], KINDS)
            position = leaf_position(graph, cone, nodes[start]["variable"])
            is_leaf = position > 0 and posterior.home[statement] == home
            _uniforms(seed[statement], kind, first, digits)
            for at in range(start, nodes[start]["layer_end"]):
                low, high = nodes[at]["low"], nodes[at]["high"]
                _toss(digits, nodes[at]["chance"], heads)
                for word in range(words):
                    heads[word] &= reaches[at, word]
                for word in range(words):
                    reaches[low, word] |= reaches[at, word] ^ heads[word]
                for word in range(words):
                    reaches[high, word] |= heads[word]
                for word in range(words if is_leaf else 0):
                    holds[position, word] |= heads[word]
            start = nodes[start]["layer_end"]


@kernel
def _close(cone: Cone, gates: Ids, holds: Words) -> None:
    """The least closure of each world. A stretch with a cycle in it is repeated until nothing is added.

    A position's gate is the row of the worlds in which it is no exception.
    """
    start = 1
    while start < len(gates):
        at, last, added = start, start, np.uint64(0)
        while at <= last:
            for derivation in range(cone.end[at - 1], cone.end[at]):
                a, b, c = (
                    cone.premises[derivation, 0],
                    cone.premises[derivation, 1],
                    cone.premises[derivation, 2],
                )
                last, gate = max(last, a, b, c), gates[at]
                for word in range(holds.shape[1]):
                    fires = holds[a, word] & holds[b, word] & holds[c, word] & holds[gate, word]
                    added |= fires & ~holds[at, word]
                    holds[at, word] |= fires
            at += 1
        if last == start or not added:
            start = last + 1


@subkernel
def _ones(bits: np.uint64) -> int:
    """The compiler turns this loop into the processor's population count."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count


@kernel
def _count(cone: Cone, targets: Ids, holds: Words, counts: Floats) -> None:
    words = holds.shape[1]
    every, some = np.full(words, _FULL), np.full(words, np.uint64(0))
    for at in range(len(targets)):
        position, count = cone.mark[targets[at]] - cone.base[0], 0
        for word in range(words):
            bits = holds[position, word]
            every[word] &= bits
            some[word] |= bits
            count += _ones(bits)
        counts[at] += count
    for word in range(words):
        counts[-2] += _ones(every[word])
        counts[-1] += _ones(some[word])
