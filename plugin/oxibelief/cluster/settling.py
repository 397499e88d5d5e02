"""A partition once the closure is done: its statements with their evidence and all their derivations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oxibelief import vocabulary as v
from oxibelief.arrays.types import distinct, ids_where
from oxibelief.cluster.partition import Common, Partition
from oxibelief.cluster.strengths import topics
from oxibelief.cluster.tasks import Result, frozen, opened
from oxibelief.inference.learning.teachers import Teachers


class Settled(NamedTuple):
    statements: int
    derivations: int
    premises: int
    strays: int  # triples that have votes or a verdict, and do not hold
    said: NDArray[np.int64]  # what `Teachers` counts for each voter: on asserted statements, and on derived
    has_rivals: bool
    has_links: bool  # of owl:sameAs
    # The properties and classes of what is derived, and of what constraints match.
    derived: set[tuple[bool, str]]
    matched: set[tuple[bool, str]]


def settle(common: Common, number: int, evidence: bytes, proofs: list[bytes] | None) -> Result:
    model = Partition(common, number)
    model.receive(opened([evidence, *(proofs or ())]), may_repeat=True)
    closure, tables, voters = (
        model.closure,
        (model.evidence.votes, model.evidence.verdicts),
        len(common.voters),
    )
    own = ids_where(closure.facts.holds & (model.owners() == number))
    is_asserted, said = closure.facts.asserted[own], []
    for counts in is_asserted, ~is_asserted:
        (teachers := Teachers()).follow(tables, voters, own, counts)
        said.append(teachers.said[:voters])

    is_counted = np.array([rule.counted is not None for rule in closure.rules])
    matched = distinct(closure.matches.premises.rows[:, 0])
    report = Settled(
        len(own),
        len(closure.derivations),
        len(closure.derivations.premises),
        int((model.evidence.summary.voted_on(model.everything) & ~closure.facts.holds).sum()),
        np.array(said),
        bool(is_counted[closure.matches.rule].any()),
        bool((model.statements.rows[own, 1] == model.terms.named[v.SAME_AS]).any()),
        set(topics(model, own[~is_asserted])[1]),
        set(topics(model, matched)[1]),
    )
    return Result(frozen(model), report=report)
