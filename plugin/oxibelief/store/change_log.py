"""What the log holds of each change, and how a checkpoint is brought up to date with it.

An entry has the new rows of every table that hands out ids, so that ids come out the same, and the results
that were published, so that they agree with the store. The rest is computed again, for all entries at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.types import Ids
from oxibelief.store.evidence.dictionary import Spelled
from oxibelief.store.evidence.user_quads import Edit
from oxibelief.store.model import Model, Sizes
from oxibelief.store.publishing.pieces import Difference
from oxibelief.store.publishing.publisher import Publication, Publisher

_WORK_OF_READING = 20  # an entry takes about as long to read as this many rows take to replay


class LogEntry(NamedTuple):
    terms: Spelled
    quads: Ids
    statements: Ids
    voters: Ids
    hidden: Ids
    toggled: Ids  # the quads that were added or removed
    publication: Publication

    @staticmethod
    def of(model: Model, before: Sizes, edit: Edit, publication: Publication) -> "LogEntry":
        terms, *others = model.numbered
        rows = (table.rows[size:] for table, size in zip(others, before[1:], strict=True))
        quads, statements, voters, hidden = rows
        spelled = terms.since(before[0])
        return LogEntry(spelled, quads, statements, voters, hidden, np.concatenate(edit), publication)

    @property
    def work(self) -> int:
        """About how many rows it takes to replay, apart from inference."""
        return _WORK_OF_READING + len(self.quads) + len(self.toggled)


class Replayed(NamedTuple):
    edit: Edit
    results: Difference
    publication: Publication
    inferred: Ids  # the statements that inference went over


def replay(publisher: Publisher, entries: Sequence[LogEntry]) -> Replayed:
    """Also gives what these entries, taken together, changed in the store."""
    model = publisher.model
    terms, *others = model.numbered
    first_statement = len(model.statements)
    spelled, *rows, toggled, publications = zip(*entries, strict=True)
    terms.add(Spelled(*map(np.concatenate, zip(*spelled, strict=True))).texts)
    for table, parts in zip(others, rows, strict=True):
        table.append(np.concatenate(parts))

    ids, times = np.unique(np.concatenate(toggled), return_counts=True)
    ids = ids[times % 2 == 1]
    edit = Edit(ids[~model.quads.alive[ids]], ids[model.quads.alive[ids]])
    model.edit(edit)
    # Some of the new statements have come and gone, and no stage would mention them.
    new = np.arange(first_statement, len(model.statements), dtype=np.int32)
    sizes, reasoned = model.sizes, model.reason(edit, limited=False, also=new)
    assert model.sizes == sizes, "Later entries would give these new ids to others"
    inferred = model.infer(reasoned.statements)

    publication = Publication.merged(publications)
    results = publisher.structure(reasoned)
    results.extend(publisher.show(publication))
    return Replayed(edit, results, publication, inferred.statements)
