"""Binary decision diagrams (Bryant 1986): for each atom of a subgraph, the worlds in which it holds.

A diagram is canonical. So certain premises fold away, atoms that imply each other get the same node, a
subsumed proof leaves no trace, and no variable is counted twice however many paths it lies on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.kernel import as_int, subkernel
from oxibelief.arrays.types import Ids
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, OWN, PROVED, TRUTH, ProofGraph
from oxibelief.inference.rules.subgraph import Subgraph

FALSE, TRUE = 0, 1
VARIABLE, LOW, HIGH = range(3)  # the columns of a node; higher variables are nearer the root
MOST_STEPS = 1 << 20  # some tenths of a second
# For one operation, beyond what a narrow diagram of as many atoms takes. A diagram that is too wide for that
# doubles again and again, so it is given up early.
WIDEST = 1 << 14
NARROW_STEPS = 4  # for each premise or atom, as in a group of rivals

_PREMISES_PER_STEP = 4

SIZE, STEPS_LEFT, BASE, MASK, STEPS_AT_ONCE = range(5)  # the counters
_UNIQUE, _QUESTION, _ANSWER = range(3)  # the columns of the hash table
_BITS = 21  # of a node's number


class Diagrams(NamedTuple):
    nodes: Ids
    table: NDArray[np.int64]  # nodes by content, and answers by question; stale below the counter BASE
    counters: NDArray[np.int64]
    stack: Ids


def empty_diagrams() -> Diagrams:
    nodes = np.zeros((MOST_STEPS + 2, 3), np.int32)
    nodes[: TRUE + 1, VARIABLE] = -1
    table = np.zeros((2 * MOST_STEPS, 3), np.int64)
    return Diagrams(nodes, table, np.ones(5, np.int64), np.zeros((MOST_STEPS + 1, 5), np.int32))


@subkernel
def reset(diagrams: Diagrams, steps: int) -> None:
    """Forget all nodes. Once the steps are spent, STEPS_LEFT is negative and results mean nothing."""
    counters = diagrams.counters
    counters[BASE] += counters[SIZE]
    counters[SIZE], counters[STEPS_LEFT], counters[MASK] = TRUE + 1, min(steps, MOST_STEPS), 255
    while counters[MASK] + 1 < 2 * counters[STEPS_LEFT]:
        counters[MASK] = 2 * counters[MASK] + 1


@subkernel
def _hash(a: int, b: int, c: int) -> int:
    return (a * 0x2545F4914F6CDD1D + b * 0x1B873593CC9E2D51 + c * 0x5851F42D4C957F2D) >> 40


@subkernel
def branch(diagrams: Diagrams, variable: int, low: int, high: int) -> int:
    """The node that tests a variable above all those of `low` and `high`. It takes one step."""
    nodes, table, counters = diagrams.nodes, diagrams.table, diagrams.counters
    counters[STEPS_LEFT] -= 1
    node = low
    if low != high and counters[STEPS_LEFT] >= 0:
        slot = _hash(variable, low, high) & counters[MASK]
        node = table[slot, _UNIQUE] - counters[BASE]
        while node >= 0 and (nodes[node, VARIABLE], nodes[node, LOW], nodes[node, HIGH]) != (
            variable,
            low,
            high,
        ):
            slot = (slot + 1) & counters[MASK]
            node = table[slot, _UNIQUE] - counters[BASE]
        if node < 0:
            node = counters[SIZE]
            counters[SIZE] += 1
            nodes[node, VARIABLE], nodes[node, LOW], nodes[node, HIGH] = variable, low, high
            table[slot, _UNIQUE] = counters[BASE] + node
    return node


@subkernel
def choose(diagrams: Diagrams, f: int, g: int, h: int) -> int:
    """If f then g else h, by Shannon expansion on the top variable. Diagrams are too deep for recursion."""
    nodes, table, counters, stack = diagrams
    depth, result, floor = 0, FALSE, max(counters[STEPS_LEFT] - counters[STEPS_AT_ONCE], 0)
    while depth + floor <= counters[STEPS_LEFT]:
        g, h = TRUE if g == f else g, FALSE if h == f else h
        if f == TRUE or g == h:
            result = g
        elif f == FALSE:
            result = h
        elif g == TRUE and h == FALSE:
            result = f
        else:
            slot = _hash(f, g, h) & counters[MASK]
            known = table[slot, _QUESTION] == (f << _BITS | g) << _BITS | h
            result = table[slot, _ANSWER] - counters[BASE] if known else -1
        if result < 0:
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = f, g, h
            stack[depth, 3] = max(nodes[f, VARIABLE], nodes[g, VARIABLE], nodes[h, VARIABLE])
            depth += 1
        else:
            while depth and stack[depth - 1, 4] >= 0:  # both halves are known
                depth -= 1
                f, g, h = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                result = branch(diagrams, as_int(stack[depth, 3]), as_int(stack[depth, 4]), result)
                slot = _hash(f, g, h) & counters[MASK]
                table[slot, _QUESTION] = (f << _BITS | g) << _BITS | h
                table[slot, _ANSWER] = counters[BASE] + result
            if not depth:
                return result
        stack[depth - 1, 4] = max(result, -1)
        side, top = LOW if result < 0 else HIGH, stack[depth - 1, 3]
        f, g, h = stack[depth - 1, 0], stack[depth - 1, 1], stack[depth - 1, 2]
        f = nodes[f, side] if nodes[f, VARIABLE] == top else f
        g = nodes[g, side] if nodes[g, VARIABLE] == top else g
        h = nodes[h, side] if nodes[h, VARIABLE] == top else h
    counters[STEPS_LEFT] = -1
    return FALSE


@subkernel
def literal(diagrams: Diagrams, level: int, kind: int) -> int:
    return branch(diagrams, KINDS * level + kind, as_int(FALSE), as_int(TRUE))


@subkernel
def prove(
    graph: ProofGraph, subgraph: Subgraph, size: int, diagrams: Diagrams, level: Ids, holds: Ids, opaque: bool
) -> None:
    """Set `holds` to each position's diagram: its own variable, or else no exception and some derivation.

    Position i has the variables KINDS * level[i] + kind. A factor whose derivations were left out is its
    TRUTH or, if `opaque`, has PROVED in their place. Every diagram starts as FALSE, and a stretch of
    positions with a cycle in it is repeated until none grows: the least closure. Nothing supports itself.
    """
    false, true = as_int(FALSE), as_int(TRUE)
    diagrams.counters[STEPS_AT_ONCE] = WIDEST + NARROW_STEPS * size
    for at in range(size):
        holds[at] = TRUE if at == 0 else FALSE
    start = 1
    while start < size and diagrams.counters[STEPS_LEFT] >= 0:
        at, last, grew = start, start, False
        while at <= last:
            result, fires = false, true
            for premise in subgraph.premises[subgraph.end[at - 1] : subgraph.end[at]]:
                last = max(last, premise, ~premise)
                held = as_int(holds[max(premise, ~premise)])
                fires = held if fires == TRUE else choose(diagrams, held, fires, false)
                if premise < 0:
                    result, fires = fires if result == FALSE else choose(diagrams, fires, true, result), true
            atom, height = subgraph.atom[at], as_int(level[at])
            is_cut = graph.role[atom] == FACTOR and subgraph.end[at - 1] == subgraph.end[at]
            if is_cut:
                result = literal(diagrams, height, as_int(PROVED if opaque else TRUTH))
            if opaque or not is_cut:
                if graph.has_variable[atom, EXCEPTION] and result != FALSE:
                    result = choose(diagrams, literal(diagrams, height, as_int(EXCEPTION)), false, result)
                if graph.has_variable[atom, OWN]:
                    own = literal(diagrams, height, as_int(OWN))
                    result = own if result == FALSE else choose(diagrams, own, true, result)
            grew |= result != holds[at]
            holds[at] = result
            at += 1
        if last > start:  # a pass round a cycle takes time even if it makes no node
            diagrams.counters[STEPS_LEFT] -= (
                subgraph.end[last] - subgraph.end[start - 1]
            ) // _PREMISES_PER_STEP
        if last == start or not grew:
            start = last + 1
