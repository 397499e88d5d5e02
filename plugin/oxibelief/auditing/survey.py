"""All the draws as one sample, and what has become of its statements since."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Codes, Flags, Floats, Ids, Words, ids_where
from oxibelief.store.samples import Draw

# A sheet counts as far down as a fifth of its rows are answered, so a stray answer does not make it end late.
_BLANK_COST = 0.25


class Now(NamedTuple):
    """Statements as they are today. Those of the population, and any other that was drawn."""

    key: Words
    confidence: Floats
    verdict: Codes  # +1 true, -1 false, 0 none
    is_present: Flags  # in the population


@dataclass(frozen=True)
class Survey:
    """A row for each statement that is in the population or was in a draw's, best first."""

    key: Words
    place: Ids  # in `Now`, or -1
    # As of the first draw that could take it. Later confidences have learned from the sample, so the sample
    # would flatter a ranking by them.
    confidence: Floats
    is_framed: Flags  # some draw could take it
    is_drawn: Flags
    planned: Floats  # its probability of being drawn
    probability: Floats  # and of being reached by the judges too
    cohort: Ids  # the last draw that added to that probability, or -1
    is_reached: Flags
    verdict: Codes
    is_present: Flags
    has_fallen: Flags  # to under half of that confidence
    # How far a reached statement counts: for a lower bound, for the estimate and for an upper bound.
    weights: Floats

    def take(self, rows: Ids) -> "Survey":
        return Survey(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def is_checked(self) -> Flags:
        checked: Flags = self.is_reached & (self.verdict != 0)
        return checked

    @property
    def is_blank(self) -> Flags:
        blank: Flags = self.is_reached & (self.verdict == 0)
        return blank

    @property
    def is_uncovered(self) -> Flags:
        """Those of which neither the sample nor a verdict says anything."""
        uncovered: Flags = self.is_present & (self.probability == 0) & (self.verdict == 0)
        return uncovered


def survey_of(draws: Sequence[Draw], now: Now) -> Survey:
    parts = [(draw.frame["key"], draw.frame["confidence"]) for draw in draws]
    parts.append((now.key[now.is_present], now.confidence[now.is_present]))
    keys, confidences = (np.concatenate(column) for column in zip(*parts, strict=True))
    key, first = np.unique(keys, return_index=True)
    confidence, size = confidences[first], len(key)

    place = np.full(size, -1, np.int32)
    found = np.minimum(np.searchsorted(key, now.key), max(size - 1, 0))
    known = ids_where(key[found] == now.key) if size else ids_where(np.zeros(0, np.bool_))
    place[found[known]] = known
    verdict, is_present = np.append(now.verdict, np.int8(0))[place], np.append(now.is_present, False)[place]

    planned, probability, cohort = np.zeros(size), np.zeros(size), np.full(size, -1, np.int32)
    is_framed, is_drawn, is_reached = np.zeros((3, size), np.bool_)
    for number, draw in enumerate(draws):
        frame = np.searchsorted(key, draw.frame["key"])
        drawn = np.searchsorted(key, draw.drawn[np.isin(draw.drawn, draw.frame["key"])])
        drawn = drawn[~is_drawn[drawn]]
        reached = _reached(verdict[drawn] != 0) if draw.is_shuffled else len(drawn)
        added = (1 - planned[frame]) * draw.frame["probability"]
        planned[frame] += added
        if reached:
            probability[frame] += added * reached / len(drawn)
            cohort[frame[added > 0]] = number
        is_framed[frame] = is_drawn[drawn] = is_reached[drawn[:reached]] = True
    is_reached &= probability > 0

    return Survey(
        key,
        place,
        confidence,
        is_framed,
        is_drawn,
        planned,
        probability,
        cohort,
        is_reached,
        verdict,
        is_present,
        np.append(now.confidence, 0)[place] < confidence / 2,
        _weights(probability, is_reached, is_present, verdict),
    ).take(np.argsort(-confidence, kind="stable").astype(np.int32))


def _reached(is_answered: Flags) -> int:
    """How far down a shuffled sheet the judges came. The rows up to there are a random sample themselves."""
    return int(np.argmax(np.cumulative_sum(np.where(is_answered, 1, -_BLANK_COST), include_initial=True)))


def _weights(probability: Floats, is_reached: Flags, is_present: Flags, verdict: Codes) -> Floats:
    """A deleted statement still speaks for those that stay if it went because it was checked, and not if it
    would have gone anyway. How many went anyway shows in the deletions among the statements not checked.
    """
    weights = np.repeat(is_reached[:, None], 3, axis=1).astype(np.float64)
    deleted = ids_where(is_reached & ~is_present)
    others = probability[~is_reached & ~is_present]
    anyway = float((others / np.maximum(1 - others, 1e-6)).sum())
    fewest, most = np.clip(len(deleted) - anyway + 2 * np.sqrt(anyway) * np.array([-1, 1]), 0, len(deleted))
    likely = len(deleted) - anyway if fewest else 0

    is_true = verdict[deleted] > 0
    for end, (first, least, utmost) in enumerate(
        [(~is_true, fewest, most), (~is_true, likely, likely), (verdict[deleted] >= 0, fewest, most)]
    ):
        count = int(first.sum())
        weights[deleted[first], end] = min(utmost / max(count, 1), 1)
        weights[deleted[~first], end] = max(least - count, 0) / max(len(deleted) - count, 1)
    return weights
