"""Takes feedback off a reifier, and leaves all else that the reifier says in force."""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.rdf.feedback import Slot
from oxibelief.rdf.quads import QuadText
from oxibelief.rdf.terms import author_named
from oxibelief.rdf.values import parse_value
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER, STATEMENT
from oxibelief.store.evidence.user_quads import GRAPH, OBJECT, PREDICATE, SUBJECT
from oxibelief.store.tables import Tables

_SPELLED_POINTERS = {part for form in v.REIFICATION_FORMS for part in form}

# A reifier's frame only says what its values are about, and whose they are.
FRAME_PROPERTIES = (v.REIFIES, v.BY, v.AT, *_SPELLED_POINTERS)
FRAME_CLASSES = (v.STATEMENT, v.AXIOM)


def withdrawal(
    tables: Tables, reifier: int, slots: set[Slot]
) -> tuple[list[QuadText], list[tuple[str, ...]]]:
    """The quads to remove, and the other feedback that goes with them and so needs reifiers of its own.

    A reifier gives each of its values on each of its triples by each of its authors. So a vote is taken off
    it by cutting its author, its triple or its value, whichever disturbs least.
    """
    described = list(tables.as_quads(tables.quads.living((SUBJECT,), np.array([reifier], np.int32))))
    values = [quad for quad in described if quad[PREDICATE] in v.FEEDBACK_PROPERTIES]
    credits = {quad: author_named(quad[OBJECT]) for quad in _valid(described, v.BY)}
    pointers = [quad for quad in described if quad[PREDICATE] == v.REIFIES]
    is_bare = all(quad[PREDICATE] in v.FEEDBACK_PROPERTIES or _is_frame(quad) for quad in described)

    reports = tables.reports
    found = reports.match((REIFIER,), np.array([reifier], np.int32))[1]
    rows = reports.rows[found[reports.alive[found]]]
    authors, kinds = {slot.author for slot in slots}, {slot.kind for slot in slots}
    by_them = np.isin(rows[:, AUTHOR], list(map(tables.terms.id_of, authors)))
    of_kind = np.isin(rows[:, KIND], tables.terms.ids(*kinds))
    on_them = np.isin(rows[:, STATEMENT], np.array([tables.find(slot.triple) for slot in slots]))

    cuts = []  # the quads, and the reports that go with them
    if credits and not by_them.all():
        cuts.append(([quad for quad, user in credits.items() if user in authors], by_them))
    if is_bare and not on_them.all() and not any(quad[PREDICATE] in _SPELLED_POINTERS for quad in described):
        triples = {slot.triple_term for slot in slots}
        cuts.append(([quad for quad in pointers if quad[OBJECT] in triples], on_them))
    said = [q for q in values if q[PREDICATE] in kinds and (credits or _graph_author(q) in authors)]
    cuts.append(
        (described if is_bare and said == values else said, of_kind if credits else of_kind & by_them)
    )
    is_feedback = np.isin(rows[:, KIND], tables.terms.ids(*v.FEEDBACK_PROPERTIES))
    cut, lost = min(cuts, key=lambda each: np.count_nonzero(each[1] & is_feedback))

    times = [quad[OBJECT] for quad in _valid(described, v.AT)]
    moment = max(times, key=lambda term: parse_value(v.AT, term), default="")
    text = tables.terms.text
    others = {
        Slot(tables.triple(row[STATEMENT]), text(row[KIND]), text(row[AUTHOR]))
        for row in rows[lost & is_feedback].tolist()
    }
    return cut, [
        slot.row(quad[OBJECT], moment, quad[GRAPH])
        for slot in sorted(others - slots)
        for quad in _valid(values, slot.kind)
        if credits or _graph_author(quad) == slot.author
    ]


def _valid(quads: list[QuadText], property_: str) -> list[QuadText]:
    using = (quad for quad in quads if quad[PREDICATE] == property_)
    return [quad for quad in using if not np.isnan(parse_value(property_, quad[OBJECT]))]


def _is_frame(quad: QuadText) -> bool:
    return quad[OBJECT] in FRAME_CLASSES if quad[PREDICATE] == v.TYPE else quad[PREDICATE] in FRAME_PROPERTIES


def _graph_author(anonymous: QuadText) -> str:
    return anonymous[GRAPH] or v.DEFAULT_AUTHOR
