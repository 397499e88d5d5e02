"""How hard to try before approximating. A small problem can afford more for each of its parts.

Effort changes in a few coarse steps, since each step means solving the affected parts again.
"""

from typing import NamedTuple

GENEROUS_STEPS = 1 << 13
_FEW_DERIVATIONS = 10_000
_TANGLE_STEPS = ((64, 1 << 15), (512, 1 << 13))  # up to so many observed statements, so many steps
_LEAST_TANGLE_STEPS = 1 << 11


class Effort(NamedTuple):
    tangle_steps: int  # for a tangle's diagram, before it is split or thinned
    statement_steps: int  # for an unjudged statement's diagram, before it is sampled
    worlds: int


def effort_for(derivations: int, observed: int) -> Effort:
    tangle_steps = next((steps for most, steps in _TANGLE_STEPS if observed <= most), _LEAST_TANGLE_STEPS)
    if derivations <= _FEW_DERIVATIONS:
        return Effort(tangle_steps, GENEROUS_STEPS, 1 << 16)
    return Effort(tangle_steps, 1 << 9, 1 << 14)
