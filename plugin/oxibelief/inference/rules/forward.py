"""Exact probabilities of unjudged statements, and of several statements together.

These send no messages back, so each needs only its own diagram, over the leaves of the posterior.
"""

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.rules.cone import ALL, TOO_LARGE, Scope, gather
from oxibelief.inference.rules.diagram import (
    FALSE,
    HIGH,
    LOW,
    STEPS_LEFT,
    TRUE,
    VARIABLE,
    choose,
    prove,
    start_afresh,
)
from oxibelief.inference.rules.graph import KINDS, Graph
from oxibelief.inference.rules.posterior import NO_HOME, Posterior, leaf_position
from oxibelief.inference.rules.workspace import Workspace

UNSOLVED = -1.0
_STEPS_PER_DERIVATION = 4
_VISITS_PER_STEP = 8  # a visit to a tangle's node costs that much less


@kernel
def solve(
    graph: Graph,
    posterior: Posterior,
    space: Workspace,
    questions: Ids,
    every: bool,
    steps: int,
    answers: Floats,
) -> None:
    """For each row of statements, the probability that all hold, or else that any does; or UNSOLVED."""
    cone, diagrams = space.cone, space.diagrams
    for question in range(len(questions)):
        targets = questions[question]
        answers[question] = UNSOLVED
        size = gather(graph, cone, targets, Scope(False, ALL, ALL, steps // _STEPS_PER_DERIVATION))
        if size == TOO_LARGE:
            continue
        for at in range(size):
            space.level[at] = at
        start_afresh(diagrams, steps)
        prove(graph, cone, size, diagrams, space.level, space.holds)
        root = as_int(TRUE if every else FALSE)
        for target in targets:
            holds = as_int(space.holds[cone.mark[target] - cone.base[0]])
            root = choose(diagrams, holds, root if every else TRUE, FALSE if every else root)
        if diagrams.counters[STEPS_LEFT] < 0:
            continue
        for target in targets:
            if len(targets) > 1 and space.holds[cone.mark[target] - cone.base[0]] == root:
                answers[question] = posterior.confidence[target]  # it implies the others, or they imply it
        if answers[question] == UNSOLVED:
            answers[question] = _probability(graph, posterior, space, size, root, _VISITS_PER_STEP * steps)


@subkernel
def _probability(
    graph: Graph, posterior: Posterior, space: Workspace, size: int, root: int, visits: int
) -> float:
    nodes, chance, paths = space.diagrams.nodes, space.numbers[0], space.numbers[1]
    chance[FALSE], chance[TRUE], paths[FALSE], paths[TRUE] = 0.0, 1.0, 0.0, 1.0
    for node in range(TRUE + 1, root + 1):
        leaf = posterior.leaf[space.cone.statement[nodes[node, VARIABLE] // KINDS]]
        chance[node] = leaf * chance[nodes[node, HIGH]] + (1 - leaf) * chance[nodes[node, LOW]]
        paths[node] = paths[nodes[node, HIGH]] + paths[nodes[node, LOW]]
    has_one_leaf = nodes[root, LOW] <= TRUE and nodes[root, HIGH] <= TRUE
    if not has_one_leaf and _knotted(posterior, space, size) > 1:
        return UNSOLVED
    visits_per_path = 0 if has_one_leaf else _share_out(graph, posterior, space, size, visits)
    if not visits_per_path:
        return float(chance[root])
    if paths[root] * visits_per_path > visits:
        return UNSOLVED
    total = 0.0
    for path in range(int(paths[root])):  # they are disjoint
        total += _path_probability(graph, posterior, space, size, root, path)
    return total


@subkernel
def _knotted(posterior: Posterior, space: Workspace, size: int) -> int:
    count = 0
    for at in range(1, size):
        count += posterior.knot[space.cone.statement[at]] > 0
    return count


@subkernel
def _share_out(graph: Graph, posterior: Posterior, space: Workspace, size: int, visits: int) -> int:
    """Give leaves that are not independent to a tangle that has them all. Counts those tangles' nodes."""
    owner, total = space.owner, 0
    for at in range(size):
        owner[at] = NO_HOME
    for at in range(size - 1, 0, -1):
        home = posterior.home[space.cone.statement[at]]
        if home == NO_HOME or owner[at] != NO_HOME or posterior.knot[space.cone.statement[at]]:
            continue
        first, last = posterior.span[home, 0], posterior.span[home, 1]
        taken = 0
        if last - first > visits:  # too large to read, so see only whether that matters
            for other in range(1, at):
                taken += posterior.home[space.cone.statement[other]] == home
        else:
            start = first
            while start < last:
                other = leaf_position(graph, space.cone, posterior.nodes[start]["variable"])
                if other and other != at and owner[other] == NO_HOME:
                    owner[other] = home
                    taken += 1
                start = first + posterior.nodes[start]["layer_end"]
        if taken:
            owner[at] = home
            total += last - first
    return total


@subkernel
def _path_probability(
    graph: Graph, posterior: Posterior, space: Workspace, size: int, root: int, path: int
) -> float:
    nodes, paths, owner, side = space.diagrams.nodes, space.numbers[1], space.owner, space.side
    for at in range(size):
        side[at] = 0
    node, rest, chance = root, float(path), 1.0
    while node != TRUE:
        at, by_low = nodes[node, VARIABLE] // KINDS, paths[nodes[node, LOW]]
        side[at], rest = (LOW, rest) if rest < by_low else (HIGH, rest - by_low)
        node = nodes[node, side[at]]
    for at in range(1, size):
        if side[at] and owner[at] == NO_HOME:
            leaf = posterior.leaf[space.cone.statement[at]]
            chance *= leaf if side[at] == HIGH else 1 - leaf
        elif side[at]:
            chance *= _agreeing(graph, posterior, space, owner[at])
    return chance


@subkernel
def _agreeing(graph: Graph, posterior: Posterior, space: Workspace, tangle: int) -> float:
    """The posterior of the worlds in which the tangle's leaves take the path's sides. Ticks those off."""
    nodes, mass = posterior.nodes[posterior.span[tangle, 0] : posterior.span[tangle, 1]], space.numbers[0]
    for at in range(len(nodes) + 2):
        mass[at] = at == 0
    start = 0
    while start < len(nodes):
        position, side = leaf_position(graph, space.cone, nodes[start]["variable"]), 0
        if space.owner[position] == tangle:
            side, space.side[position] = space.side[position], 0
        for at in range(start, nodes[start]["layer_end"]):
            node = nodes[at]
            mass[node["low"]] += mass[at] * (1 - node["chance"]) * (side != HIGH)
            mass[node["high"]] += mass[at] * node["chance"] * (side != LOW)
        start = nodes[start]["layer_end"]
    return float(mass[len(nodes)])
