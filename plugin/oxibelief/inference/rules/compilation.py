"""Knowledge compilation: a cluster of factors becomes one layered decision diagram.

The diagram is 1 where each member's TRUTH variable equals what the other variables prove. It has a layer for
each variable, and every path passes through every layer. Node 0 is the root; a diagram of n nodes ends at n,
and n + 1 is the dead end.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Codes, Ids
from oxibelief.inference.rules import bdd
from oxibelief.inference.rules.bdd import FALSE, HIGH, LOW, MOST_STEPS, STEPS_LEFT, TRUE, VARIABLE, choose
from oxibelief.inference.rules.lineage import HUB
from oxibelief.inference.rules.proof_graph import INTRACTABLE, KINDS, TRUTH, ProofGraph
from oxibelief.inference.rules.subgraph import TOO_LARGE, search
from oxibelief.inference.rules.workspace import Workspace

# A layer is an edge of the factor graph, so it also keeps the message to its variable.
LAYER = np.dtype(
    [
        ("variable", np.int32),
        ("end", np.int32),  # of its nodes
        ("cavity", np.float64),  # as last used; infinite in the first layer while there is more to send
        ("message", np.float64),
        ("last_step", np.float32),
        ("damping", np.float32),  # the share of a step that is taken
    ]
)
Layers: TypeAlias = NDArray[Any]

OPAQUE = 0  # as a number of steps for each premise: leave the proofs out
_SPARE_PREMISES = 32
_MOST_LIFTED = 10  # each doubles a diagram's width


class Candidates(NamedTuple):
    """Groups of factors to compile."""

    members: Ids  # end to end, each group in the order in which it should be laid out
    ends: Ids
    steps_per_premise: int
    most_steps: int  # beyond those that a narrow diagram takes
    role: (
        Codes  # a factor that does not fit on its own becomes INTRACTABLE, and what rests on it is not tried
    )
    sizes: Ids  # to be filled in: each one's number of layers and of nodes, or zeros if it does not fit


@kernel
def compile_clusters(
    graph: ProofGraph,
    degree: Ids,
    space: Workspace,
    groups: Candidates,
    start: int,
    layers: Layers,
    nodes: Ids,
) -> int:
    """Write the groups' layers and nodes, from `start` on while there is room, and return the next group."""
    used_layers = used_nodes = 0
    while start < len(groups.ends) and used_nodes + MOST_STEPS <= len(nodes):
        members = groups.members[groups.ends[start - 1] if start else 0 : groups.ends[start]]
        whole = groups.steps_per_premise != OPAQUE
        size = search(graph, groups.role, space.subgraph, members, whole, as_int(MOST_STEPS))
        if size != TOO_LARGE:
            premises = space.subgraph.end[size - 1] + _SPARE_PREMISES
            steps = min(
                max(groups.steps_per_premise, 1) * premises,
                groups.most_steps + bdd.NARROW_STEPS * premises,
                MOST_STEPS,
            )
            root = constrain(graph, degree, space, size, members, steps, not whole)
            if space.diagrams.counters[STEPS_LEFT] >= 0:
                room = nodes[used_nodes : used_nodes + steps]
                groups.sizes[start, 0], groups.sizes[start, 1] = _lay_out(
                    space, size, root, layers[used_layers:], room
                )
        if len(members) == 1 and not groups.sizes[start, 0]:
            groups.role[members[0]] = INTRACTABLE
        used_layers += groups.sizes[start, 0]
        used_nodes += groups.sizes[start, 1]
        start += 1
    return start


@subkernel
def constrain(
    graph: ProofGraph, degree: Ids, space: Workspace, size: int, members: Ids, steps: int, opaque: bool
) -> int:
    """The diagram of the worlds in which each member's TRUTH says whether it holds.

    Each member's variables go above those before it, so that only the top of the diagram is built again. A
    hub of many members would spoil that, unless it is lifted above them all.
    """
    subgraph, diagrams, level = space.subgraph, space.diagrams, space.level
    hubs = 0
    for at in range(1, size if len(members) > HUB else 0):
        hubs += degree[subgraph.atom[at]] > HUB
    for at in range(size):
        level[at] = at + size * (0 < hubs <= _MOST_LIFTED and degree[subgraph.atom[at]] > HUB)
    bdd.reset(diagrams, steps)
    bdd.prove(graph, subgraph, size, diagrams, level, space.holds, opaque)

    for member in members:
        space.seen[member] = 1
    root, false = as_int(TRUE), as_int(FALSE)
    for at in range(1, size):
        if space.seen[subgraph.atom[at]]:
            space.seen[subgraph.atom[at]] = 0
            holds, truth = as_int(space.holds[at]), bdd.literal(diagrams, as_int(level[at]), as_int(TRUTH))
            if_true, if_false = choose(diagrams, holds, root, false), choose(diagrams, holds, false, root)
            root = choose(diagrams, truth, if_true, if_false)
    return root


@subkernel
def variable_of(space: Workspace, size: int, tested: int) -> int:
    """The variable that a node of a diagram tests."""
    return int(KINDS * space.subgraph.atom[tested // KINDS % size] + tested % KINDS)


@subkernel
def _lay_out(space: Workspace, size: int, root: int, layers: Layers, out: Ids) -> tuple[int, int]:
    """Copy a diagram into layers. Returns the numbers of layers and nodes, or zeros if they don't fit."""
    nodes = space.diagrams.nodes
    source = space.diagrams.stack[:, 0]  # for each node laid out, the node of the diagram
    place = space.diagrams.stack[:, 1]  # the reverse, for the layer being filled
    for node in range(space.diagrams.counters[bdd.SIZE]):
        place[node] = -1
    source[0], start, end, count = root, 0, 1, 0
    while True:
        top = -1
        for at in range(start, end):
            top = max(top, nodes[source[at], VARIABLE])
        if top < 0:
            break
        filled = end
        for at in range(start, end):
            if filled + 2 > len(out):
                return 0, 0
            for side in range(LOW, HIGH + 1):
                child = nodes[source[at], side] if nodes[source[at], VARIABLE] == top else source[at]
                if child != FALSE and place[child] < end:
                    source[filled], place[child] = child, filled
                    filled += 1
                out[at, side - LOW] = place[child]
        layer = layers[count]
        layer["variable"], layer["end"], layer["cavity"] = variable_of(space, size, top), end, np.inf
        layer["message"], layer["last_step"], layer["damping"] = 0.0, 0.0, 1.0
        start, end, count = end, filled, count + 1
    for at in range(start):
        for side in range(2):
            out[at, side] = end if out[at, side] < 0 else out[at, side]
    return count, start
