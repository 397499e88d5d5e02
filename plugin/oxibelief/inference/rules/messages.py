"""A cluster's messages to its variables: sum-product over its layers.

Let a path's weight be the product of the cavities of the values that it takes. With above[n] the summed
weight from the root to node n, and below[n] from there to the end, the message to a layer's variable is

    log sum(above[n] below[high(n)]) - log sum(above[n] below[low(n)]),  over the layer's nodes n.

Weights are kept as logarithms only where a float could not hold them, since that is ten times as slow.
"""

import math
from typing import NamedTuple

from oxibelief.arrays.kernel import as_int, inlined, kernel, subkernel
from oxibelief.arrays.types import Codes, Floats, Ids
from oxibelief.inference.rules.compilation import Layers
from oxibelief.inference.rules.odds import CERTAIN, VERDICT
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, TRUTH
from oxibelief.inference.unaries import Unaries

_NEGLIGIBLE = 37.0  # a difference of logarithms that a float cannot show
_FLOAT_RANGE = 700.0
_STILL = 1e-7  # a cluster whose cavities moved less is not solved again
_MOST_DAMPING = 0.15
_LEAST_REMAINDER = 1e-3
_STRONGEST = 8 * VERDICT  # so that no loop inflates a message until it overturns a probability of 0 or 1


class FactorGraph(NamedTuple):
    """A cluster goes by the id of one of its members."""

    role: Codes
    unaries: Unaries
    received: Floats  # for each variable, the sum of its messages
    elsewhere: Floats  # the part of that which other partitions sent; empty in a whole program
    layer_span: Ids  # by cluster
    layers: Layers
    node_span: Ids
    nodes: Ids  # rows of the node for a false variable, and that for a true one


@subkernel
def add_logs(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - _NEGLIGIBLE else high


@subkernel
def belief(factors: FactorGraph, variable: int) -> float:
    """In log-odds. The evidence on an atom without derivations weighs its own variable."""
    atom, kind, unaries = variable // KINDS, variable % KINDS, factors.unaries
    odds = float(factors.received[variable])
    if kind <= EXCEPTION:  # PROVED stands for proofs that did not compile, and has even odds
        prior = unaries.exception[atom] if kind == EXCEPTION else unaries.own[atom]
        odds += min(max(math.log(prior / (1 - prior)), -CERTAIN), CERTAIN)
    if kind == TRUTH or factors.role[atom] != FACTOR:
        odds += unaries.potential[atom]
        odds += min(max(unaries.weight[atom], -VERDICT), VERDICT) if unaries.judged[atom] else 0.0
    return odds


@kernel
def read_beliefs(factors: FactorGraph, variables: Ids, beliefs: Floats) -> None:
    for at in range(len(variables)):
        beliefs[at] = belief(factors, as_int(variables[at]))


@kernel
def pass_messages(factors: FactorGraph, order: Ids, numbers: Floats) -> float:
    """Update the clusters one after another. Returns the largest step in any variable's probability."""
    largest, below, above = 0.0, numbers[0], numbers[1]
    for cluster in order:
        layers = factors.layers[factors.layer_span[cluster, 0] : factors.layer_span[cluster, 1]]
        nodes = factors.nodes[factors.node_span[cluster, 0] : factors.node_span[cluster, 1]]
        cavities, moved, span = above, False, 0.0
        for at in range(len(layers)):
            cavities[at] = belief(factors, as_int(layers[at]["variable"])) - layers[at]["message"]
            moved |= abs(cavities[at] - layers[at]["cavity"]) > _STILL
            span += abs(cavities[at]) + 1 if abs(cavities[at]) < CERTAIN / 2 else 0.0
        if moved:
            for at in range(len(layers)):
                layers[at]["cavity"] = cavities[at]
            in_logs = span > _FLOAT_RANGE
            sum_below(layers, nodes, cavities, below, in_logs)
            largest = max(largest, _to_variables(layers, nodes, below, above, factors.received, in_logs))
    return largest


@inlined
def _plus_product(total: float, a: float, b: float, in_logs: bool) -> float:
    return add_logs(total, a + b) if in_logs else total + a * b


@subkernel
def _weight(log_odds: float, in_logs: bool) -> float:
    """Of a variable's being true. The likelier side has the weight 1."""
    return min(log_odds, 0.0) if in_logs else math.exp(min(log_odds, 0.0))


@subkernel
def sum_below(layers: Layers, nodes: Ids, cavities: Floats, below: Floats, in_logs: bool) -> None:
    zero = _weight(-math.inf, in_logs)
    below[len(nodes)], below[len(nodes) + 1] = _weight(0.0, in_logs), zero
    for at in range(len(layers) - 1, -1, -1):
        false, true = _weight(-cavities[at], in_logs), _weight(cavities[at], in_logs)
        for node in range(layers[at - 1]["end"] if at else 0, layers[at]["end"]):
            by_low = _plus_product(zero, below[nodes[node, 0]], false, in_logs)
            below[node] = _plus_product(by_low, below[nodes[node, 1]], true, in_logs)


@subkernel
def _to_variables(
    layers: Layers, nodes: Ids, below: Floats, above: Floats, received: Floats, in_logs: bool
) -> float:
    zero = _weight(-math.inf, in_logs)
    for node in range(len(nodes)):
        above[node] = zero
    above[0], start, largest = _weight(0.0, in_logs), 0, 0.0
    for at in range(len(layers)):
        layer = layers[at]
        cavity, if_false, if_true = layer["cavity"], zero, zero
        false, true = _weight(-cavity, in_logs), _weight(cavity, in_logs)
        for node in range(start, layer["end"]):
            low, high, here = nodes[node, 0], nodes[node, 1], above[node]
            if_false = _plus_product(if_false, here, below[low], in_logs)
            if_true = _plus_product(if_true, here, below[high], in_logs)
            if low < len(nodes):
                above[low] = _plus_product(above[low], here, false, in_logs)
            if high < len(nodes):
                above[high] = _plus_product(above[high], here, true, in_logs)
        if not in_logs:
            if_false, if_true = math.log(if_false), math.log(if_true)
        limit = CERTAIN if layer["variable"] % KINDS == TRUTH else _STRONGEST
        message = min(max(if_true - if_false, -limit), limit)
        step = message - layer["message"]
        change = math.tanh((cavity + message) / 2) - math.tanh((cavity + layer["message"]) / 2)
        largest = max(largest, abs(change) / 2)
        if abs(received[layer["variable"]] - layer["message"]) > _STILL:  # other clusters share it
            _damp(layers, at, step)
            step *= layer["damping"]
        received[layer["variable"]] += step
        layer["message"] += step
        start = layer["end"]
    return largest


@subkernel
def _damp(layers: Layers, at: int, step: float) -> None:
    """Conflicting evidence can make the messages round a loop swing. Slow those that do, until they stop."""
    layer = layers[at]
    if step * layer["last_step"] < 0 and abs(step) > abs(layer["last_step"]) / 2:
        layer["damping"] = max(layer["damping"] * 0.6, _MOST_DAMPING)
    else:
        layer["damping"] = min(layer["damping"] * 1.1, 1.0)
    layer["last_step"] = step
    if (1 - layer["damping"]) * abs(step) > _LEAST_REMAINDER:
        layers[0]["cavity"] = math.inf
