"""Hard evidence that the rules cannot meet. The rules are monotone, so two extreme worlds show it."""

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.types import Flags, Ids, distinct, ids_where
from oxibelief.inference.unaries import Unaries


def against_the_rules(derivations: Derivations, unaries: Unaries) -> Ids:
    """What is known true but has no possible proof; and what is known false but must hold, with the cause."""
    is_true, is_false = (unaries.judged & (unaries.weight == sure) for sure in (np.inf, -np.inf))
    can_hold = _closure(derivations, (unaries.own > 0) & ~is_false, ~is_false)
    is_given = is_true | (unaries.own == 1)
    must_hold = _closure(derivations, is_given, unaries.exception == 0)

    # Follow each violation back through the derivations that force it, as far as what is given.
    frontier = ids_where(is_false & must_hold)
    involved = np.zeros(len(is_true), np.bool_)
    while len(frontier):
        involved[frontier] = True
        used = derivations.concluding(frontier[~is_given[frontier] & (unaries.exception[frontier] == 0)])
        premises = distinct(derivations.premises_of(used[derivations.fire(used, must_hold)])[1])
        frontier = premises[~involved[premises]]
    return ids_where(is_true & ~can_hold | (is_true | is_false) & involved)


def _closure(derivations: Derivations, given: Flags, is_derivable: Flags) -> Flags:
    holds = given.copy()
    derivations.extend(holds, ids_where(derivations.alive), is_derivable)
    return holds
