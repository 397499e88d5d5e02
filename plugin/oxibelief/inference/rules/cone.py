"""The cone of some statements: they and everything that their proofs rest on, premises first."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.derivations import NO_PREMISE
from oxibelief.arrays.kernel import kernel, subkernel
from oxibelief.arrays.types import Ids
from oxibelief.inference.rules.graph import CERTAIN, DERIVED, JUDGED, JUDGED_DERIVED, Graph

ALL = 2**31 - 1
TOO_LARGE = -1
MOST_RANKED = 64  # ranks go no higher
_NO_PROOF = 2**28


class Cone(NamedTuple):
    """Statements are numbered by position. Position 0 stands for everything certain, and for no premise."""

    statement: Ids
    end: Ids  # position i has the derivations end[i - 1] to end[i]
    premises: Ids  # for each derivation, three positions and its row in the graph
    mark: NDArray[np.int64]  # for each statement of the graph, `base[0]` + its position; less if outside
    base: NDArray[np.int64]  # this cone's and the next one's, so that marks never need clearing
    rank: Ids  # for each row of the graph, its place among its statement's derivations, shortest first
    stack: Ids


class Scope(NamedTuple):
    through_judged: bool  # or else a judged statement is a leaf
    target_proofs: int  # how many of the shortest proofs to keep for the first target; see `rank_proofs`
    other_proofs: int
    most_derivations: int


def empty_cone(statements: int, derivations: int) -> Cone:
    return Cone(
        statement=np.zeros(statements + 1, np.int32),
        end=np.zeros(statements + 1, np.int32),
        premises=np.zeros((derivations, 4), np.int32),
        mark=np.zeros(statements, np.int64),
        base=np.ones(2, np.int64),
        rank=np.zeros(derivations, np.int32),
        stack=np.zeros(statements + 3 * derivations + 1, np.int32),
    )


@subkernel
def gather(graph: Graph, cone: Cone, targets: Ids, scope: Scope) -> int:
    """Fill the cone by depth-first search, and return its number of positions or TOO_LARGE.

    The order is also that of a diagram's variables, and keeps it narrow: a derivation's last premise, which
    carries the recursion, is searched first, so that each link lands just above the rest of its path.
    """
    base = cone.base[0] = cone.base[1]
    cone.base[1] += 1
    size, derivations, opened = 1, 0, 0
    for target in targets:
        cone.stack[0], depth = target, 1
        while depth:
            depth -= 1
            entry = cone.stack[depth]
            statement = entry if entry >= 0 else ~entry  # complemented once its premises are done
            if entry >= 0 and cone.mark[statement] >= base:
                continue
            cone.mark[statement] = base
            role = graph.role[statement]
            if role == CERTAIN or (graph.saturated[statement] and not scope.through_judged):
                continue
            first, last = graph.span[statement, 0], graph.span[statement, 1]
            if role >= JUDGED and not scope.through_judged:
                last = first
            keep = scope.target_proofs
            if statement != targets[0]:  # being asserted is the shortest proof
                keep = scope.other_proofs - (role != DERIVED and role != JUDGED_DERIVED)
            if entry >= 0 and first < last:
                opened += last - first
                if opened > scope.most_derivations:
                    return TOO_LARGE
                cone.stack[depth] = ~statement
                depth += 1
                for row in range(last - 1, first - 1, -1):
                    for column in range(3 if cone.rank[row] < keep else 0):
                        if graph.premises[row, column] != NO_PREMISE:
                            cone.stack[depth] = graph.premises[row, column]
                            depth += 1
                continue
            for row in range(first, last):
                if cone.rank[row] < keep:
                    cone.premises[derivations, 3] = row
                    derivations += 1
            cone.statement[size], cone.end[size], cone.mark[statement] = statement, derivations, base + size
            cone.base[1] += 1
            size += 1
    for derivation in range(derivations):
        for column in range(3):
            premise = graph.premises[cone.premises[derivation, 3], column]
            cone.premises[derivation, column] = 0 if premise == NO_PREMISE else cone.mark[premise] - base
    return size


@kernel
def whole_cone(graph: Graph, cone: Cone, targets: Ids, through_judged: bool, most_derivations: int) -> Ids:
    """Gather a cone with every proof, and return its statements from position 1 on; none if too large."""
    size = gather(graph, cone, targets, Scope(through_judged, ALL, ALL, most_derivations))
    return cone.statement[1 : max(size, 1)]


@subkernel
def rank_proofs(graph: Graph, cone: Cone, size: int) -> None:
    """Rank the derivations of a whole cone by their shortest proofs. The first of each is never circular."""
    length, through = cone.stack[:size], cone.stack[size:]  # of each position's, and of each derivation's
    for at in range(size):
        length[at] = _NO_PROOF if at else 0
    shortened = True
    while shortened:
        shortened = False
        for at in range(1, size):
            best = _NO_PROOF if graph.role[cone.statement[at]] in (DERIVED, JUDGED_DERIVED) else 1
            for derivation in range(cone.end[at - 1], cone.end[at]):
                a, b, c = (
                    cone.premises[derivation, 0],
                    cone.premises[derivation, 1],
                    cone.premises[derivation, 2],
                )
                through[derivation] = 1 + length[a] + length[b] + length[c]
                best = through[derivation] if through[derivation] < best else best
            shortened |= best < length[at]
            length[at] = best
    for at in range(1, size):
        for derivation in range(cone.end[at - 1], cone.end[at]):
            rank, other = 0, cone.end[at - 1]
            while other < cone.end[at] and rank < MOST_RANKED:
                rank += through[other] < through[derivation] + (other < derivation)
                other += 1
            cone.rank[cone.premises[derivation, 3]] = rank
