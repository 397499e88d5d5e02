"""The ground program, which is all that inference is given: atoms, clauses and feedback, by integer id."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words
from oxibelief.inference.options import ModelOptions
from oxibelief.inference.peers import Peers


class Origin(IntEnum):
    """Where a statement's prior of holding in its own right comes from."""

    HIDDEN = -1  # no statement, but a part of a rule or constraint, with the prior in `GroundProgram.given`
    ABSENT = 0  # outside the closure; its votes still inform reliabilities
    DERIVED = 1  # derived and not asserted
    PRIOR = 2  # an ob:prior of its own, given in `GroundProgram.given`
    SCORE = 3  # an ob:score, given in `GroundProgram.given` as the extractor wrote it
    GRAPH_PRIOR = 4  # the ob:prior of a graph that holds it, given in `GroundProgram.given`
    SCHEMA = 5
    BASE_RATE = 6
    RESTATED = 7  # it has no variables, since it only says in other words what another statement does
    GENERALISATION = 8  # an axiom that often fails; it has the learned strength in `GroundProgram.given`


class Coverage(IntEnum):
    """When a source's silence counts against a statement."""

    NEVER = 0  # a person
    SAME_PROPERTY = 1
    BOTH_ITEMS = 2
    EVERYTHING = 3


class Votes(Table):
    """Rows of (statement, voter), one for each pair that has ever had a vote, or else a verdict."""

    value = Column(np.int8)  # +1 true, -1 false, 0 withdrawn or tied

    def __init__(self) -> None:
        super().__init__(width=2)


class Said(Table):
    """Rows of (statement, voter), one for each pair that has ever had a claim or a score."""

    is_asserted = Column(np.bool_)  # by that voter, which is a source
    score = Column(np.float64, np.nan)

    def __init__(self) -> None:
        super().__init__(width=2)


@dataclass(frozen=True)
class Claims:
    """What sources assert, and anyone's scores. Terms are opaque numbers."""

    table: Said
    has_sources: bool
    # For every statement:
    triples: Ids  # its subject, predicate and object
    is_plain: Flags  # a graph that is no source asserts it, and gives it no score
    graph_prior: Floats  # or NaN
    # For every voter:
    voter_terms: Ids
    voter_prior: Floats  # its ob:prior as a graph, or NaN
    # Values that are one and the same:
    identify: Callable[[Ids], Ids]  # a term for each, the same for those that are one
    links: Ids  # the statements that make them so


class Features(NamedTuple):
    """What statements may have in common, each as an opaque number."""

    topic: Ids  # the property or, for rdf:type, the class
    namespace: Ids  # the topic's
    object_kind: Ids
    graph: Ids  # the only one that asserts it, or -1


@dataclass(frozen=True)
class Hidden:
    """What strengths and constraints add to the derivations. Empty arrays stand for zeros."""

    clauses: Derivations = field(default_factory=Derivations)
    variable: Ids = field(default_factory=lambda: NO_IDS)  # by derivation: not 0 if a clause takes its place
    potential: Floats = field(default_factory=lambda: np.zeros(0))  # by atom, the log-odds of constraints


class Part(NamedTuple):
    """What a partition knows of the larger program that it is a part of."""

    is_copy: Flags  # by atom: it is another partition's, which counts its feedback in all that is learned
    premises: int  # of the whole
    asserted: int  # statements, likewise


@dataclass(frozen=True)
class GroundProgram:
    """Views of the caller's arrays. Ids are stable from one program to the next, and arrays only grow."""

    seed: Words  # a hash of each statement's content, so that results do not depend on ids
    origin: Codes
    given: Floats
    is_declaration: Flags  # declares a property transitive
    belief: Floats  # the summed log-odds of its ob:belief reports; may be infinite, never NaN
    verdict: Codes  # +1 true, -1 false, 0 none
    is_sampled: Flags  # drawn at random to be judged
    derivations: Derivations
    votes: Votes
    verdicts: Votes
    voter_seed: Words  # a hash of each voter's name
    coverage: Codes  # for each voter
    claims: Claims
    features: Callable[[Ids], Features]
    hidden: Hidden = field(default_factory=Hidden)
    part: Part | None = None
    peers: Peers = field(default_factory=Peers)

    def seen_by(self, options: ModelOptions) -> "GroundProgram":
        return self if options.uses_rules else replace(self, derivations=Derivations(), hidden=Hidden())

    def is_copy(self, ids: Ids) -> Flags:
        return self.part.is_copy[ids] if self.part else np.zeros(len(ids), np.bool_)
