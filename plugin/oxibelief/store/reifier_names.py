"""New names for the reifiers that the plugin has named after their content, when that changes."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from oxibelief import vocabulary as v
from oxibelief.arrays.types import Ids, ids_where
from oxibelief.rdf.feedback import Feedback, Slot
from oxibelief.rdf.quads import Quads
from oxibelief.rdf.texts import Texts, as_texts, content_keys, flags, joined, key_iris
from oxibelief.store.evidence.user_quads import OBJECT, SUBJECT
from oxibelief.store.tables import Tables

_DIGITS = 32

IS_GENERATED = f"^<({v.FEEDBACK_NAMESPACE}|{v.SCORE_NAMESPACE})[0-9a-f]{{{_DIGITS}}}>$"


def renamed_reifiers(tables: Tables, before: Quads, after: Quads) -> dict[str, str]:
    """`before` describes them, and `after` has the same rows.

    Feedback gets the name that it would have had, so that the same vote or row still replaces it. Where that
    is taken, as in a merge, it is named after all that it says, and the latest report counts.
    """
    reifiers, place = np.unique(before.rows[:, SUBJECT], return_inverse=True)
    if not len(reifiers):
        return {}
    old = before.terms.take(reifiers)
    digests = np.zeros((len(reifiers), 4), np.int32)
    np.add.at(digests, place, content_keys(joined(*(after.column(position) for position in (1, 2, 3)))))
    namespaces = pc.utf8_slice_codeunits(old, 0, -_DIGITS - 1)
    names = joined(namespaces, pc.utf8_slice_codeunits(key_iris("", digests), 1))

    was, becomes = (_feedback(quads, place.astype(np.int32), len(reifiers)) for quads in (before, after))
    usual = names
    # A row that has overruled an earlier report was dated after it got its name.
    for naming in (Feedback.reifiers_by_row, _as_undated_rows, _as_votes):
        if len(rest := ids_where(flags(pc.equal(usual, names)))):
            follows = rest[flags(pc.equal(naming(_take(was, rest)), old.take(rest)))]
            mask = np.isin(np.arange(len(old)), follows)
            usual = pc.replace_with_mask(usual, mask, naming(_take(becomes, follows)))
    found = tables.terms.lookup(usual)
    is_taken = np.isin(found, tables.quads.rows[tables.quads.living((SUBJECT,), found), SUBJECT])
    uses = Counter(wanted := usual.to_pylist())
    is_taken |= np.array([uses[name] > 1 for name in wanted])
    return dict(zip(old.to_pylist(), pc.if_else(is_taken, names, usual).to_pylist(), strict=True))


def _feedback(quads: Quads, place: Ids, count: int) -> Feedback:
    """A row for each reifier, with the empty text for what it lacks."""

    def column(position: int, *properties: str) -> Texts:
        chosen, at = quads.having(1, properties), np.full(count, -1, np.int32)
        at[place[chosen]] = quads.rows[chosen, position]
        return pc.fill_null(quads.terms.take(pc.if_else(at < 0, None, at)), "")

    kinds, values, graphs = (column(position, *v.FEEDBACK_PROPERTIES) for position in (1, 2, 3))
    return Feedback(
        column(OBJECT, v.REIFIES), kinds, values, column(OBJECT, v.BY), column(OBJECT, v.AT), graphs
    )


def _take(feedback: Feedback, rows: Ids) -> Feedback:
    return Feedback(*(column.take(rows) for column in feedback))


def _as_undated_rows(feedback: Feedback) -> Texts:
    return feedback._replace(times=as_texts([""] * len(feedback.times))).reifiers_by_row()


def _as_votes(feedback: Feedback) -> Texts:
    rows = zip(
        *(each.to_pylist() for each in (feedback.triples, feedback.kinds, feedback.authors)), strict=True
    )
    names = []
    for triple_term, kind, author in rows:
        subject, _, rest = triple_term[len("<<( ") : -len(" )>>")].partition(" ")
        predicate, _, object_ = rest.partition(" ")
        names.append(Slot((subject, predicate, object_), kind, author).reifier)
    return as_texts(names)
