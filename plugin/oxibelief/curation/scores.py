"""How well confidences match known answers."""

from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags, Floats

SMALLEST_CHANCE = 1e-6  # so that one certain mistake does not cost infinitely many bits


class Scores(NamedTuple):
    accuracy: float  # a confidence of exactly 0.5 earns half a point
    bits: float  # the mean negative log score
    brier: float
    auc: float  # NaN unless both answers occur


def score(confidence: Floats, truth: Flags) -> Scores:
    in_truth = np.where(truth, confidence, 1 - confidence)
    return Scores(
        accuracy=float(np.mean(np.sign(in_truth - 0.5) + 1) / 2),
        bits=float(-np.mean(np.log2(in_truth.clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)))),
        brier=float(np.mean((1 - in_truth) ** 2)),
        auc=_auc(confidence[truth], np.sort(confidence[~truth])),
    )


def _auc(of_true: Floats, of_false: Floats) -> float:
    """The chance that a true statement outranks a false one, ties counting half. `of_false` is sorted."""
    pairs = len(of_true) * len(of_false)
    outranked = np.searchsorted(of_false, of_true, "left") + np.searchsorted(of_false, of_true, "right")
    return float(outranked.sum() / (2 * pairs)) if pairs else float("nan")
