"""Say why a load's feedback has not moved the statements that nobody has judged."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, distinct
from oxibelief.rdf.terms import short
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER, STATEMENT
from oxibelief.store.tables import Tables


def one_sided_notes(tables: Tables, reifiers: Ids) -> list[str]:
    """On the asserted statements that the reifiers with these keys judge, and only one-sided authors have."""
    reports, summary, terms = tables.reports, tables.summary, tables.terms
    if tables.posteriors.options.model != "calibrated" or not len(voters := tables.posteriors.one_sided()):
        return []
    authors = tables.voters[np.setdiff1d(voters, tables.claims[:, 1])]  # a source's only votes are denials
    rows = reports.rows[reports.alive & np.isin(reports.rows[:, KIND], terms.ids(v.VOTE, v.VERDICT))]
    is_theirs = np.isin(rows[:, AUTHOR], authors)
    teaches_nothing = summary.asserted & ~summary.is_sampled
    teaches_nothing[rows[~is_theirs, STATEMENT]] = False
    rows = rows[teaches_nothing[rows[:, STATEMENT]]]
    rows = rows[np.isin(rows[:, REIFIER], terms.find(reifiers))]
    is_unjudged = (
        summary.asserted & ~summary.is_schema & ~summary.voted_on(np.arange(len(summary), dtype=np.int32))
    )
    if not len(rows) or not is_unjudged.any():
        return []
    first, *others = distinct(rows[:, AUTHOR]).tolist()
    name = short(terms.text(first), tables.configuration.prefixes)
    who = f"{name} and {len(others):,} more nearly always give" if others else f"{name} nearly always gives"
    count = len(distinct(rows[:, STATEMENT]))
    return [
        f"Judged statements that teach nothing about the unjudged ones: {count:,}. "
        f"{who} one answer, which may show only what they looked for. If the statements were drawn at "
        "random, load the table again with --random-sample"
    ]
