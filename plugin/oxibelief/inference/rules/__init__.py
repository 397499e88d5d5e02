"""Inference under the rules: from each statement's chances and evidence to its confidence.

In reading order: `graph` and `cone` find a statement's proofs, and `diagram` compiles them. `lineage` groups
the evidence into `tangle`s, whose `messages` pass through the `network`. Where that is not exact,
`knot_finding` finds `knots`, and `knot_sampling` runs `chains` of `metropolis` steps over their `circuit`.
From the `posterior` that results, `forward` works out every other statement, or else `worlds` samples it.
`region` drives one round of all this.
"""

from oxibelief.inference.rules.reasoner import Breakdown, Reasoner, Region

__all__ = ["Breakdown", "Reasoner", "Region"]
