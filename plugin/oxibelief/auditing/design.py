"""Which statements to check: a stratified sample, whose probabilities follow the confidences.

The confidences decide only how well the checks are spent. Every statement can be drawn, and its probability
is recorded, so the estimates are as sound with wrong confidences as with right ones.
"""

import numpy as np
from scipy.optimize import brentq

from oxibelief.arrays.types import Flags, Floats, Ids, ids_where

# `python -m benchmarks.audit DATA --constants` measures these.
VARIANCE_FLOOR = 0.02  # of c(1 - c), for what a confident statement may yet turn out to be
TOP_PRECISION = 0.9  # the top part is the largest with this mean confidence
TOP_SHARE = 0.62  # of the checks
TOP_BOOST = 2.5  # but at most this many times its share of the statements

_DRAWS_PER_STRATUM = 4


def allocation(confidence: Floats) -> Floats:
    """Each statement's relative rate of sampling. They come best first.

    The rate is in proportion to the standard deviation of its truth (Neyman's allocation), which narrows the
    interval most. But an export rests on the top part, and its bound on the least rate there. So that part
    has one rate, which is raised as long as the confidences expect to do better than a simple random sample.
    """
    rate: Floats = np.sqrt(np.maximum(confidence * (1 - confidence), VARIANCE_FLOOR))
    top = int(np.count_nonzero(np.cumsum(confidence - TOP_PRECISION) >= 0))
    if top in (0, len(rate)):
        return np.ones(top) if top else rate
    rest, least = rate[top:].sum(), rate[:top].sum() / rate.sum()
    shares = np.linspace(least, min(TOP_SHARE, TOP_BOOST * top / len(rate)))
    variances = top * np.square(rate[:top]).sum() / shares + rest**2 / (1 - shares)
    share = shares[variances <= confidence.sum() * (1 - confidence).sum()].max(initial=least)
    rate[:top] = share / (1 - share) * rest / top
    return rate


def probabilities(confidence: Floats, earlier: Floats, is_free: Flags, size: int) -> Floats:
    """Each statement's probability in a draw of `size` from the free ones, if it is free.

    `earlier` is its probability of being in an earlier draw. The new one fills up to the allocation from
    there, so it goes first to what those could not reach, such as data that was loaded since.
    """
    if size >= np.count_nonzero(is_free):
        return np.ones(len(confidence))
    rate, left = allocation(confidence), np.maximum(1 - earlier, 1e-12)

    def filled(level: float) -> Floats:
        return np.asarray(np.clip(1 - (1 - level * rate) / left, 0, 1))

    return filled(brentq(lambda level: filled(level)[is_free].sum() - size, 0, 1 / rate.min(), xtol=1e-15))


def draw(probability: Floats, rng: np.random.Generator) -> Ids:
    """The positions that are drawn, in an order of which every beginning is a random sample too.

    Neighbours form a stratum. Each is shuffled, and one systematic sample runs through them all.
    """
    stratum = (np.cumsum(probability) - probability / 2) // _DRAWS_PER_STRATUM
    order = np.lexsort((rng.random(len(probability)), stratum))
    passed = np.cumsum(probability[order])
    points = np.arange(round(float(probability.sum()))) + rng.uniform(1e-6, 1 - 1e-6)
    drawn = np.zeros(len(probability), np.bool_)
    drawn[order[np.searchsorted(passed, points)]] = True
    return rng.permutation(ids_where(drawn))
