"""Read a partition's quads as evidence. Its reifiers are then let go, and only a parcel remains."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.types import Ids, distinct, ids_where
from oxibelief.cluster.parcels import pack
from oxibelief.cluster.partition import Common, Partition
from oxibelief.cluster.placing import LISTED
from oxibelief.cluster.tasks import Result, frozen, opened, thawed
from oxibelief.store import checks
from oxibelief.store.evidence.features import features
from oxibelief.store.samples import population


class Assessment(NamedTuple):
    asserted: int
    judged: int  # statements with votes or a verdict
    voters: list[str]  # and sources, and authors of scores
    votes: NDArray[np.int64]  # the true and the false ones of each
    features: list[str]  # of the judged statements
    claimed: list[str]  # the properties that sources use
    has_strengths: bool
    notes: list[str]


def assess(common: Common, number: int, kept: bytes, *inboxes: list[bytes] | None) -> Result:
    quads = thawed(kept)
    is_listed = quads.having(3, [LISTED])
    model = Partition(
        common, number, [quads.take(~is_listed), *(part for each in inboxes for part in opened(each))]
    )
    added, evidence, terms = model.added.added, model.evidence, model.terms
    checks.refuse_invalid_values(model.tables, added)
    notes = checks.unknown_properties(model.tables, added)
    evidence.reread(evidence.describe(added, model.quads, terms), model.quads, limited=True)

    summary, facts, own = evidence.summary, model.closure.facts, ids_where(model.owners() == number)
    facts.size = len(model.statements)
    facts.asserted[:] = facts.holds[:] = summary.asserted
    facts.is_step[:] = summary.voted_on(model.everything)
    if is_listed.any():
        listed = model.statements.find(terms.lookup(quads.terms)[quads.rows[is_listed, :3]])
        listed = listed[listed >= 0]
        summary.is_sampled[listed[population(model.tables)[listed]]] = True

    def texts(ids: Ids) -> list[str]:
        return list(terms.texts.take(ids).to_pylist())

    judged, voters = own[summary.voted_on(own)], evidence.voters.rows[:, 0]
    votes, is_own = evidence.votes, model.owners() == number
    counted = (2 * votes.rows[:, 1] + (votes.value < 0))[(votes.value != 0) & is_own[votes.rows[:, 0]]]
    topic, _, _, graph = features(terms, model.statements, summary, judged)
    assessment = Assessment(
        int(summary.asserted[own].sum()),
        len(judged),
        texts(voters),
        np.bincount(counted, minlength=2 * len(voters)).reshape(-1, 2),
        texts(distinct(topic, graph[graph >= 0])),
        texts(distinct(model.statements.rows[evidence.claims[:, 0], 1])),
        bool((summary.strength < 1).any()),
        notes,
    )
    return Result(frozen(pack(model, described=own)), report=assessment)
