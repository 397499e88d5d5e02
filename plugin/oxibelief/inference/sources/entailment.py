"""What follows from a statement, read off the recorded derivations."""

import numpy as np

from oxibelief.arrays.derivations import NO_PREMISE, Derivations
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.inference.problem import Origin, Problem


def trusted_closure(problem: Problem) -> Flags:
    """What holds without the sources. Only what rests on their claims needs proving again."""
    derivations, trusted = problem.derivations, problem.claims.trusted
    doubted = consequences(derivations, ids_where((problem.origin > Origin.DERIVED) & ~trusted))
    holds = np.append(problem.origin != Origin.ABSENT, True)  # the last entry answers for NO_PREMISE
    holds[doubted] = trusted[doubted]
    steps = derivations.concluding(doubted)
    while len(steps):
        rows = derivations.rows[steps]
        gained = distinct(rows[holds[rows[:, 1:]].all(axis=1) & ~holds[rows[:, 0]], 0])
        holds[gained] = True
        steps = derivations.using(gained)
    return holds[:-1]


def entailed(derivations: Derivations, claims: Ids, background: Flags) -> Ids:
    """Rows of a claim and a statement that it entails with the help of `background`, itself included."""
    reached = Table(width=2)
    reached.intern(np.column_stack([claims, claims]))
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:], len(reached)
        claim, rows = _steps(derivations, frontier)
        at, column = np.nonzero((rows[:, 1:] != NO_PREMISE) & ~background[rows[:, 1:]])
        fires = np.ones(len(rows), np.bool_)
        fires[at[reached.find(np.column_stack([claim[at], rows[at, column + 1]])) < 0]] = False
        reached.intern(np.column_stack([claim, rows[:, 0]])[fires])
    return reached.rows


def generalisations(problem: Problem, among: Flags) -> Table:
    """Rows of a statement and a more general way of saying it, such as a wider place or a superproperty.

    Any axiom in the store counts here, so that a source may bring its own hierarchy. Of statements that imply
    each other, their content decides which is called more general.
    """
    triples, ids = problem.claims.triples, ids_where(among)
    reached = Table(width=2)
    reached.intern(np.column_stack([ids, ids]))
    done = 0
    while done < len(reached):
        frontier, done = reached.rows[done:], len(reached)
        origin, rows = _steps(problem.derivations, frontier)
        same = triples[origin] == triples[rows[:, 0]]
        keeps_topic = same[:, 0] & (same[:, 1] | same[:, 2])
        reached.intern(np.column_stack([origin, rows[:, 0]])[keeps_topic])

    pairs = reached.rows[len(ids) :]
    pairs = pairs[among[pairs[:, 1]]]
    is_mutual = reached.find(pairs[:, ::-1]) >= 0
    above = Table(width=2)
    above.append(pairs[~is_mutual | (problem.seed[pairs[:, 0]] < problem.seed[pairs[:, 1]])])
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


def _steps(derivations: Derivations, frontier: Ids) -> tuple[Ids, Ids]:
    """For rows of (origin, statement): the living derivations that use each statement, with its origin."""
    matches = [derivations.match((column,), frontier[:, 1]) for column in (1, 2, 3)]
    at, found = (np.concatenate(part) for part in zip(*matches, strict=True))
    alive = derivations.alive[found]
    return frontier[at[alive], 0], derivations.rows[found[alive]]
