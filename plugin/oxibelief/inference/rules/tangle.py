"""A tangle: observed statements that rest on the same coins, compiled into one factor.

The factor is 1 where each member's TRUTH variable equals its diagram over the coins. It is stored in layers,
one for each variable, and every path passes through every layer. Node 0 is the root; a tangle of n nodes
ends at n, and n + 1 is the dead end.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Ids
from oxibelief.inference.rules.cone import Cone
from oxibelief.inference.rules.diagram import (
    FALSE,
    HIGH,
    LOW,
    MOST_STEPS,
    SIZE,
    STEPS_LEFT,
    TRUE,
    VARIABLE,
    branch,
    choose,
    prove,
    start_afresh,
)
from oxibelief.inference.rules.graph import KINDS, LEAK, TRUTH, Graph
from oxibelief.inference.rules.lineage import THINNINGS, Links, gather_thinned
from oxibelief.inference.rules.workspace import Workspace

NODE = np.dtype(
    [
        ("variable", np.int32),
        ("layer_end", np.int32),
        ("low", np.int32),
        ("high", np.int32),
        ("chance", np.float64),  # the posterior of taking `high`, for a world that gets here
        ("cavity", np.float64),  # of the layer's variable; infinite at the root of an unfinished tangle
        # These are kept in a layer's first node:
        ("message", np.float64),
        ("last_step", np.float32),
        ("damping", np.float32),  # the share of a step that is taken
    ]
)
Nodes: TypeAlias = NDArray[Any]

_STEPS_PER_DERIVATION = 8
_WHEN_SECLUDED = 32  # times the steps: where nothing else is approximate, being exact is worth more
_MOST_SHARED_WHEN_SECLUDED = 3


class Groups(NamedTuple):
    members: Ids  # end to end
    ends: Ids
    lengths: Ids  # to be filled in: each one's number of nodes, or 0 if it is too intricate
    steps: int  # for each


@kernel
def compile_tangles(
    graph: Graph, links: Links, space: Workspace, groups: Groups, start: int, out: Nodes
) -> int:
    """Write the groups' nodes to `out`, from `start` on while there is room, and return the next group."""
    used = 0
    while start < len(groups.ends) and used + MOST_STEPS <= len(out):
        members = groups.members[groups.ends[start - 1] if start else 0 : groups.ends[start]]
        length = thinning = 0
        while not length and thinning < (len(THINNINGS) if len(members) == 1 else 1):
            size, thinning = gather_thinned(graph, space.cone, members, thinning)
            if not size:
                break
            steps = groups.steps
            if _lift_hubs(links, space.cone, size, len(members), space.level) and not thinning:
                steps *= _WHEN_SECLUDED
            steps += _STEPS_PER_DERIVATION * space.cone.end[size - 1]
            steps = MOST_STEPS if thinning == len(THINNINGS) - 1 else min(steps, MOST_STEPS)
            start_afresh(space.diagrams, steps)
            root = _constrain(graph, space, size, members, thinning > 0)
            if space.diagrams.counters[STEPS_LEFT] >= 0:
                length = _lay_out(space, size, root, out[used : used + steps])
            thinning += 1
        groups.lengths[start] = length
        used += length
        start += 1
    return start


@subkernel
def _lift_hubs(links: Links, cone: Cone, size: int, members: int, level: Ids) -> bool:
    """Order the variables, and say whether the group is secluded: it shares only a few hubs with others.

    Those hubs go on top, where every tangle draws the same worlds for them.
    """
    shared = 0
    for at in range(size):
        is_shared = at > 0 and links.sharers[cone.statement[at]] > members
        level[at] = at + size * is_shared
        shared += is_shared
    if shared > _MOST_SHARED_WHEN_SECLUDED:
        for at in range(size):
            level[at] = at
    return shared <= _MOST_SHARED_WHEN_SECLUDED


@subkernel
def _constrain(graph: Graph, space: Workspace, size: int, members: Ids, leaks: bool) -> int:
    """The diagram of the worlds in which each member's TRUTH says whether it holds."""
    cone, diagrams = space.cone, space.diagrams
    false, true = as_int(FALSE), as_int(TRUE)
    prove(graph, cone, size, diagrams, space.level, space.holds)
    root = true
    for at in range(1, size):
        for member in members:
            if member == cone.statement[at]:
                holds = as_int(space.holds[at])
                if leaks:
                    holds = choose(diagrams, branch(diagrams, KINDS * at + LEAK, false, true), true, holds)
                if_true, if_false = choose(diagrams, holds, root, false), choose(diagrams, holds, false, root)
                root = choose(diagrams, branch(diagrams, KINDS * at + TRUTH, false, true), if_true, if_false)
    return root


@subkernel
def _lay_out(space: Workspace, size: int, root: int, out: Nodes) -> int:
    """Copy a diagram into layers. Returns the number of nodes, or 0 if they don't fit."""
    nodes = space.diagrams.nodes
    source = space.diagrams.stack[:, 0]  # for each node laid out, the node of the diagram
    place = space.diagrams.stack[:, 1]  # the reverse, for the layer being filled
    place[: space.diagrams.counters[SIZE]] = -1
    source[0], start, end = root, 0, 1
    while True:
        top = -1
        for at in range(start, end):
            top = max(top, nodes[source[at], VARIABLE])
        if top < 0:
            break
        filled = end
        for at in range(start, end):
            if filled + 2 > len(out):
                return 0
            node = out[at]
            for side in (LOW, HIGH):
                child = nodes[source[at], side] if nodes[source[at], VARIABLE] == top else source[at]
                if child != FALSE and place[child] < end:
                    source[filled], place[child] = child, filled
                    filled += 1
                node["low"], node["high"] = node["high"], place[child]
            node["variable"] = KINDS * space.cone.statement[top // KINDS % size] + top % KINDS
            node["layer_end"], node["message"], node["cavity"] = end, 0.0, np.inf
            node["last_step"], node["damping"] = 0.0, 1.0
        start, end = end, filled
    for at in range(start):
        node = out[at]
        node["low"] = end if node["low"] < 0 else node["low"]
        node["high"] = end if node["high"] < 0 else node["high"]
    return start
