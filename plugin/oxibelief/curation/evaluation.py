"""Compares the published confidences, and plain voting, with known answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Flags, Floats, Ids, ids_where
from oxibelief.curation.scores import Scores, score
from oxibelief.errors import InputError
from oxibelief.inference.engine import Engine
from oxibelief.rdf.terms import TripleText
from oxibelief.rdf.texts import as_texts
from oxibelief.store.tables import Tables

_BAND_EDGES = np.arange(11) / 10


class Band(NamedTuple):
    """The statements with a confidence from `low` up to `high`. If calibrated, the last two fields agree."""

    low: float
    high: float
    statements: int
    mean_confidence: float
    share_true: float


@dataclass(frozen=True)
class Forecast:
    """One method's confidences in statements whose truth is known."""

    confidence: Floats
    truth: Flags

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def scores(self) -> Scores:
        return score(self.confidence, self.truth)

    def among(self, chosen: Flags) -> "Forecast":
        return Forecast(self.confidence[chosen], self.truth[chosen])

    def calibration(self) -> list[Band]:
        """The tenths of the confidence scale that have statements."""
        bands = np.digitize(self.confidence, _BAND_EDGES[1:-1])
        parts = {band: self.among(bands == band) for band in np.unique(bands)}
        return [
            Band(
                float(_BAND_EDGES[band]),
                float(_BAND_EDGES[band + 1]),
                len(part),
                float(part.confidence.mean()),
                float(part.truth.mean()),
            )
            for band, part in parts.items()
        ]

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of false and of true statements kept, as a threshold falls. Both kinds must occur."""
        levels, rank = np.unique(-self.confidence, return_inverse=True)
        false, true = (
            np.bincount(rank[kind] + 1, minlength=len(levels) + 1).cumsum() / kind.sum()
            for kind in (~self.truth, self.truth)
        )
        return false, true


class Result(NamedTuple):
    subset: str  # "all", or "with votes"
    method: str
    statements: int
    scores: Scores


@dataclass(frozen=True)
class Evaluation:
    """The arrays have an entry for each known answer that is inside the closure."""

    model: str
    forecast: Forecast
    voting: Forecast
    has_votes: Flags
    with_verdict: int  # these are known to the model too, and so flatter it
    outside: int  # answers that are not scored, since their triple is outside the closure

    @property
    def scores(self) -> Scores:
        return self.forecast.scores

    @property
    def methods(self) -> dict[str, Forecast]:
        return {self.model: self.forecast, "voting": self.voting}

    def results(self) -> list[Result]:
        """Voting knows nothing of a statement without votes, so the others are also scored by themselves."""
        subsets = {"all": np.ones_like(self.has_votes)}
        if self.has_votes.any() and not self.has_votes.all():
            subsets["with votes"] = self.has_votes
        return [
            Result(subset, method, int(chosen.sum()), forecast.among(chosen).scores)
            for subset, chosen in subsets.items()
            for method, forecast in self.methods.items()
        ]


def evaluate(tables: Tables, triples: Sequence[TripleText], truths: Flags) -> Evaluation:
    """A triple that is listed several times counts once."""
    summary = tables.summary
    answers: dict[TripleText, bool] = {}
    for triple, truth in zip(triples, truths.tolist(), strict=True):
        if answers.setdefault(triple, truth) != truth:
            raise InputError(f"The known answers say that {' '.join(triple)} is both true and false")
    if not answers:
        raise InputError("There are no known answers: no row has true or false in the column truth")

    found = _find(tables, list(answers))
    inside = ids_where(found >= 0)
    inside = inside[tables.holds[found[inside]]]
    if not len(inside):
        raise InputError(
            f"None of the known answers is about a statement of this knowledge base. "
            f"The first is about {' '.join(triples[0])}"
        )
    ids, known = found[inside], np.fromiter(answers.values(), np.bool_)[inside]
    baseline = Engine(replace(tables.configuration.settings.model_options, model="voting"))
    baseline.run(tables.posteriors.program)
    is_claimed = np.isin(ids, tables.claims[:, 0])
    return Evaluation(
        model=tables.configuration.settings.model,
        forecast=Forecast(tables.confidence[ids], known),
        voting=Forecast(baseline.confidence[ids], known),
        has_votes=(summary.true_votes[ids] + summary.false_votes[ids] > 0) | is_claimed,
        with_verdict=int(np.count_nonzero(summary.verdict[ids])),
        outside=len(answers) - len(ids),
    )


def _find(tables: Tables, triples: Sequence[TripleText]) -> Ids:
    terms = tables.terms.lookup(as_texts([term for triple in triples for term in triple]))
    return tables.statements.find(terms)
