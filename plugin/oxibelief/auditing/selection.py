"""The statements that an export at a precision writes."""

from dataclasses import dataclass

from oxibelief.arrays.types import Flags, ids_where
from oxibelief.auditing import precision as bounds
from oxibelief.auditing.report import lack_of_checks, refusal, require_precision
from oxibelief.auditing.study import Study
from oxibelief.errors import InputError
from oxibelief.store.tables import Tables


@dataclass(frozen=True)
class Selection:
    is_chosen: Flags  # by statement
    notes: tuple[str, ...]


def select(tables: Tables, precision: float, *, asserted_only: bool) -> Selection:
    """The audited top part, what is trusted outright, and what follows from those."""
    require_precision(precision)
    study = Study(tables)
    survey = study.survey
    if not survey.is_checked.any() or not study.population.any():
        raise InputError(lack_of_checks(study))
    curve = bounds.curve_of(survey)
    if (best := curve.largest(precision)) is None:
        raise InputError(refusal(curve, precision))
    threshold = curve.threshold[best]

    is_chosen = tables.asserted & ~study.population & (tables.confidence >= 0.5)
    trusted = int(is_chosen.sum())
    is_chosen[study.statement[bounds.top_part(survey, threshold)]] = True
    notes = [
        f"Kept {int(curve.size[best]):,} of {survey.is_present.sum():,} statements. "
        f"With {bounds.CERTAINTY:.0%} certainty, at least {precision * 100:g}% of them are true"
    ]
    if trusted:
        notes.append(f"Also written, as schema or with a prior of 1: {trusted:,}")
    if not asserted_only:
        is_likely = ~tables.asserted & (tables.confidence >= max(threshold, precision))
        if count := len(inferred := ids_where(_following(tables, is_chosen) & is_likely)):
            is_chosen[inferred] = True
            notes.append(
                f"Also written, as following from them: {count:,}. The sample has no inferred statement, "
                "so the promise is not for these. --asserted-only leaves them out"
            )
    if uncovered := survey.is_uncovered.sum():
        notes.append(
            f"Left out, since the sample does not cover them: {uncovered:,}. `oxibelief audit` says why"
        )
    return Selection(is_chosen, tuple(notes))


def _following(tables: Tables, given: Flags) -> Flags:
    holds = given.copy()
    tables.derivations.extend(holds, ids_where(tables.derivations.alive), ~tables.asserted)
    return holds
