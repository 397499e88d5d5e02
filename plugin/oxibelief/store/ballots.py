"""Turns single votes, beliefs and verdicts into changes."""

from collections.abc import Iterable
from datetime import UTC, datetime
from time import time
from typing import Any, NamedTuple

import numpy as np
from pyoxigraph import Literal

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Ids
from oxibelief.errors import InputError
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.terms import TripleText, canonical, read_triple, read_user, to_term
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER
from oxibelief.store.evidence.user_quads import OBJECT, PREDICATE, SUBJECT
from oxibelief.store.model import Model
from oxibelief_functions.identity import content_key

_PROPERTIES = {"vote": v.VOTE, "belief": v.BELIEF, "verdict": v.VERDICT}
_LAST_SECOND = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


class _Slot(NamedTuple):
    """An author has one say of each kind on a statement."""

    triple: TripleText
    kind: str
    author: str

    @property
    def reifier(self) -> str:
        key = content_key(" ".join([*self.triple, self.kind, self.author]).encode())
        return f"<{v.FEEDBACK_NAMESPACE}{key.hex()}>"


def ballots_change(model: Model, ballots: Iterable[tuple[Any, Any, Any, Any, Any, str]]) -> Change:
    """Each replaces its author's earlier one, and a value of None withdraws it wherever it is written."""
    prefixes = model.configuration.prefixes
    says: dict[_Slot, str | None] = {}
    for subject, predicate, object_, value, by, kind in ballots:
        if kind not in _PROPERTIES:
            raise InputError(f"The kind of feedback must be one of {', '.join(_PROPERTIES)}, not {kind!r}")
        slot = _Slot(
            read_triple(subject, predicate, object_, prefixes), _PROPERTIES[kind], read_user(by, prefixes)
        )
        says[slot] = None if value is None else _literal(kind, value)

    add: list[QuadText] = []
    remove: list[QuadText] = []
    for slot, value in says.items():
        earlier, reifier = _reports(model, slot), slot.reifier
        remove.append((reifier, ANY, ANY, v.FEEDBACK))
        if value is None:
            remove += [quad for report in earlier for quad in _withdrawal(model, report, slot)]
            continue
        # It must win over the author's other reports even if one of them is dated by a clock that ran ahead.
        seconds = min(max([time(), *(model.evidence.reports.time[earlier] + 0.001)]), _LAST_SECOND)
        clock = datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds").removesuffix("+00:00")
        moment = f'"{clock.rstrip("0").rstrip(".")}Z"^^<{v.XSD}dateTime>'
        described = {
            v.REIFIES: f"<<( {' '.join(slot.triple)} )>>",
            slot.kind: value,
            v.BY: slot.author,
            v.AT: moment,
        }
        add += [(reifier, predicate, object_, v.FEEDBACK) for predicate, object_ in described.items()]
    return Change(add=Quads.of(add), remove=Quads.of(remove))


def _literal(kind: str, value: Any) -> str:
    is_truth = isinstance(value, bool | np.bool_)
    if kind != "belief":
        if not is_truth:
            raise InputError(f"A {kind} must be True, False or None, not {value!r}")
        return v.TRUE if value else v.FALSE
    if is_truth or not isinstance(value, int | float | np.number) or not 0 <= value <= 1:
        raise InputError(f"A belief must be a number from 0 to 1, or None, not {value!r}")
    return canonical([str(Literal(float(value)))])[0]


def _reports(model: Model, slot: _Slot) -> Ids:
    statement, reports = model.find(slot.triple), model.evidence.reports
    if statement is None:
        return NO_IDS
    found = reports.on(np.array([statement], np.int32))
    found = found[reports.rows[found, KIND] == model.terms.named[slot.kind]]
    own: Ids = found[reports.rows[found, AUTHOR] == model.terms.id_of(slot.author)]
    return own


def _withdrawal(model: Model, report: int, slot: _Slot) -> list[QuadText]:
    """The quads to remove. A reifier that others share, or that says more, keeps the rest."""
    quads = model.quads
    reifier = model.evidence.reports.rows[report, REIFIER]
    described = list(model.as_quads(quads.living((SUBJECT,), reifier)))
    credits = [quad for quad in described if quad[PREDICATE] == v.BY]
    mine = [quad for quad in credits if read_user(to_term(quad[OBJECT]), {}) == slot.author]
    if len(mine) < len(credits):
        return mine
    says = [
        quad for quad in described if quad[PREDICATE] == slot.kind and (credits or _is_by(quad, slot.author))
    ]
    is_bare = all(quad in says or quad[PREDICATE] in (v.REIFIES, v.BY, v.AT) for quad in described)
    return described if is_bare else says


def _is_by(anonymous: QuadText, author: str) -> bool:
    return (anonymous[3] or v.DEFAULT_AUTHOR) == author
