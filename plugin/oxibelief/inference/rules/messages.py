"""A tangle's messages to its variables: sum-product over its layers, in logarithms.

Let a path's weight be the product of the cavities of the values that it takes. With above[n] the summed
weight from the root to node n, and below[n] from there to the end, the message to a layer's variable is

    log sum(above[n] below[high(n)]) - log sum(above[n] below[low(n)]),  over the layer's nodes n.
"""

import math
from typing import NamedTuple

from oxibelief.arrays.kernel import kernel, subkernel
from oxibelief.arrays.types import Floats, Ids
from oxibelief.inference.chances import Chances
from oxibelief.inference.rules.graph import EXCEPTION, JUDGED, KINDS, TRUTH, Graph
from oxibelief.inference.rules.odds import CERTAIN, VERDICT
from oxibelief.inference.rules.tangle import Nodes

_NEGLIGIBLE = 37.0  # a difference of logarithms that a float cannot show
_STILL = 1e-7  # a tangle whose cavities moved less is not solved again
_MOST_DAMPING = 0.15
_LEAST_REMAINDER = 1e-3
_STRONGEST = 8 * VERDICT  # a message to a coin, so that no loop inflates it to overturn a chance of 0 or 1


class Tangles(NamedTuple):
    span: Ids  # the nodes of each tangle, under the id of its first member
    nodes: Nodes
    received: Floats  # for each variable, the sum of its messages


@subkernel
def _add_logs(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - _NEGLIGIBLE else high


@kernel
def read_beliefs(graph: Graph, chances: Chances, received: Floats, variables: Ids, beliefs: Floats) -> None:
    """Each variable's log-odds. The evidence on a statement without derivations weighs its own coin."""
    for at in range(len(variables)):
        statement, kind = divmod(variables[at], KINDS)
        odds = received[variables[at]]
        if kind <= EXCEPTION:  # a leak's prior is among its messages
            chance = chances.exception[statement] if kind == EXCEPTION else chances.own[statement]
            odds += min(max(math.log(chance / (1 - chance)), -CERTAIN), CERTAIN)
        is_leaf = graph.span[statement, 0] == graph.span[statement, 1]
        if kind == TRUTH or (is_leaf and graph.role[statement] >= JUDGED):
            odds += min(max(chances.weight[statement], -VERDICT), VERDICT)
        beliefs[at] = odds


@kernel
def pass_messages(
    graph: Graph, chances: Chances, tangles: Tangles, order: Ids, numbers: Floats, layers: Ids
) -> float:
    """Update the tangles one after another. Returns the largest step in any variable's probability."""
    largest = 0.0
    for tangle in order:
        nodes = tangles.nodes[tangles.span[tangle, 0] : tangles.span[tangle, 1]]
        count = start = 0
        while start < len(nodes):
            layers[count] = nodes[start]["variable"]
            count, start = count + 1, nodes[start]["layer_end"]
        beliefs = numbers[0]
        read_beliefs(graph, chances, tangles.received, layers[:count], beliefs)
        moved, start = False, 0
        for layer in range(count):
            moved |= abs(beliefs[layer] - nodes[start]["message"] - nodes[start]["cavity"]) > _STILL
            start = nodes[start]["layer_end"]
        if moved:
            start = 0
            for layer in range(count):
                for at in range(start, nodes[start]["layer_end"]):
                    nodes[at]["cavity"] = beliefs[layer] - nodes[start]["message"]
                start = nodes[start]["layer_end"]
            _sum_below(nodes, numbers[0])
            largest = max(largest, _send(nodes, numbers[0], numbers[1], tangles.received))
    return largest


@subkernel
def _sum_below(nodes: Nodes, below: Floats) -> None:
    below[len(nodes)], below[len(nodes) + 1] = 0.0, -math.inf
    for at in range(len(nodes) - 1, -1, -1):
        node = nodes[at]
        low = below[node["low"]] - max(node["cavity"], 0.0)
        high = below[node["high"]] + min(node["cavity"], 0.0)
        below[at] = _add_logs(low, high)
        node["chance"] = math.exp(high - below[at])


@subkernel
def _send(nodes: Nodes, below: Floats, above: Floats, received: Floats) -> float:
    above[: len(nodes) + 2] = -math.inf
    above[0], start, largest = 0.0, 0, 0.0
    while start < len(nodes):
        first = nodes[start]
        cavity, if_false, if_true = first["cavity"], -math.inf, -math.inf
        for at in range(start, first["layer_end"]):
            low, high = nodes[at]["low"], nodes[at]["high"]
            if_false = _add_logs(if_false, above[at] + below[low])
            if_true = _add_logs(if_true, above[at] + below[high])
            if low < len(nodes):
                above[low] = _add_logs(above[low], above[at] - max(cavity, 0.0))
            if high < len(nodes):
                above[high] = _add_logs(above[high], above[at] + min(cavity, 0.0))
        limit = CERTAIN if first["variable"] % KINDS == TRUTH else _STRONGEST
        message = min(max(if_true - if_false, -limit), limit)
        step = message - first["message"]
        change = math.tanh((cavity + message) / 2) - math.tanh((cavity + first["message"]) / 2)
        largest = max(largest, abs(change) / 2)
        if abs(received[first["variable"]] - first["message"]) > _STILL:  # other tangles share it
            _damp(nodes, start, step)
            step *= first["damping"]
        received[first["variable"]] += step
        first["message"] += step
        start = first["layer_end"]
    return largest


@subkernel
def _damp(nodes: Nodes, at: int, step: float) -> None:
    """Conflicting evidence can make the messages round a loop swing. Slow those that do, until they stop."""
    node = nodes[at]
    if step * node["last_step"] < 0 and abs(step) > abs(node["last_step"]) / 2:
        node["damping"] = max(node["damping"] * 0.6, _MOST_DAMPING)
    else:
        node["damping"] = min(node["damping"] * 1.1, 1.0)
    node["last_step"] = step
    if (1 - node["damping"]) * abs(step) > _LEAST_REMAINDER:
        nodes[0]["cavity"] = math.inf  # the rest of the step is still to come
