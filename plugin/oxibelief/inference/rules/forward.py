"""Exact probabilities of unjudged statements, given the posterior of the coins and the judged statements.

These send nothing back, so each needs only its cone, with judged statements as leaves. Leaves are
independent unless they have the same tangle as their home.
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import NO_PREMISE
from oxibelief.arrays.kernel import kernel
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.rules.cone import ALL, TOO_LARGE, Scope, gather
from oxibelief.inference.rules.diagram import (
    FALSE,
    HIGH,
    LOW,
    SIZE,
    STEPS_LEFT,
    TRUE,
    VARIABLE,
    choose,
    prove,
    start_afresh,
)
from oxibelief.inference.rules.graph import CERTAIN, JUDGED, KINDS, UNCERTAIN, Graph
from oxibelief.inference.rules.tangle import Nodes
from oxibelief.inference.rules.workspace import Workspace

NO_HOME = -1
UNSOLVED = -1.0
_CANNOT_FAIL = 1e-15
_NARROW = 32  # derivations


class Posterior(NamedTuple):
    leaf: Floats  # the posterior of a judged statement, or of an unjudged one's own coin
    home: Ids  # the tangle in which that variable is drawn, if any
    layer: Ids  # the first node of its layer there
    span: Ids
    nodes: Nodes
    confidence: Floats


@kernel
def mark_saturated(graph: Graph, posterior: Posterior, statements: Ids) -> None:
    """Find hubs that a few of their proofs make certain, so that nothing need read the thousands of others."""
    for statement in statements:
        first, last = graph.span[statement, 0], graph.span[statement, 1]
        all_fail = 1.0
        for row in range(first, last if last - first > _NARROW and graph.role[statement] < JUDGED else first):
            fires, leaves = 1.0, 0
            for column in range(3):
                premise = graph.premises[row, column]
                if premise != NO_PREMISE and graph.role[premise] != CERTAIN:
                    is_free = graph.role[premise] >= UNCERTAIN and posterior.home[premise] == NO_HOME
                    fires *= posterior.leaf[premise] if is_free else 0.0
                    leaves += 1
            all_fail *= 1 - fires if leaves <= 1 else 1.0
            if all_fail < _CANNOT_FAIL:
                break
        graph.saturated[statement] = all_fail < _CANNOT_FAIL


@kernel
def solve_each(graph: Graph, posterior: Posterior, space: Workspace, statements: Ids, steps: int) -> None:
    """Set each confidence, to UNSOLVED if it takes more than so many steps."""
    for at in range(len(statements)):
        statement = statements[at]
        role = graph.role[statement]
        if role == CERTAIN:
            chance = 1.0
        elif role >= JUDGED or graph.span[statement, 0] == graph.span[statement, 1]:
            chance = posterior.leaf[statement]
        else:
            chance = solve(graph, posterior, space, statements[at : at + 1], np.bool_(True), steps)
        posterior.confidence[statement] = chance


@kernel
def solve(
    graph: Graph, posterior: Posterior, space: Workspace, targets: Ids, every: bool, steps: int
) -> float:
    """The probability that every target holds, or else that any does; or UNSOLVED."""
    cone, diagrams = space.cone, space.diagrams
    size = gather(graph, cone, targets, Scope(False, ALL, ALL, steps // 4))
    if size == TOO_LARGE:
        return UNSOLVED
    for at in range(size):
        space.level[at] = at
    start_afresh(diagrams, steps)
    prove(graph, cone, size, diagrams, space.level, space.holds)
    root = neutral = np.int64(TRUE if every else FALSE)
    for target in targets:
        holds = np.int64(space.holds[cone.mark[target] - cone.base[0]])
        if root == neutral:
            root = holds
        else:
            root = choose(
                diagrams, holds, root if every else np.int64(TRUE), np.int64(FALSE) if every else root
            )
    if diagrams.counters[STEPS_LEFT] < 0:
        return UNSOLVED
    for target in targets[: len(targets) * (len(targets) > 1)]:
        if space.holds[cone.mark[target] - cone.base[0]] == root:  # it implies the others, or they it
            return float(posterior.confidence[target])
    if (root > TRUE and diagrams.nodes[root, LOW] > TRUE) or diagrams.nodes[root, HIGH] > TRUE:
        homes = _shared_homes(graph, posterior, space, size)
        if homes:
            return _sum_paths(posterior, space, root, space.level[:homes], 8 * steps)
    chance, nodes = space.numbers[0], diagrams.nodes
    chance[FALSE], chance[TRUE] = 0.0, 1.0
    for node in range(TRUE + 1, min(root + 1, diagrams.counters[SIZE])):
        leaf = posterior.leaf[cone.statement[nodes[node, VARIABLE] // KINDS]]
        chance[node] = leaf * chance[nodes[node, HIGH]] + (1 - leaf) * chance[nodes[node, LOW]]
    return float(chance[root])


@kernel
def _shared_homes(graph: Graph, posterior: Posterior, space: Workspace, size: int) -> int:
    """List in `space.level` the tangles that are home to several leaves, and count them."""
    homes, count, shared = space.level, 0, 0
    for at in range(1, size):
        home = posterior.home[space.cone.statement[at]]
        if home != NO_HOME:
            seen = 0
            while seen < count and homes[seen] != home:
                seen += 1
            if seen == count:
                homes[count] = home
                count += 1
            elif seen >= shared:
                homes[seen], homes[shared] = homes[shared], home
                shared += 1
    return shared


@kernel
def _sum_paths(posterior: Posterior, space: Workspace, root: int, homes: Ids, visits: int) -> float:
    """Add up the diagram's disjoint paths to TRUE, asking each home for its part of a path's probability."""
    nodes, paths, mass = space.diagrams.nodes, space.numbers[0], space.numbers[1]
    paths[FALSE], paths[TRUE] = 0.0, 1.0
    for node in range(TRUE + 1, root + 1):
        paths[node] = paths[nodes[node, LOW]] + paths[nodes[node, HIGH]]
    for home in homes:
        visits -= int(min(paths[root], visits + 1)) * (posterior.span[home, 1] - posterior.span[home, 0])
    if visits < 0:
        return UNSOLVED
    taken = space.diagrams.stack[:, 0]  # at a layer's first node: the side that the path takes, or 0
    total = 0.0
    for path in range(int(paths[root])):
        chance = 1.0
        for turn in range(len(homes) + 1):  # the last turn is for the independent leaves
            home = homes[turn] if turn < len(homes) else NO_HOME
            tangle = posterior.nodes[
                posterior.span[home, 0] : posterior.span[home, 1 if turn < len(homes) else 0]
            ]
            taken[: len(tangle)] = 0
            node, rest, last = root, float(path), -1
            while node != TRUE:
                statement = space.cone.statement[nodes[node, VARIABLE] // KINDS]
                side = LOW if rest < paths[nodes[node, LOW]] else HIGH
                rest -= paths[nodes[node, LOW]] * (side == HIGH)
                node = nodes[node, side]
                is_free = home == NO_HOME
                for other in homes:
                    is_free &= posterior.home[statement] != other
                if is_free:
                    chance *= posterior.leaf[statement] if side == HIGH else 1 - posterior.leaf[statement]
                elif posterior.home[statement] == home:
                    taken[posterior.layer[statement]] = side
                    last = max(last, posterior.layer[statement])
            if last >= 0:
                chance *= _agreeing(tangle, taken, last, mass)
        total += chance
    return total


@kernel
def _agreeing(tangle: Nodes, taken: Ids, last: int, mass: Floats) -> float:
    """The posterior of the worlds that take the given sides, in the layers up to the one at `last`."""
    mass[: len(tangle) + 2] = 0.0
    mass[0], start, left = 1.0, 0, 0.0
    while start <= last:
        left = 0.0
        for at in range(start, tangle[start]["layer_end"]):
            node = tangle[at]
            high = mass[at] * node["chance"] * (taken[start] != LOW)
            low = mass[at] * (1 - node["chance"]) * (taken[start] != HIGH)
            mass[node["low"]] += low
            mass[node["high"]] += high
            left += low + high
        start = tangle[start]["layer_end"]
    return left
