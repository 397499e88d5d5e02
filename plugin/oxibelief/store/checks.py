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
from oxibelief.store.evidence.user_quads import GRAPH, PREDICATE
from oxibelief.store.evidence.values import invalid_values
from oxibelief.store.model import Model

_WRITTEN_BY_USERS = (*v.FEEDBACK_PROPERTIES, v.SCORE, v.PRIOR, v.BY, v.AT, v.COVERS)
_EXAMPLES = 3
_TERM_BATCH = 200_000


def refuse_computed_graphs(change: Change) -> None:
    for graph in (*change.add.graphs(), *change.remove.graphs(), *change.create, *change.drop):
        if v.is_computed(graph):
            raise ForbiddenError(
                f"{short(graph, v.PREFIXES)} is computed from your graphs, and cannot be written"
            )


def refuse_invalid_values(model: Model, added: Ids) -> None:
    terms = distinct(model.quads.rows.take(added, axis=0))
    for start in range(0, len(terms), _TERM_BATCH):
        refuse_unreadable(model.terms.texts.take(terms[start : start + _TERM_BATCH]))
    rows = model.quads.rows.take(added[_uses_vocabulary(model, added)], axis=0)
    for position, expected in invalid_values(rows, model.terms)[:1]:
        subject, predicate, value, _ = rows[position]
        reifies = model.quads.match((0,), [subject])[1]
        reifies = reifies[is_among(model.quads.rows[reifies, PREDICATE], model.terms, v.REIFIES)]
        about = model.quads.rows[reifies[0], 2] if len(reifies) else subject
        raise InputError(
            f"{_show(model, predicate)} must be {expected}, "
            f"but is {_show(model, value)} on {_show(model, about)}"
        )


def unknown_properties(model: Model, added: Ids) -> list[str]:
    """A misspelt ob: property would otherwise be ignored in silence."""
    notes = []
    for predicate in distinct(model.quads.rows[added[_uses_vocabulary(model, added)], PREDICATE]):
        text = model.terms.text(predicate)
        if text not in _WRITTEN_BY_USERS:
            close = get_close_matches(text, _WRITTEN_BY_USERS, n=1, cutoff=0.9)
            meant = v.SCORE if text == v.CONFIDENCE else close[0] if close else None
            hint = f" Did you mean {short(meant, v.PREFIXES)}?" if meant else ""
            notes.append(f"{_show(model, predicate)} is kept, but is not evidence.{hint}")
    return notes


def deleted_everywhere(model: Model, patterns: Quads) -> Ids:
    """The statements that these patterns remove from every graph."""
    everywhere = patterns.take(patterns.having(GRAPH, [ANY])).compacted()
    if not len(everywhere):
        return NO_IDS
    found = model.closure.statements.find(model.terms.lookup(everywhere.terms)[everywhere.rows[:, :GRAPH]])
    return found.compress(found >= 0)


def derived_survivors(model: Model, deleted: list[Ids]) -> list[str]:
    """Explains the statements that were deleted and still hold."""
    statements, derivations, ids = model.closure.statements, model.closure.derivations, distinct(*deleted)
    ids = ids[statements.holds[ids] & ~statements.asserted[ids]]
    notes = []
    for statement in ids[:_EXAMPLES]:
        premises = derivations.premise_list(derivations.concluding(np.array([statement]))[-1])
        reasons = " and ".join(map(model.show, premises))
        notes.append(f"{model.show(statement)} stays, because it follows from {reasons}")
    if len(ids) > _EXAMPLES:
        notes.append(f"{len(ids) - _EXAMPLES:,} more stay because they are derived")
    return notes


def _uses_vocabulary(model: Model, quads: Ids) -> Ids:
    rows, terms = model.quads.rows, model.terms
    return ids_where(terms.in_ob[rows[quads, PREDICATE]] & ~is_among(rows[quads, GRAPH], terms, v.SETTINGS))


def _show(model: Model, term: int) -> str:
    return short(model.terms.text(term), model.configuration.prefixes)
