"""Learns, for each property, whether a source that gives some values means to give them all."""

import numpy as np
from numpy.typing import ArrayLike

from oxibelief.arrays.table import Table
from oxibelief.arrays.types import Floats, Ids, Words
from oxibelief.inference.peers import Peers
from oxibelief.inference.ramp import ramp

_NEARLY_ALL_SINGLE = (0.6, 0.9)  # as a share of a property's lists
_TELLING = (0.2, 0.9)  # so that a few stray lists either way do not decide what kind of property it is


def completeness(lists: Ids, value_seed: Words, peers: Peers) -> tuple[Table, Floats]:
    """The properties, and the weight from 0 to 1 of an omission under each.

    `lists` has a row of (subject, property, source) for each value given. Only questions (a subject and a
    property) on which sources differ are telling. If no source gives one several values, the values are
    rivals, as far as the property's other lists are single too. If one does, an omission says as much as the
    sources' lists tend to be identical, unless several values are so rare that they look like hedging.
    """
    answers, questions, properties, versions = Table(3), Table(2), Table(1), Table(3)
    answer_of = answers.intern(lists)
    question_of = questions.intern(answers.rows[:, :2])
    properties.intern(peers.union(questions.rows[:, 1]))
    property_of = properties.find(questions.rows[:, 1])

    def by_property(*by_question: ArrayLike) -> Floats:
        return peers.total([np.bincount(property_of, each, len(properties)) for each in by_question])

    content = np.zeros(len(answers), np.uint64)
    np.add.at(content, answer_of, value_seed)
    holders = np.bincount(
        versions.intern(np.column_stack([question_of, content.view(np.int32).reshape(-1, 2)]))
    )
    sources = np.bincount(question_of)
    identical = np.bincount(versions.rows[:, 0], holders * (holders - 1)) / np.maximum(
        sources * (sources - 1), 1
    )

    long_lists = np.bincount(question_of, np.bincount(answer_of) > 1)
    single = 1 - np.divide(*by_property(long_lists, sources))
    differs = np.bincount(versions.rows[:, 0]) > 1
    if_long = np.maximum(identical, ramp(single, *_NEARLY_ALL_SINGLE)[property_of])
    evidence, telling = by_property(differs * np.where(long_lists > 0, if_long, single[property_of]), differs)
    share = np.where(telling > 0, evidence / np.maximum(telling, 1), single)
    return properties, ramp(share, *_TELLING)
