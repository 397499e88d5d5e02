"""Which statements say the same as others, or less, read off the recorded derivations."""

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Ids
from oxibelief.inference.program import GroundProgram


def generalisations(program: GroundProgram, ids: Ids) -> Ids:
    """Rows of two positions in `ids`: a statement, and a wider way of saying it, such as a larger place.

    Any axiom in the store counts here, so that a source may bring its own hierarchy.
    """
    triples, reached = program.claims.triples, Table(width=2)
    frontier = np.column_stack([np.arange(len(ids), dtype=np.int32), ids])
    while len(frontier):
        owners, found = program.derivations.uses(frontier[:, 1])
        start, conclusion, done = frontier[owners, 0], program.derivations.conclusion[found], len(reached)
        same = triples[ids[start]] == triples[conclusion]
        reached.intern(np.column_stack([start, conclusion])[same[:, 0] & (same[:, 1] != same[:, 2])])
        frontier = reached.rows[done:]
    position = np.full(len(triples), -1, np.int32)
    position[ids] = np.arange(len(ids))
    pairs = np.column_stack([reached.rows[:, 0], position[reached.rows[:, 1]]])
    found_pairs: Ids = pairs[pairs[:, 1] >= 0]
    return found_pairs


def consequences(derivations: Derivations, ids: Ids) -> Ids:
    """These statements and all that rest on them."""
    reached = Table(width=1)
    reached.intern(ids)
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:, 0], len(reached)
        reached.intern(derivations.conclusion[derivations.using(frontier)])
    return reached.rows[:, 0]
