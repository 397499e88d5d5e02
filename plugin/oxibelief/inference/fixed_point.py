"""The fixed-point solver: repeats a sweep until voters, priors and rules agree."""

from collections.abc import Callable

import numpy as np

from oxibelief.inference.anderson import Anderson
from oxibelief.inference.results import Convergence
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.sweep import Sweep

TOLERANCE = 2e-4  # of a confidence or a parameter; more sweeps move no tested confidence by 0.001
_MOST_SWEEPS = 300  # the benchmarks' crowds take at most 60


def solve(sweep: Sweep, region: Region, *, learns: bool) -> Convergence:
    """Unless it `learns`, all that the statements share stays fixed."""
    in_region = sweep.positions(region.judged)
    confidence = np.full(len(sweep.ids), np.inf)

    def step() -> float:
        nonlocal confidence
        before, confidence = confidence, sweep.to_voters(in_region, region.sweep(sweep.unaries))
        if learns:
            sweep.lesson.step()
        return float(np.abs(confidence - before).max(initial=0))

    return iterate(sweep, step)


def iterate(sweep: Sweep, step: Callable[[], float]) -> Convergence:
    """A `step` refits the sweep's parameters, and returns the largest change in a confidence."""
    anderson = Anderson()
    for sweeps in range(1, _MOST_SWEEPS + 1):
        guess, change = sweep.parameters(), step()
        result = sweep.parameters()
        residual = min(1, max(np.abs(result - guess).max(), change))
        if residual < TOLERANCE or sweeps == _MOST_SWEEPS:
            break
        sweep.set_parameters(anderson.next_guess(guess, result))
        sweep.to_statements()
    return Convergence(bool(residual < TOLERANCE), sweeps, float(residual))
