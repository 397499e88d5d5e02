"""The fixed-point solver: repeats a sweep until voters, rates and rules agree."""

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Ids
from oxibelief.inference.anderson import Anderson
from oxibelief.inference.results import Convergence
from oxibelief.inference.rules.reasoner import Region
from oxibelief.inference.sweep import Sweep

TOLERANCE = 2e-4  # of a confidence or a parameter; more sweeps move no tested confidence by 0.001
_MOST_SWEEPS = 300  # the benchmarks' crowds and sources take at most 60


def solve(sweep: Sweep, region: Region, followers: Ids | None) -> Convergence:
    """`followers` have no feedback, and take the base rate as it is learned. None keeps the rates fixed."""
    position = np.empty(len(sweep.unaries.own), np.int32)
    position[sweep.ids] = np.arange(len(sweep.ids))
    in_region, anderson = position[region.judged], Anderson()
    confidence = np.full(len(sweep.ids), np.inf)

    sweep.to_rates(np.zeros((2, len(sweep.ids))))  # so that the rates' sums hold only the other statements
    for sweeps in range(1, _MOST_SWEEPS + 1):
        guess, before = sweep.parameters(), confidence
        confidence, excess = sweep.to_voters(in_region, region.sweep(sweep.unaries))
        result = sweep.parameters()
        if followers is not None:
            result[:2] = [rate.implied(part.sum()) for rate, part in zip(sweep.rates, excess, strict=True)]
        residual = min(1, max(np.abs(result - guess).max(), np.abs(confidence - before).max(initial=0)))
        if residual < TOLERANCE or sweeps == _MOST_SWEEPS:
            break
        sweep.set_parameters(anderson.next_guess(guess, result))
        if followers is not None:
            sweep.unaries.own[followers] = expit(sweep.rates.base.log_odds)
        sweep.to_statements()
    sweep.to_rates(excess)
    return Convergence(bool(residual < TOLERANCE), sweeps, float(residual))
