"""The share of statements that are true, with a 95% interval.

Statements of similar confidence form a stratum, whose unchecked statements are estimated from its checked
ones. This is prediction-powered inference by strata (Fisch and others, 2024), which needs no calibration.

The interval is Wilson's, which Marchesin and Silvello (2024) recommend for graphs, generalised to strata:
it holds each share that a score test accepts. Unlike an interval from the observed variance, it allows for
errors in a stratum in which none was seen. The test is corrected for skewness, as counts of rare errors need.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from oxibelief.arrays.types import Flags, Floats, Ids, ids_where
from oxibelief.auditing.survey import Survey

LEVEL = 0.95
CHECKS_PER_STRATUM = 15  # `python -m benchmarks.audit DATA --constants` measures it

_MOST_STRATA = 100
_FEWEST_CHECKS = 3  # in a stratum
_MOST_SKEWNESS = 2  # the correction is the first term of a series, which fails far out
_MULTIPLIERS = np.geomspace(1e-2, 1e7, 400)[:, None]


class Share(NamedTuple):
    estimate: float
    low: float
    high: float


class _Strata(NamedTuple):
    size: Floats  # the unchecked statements
    share: Floats  # of the checked ones that count as hits
    checks: Floats  # the number of independent checks that would leave the same variance


def share_true(survey: Survey) -> Share | None:
    """None without a check. A statement that is blank or not covered is taken as false for the low end, and
    as true for the high end.
    """
    total = int(survey.is_present.sum())
    if not total or not survey.weights[survey.is_checked, 1].any():
        return None
    is_true, is_false = survey.verdict > 0, survey.verdict < 0
    # Any other verdict was given by choice, and so says nothing of its stratum.
    is_exact = survey.is_present & (survey.is_reached | (survey.probability == 0))

    strata = _strata(survey, survey.weights[:, 1] * survey.is_checked, is_true)
    known = is_exact & (survey.verdict != 0)
    estimate = ((known & is_true).sum() + strata.size @ strata.share) / (known.sum() + strata.size.sum())

    def least(hit: Flags, weight: Floats) -> float:
        count = (is_exact & hit).sum() + _lower_bound(_strata(survey, weight, hit))
        return float(count / total)

    low, high = least(is_true, survey.weights[:, 0]), 1 - least(is_false, survey.weights[:, 2])
    return Share(float(np.clip(estimate, low, high)), low, high)


def stratum_shares(survey: Survey) -> Floats:
    """For each row, the share of its stratum that is true. It is 0 where no check says."""
    shares = np.zeros(len(survey.key))
    for rows, stratum, stands_for in _cohorts(survey, survey.weights[:, 1] * survey.is_checked):
        hits = np.bincount(stratum, stands_for * (survey.verdict[rows] > 0))
        shares[rows] = (hits / np.bincount(stratum, stands_for))[stratum]
    return shares


def _cohorts(survey: Survey, weight: Floats) -> Iterator[tuple[Ids, Ids, Floats]]:
    """For each that has a check: its rows, their strata, and how many unchecked ones each stands for."""
    for cohort in np.unique(survey.cohort[weight > 0]):
        rows = ids_where((survey.cohort == cohort) & (survey.is_present | (weight > 0)))
        probability, counts = survey.probability[rows], weight[rows]
        stratum = _cut(survey.confidence[rows], probability, counts)
        yield rows, stratum, counts * np.maximum(1 / probability - 1, 1e-9)


def _strata(survey: Survey, weight: Floats, hit: Flags) -> _Strata:
    is_unchecked = survey.is_present & ~survey.is_reached
    parts = [np.empty((3, 0))]
    for rows, stratum, stands_for in _cohorts(survey, weight):
        counts = weight[rows]
        size, mass, hits, squares = (
            np.bincount(stratum, column)
            for column in (
                is_unchecked[rows],
                stands_for,
                stands_for * hit[rows],
                stands_for**2 / np.where(counts > 0, counts, 1),
            )
        )
        checks = mass**2 / squares  # Kish's effective size
        # Each stratum but one spends a check on its own mean, which makes its spread look too small.
        spent = np.maximum(1 - (1 - 1 / len(size)) / checks * ((hits > 0) & (hits < mass)), 0.5)
        # No more can be unknown than is unchecked.
        parts.append(np.array([size, hits / mass, spent * checks * size / (checks + size)])[:, size > 0])
    return _Strata(*np.concatenate(parts, axis=1))


def _cut(confidence: Floats, probability: Floats, counts: Floats) -> Ids:
    """Each row's stratum. One that got too few checks joins its neighbour.

    They are equal steps on a scale that is half rank and half confidence. By rank alone, the few likely
    statements of a poor graph would share a stratum. By confidence alone, so would an overconfident graph.
    """
    rank = (np.cumsum(probability) - probability / 2) / probability.sum()
    angle = np.arccos(np.sqrt(confidence)) / (np.pi / 2)  # on which a share's variance is the same everywhere
    number = np.clip(counts.sum() // CHECKS_PER_STRATUM, 1, _MOST_STRATA)
    step = ((rank + angle - angle[0]) / 2 * number).astype(np.int32)
    strata, full, held = [], 0, 0.0
    for count in np.bincount(step, counts):
        strata.append(full)
        if (held := held + count) >= _FEWEST_CHECKS:
            full, held = full + 1, 0.0
    merged: Ids = np.minimum(strata, max(full - 1, 0))[step]
    return merged


def _lower_bound(strata: _Strata) -> float:
    """The fewest hits among the unchecked statements that the score test accepts.

    The likeliest shares q that give a lower total solve checks (share - q) = λ w q (1 - q), for a stratum's
    weight w and one multiplier λ. The statistic is Σ w (share - q) over its standard deviation under q,
    and Cornish and Fisher's expansion gives its quantile.
    """
    if not len(strata.size):
        return 0.0
    total = strata.size.sum()
    weight = strata.size / total
    pull = _MULTIPLIERS * weight / strata.checks
    likeliest = 2 * strata.share / (1 + pull + np.sqrt((1 + pull) ** 2 - 4 * pull * strata.share + 1e-12))
    fall = (strata.share - likeliest) @ weight
    step, spread = weight / strata.checks, likeliest * (1 - likeliest)
    deviation = np.sqrt(spread @ (weight * step) + 1e-30)
    skewness = (spread * (1 - 2 * likeliest)) @ (weight * step**2) / deviation**3
    z = -ndtri((1 - LEVEL) / 2)
    quantile = z + np.clip(skewness, -_MOST_SKEWNESS, _MOST_SKEWNESS) * (z**2 - 1) / 6
    allowed = np.interp(0, np.maximum.accumulate(fall / deviation - quantile), fall)
    return float(total * (strata.share @ weight - allowed))


def checks_to_halve(checked: int, total: int) -> int:
    """How many more. The variance is in proportion to 1 / checked - 1 / total."""
    return max(round(1 / (0.25 / checked + 0.75 / total)) - checked, 0)
