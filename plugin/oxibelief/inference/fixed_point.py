"""The fixed-point solver: repeats a sweep until voters, priors and rules agree."""

import numpy as np

from oxibelief.inference.anderson import Anderson
from oxibelief.inference.results import Convergence
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.sweep import Sweep

TOLERANCE = 2e-4  # of a confidence or a parameter; more sweeps move no tested confidence by 0.001
_MOST_SWEEPS = 300  # the benchmarks' crowds and sources take at most 60


def solve(sweep: Sweep, region: Region, *, learns: bool) -> Convergence:
    """Unless it `learns`, all that the statements share stays fixed."""
    position = np.empty(len(sweep.unaries.own), np.int32)
    position[sweep.ids] = np.arange(len(sweep.ids))
    in_region, anderson = position[region.judged], Anderson()
    confidence = np.full(len(sweep.ids), np.inf)

    for sweeps in range(1, _MOST_SWEEPS + 1):
        guess, before = sweep.parameters(), confidence
        confidence = sweep.to_voters(in_region, region.sweep(sweep.unaries))
        if learns:
            sweep.lesson.step()
        result = sweep.parameters()
        residual = min(1, max(np.abs(result - guess).max(), np.abs(confidence - before).max(initial=0)))
        if residual < TOLERANCE or sweeps == _MOST_SWEEPS:
            break
        sweep.set_parameters(anderson.next_guess(guess, result))
        sweep.to_statements()
    return Convergence(bool(residual < TOLERANCE), sweeps, float(residual))
