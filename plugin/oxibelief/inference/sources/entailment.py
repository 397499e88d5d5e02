"""What follows from a statement, read off the recorded derivations."""

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.inference.program import GroundProgram, Origin


def trusted_closure(program: GroundProgram) -> Flags:
    """What holds without the sources. Only what rests on their claims needs proving again."""
    derivations, trusted = program.derivations, program.claims.trusted
    doubted = consequences(derivations, ids_where((program.origin > Origin.DERIVED) & ~trusted))
    holds: Flags = program.origin != Origin.ABSENT
    holds[doubted] = trusted[doubted]
    derivations.extend(holds, derivations.concluding(doubted))
    return holds


def entailed(derivations: Derivations, claims: Ids, background: Flags) -> Ids:
    """Rows of a claim and a statement that it entails with the help of `background`, itself included."""
    reached = Table(width=2)
    reached.intern(np.column_stack([claims, claims]))
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:], len(reached)
        owners, found = derivations.uses(frontier[:, 1])
        claim, (at, premises) = frontier[owners, 0], derivations.premises_of(found)
        at, premises = at[~background[premises]], premises[~background[premises]]
        fires = np.ones(len(found), np.bool_)
        fires[at[reached.find(np.column_stack([claim[at], premises])) < 0]] = False
        reached.intern(np.column_stack([claim, derivations.conclusion[found]])[fires])
    return reached.rows


def generalisations(program: GroundProgram, among: Flags) -> Table:
    """Rows of a statement and a more general way of saying it, such as a wider place or a superproperty.

    Any axiom in the store counts here, so that a source may bring its own hierarchy. Of statements that imply
    each other, their content decides which is called more general.
    """
    triples, ids = program.claims.triples, ids_where(among)
    reached = Table(width=2)
    reached.intern(np.column_stack([ids, ids]))
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:], len(reached)
        owners, found = program.derivations.uses(frontier[:, 1])
        origin, conclusion = frontier[owners, 0], program.derivations.conclusion[found]
        same = triples[origin] == triples[conclusion]
        keeps_topic = same[:, 0] & (same[:, 1] | same[:, 2])
        reached.intern(np.column_stack([origin, conclusion])[keeps_topic])

    pairs = reached.rows[len(ids) :]
    pairs = pairs[among[pairs[:, 1]]]
    is_mutual = reached.find(pairs[:, ::-1]) >= 0
    above = Table(width=2)
    above.append(pairs[~is_mutual | (program.seed[pairs[:, 0]] < program.seed[pairs[:, 1]])])
    return above


def consequences(derivations: Derivations, ids: Ids) -> Ids:
    """These statements and all that rest on them."""
    reached = Table(width=1)
    reached.intern(ids)
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:, 0], len(reached)
        reached.intern(derivations.conclusion[derivations.using(frontier)])
    return reached.rows[:, 0]
