"""The posterior of a circuit, as a weight on each of its rows.

A factor holds if its own variable does, with prior o, or else if it is proved and no exception, with prior b.
Off a cycle, its evidence w is folded into those two. Unproved, the evidence has the likelihood
Z0 = o e^w + 1 - o, and proved, Z1 = o e^w + (1 - o)(b e^w + 1 - b). So being proved weighs log(Z1 / Z0), the
log-odds of o gain w, and those of b gain w - log Z0. A chain can then drop a premise without waiting for its
conclusions to find excuses. Without that, two hubs under a hundred verdicts came out 0.07 off.
"""

import numpy as np
from scipy.special import log_expit

from oxibelief.arrays.types import Floats, ids_where
from oxibelief.inference.rules.circuit import Wiring
from oxibelief.inference.rules.messages import FactorGraph
from oxibelief.inference.rules.odds import log_odds_of, weight_odds
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, OWN, PROVED, TRUTH


def row_weights(factors: FactorGraph, wiring: Wiring) -> Floats:
    atoms, rows, unaries = wiring.atoms, wiring.rows, factors.unaries
    own, bound = log_odds_of(unaries.own[atoms]), -log_odds_of(unaries.exception[atoms])
    if len(factors.elsewhere):
        own += factors.elsewhere[KINDS * atoms + OWN]
        bound -= factors.elsewhere[KINDS * atoms + EXCEPTION]
    evidence, weight = weight_odds(unaries.evidence(atoms)), np.zeros(len(wiring.circuit.end))

    at = ids_where((factors.role[atoms] == FACTOR) & ~wiring.on_cycle[rows[:, TRUTH]])
    holds, fails, w = log_expit(own[at]) + evidence[at], log_expit(-own[at]), evidence[at]
    unproved = np.logaddexp(holds, fails)
    proved = np.logaddexp(holds, fails + np.logaddexp(log_expit(bound[at]) + w, log_expit(-bound[at])))
    weight[rows[at, PROVED]] = proved - unproved
    own[at], bound[at], evidence[at] = own[at] + w, bound[at] + w - unproved, 0

    weight[rows[:, OWN]], weight[rows[:, EXCEPTION]] = own, bound
    weight[rows[:, TRUTH]] += evidence
    weight[0] = 0
    return weight
