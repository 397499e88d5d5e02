"""The ground program, which is all that inference is given: atoms, clauses and feedback, by integer id."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from oxibelief.arrays.derivations import Derivations
from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import NO_IDS, Codes, Flags, Floats, Ids, Words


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


class Coverage(IntEnum):
    """When a voter's silence is a false vote."""

    NEVER = 0  # a person
    SAME_PROPERTY = 1
    BOTH_ITEMS = 2
    EVERYTHING = 3


class Votes(Table):
    """Rows of (statement, voter), one for each pair that has ever had a vote."""

    value = Column(np.int8)  # +1 true, -1 false, 0 withdrawn or tied

    def __init__(self) -> None:
        super().__init__(width=2)


@dataclass(frozen=True)
class Claims:
    """What source graphs assert, with what is needed to place their implicit votes."""

    pairs: Ids  # distinct rows of (statement, voter)
    triples: Ids  # for every statement, its subject, predicate and object as opaque numbers
    trusted: Flags  # for every statement, whether a graph that is no source asserts it


@dataclass(frozen=True)
class Hidden:
    """What strengths and constraints add to the derivations. Empty arrays stand for zeros."""

    clauses: Derivations = field(default_factory=Derivations)
    variable: Ids = field(default_factory=lambda: NO_IDS)  # by derivation: not 0 if a clause takes its place
    potential: Floats = field(default_factory=lambda: np.zeros(0))  # by atom, the log-odds of constraints


@dataclass(frozen=True)
class GroundProgram:
    """Views of the caller's arrays. Ids are stable from one program to the next, and arrays only grow."""

    seed: Words  # a hash of each statement's content, so that results do not depend on ids
    origin: Codes
    given: Floats
    is_declaration: Flags  # declares a property transitive
    belief: Floats  # the summed log-odds of its ob:belief reports; may be infinite, never NaN
    verdict: Codes  # +1 true, -1 false, 0 none
    derivations: Derivations
    votes: Votes
    voter_seed: Words  # a hash of each voter's name
    coverage: Codes  # for each voter
    claims: Claims
    hidden: Hidden = field(default_factory=Hidden)
