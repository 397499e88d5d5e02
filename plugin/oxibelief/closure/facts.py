"""The two relations that rules join: the statements that hold, and the steps among them."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Codes, Ids


class Kind(IntEnum):
    IRI = 0
    BLANK = 1
    LITERAL = 2
    TRIPLE = 3


class Lexicon(NamedTuple):
    """All that the rules need to know about terms."""

    ids: Mapping[str, int]  # of the rules' constants
    kind: Codes  # of every term


class Facts(Table):
    """What the closure knows of each statement. Its rows match those of the statements."""

    asserted = Column(np.bool_)
    voted_on = Column(np.bool_)
    holds = Column(np.bool_)
    is_step = Column(np.bool_)
    listed = Column(np.bool_)  # has a row in Steps
    # Set for one round of the rules, on what the round before found.
    newly_holds = Column(np.bool_)
    newly_step = Column(np.bool_)

    def __init__(self) -> None:
        super().__init__(width=0)


class Steps(Table):
    """Every statement that has been a step, apart, so that a join need not pass over all the others."""

    def __init__(self) -> None:
        super().__init__(width=4)  # the triple, then the statement's id

    def add(self, statements: Table, facts: Facts, ids: Ids) -> None:
        ids = ids[~facts.listed[ids]]
        facts.listed[ids] = True
        self.append(np.column_stack([statements.rows.take(ids, axis=0), ids]))
