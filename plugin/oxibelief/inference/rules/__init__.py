"""Inference under the rules: from each atom's priors and evidence to its confidence.

In reading order:

    proof_graph, subgraph     the derivations, and the part of them that some atoms rest on
    bdd, compilation          knowledge compilation, of atoms and of clusters of factors
    lineage, planner          the factor graph, and which method solves each of its components
    messages, clusters        expectation propagation between clusters
    batches, lanes            1,024 worlds at once, a bit to each
    circuit, target           a component as the sampler sees it
    metropolis, sampling      the sampler, whose `worlds` are kept
    queries, forward          every other atom, exactly or else by forward sampling
    region, solver, reasoner  one round of all this, what is kept between rounds, and the way in
"""

from oxibelief.inference.rules.reasoner import Attribution, Reasoner, Region

__all__ = ["Attribution", "Reasoner", "Region"]
