"""What unjudged statements are worked out from: the posterior of the coins and of the judged statements."""

from typing import NamedTuple

from oxibelief.arrays.derivations import NO_PREMISE
from oxibelief.arrays.kernel import kernel, subkernel
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.rules.cone import Cone
from oxibelief.inference.rules.graph import CERTAIN, JUDGED, KINDS, OWN, TRUTH, UNCERTAIN, Graph
from oxibelief.inference.rules.tangle import Nodes

NO_HOME = -1
_CANNOT_FAIL = 1e-15
_NARROW = 32  # derivations


class Posterior(NamedTuple):
    """A statement's leaf is its truth if it is judged, and its own coin if not."""

    leaf: Floats
    home: Ids  # a tangle that knows how the leaf goes together with others
    knot: Ids  # a knot that knows it better, or 0
    span: Ids  # each tangle's nodes
    nodes: Nodes
    confidence: Floats


@subkernel
def leaf_position(graph: Graph, cone: Cone, variable: int) -> int:
    """The position in the cone that has this variable as its leaf, or 0."""
    statement = variable // KINDS
    is_observed = graph.role[statement] >= JUDGED and graph.span[statement, 0] < graph.span[statement, 1]
    position = int(cone.mark[statement] - cone.base[0])
    return position if position > 0 and variable % KINDS == (TRUTH if is_observed else OWN) else 0


@kernel
def mark_saturated(graph: Graph, posterior: Posterior, statements: Ids) -> None:
    """Find hubs that a few of their proofs make certain, so that nothing need read the others."""
    for statement in statements:
        first, last = graph.span[statement, 0], graph.span[statement, 1]
        all_fail = 1.0
        for row in range(first, last if last - first > _NARROW and graph.role[statement] < JUDGED else first):
            fires, leaves = 1.0, 0
            for column in range(3):
                premise = graph.premises[row, column]
                if premise != NO_PREMISE and graph.role[premise] != CERTAIN:
                    is_free = posterior.home[premise] == NO_HOME and not posterior.knot[premise]
                    is_free &= graph.role[premise] >= UNCERTAIN
                    fires *= posterior.leaf[premise] if is_free else 0.0
                    leaves += 1
            all_fail *= 1 - fires if leaves <= 1 else 1.0
            if all_fail < _CANNOT_FAIL:
                break
        graph.saturated[statement] = all_fail < _CANNOT_FAIL
