"""The quads that the user owns, as rows of term ids, and how a change resolves against them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Flags, Ids, distinct, ids_where
from oxibelief.rdf.change import ANY
from oxibelief.rdf.quads import Quads
from oxibelief.store.evidence.dictionary import Terms

SUBJECT, PREDICATE, OBJECT, GRAPH = range(4)


class Edit(NamedTuple):
    """Quads, by id, that were absent and are now present, and the reverse."""

    added: Ids = NO_IDS
    removed: Ids = NO_IDS

    def __bool__(self) -> bool:
        return bool(len(self.added) or len(self.removed))

    def then(self, later: "Edit") -> "Edit":
        if not self or not later:
            return self or later
        added = np.concatenate([self.added, later.added])
        removed = np.concatenate([self.removed, later.removed])
        return Edit(added[~np.isin(added, removed)], removed[~np.isin(removed, added)])

    def or_else(self, other: "Edit") -> "Edit":
        """This edit, and what `other` does to the quads that this one leaves alone."""
        decided = np.concatenate(self)
        return Edit(
            *(
                np.concatenate([own, ids[~np.isin(ids, decided)]])
                for own, ids in zip(self, other, strict=True)
            )
        )

    def inverse(self) -> "Edit":
        return Edit(self.removed, self.added)


class UserQuads(Table):
    """Everything in the store but the computed graphs. Rows that are not `alive` have been removed."""

    alive = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=4)
        self.alive_count = 0

    def resolve(self, add: Iterable[Quads], remove: Iterable[Quads], terms: Terms) -> Edit:
        """What removing the matches of `remove`, and then adding `add`, would really change."""
        matched = distinct(
            *(self._matching(part, terms) for part in remove if len(part) and self.alive_count)
        )
        wanted = distinct(*(self.intern(terms.encode(part)) for part in add if len(part)))
        return Edit(wanted[~self.alive[wanted]], matched[~np.isin(matched, wanted)])

    def apply(self, edit: Edit) -> None:
        self.alive[edit.removed], self.alive[edit.added] = False, True
        self.alive_count += len(edit.added) - len(edit.removed)

    def about(self, subjects: Ids) -> Ids:
        """The quads with these distinct subjects, removed ones included."""
        return self.match((SUBJECT,), subjects)[1]

    def living(self, columns: tuple[int, ...], keys: Ids) -> Ids:
        found = self.match(columns, keys)[1]
        return found[self.alive[found]]

    def present(self, rows: Ids) -> Flags:
        found = self.find(rows)
        present = found >= 0
        present[present] = self.alive[found[present]]
        return present

    def _matching(self, patterns: Quads, terms: Terms) -> Ids:
        keys = terms.lookup(patterns.terms)[patterns.rows]
        shapes = sum(~patterns.having(position, [ANY]) << position for position in range(4))
        found = []
        for shape in np.unique(shapes).tolist():
            bound = tuple(position for position in range(4) if shape >> position & 1)
            ids = self._with(bound, keys[shapes == shape])
            if GRAPH not in bound:
                ids = ids[self.rows[ids, GRAPH] != terms.named[v.SETTINGS]]
            found.append(ids[self.alive[ids]])
        return distinct(*found)

    def _with(self, bound: tuple[int, ...], keys: Ids) -> Ids:
        if not bound:
            return ids_where(self.alive)
        # Each index is as long as the table, so do with the one on subjects where that is selective.
        indexed = (SUBJECT,) if SUBJECT in bound and OBJECT not in bound else bound
        owners, ids = self.match(indexed, keys[:, indexed])
        agree: Flags = np.all(self.rows[ids][:, bound] == keys[owners][:, bound], axis=1)
        return ids[agree]
