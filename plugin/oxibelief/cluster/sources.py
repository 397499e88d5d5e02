"""The consensus of sources, with its sums taken over all partitions.

Sources are compared on the statements of one subject at a time, so each partition works out its own. Only
owl:sameAs and ob:BothItems relate different subjects; with either, the first partition is given them all.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oxibelief.cluster.learning import Whole, gathered
from oxibelief.cluster.partition import Partition, positions
from oxibelief.cluster.tasks import Result, by_receiver, frozen, opened, thawed
from oxibelief.inference.peers import Peers
from oxibelief.inference.program import Part
from oxibelief.inference.sources.consensus import Consensus
from oxibelief.inference.sources.tallies import Record
from oxibelief.rdf.texts import as_texts


class Comparing(NamedTuple):
    whole: Whole
    claimed: Sequence[str]  # the properties that sources use
    is_central: bool


def compare(peers: Peers, comparing: Comparing, number: int, halo: list[bytes] | None) -> Result:
    """Posts each statement's result to its partition, and reports how each source spreads its scores."""
    model, program, _ = gathered(comparing.whole, number, halo)
    options, owners = model.configuration.settings.model_options, model.owners()
    part = Part(
        (owners != number) & (not comparing.is_central), comparing.whole.premises, comparing.whole.asserted
    )
    is_claimed = np.isin(model.statements.rows[:, 1], model.terms.lookup(as_texts(comparing.claimed)))
    if not (is_claimed & model.closure.facts.asserted & ~part.is_copy).any():
        return Result()
    program = replace(program, part=part, peers=peers, claims=replace(program.claims, has_sources=True))
    (consensus := Consensus(options)).follow(program.seen_by(options), model.everything)
    ids, log_odds, speakers, scores = consensus.agreed()
    keys = model.keys()
    outbox = {
        receiver: frozen((keys[ids[at]], log_odds[at], speakers[at]))
        for receiver, at in by_receiver(owners[ids])
    }
    return Result(frozen((consensus.tallies, keys)), outbox, scores[: len(program.coverage)])


def take_consensus(_shared: None, _number: int, settled: bytes, inbox: list[bytes] | None) -> Result:
    model: Partition = thawed(settled)
    if inbox:
        wanted, *columns = map(np.concatenate, zip(*opened(inbox), strict=True))
        model.consensus.take(positions(wanted, model.keys()), columns, len(model.statements))
    return Result(frozen(model))


def tally(compared: bytes, inbox: list[bytes] | None) -> Result:
    """Reports the sources' record, from the confidences of the statements that they were compared on here."""
    tallies, keys = thawed(compared)
    wanted, confidences = map(np.concatenate, zip(*opened(inbox), strict=True))
    confidence = np.zeros(len(keys))
    confidence[positions(wanted, keys)] = confidences
    tallies.follow(np.arange(len(tallies.firsts), dtype=np.int32), confidence)
    return Result(report=tallies.record)


def added(records: Sequence[Record]) -> Record:
    every, true = np.sum([(record.every, record.true) for record in records], axis=0)
    return records[0]._replace(every=every, true=true)
