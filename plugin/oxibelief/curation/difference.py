"""What has changed between two knowledge bases, such as a store and its backup."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, Ids, ids_where
from oxibelief.curation import wording
from oxibelief.curation.comments import latest_comments
from oxibelief.curation.display import Outline
from oxibelief.curation.frames import to_frame
from oxibelief.curation.naming import Namer, Statement
from oxibelief.curation.ranking import ranked
from oxibelief.curation.trees import Node
from oxibelief.errors import InputError
from oxibelief.rdf.terms import short
from oxibelief.store.evidence.reports import AUTHOR, KIND, STATEMENT
from oxibelief.store.tables import Tables

_TIED = 2.0  # no report's value


@dataclass(frozen=True)
class Movement:
    change: str  # "gained", "lost" or "moved"
    statement: Statement  # as it is now or, if it is lost, as it was
    before: float | None
    after: float | None


@dataclass(frozen=True)
class Activity:
    """One user's votes, beliefs, verdicts and comments."""

    user: str  # as N-Triples
    name: str
    new: int
    changed: int
    withdrawn: int


@dataclass(frozen=True)
class Difference(Outline):
    gained: tuple[Movement, ...]  # the first few: asserted before inferred, and then the most probable
    gained_count: int
    lost: tuple[Movement, ...]
    lost_count: int
    moved: tuple[Movement, ...]  # the furthest
    moved_count: int
    voters: tuple[Activity, ...]  # all, the most active first

    def __bool__(self) -> bool:
        return bool(self.gained_count or self.lost_count or self.moved_count or self.voters)

    def trees(self) -> list[Node]:
        parts = (
            ("Statements gained", list(map(_movement, self.gained)), self.gained_count),
            ("Statements lost", list(map(_movement, self.lost)), self.lost_count),
            ("Confidences that moved", list(map(_movement, self.moved)), self.moved_count),
            ("Users whose feedback changed", list(map(_activity, self.voters)), len(self.voters)),
        )
        trees = [
            Node(
                f"{title} ({count:,})"
                + (f", of which the first {len(nodes):,}" if 0 < len(nodes) < count else ""),
                nodes,
            )
            for title, nodes, count in parts
            if count
        ]
        return trees or [Node("Nothing has changed.")]

    def to_frame(self) -> Any:
        """The statements that are listed."""
        return to_frame([*self.gained, *self.lost, *self.moved], Movement)


def difference(old: Tables, new: Tables, min_change: float, limit: int) -> Difference:
    if not 0 <= min_change <= 1 or limit < 0:
        raise InputError("The least change must be from 0 to 1, and the limit at least 0")
    # Each store numbers its own terms and statements. These give the new id for an old one, or -1.
    terms = new.terms.find(old.terms.rows)
    statements = new.statements.find(terms[old.statements.rows])

    before = np.full(len(new.statements), np.nan)
    before[statements[statements >= 0]] = old.confidence[statements >= 0]
    after = np.append(new.confidence, np.nan)[statements]
    gained = ids_where(np.isnan(before) & ~np.isnan(new.confidence))
    lost = ids_where(np.isnan(after) & ~np.isnan(old.confidence))
    distance = np.abs(new.confidence - before).round(6)
    moved = ids_where((distance > 0) & (distance >= min_change))

    def first(tables: Tables, ids: Ids) -> tuple[Statement, ...]:
        return Namer(tables).statements(ranked(ids, 2 * tables.asserted[ids] + tables.confidence[ids], limit))

    furthest = ranked(moved, distance[moved], limit)
    return Difference(
        tuple(Movement("gained", each, None, each.confidence) for each in first(new, gained)),
        len(gained),
        tuple(Movement("lost", each, each.confidence, None) for each in first(old, lost)),
        len(lost),
        tuple(
            Movement("moved", each, was, each.confidence)
            for each, was in zip(Namer(new).statements(furthest), before[furthest].tolist(), strict=True)
        ),
        len(moved),
        _activities(old, new, terms, statements),
    )


def _activities(old: Tables, new: Tables, terms: Ids, statements: Ids) -> tuple[Activity, ...]:
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for kind in v.FEEDBACK_PROPERTIES:
        (old_slots, old_values), (slots, values) = _says(old, kind), _says(new, kind)
        statement, author = old_slots.rows.T
        found = slots.find(np.column_stack([statements[statement], terms[author]]))
        kept = found >= 0
        is_new = np.ones(len(slots), np.bool_)
        is_new[found[kept]] = False
        changed = found[kept][values[found[kept]] != old_values[kept]]
        parts = (new, slots.rows[is_new, 1]), (new, slots.rows[changed, 1]), (old, author[~kept])
        for column, (tables, authors) in enumerate(parts):
            for user, count in zip(*np.unique(authors, return_counts=True), strict=True):
                counts[tables.terms.text(user)][column] += int(count)
    prefixes = {**old.configuration.prefixes, **new.configuration.prefixes}
    activities = (Activity(user, short(user, prefixes), *each) for user, each in counts.items())
    return tuple(sorted(activities, key=lambda each: (-each.new - each.changed - each.withdrawn, each.name)))


def _says(tables: Tables, kind: str) -> tuple[Table, Floats]:
    """Rows of a statement and an author, each with a number that stands for what they say in any store."""
    reports, slots = tables.reports, Table(width=2)
    chosen = ids_where(reports.alive & (reports.rows[:, KIND] == tables.terms.named[kind]))
    if kind == v.COMMENT:
        found, texts = latest_comments(tables, chosen)
        slot = slots.intern(reports.rows[found][:, (STATEMENT, AUTHOR)])
        return slots, np.bincount(slot, tables.terms.rows[texts, 0]).astype(np.float64)
    said = reports.opinions(chosen)
    slots.append(np.column_stack([said.statement, said.author]))
    return slots, np.where(said.tied, _TIED, said.value)


def _movement(movement: Movement) -> Node:
    confidences = (wording.chance(each) for each in (movement.before, movement.after) if each is not None)
    inferred = "" if movement.statement.is_asserted else "  (inferred)"
    return Node(f"{' → '.join(confidences)}  {movement.statement}{inferred}")


def _activity(activity: Activity) -> Node:
    counts = {"new": activity.new, "changed": activity.changed, "withdrawn": activity.withdrawn}
    return Node(
        f"{activity.name}: {', '.join(f'{count:,} {what}' for what, count in counts.items() if count)}"
    )
