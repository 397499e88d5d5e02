"""Chooses what goes in ob:annotations: each of the user's annotations, once.

A query about annotations cannot simply read the user's graphs, since their statements would then appear
both there and in ob:statements.
"""

import numpy as np

from oxibelief import vocabulary as v
from oxibelief.arrays.table import Column, Table
from oxibelief.store.evidence.description import Description
from oxibelief.store.evidence.user_quads import GRAPH, Edit, UserQuads


class AnnotationCopies(Table):
    """Its rows match the user's quads."""

    copied = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=0)

    def reread(self, about: Description, quads: UserQuads) -> Edit:
        """The quads whose triples enter and leave the graph."""
        self.size = len(quads)
        # A confidence that came with the data would pass for the plugin's own.
        ids = about.ids[about.is_annotation & about.in_user_graph & ~about.using(v.CONFIDENCE)]
        if len(ids):
            rows = quads.rows.take(ids, axis=0)
            rows[:, GRAPH] = about.terms.named[v.FEEDBACK]
            triples = Table(width=4)
            triple = triples.intern(rows)
            first = np.full(len(triples), len(quads), np.int32)
            np.minimum.at(first, triple, ids)
            ids = first[~quads.present(triples.rows)]
        before = about.every_id[self.copied[about.every_id]]
        added = ids[~self.copied[ids]]
        self.remember(np.concatenate([before, added]))
        self.copied[before] = False
        self.copied[ids] = True
        return Edit(added, before[~self.copied[before]])
