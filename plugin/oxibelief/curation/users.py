"""What has been learned about each person and source."""

from enum import StrEnum
from math import hypot
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import ids_where
from oxibelief.inference.program import Coverage
from oxibelief.rdf.terms import short
from oxibelief.store.rates import intervals
from oxibelief.store.tables import Tables

_NEARLY_ALWAYS = 0.85
_SELDOM = 1 / 3
_CLEARLY_CONTRARY = 0.2
_FEWEST_VOTES = 10


class Habit(StrEnum):
    SAYS_TRUE = "nearly always true"
    SAYS_FALSE = "nearly always false"
    SAYS_OPPOSITE = "the opposite"


class Estimate(NamedTuple):
    """A posterior mean, and the central interval that holds 90% of the posterior."""

    mean: float
    low: float
    high: float


class UserReport(NamedTuple):
    user: str  # as N-Triples
    name: str  # for people to read
    kind: str  # "person" or "source"
    true_votes: float  # for a source, its claims; and its silences count as false
    false_votes: float
    reliability: Estimate
    on_true: Estimate
    on_false: Estimate

    @property
    def votes(self) -> float:
        return self.true_votes + self.false_votes

    @property
    def habit(self) -> Habit | None:
        """Saying true is no habit where nearly everything is true, so the reliabilities must show it too."""
        if self.votes < _FEWEST_VOTES:
            return None
        # Votes say nothing when the two reliabilities sum to 1, and point the wrong way below that.
        shortfall = 1 - self.on_true.mean - self.on_false.mean
        margin = hypot(*(side.high - side.mean for side in (self.on_true, self.on_false)))
        if shortfall > max(margin, _CLEARLY_CONTRARY):
            return Habit.SAYS_OPPOSITE
        for habit, votes, on_others in (
            (Habit.SAYS_TRUE, self.true_votes, self.on_false),
            (Habit.SAYS_FALSE, self.false_votes, self.on_true),
        ):
            if votes >= _NEARLY_ALWAYS * self.votes and on_others.mean < _SELDOM and on_others.high < 0.5:
                return habit
        return None

    def record(self) -> dict[str, str | float | None]:
        """One flat row, for CSV, JSON or a data frame."""
        row: dict[str, str | float | None] = {
            "user": self.user,
            "name": self.name,
            "kind": self.kind,
            "true_votes": self.true_votes,
            "false_votes": self.false_votes,
        }
        for name in ("reliability", "on_true", "on_false"):
            row |= zip((name, f"{name}_low", f"{name}_high"), getattr(self, name), strict=True)
        return row | {"habit": self.habit}


def user_reports(tables: Tables) -> list[UserReport]:
    """Everyone who has a vote that counts, the most active first."""
    prefixes = tables.configuration.prefixes
    if not len(tables.voters):
        return []
    totals = tables.posteriors.vote_totals(np.arange(len(tables.voters), dtype=np.int32))
    voters = ids_where(totals.sum(axis=1) > 0)
    terms = tables.voters[voters]
    is_source = tables.graphs.coverage[tables.graphs.of(terms)] != Coverage.NEVER

    alpha, beta = np.moveaxis(tables.posteriors.reliabilities(voters), 2, 0)
    estimates = intervals(alpha, beta)
    reports = [
        UserReport(user, short(user, prefixes), kind, true, false, *(Estimate(*row) for row in rows))
        for user, kind, (true, false), rows in zip(
            tables.terms.texts.take(terms).to_pylist(),
            np.where(is_source, "source", "person").tolist(),
            totals[voters].round(2).tolist(),
            estimates.round(6).tolist(),
            strict=True,
        )
    ]
    return sorted(reports, key=lambda report: (-report.votes, report.name))
