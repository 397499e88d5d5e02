"""Samples a knot's posterior: its coins, given what the rest of the network says of them, and its evidence.

Off a cycle, a statement's evidence w is folded into its own two coins. If it holds with the chance p0 when no
derivation fires and p1 when one does, each is tilted to p e^w / Z, with Z = 1 - p + p e^w, and firing gets
the weight log(Z1 / Z0). A chain can then drop a premise without waiting for its conclusions to find excuses.
"""

import numpy as np
from scipy.special import log_expit

from oxibelief.arrays.types import Flags, Floats, Ids, distinct, ids_where
from oxibelief.inference.chances import Chances
from oxibelief.inference.rules.chains import draw
from oxibelief.inference.rules.circuit import Circuit, wire
from oxibelief.inference.rules.graph import EXCEPTION, JUDGED, KINDS, OWN
from oxibelief.inference.rules.knot_finding import KnotSearch
from oxibelief.inference.rules.knots import Knot
from oxibelief.inference.rules.network import Network
from oxibelief.inference.rules.odds import weight_odds
from oxibelief.inference.rules.workspace import workspace


def sample_knot(search: KnotSearch, chances: Chances, members: Ids, worlds: int) -> Knot | None:
    """None if the cone is too large, or the chains find no world that meets the hard evidence."""
    graph, network, seed = search.graph, search.network, search.seed
    cone, statements = workspace(graph).cone, search.cone_of(members[seed[members].argsort()])
    if not len(statements):
        return None
    is_member, has_proofs = np.isin(statements, members), np.diff(cone.end[: len(statements) + 1]) > 0
    has_own = graph.tosses[statements, OWN] | (graph.role[statements] >= JUDGED)
    excusable = (graph.tosses[statements, EXCEPTION] | is_member) & has_proofs
    circuit, wiring = wire(cone, has_own, excusable)

    # Log-odds, for each statement, of its own coin and of being no exception.
    variables, sign = KINDS * statements + np.array([[OWN], [EXCEPTION]], np.int32), np.array([[1], [-1]])
    beliefs = network.beliefs(graph, chances, variables.ravel()).reshape(2, -1)
    prior = sign * (beliefs - _messages(network, distinct(network.home[members]), variables))
    evidence = weight_odds(chances.weight[statements]) * is_member
    weight = np.zeros(len(circuit.end))
    folded = ids_where(is_member & ~_on_cycle(circuit)[wiring.holds])
    prior[:, folded], weight[wiring.proved[folded]] = _fold(prior[:, folded], evidence[folded])
    evidence[folded] = 0
    weight[wiring.holds] += evidence
    is_coin, seeds = np.array([has_own, excusable]), np.array([seed[statements], ~seed[statements]])

    leaves = distinct(members, search.own_coins(statements))
    at = statements.argsort()[np.searchsorted(np.sort(statements), leaves)]
    rows = np.where(is_member[at], wiring.holds[at], has_own.cumsum()[at]).astype(np.int32)
    drawn = draw(circuit, prior[is_coin], seeds[is_coin], weight, rows, worlds // 64)
    return None if drawn is None else Knot(members, leaves, drawn)


def _messages(network: Network, tangles: Ids, variables: Ids) -> Floats:
    """The sum of these tangles' messages to each variable."""
    met, _, first = network.layers(tangles)
    known, at = np.unique(np.append(variables, met), return_inverse=True)
    sums = np.bincount(at[variables.size :], network.nodes.rows["message"][first], len(known))
    return np.asarray(sums[at[: variables.size]].reshape(variables.shape), np.float64)


def _on_cycle(circuit: Circuit) -> Flags:
    from scipy.sparse import csgraph, csr_array  # slow to import, and most stores have no knot

    size, inputs = len(circuit.end), circuit.terms.ravel()
    links = csr_array((np.ones(len(inputs)), inputs, np.append(0, 3 * circuit.end)), (size, size), copy=True)
    links.sum_duplicates()
    component = csgraph.connected_components(links, connection="strong")[1]
    return np.asarray(np.bincount(component)[component] > 1)


def _fold(coins: Floats, evidence: Floats) -> tuple[Floats, Floats]:
    """The tilted log-odds of the two coins, and the weight of a derivation's firing."""
    own, bound = coins
    unproved = np.logaddexp(log_expit(own) + evidence, log_expit(-own))
    unless_own = np.logaddexp(log_expit(bound) + evidence, log_expit(-bound))
    proved = np.logaddexp(log_expit(own) + evidence, log_expit(-own) + unless_own)
    return np.array([own + evidence, bound + evidence]), proved - unproved
