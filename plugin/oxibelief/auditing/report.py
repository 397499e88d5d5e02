"""An audit: the figures, and what they do not cover."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Flags, Ids, ids_where
from oxibelief.auditing import precision as bounds
from oxibelief.auditing.interval import checks_to_halve, share_true
from oxibelief.auditing.study import Study
from oxibelief.auditing.survey import Survey
from oxibelief.curation.naming import Namer
from oxibelief.errors import InputError
from oxibelief.store.evidence.user_quads import PREDICATE
from oxibelief.store.samples import recorded_sources
from oxibelief.store.tables import Tables

_EXAMPLES = 2
_MOST_POINTS = 60


@dataclass(frozen=True)
class Estimate:
    """The share of a part's statements that are true, with its 95% interval. None if none was checked."""

    name: str  # of its source or property, with a prefix where there is one
    label: str  # in words, unless another has the same
    statements: int
    checked: int
    accuracy: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Cut:
    """The top part down to a threshold. It is on the confidences as they were when the sample was drawn."""

    threshold: float
    statements: int
    precision: float  # estimated
    promised: float  # it is at least this, with 90% certainty
    recall: float  # estimated


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The figures are None until some drawn statement has a verdict."""

    accuracy: float | None = None
    low: float | None = None
    high: float | None = None
    statements: int  # asserted, apart from schema and priors of 1
    checked: int
    checks_to_halve: int | None = None  # more, for an interval half as wide

    precision: float  # as asked for. The next three are None if it cannot be promised
    threshold: float | None = None
    kept: int | None = None
    recall: float | None = None
    refusal: str | None = None  # then, what is needed
    need: bounds.Need | None = None  # the same as figures, if more checks may be enough

    pending: int  # drawn, and further down the sheet than the judges have come
    blank: int  # drawn, and passed over
    deleted: int  # since a draw, drawn or not
    uncovered: int  # loaded since, or outside the part that was sampled
    covered: Estimate | None = None  # the rest, if there are such

    by_source: tuple[Estimate, ...] = ()  # the largest first
    by_property: tuple[Estimate, ...] = ()
    curve: tuple[Cut, ...] = ()
    notes: tuple[str, ...]


def audit(tables: Tables, precision: float) -> Audit:
    require_precision(precision)
    study = Study(tables)
    survey = study.survey
    whole = _estimate(survey)
    result = Audit(
        statements=whole.statements,
        checked=whole.checked,
        precision=precision,
        pending=int(_is_pending(survey).sum()),
        blank=int(survey.is_blank.sum()),
        deleted=int((~survey.is_present).sum()),
        uncovered=int(survey.is_uncovered.sum()),
        notes=tuple(_unframed_notes(study)),
    )
    if whole.accuracy is None:
        return replace(result, refusal=lack_of_checks(study))

    curve = bounds.curve_of(survey)
    best = curve.largest(precision)
    shown = np.linspace(0, len(curve.size) - 1, min(_MOST_POINTS, len(curve.size))).round().astype(int)
    covered = survey.take(ids_where(~survey.is_uncovered))
    known = ids_where(study.statement >= 0)
    properties = np.column_stack(
        [study.statement[known], tables.statements.rows[study.statement[known], PREDICATE]]
    )
    result = replace(
        result,
        accuracy=whole.accuracy,
        low=whole.low,
        high=whole.high,
        checks_to_halve=checks_to_halve(whole.checked, int((survey.probability > 0).sum())),
        covered=_estimate(covered) if result.uncovered else None,
        by_source=_by_part(study, _claims(study)),
        by_property=_by_part(study, properties),
        curve=tuple(_cut(curve, at) for at in sorted({*shown.tolist(), *([] if best is None else [best])})),
        notes=(*_notes(study), *result.notes),
    )
    if best is None:
        return replace(result, refusal=refusal(curve, precision), need=bounds.need(curve, precision))
    cut = _cut(curve, best)
    return replace(result, threshold=cut.threshold, kept=cut.statements, recall=cut.recall)


def require_precision(precision: float) -> None:
    if not isinstance(precision, int | float) or not 0 < precision <= 1:
        raise InputError(
            f"The precision must be above 0 and at most 1, such as 0.95, and {precision!r} is not"
        )


def lack_of_checks(study: Study) -> str:
    if not study.population.any():
        return "There is nothing to audit: no asserted statement but schema and priors of 1"
    if not len(drawn := study.open_statements):
        return (
            "There is no random sample to go by. Draw one with `oxibelief sample KB --format csv`, "
            "fill in the sheet's user and verdict columns, and load it. Feedback that was not sampled "
            "does not count"
        )
    voted = " Some have votes, but only verdicts count." if study.tables.summary.voted_on(drawn).any() else ""
    return (
        f"The sample waits for verdicts on {len(drawn):,} statements.{voted} Fill in its sheet from the "
        "top, and load it. `oxibelief sample KB --pending --format csv` writes the sheet again"
    )


def refusal(curve: bounds.Curve, precision: float) -> str:
    opening = f"No top part can be promised a precision of {precision:g}"
    if (most := np.floor(curve.promised.max(initial=0) * 100) / 100) > 0:
        opening += f"; the most is {most:g}"
    if need := bounds.need(curve, precision):
        return (
            f"{opening}. More checks of the top part may show it: "
            f"`oxibelief sample KB --size {need.checks} --min-confidence {need.threshold:g}`"
        )
    return (
        f"{opening}. The checks suggest that none is that precise. If the confidences have improved since "
        "the draw, rank by the new ones: `oxibelief sample KB --restart`"
    )


def _estimate(survey: Survey, name: str = "", label: str = "") -> Estimate:
    counts = int(survey.is_present.sum()), int(survey.is_checked.sum())
    return Estimate(name, label, *counts, *share_true(survey) or ())


def _claims(study: Study) -> Ids:
    """Rows of a statement and a source's term."""
    tables, recorded = study.tables, recorded_sources(study.tables, study.recorded)
    claims = np.column_stack([tables.claims[:, 0], tables.voters[tables.claims[:, 1]]])
    return np.concatenate(
        [claims[study.population[claims[:, 0]]], recorded[~study.population[recorded[:, 0]]]]
    )


def _by_part(study: Study, pairs: Ids) -> tuple[Estimate, ...]:
    """From rows of a statement and the term that names its part."""
    rows, terms = study.row[pairs[:, 0]], pairs[:, 1]
    order = np.lexsort((rows, terms))
    order = order[rows[order] >= 0]
    names, starts = np.unique(terms[order], return_index=True)
    namer, estimates = Namer(study.tables), []
    for name, part in zip(names.tolist(), np.split(rows[order], starts)[1:], strict=True):
        term = namer.term_with_id(name)
        label = term.name if term.text == v.TYPE else term.in_words
        estimates.append(_estimate(study.survey.take(part), term.name, label))
    estimates.sort(key=lambda each: (-each.statements, each.name))
    uses = Counter(each.label for each in estimates)
    return tuple(
        replace(each, label=each.name) if uses[each.label] > 1 else each
        for each in estimates
        if each.statements
    )


def _cut(curve: bounds.Curve, at: int) -> Cut:
    shares = (float(column[at]) for column in (curve.precision, curve.promised, curve.recall))
    return Cut(float(curve.threshold[at]), int(curve.size[at]), *shares)


def _is_pending(survey: Survey) -> Flags:
    pending: Flags = survey.is_drawn & ~survey.is_reached & survey.is_present & (survey.verdict == 0)
    return pending


def _notes(study: Study) -> Iterator[str]:
    survey = study.survey

    def counted(rows: Flags) -> str:
        statements = study.statement[rows & (study.statement >= 0)][:_EXAMPLES].tolist()
        examples = " and ".join(map(study.tables.show, statements))
        return f"{rows.sum():,}, such as {examples}" if examples else f"{rows.sum():,}"

    either_way = "The interval allows for each to be true or false"
    if (pending := _is_pending(survey)).any():
        yield (
            f"Rows that are still blank at the end of a sheet: {pending.sum():,}. "
            "The sheet is shuffled, so the rows above them are a random sample too"
        )
    if survey.is_blank.any():
        yield (
            f"Rows left blank, unsure or disputed: {counted(survey.is_blank)}. {either_way}, "
            "and an export takes them as false. Give them verdicts to narrow it"
        )
    if (early := survey.is_drawn & ~survey.is_reached & (survey.verdict != 0)).any():
        yield f"Verdicts far down a sheet, which count once the rows above them have some: {early.sum():,}"
    if not survey.is_present.all():
        drawn = (survey.is_reached & ~survey.is_present).sum()
        yield (
            f"Statements deleted since the draw: {counted(~survey.is_present)}. The figures are for those "
            f"that are left. Of the {drawn:,} in the sample, any that went because they were checked still "
            "speak for the others"
        )
    if (new := survey.is_uncovered & ~survey.is_framed).any():
        yield (
            f"Statements loaded since the draw, or outside the part that it was from: {counted(new)}. "
            f"{either_way}, and an export leaves them out. Another `oxibelief sample` goes to them first"
        )
    if (waiting := survey.is_uncovered & survey.is_framed).any():
        yield (
            f"Statements covered only by a sheet with no verdict yet: {waiting.sum():,}. "
            f"{either_way}, and an export leaves them out"
        )


def _unframed_notes(study: Study) -> Iterator[str]:
    if count := study.recorded.unframed:
        yield (
            f"Statements with an ob:drawnIn and no record of what they were drawn from: {count:,}. "
            "They do not count. Load their table with --random-sample"
        )
