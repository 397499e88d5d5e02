"""How precise each top part of the ranking is, and the largest that can be promised a precision.

A top part holds the statements down to a threshold, less those known to be false, and all that are known to
be true. Its false statements are bounded as Clopper and Pearson do, with Fay and Feuer's (1997) extension to
weights: as if one more check, of the greatest weight, had found one.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from oxibelief.arrays.types import Flags, Floats, Ids, ids_where
from oxibelief.auditing.interval import stratum_shares
from oxibelief.auditing.survey import Survey

CERTAINTY = 0.9

_MOST_THRESHOLDS = 1000
_RISKS = 0.02, 0.051, 0.047, 0.037, 0.024, 0.014, 0.009, 0.006, 0.004
_TINY = 1e-9
_SIZES = np.unique(np.geomspace(5, 1e6, 120).round())[:, None]


class Curve(NamedTuple):
    """A row for each threshold, from the highest."""

    threshold: Floats
    size: Floats
    precision: Floats
    promised: Floats  # with the stated certainty, all these bounds hold at once; 0 if the checks say little
    recall: Floats  # among the statements that the sample covers
    checks: Floats  # at or above the threshold
    errors: Floats  # among them
    unchecked: Floats

    def largest(self, precision: float) -> int | None:
        reaching = np.flatnonzero(self.promised >= precision)
        return int(reaching[-1]) if len(reaching) else None


@dataclass(frozen=True)
class Need:
    """More checks at or above a threshold, with which a precision could likely be promised."""

    checks: int
    threshold: float


def risk(errors: Floats) -> Floats:
    """The chance of failing that is allowed to a bound that rests on this many errors.

    To take the best of many bounds that each hold nine times in ten would fail far more often. These levels
    fail one time in ten together, in the worst case: when every top part just misses the precision. Most
    goes to the few errors at which a sample of some hundreds decides.
    """
    few = np.interp(errors, range(len(_RISKS)), _RISKS, right=0)
    return np.asarray(np.maximum(few, 0.025 / np.maximum(errors, 2)))


def top_part(survey: Survey, threshold: float) -> Flags:
    above = (survey.probability > 0) & (survey.confidence >= threshold)
    chosen: Flags = survey.is_present & ((survey.verdict > 0) | (above & _may_go_out(survey)))
    return chosen


def curve_of(survey: Survey) -> Curve:
    """The survey must cover some statement."""
    confirmed = int((survey.is_present & (survey.verdict > 0)).sum())
    survey = survey.take(ids_where((survey.probability > 0) & (survey.is_present | survey.is_reached)))
    ends = _ends(survey)

    def down_to(values: Flags | Floats) -> Floats:
        return np.cumsum(values, dtype=np.float64)[ends]

    is_unchecked, is_error = survey.is_present & ~survey.is_reached, survey.verdict <= 0
    goes_out = survey.is_present & _may_go_out(survey)
    unchecked, unknown = down_to(is_unchecked), down_to(goes_out & is_unchecked)
    blanks, refuted = down_to(goes_out & survey.is_reached), down_to(is_unchecked & (survey.verdict < 0))
    size = confirmed + unknown + blanks

    stands_for = np.maximum(1 / survey.probability - 1, _TINY)
    counts, extra = survey.weights[:, 0], np.maximum.accumulate(stands_for)[ends]
    weight, squares = counts * stands_for, counts * stands_for**2
    mass = down_to(weight) + extra
    mean = np.minimum((down_to(weight * is_error) + extra) / mass, 1 - _TINY)
    spread = (down_to(squares * is_error) + extra**2) * (1 - mean) ** 2 + down_to(
        squares * ~is_error
    ) * mean**2
    checks, errors = down_to(counts), down_to(counts * is_error)
    rate = _upper_bound(mean, mean * (1 - mean) * mass**2 / spread, unchecked, risk(errors))
    false = np.clip(unchecked * rate - refuted, 0, unknown) + blanks
    # Confirmed statements could carry a few of any kind, which is no ranking to go by.
    is_ranked = (rate < 0.5) & (unknown > 0)
    # A part has at least the true statements of any part within it.
    least_true = np.where(unknown > 0, np.maximum.accumulate((size - false) * is_ranked), size - false)
    promised = least_true / np.maximum(size, 1)

    # The estimate takes the true ones to be among those that go out, as far as there is room.
    shares, is_open = stratum_shares(survey), is_unchecked | (survey.is_blank & survey.is_present)
    unconfirmed = np.maximum.accumulate(np.maximum(down_to(is_open * (shares - (survey.verdict > 0))), 0))
    true = confirmed + np.minimum(unconfirmed, unknown + blanks)
    recall = true / max(confirmed + unconfirmed[-1], _TINY)
    precision = np.maximum(true / np.maximum(size, 1), promised)
    curve = Curve(survey.confidence[ends], size, precision, promised, recall, checks, errors, unchecked)
    # With no check in it, a part has no estimate. And one that leaves out unchecked statements for want of
    # any in it would pass for sure.
    useful = (checks > 0) & ((unknown > 0) | (unchecked[-1] == 0) | (ends == ends[-1]))
    return Curve(*(column[useful] for column in curve))


def need(curve: Curve, precision: float) -> Need | None:
    """None if no top part looks precise enough."""
    allowed = 1 - precision
    seen = np.maximum(curve.errors / curve.checks, allowed / 4)  # a part with no error yet is not perfect
    hopeful = ids_where((seen * curve.unchecked < allowed * curve.size) & (curve.unchecked > 0))
    if not len(hopeful):
        return None
    seen, size, unchecked = seen[hopeful], curve.size[hopeful], curve.unchecked[hopeful]
    checks, left = curve.checks[hopeful] + _SIZES, np.maximum(unchecked - _SIZES, 0)
    rate = _upper_bound((seen * checks + 1) / (checks + 1), checks + 1, left, risk(seen * checks))
    suffices = left * rate <= allowed * (size - seen * _SIZES)
    more = np.minimum(np.where(suffices, _SIZES, np.inf).min(axis=0), unchecked)
    best = np.argmax((size - size[0] + unchecked[0]) / more)  # the most statements for each check
    return Need(int(more[best]), float(curve.threshold[hopeful[best]]))


def _may_go_out(survey: Survey) -> Flags:
    """Of those without a verdict. Leaving one out is safe: the bound supposes that it was true."""
    may: Flags = (survey.verdict == 0) & ~survey.has_fallen
    return may


def _ends(survey: Survey) -> Ids:
    """The last row of each top part. They are about one check apart, and split no tie."""
    possible = ids_where(np.diff(survey.confidence, append=-1) != 0)
    expected = np.cumsum(survey.probability)[possible]
    steps = expected // max(expected[-1] / _MOST_THRESHOLDS, 0.5)
    return possible[np.diff(steps, append=np.inf) > 0]


def _upper_bound(mean: Floats, checks: Floats, unchecked: Floats, risk: Floats) -> Floats:
    """On the share of errors among the unchecked: a beta-binomial's quantile, by the beta of its variance."""
    size = np.maximum((checks + 1) / (1 + checks / np.maximum(unchecked, _TINY)) - 1, 1e-3)
    return np.asarray(betaincinv(mean * size, (1 - mean) * size, 1 - risk))
