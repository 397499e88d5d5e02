"""Turns votes, beliefs and verdicts that are cast or withdrawn one by one into a change."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from time import time
from typing import Any

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.types import NO_IDS, Ids
from oxibelief.rdf.change import ANY, Change
from oxibelief.rdf.feedback import Feedback, Slot
from oxibelief.rdf.quads import Quads, QuadText
from oxibelief.rdf.terms import read_triple, read_user
from oxibelief.rdf.texts import as_texts
from oxibelief.rdf.values import feedback_literal, feedback_property, time_literal
from oxibelief.store.evidence.reports import AUTHOR, KIND, REIFIER
from oxibelief.store.tables import Tables
from oxibelief.store.withdrawing import withdrawal

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


def votes_change(tables: Tables, votes: Iterable[tuple[Any, Any, Any, Any, Any, str]]) -> Change:
    """Each replaces its author's earlier one, and a value of None withdraws it wherever it is written."""
    prefixes = tables.configuration.prefixes
    says: dict[Slot, str | None] = {}
    for subject, predicate, object_, value, by, kind in votes:
        property_ = feedback_property(kind)
        slot = Slot(read_triple(subject, predicate, object_, prefixes), property_, read_user(by, prefixes))
        says[slot] = None if value is None else feedback_literal(kind, value)

    reports = tables.reports
    rows = []
    withdrawn: dict[int, set[Slot]] = defaultdict(set)  # by reifier
    for slot, literal in says.items():
        earlier = _reports(tables, slot)
        if literal is None:
            for reifier in reports.rows[earlier, REIFIER].tolist():
                withdrawn[reifier].add(slot)
            continue
        # It must win over the author's other reports even if one of them is dated by a clock that ran ahead.
        seconds = min(max([time(), *(reports.time[earlier] + 0.001)]), _LAST_SECOND)
        rows.append(slot.row(literal, time_literal(_EPOCH + timedelta(seconds=seconds)), v.FEEDBACK))

    cast = [slot.reifier for slot, literal in says.items() if literal is not None]
    add = [Feedback.of(rows).quads(as_texts(cast))]
    remove: list[QuadText] = [(reifier, ANY, ANY, v.FEEDBACK) for reifier in cast]
    others: list[tuple[str, ...]] = []
    for reifier, slots in withdrawn.items():
        cut, cut_off = withdrawal(tables, reifier, slots)
        remove += cut
        others += cut_off
    if others:
        add.append(Feedback.of(others).moved())
    return Change(add=Quads.concat(add), remove=Quads.of(remove))


def _reports(tables: Tables, slot: Slot) -> Ids:
    statement, reports = tables.find(slot.triple), tables.reports
    if statement is None:
        return NO_IDS
    found = reports.on(np.array([statement], np.int32))
    found = found[reports.rows[found, KIND] == tables.terms.named[slot.kind]]
    own: Ids = found[reports.rows[found, AUTHOR] == tables.terms.id_of(slot.author)]
    return own
