"""Which statements would be believed if there were no constraints.

A constraint pushes both sides of a clash under 0.5, so confidences alone would hide every clash.
"""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Codes, Flags, ids_where
from oxibelief.inference.program import Origin
from oxibelief.store.tables import Tables


class Standing(NamedTuple):
    stands: Flags
    on_its_own: Flags  # and needs no derivation for that
    leaning: Codes


def leanings(tables: Tables) -> Codes:
    """Which way people lean on each statement: +1, -1 or 0. A verdict outranks votes, and votes beliefs."""
    summary = tables.summary
    leaning = np.zeros(len(summary), np.int8)
    for said in (summary.belief, summary.true_votes - summary.false_votes, summary.verdict):
        ids = np.flatnonzero(said != 0)
        leaning[ids] = np.sign(said[ids])
    return leaning


def standing(tables: Tables) -> Standing:
    """What is probable and, unless people lean against it, what is stated so or follows from that."""
    origin, leaning, derivations = tables.inputs.origin, leanings(tables), tables.derivations
    is_probable = tables.confidence > 0.5
    may_stand = tables.holds & (is_probable | (leaning >= 0))
    is_stated = np.isin(origin, (Origin.PRIOR, Origin.SCORE, Origin.GRAPH_PRIOR)) & (
        tables.inputs.given > 0.5
    )
    is_stated |= np.isin(origin, (Origin.SCHEMA, Origin.GENERALISATION)) | (
        (origin == Origin.BASE_RATE) & (tables.posteriors.options.prior >= 0.5)
    )
    on_its_own = may_stand & (is_stated | (leaning > 0))
    stands = on_its_own | is_probable
    candidates = ids_where(derivations.alive & (may_stand & ~stands)[derivations.conclusion])
    fires = tables.firing > 0.5
    fires[tables.generalised] = True  # or the clashes that weakened an axiom would be hidden too
    candidates, derivable = candidates[fires[candidates]], np.zeros(len(stands), np.bool_)
    derivable[derivations.conclusion[candidates]] = True
    derivations.extend(stands, candidates, derivable)
    return Standing(stands, on_its_own, leaning)
