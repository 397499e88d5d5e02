"""What a change may not do, and what its author should be told."""

from difflib import get_close_matches

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Ids, distinct, ids_where
from oxibelief.errors import ForbiddenError, InputError
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.limits import refuse_unreadable
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.terms import short
from oxibelief.store.evidence.description import is_among
from oxibelief.store.evidence.reports import REIFIER, STATEMENT
from oxibelief.store.evidence.user_quads import GRAPH, PREDICATE, SUBJECT
from oxibelief.store.evidence.values import invalid_values
from oxibelief.store.tables import Tables

_EXAMPLES = 3
_TERM_BATCH = 200_000


def refuse_computed_graphs(change: Change) -> None:
    for graph in (*change.add.graphs(), *change.remove.graphs(), *change.create, *change.drop):
        if v.is_computed(graph):
            raise ForbiddenError(
                f"{short(graph, v.PREFIXES)} is computed from your graphs, and cannot be written"
            )


def refuse_invalid_values(tables: Tables, added: Ids) -> None:
    terms = distinct(tables.quads.rows.take(added, axis=0))
    for start in range(0, len(terms), _TERM_BATCH):
        refuse_unreadable(tables.terms.texts.take(terms[start : start + _TERM_BATCH]))
    rows = tables.quads.rows.take(added[_uses_vocabulary(tables, added)], axis=0)
    for position, expected in invalid_values(rows, tables.terms)[:1]:
        subject, predicate, value, _ = rows[position]
        reifies = tables.quads.match((0,), [subject])[1]
        reifies = reifies[is_among(tables.quads.rows[reifies, PREDICATE], tables.terms, v.REIFIES)]
        about = tables.quads.rows[reifies[0], 2] if len(reifies) else subject
        raise InputError(
            f"{_show(tables, predicate)} must be {expected}, "
            f"but is {_show(tables, value)} on {_show(tables, about)}"
        )


def unknown_properties(tables: Tables, added: Ids) -> list[str]:
    """A misspelt ob: property would otherwise be ignored in silence."""
    notes = []
    for predicate in distinct(tables.quads.rows[added[_uses_vocabulary(tables, added)], PREDICATE]):
        text = tables.terms.text(predicate)
        if text not in v.USER_PROPERTIES:
            close = get_close_matches(text, v.USER_PROPERTIES, n=1, cutoff=0.9)
            meant = v.SCORE if text == v.CONFIDENCE else close[0] if close else None
            hint = f" Did you mean {short(meant, v.PREFIXES)}?" if meant else ""
            notes.append(f"{_show(tables, predicate)} is kept, but is not evidence.{hint}")
    return notes


def idle_evidence(tables: Tables, added: Ids) -> list[str]:
    """Notes on the scores and feedback of a written change that count for nothing."""
    rows, terms, reports = tables.quads.rows.take(added, axis=0), tables.terms, tables.reports
    values = rows[is_among(rows[:, PREDICATE], terms, *v.FEEDBACK_PROPERTIES, v.SCORE)]
    if not len(values):
        return []
    notes = []
    points = is_among(rows[:, PREDICATE], terms, v.REIFIES)
    loose = values[~np.isin(values[:, SUBJECT], rows[points, SUBJECT])]
    if len(loose):
        found = reports.match((REIFIER,), distinct(loose[:, SUBJECT]))[1]
        loose = loose[~np.isin(loose[:, SUBJECT], reports.rows[found[reports.alive[found]], REIFIER])]
    if len(loose):
        notes.append(
            f"Scores or feedback on something that reifies no triple: {len(loose):,}, such as "
            f"{_show(tables, loose[0, PREDICATE])} on {_show(tables, loose[0, SUBJECT])}. "
            "They have no effect; for a whole graph, use ob:prior"
        )
    if tables.summary.has_tie.any():
        found = reports.match((REIFIER,), distinct(values[:, SUBJECT]))[1]
        tied = distinct(reports.rows[found[reports.alive[found]], STATEMENT])
        if len(tied := tied[tables.summary.has_tie[tied]]):
            notes.append(
                f"Triples on which an author says two things at the same time, or at none: {len(tied):,}, "
                f"such as {tables.show(tied[0])}. Neither counts. Give the later one an ob:at, or vote again"
            )
    return notes


def deleted_everywhere(tables: Tables, patterns: Quads) -> Ids:
    """The statements that these patterns remove from every graph."""
    everywhere = patterns.take(patterns.having(GRAPH, [ANY])).compacted()
    if not len(everywhere):
        return NO_IDS
    found = tables.statements.find(tables.terms.lookup(everywhere.terms)[everywhere.rows[:, :GRAPH]])
    return found.compress(found >= 0)


def derived_survivors(tables: Tables, deleted: list[Ids]) -> list[str]:
    """Explains the statements that were deleted and still hold."""
    derivations, ids = tables.derivations, distinct(*deleted)
    ids = ids[tables.holds[ids] & ~tables.asserted[ids]]
    notes = []
    for statement in ids[:_EXAMPLES]:
        premises = derivations.premise_list(derivations.concluding(np.array([statement]))[-1])
        reasons = " and ".join(map(tables.show, premises))
        notes.append(f"{tables.show(statement)} stays, because it follows from {reasons}")
    if len(ids) > _EXAMPLES:
        notes.append(f"{len(ids) - _EXAMPLES:,} more stay because they are derived")
    return notes


def _uses_vocabulary(tables: Tables, quads: Ids) -> Ids:
    rows, terms = tables.quads.rows, tables.terms
    return ids_where(terms.in_ob[rows[quads, PREDICATE]] & ~is_among(rows[quads, GRAPH], terms, v.SETTINGS))


def _show(tables: Tables, term: int) -> str:
    return short(tables.terms.text(term), tables.configuration.prefixes)
