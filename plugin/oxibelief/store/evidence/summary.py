"""The evidence on each statement, summed up."""

import numpy as np

from oxibelief.arrays.table import Column, Table
from oxibelief.arrays.types import Codes, Flags, Floats, Ids
from oxibelief.inference.program import Origin

SEVERAL = -1


class EvidenceSummary(Table):
    """What the user's graphs say of each statement. Its rows match those of the statements."""

    asserted = Column(np.bool_)
    graph = Column(np.int32, SEVERAL)  # the only one that asserts it
    trusted = Column(np.int32)  # how many graphs that are no sources assert it
    is_plain = Column(np.bool_)  # one of those gives it no score
    is_vouched = Column(np.bool_)  # a graph that gives it no score has it as schema, or with a prior of 1
    is_schema = Column(np.bool_)
    is_structure = Column(np.bool_)  # only a part of an axiom
    graph_prior = Column(np.float64, np.nan)
    prior = Column(np.float64, np.nan)
    score = Column(np.float64, np.nan)
    strength = Column(np.float64, np.nan)
    belief = Column(np.float64)
    verdict = Column(np.int8)
    true_votes = Column(np.int32)
    false_votes = Column(np.int32)
    is_sampled = Column(np.bool_)  # drawn at random to be judged
    has_tie = Column(np.bool_)  # an author's latest reports disagree
    is_disputed = Column(np.bool_)  # verdicts, or beliefs of 0 and 1, disagree

    def __init__(self) -> None:
        super().__init__(width=0)

    def voted_on(self, ids: Ids) -> Flags:
        voted_on: Flags = (self.true_votes[ids] + self.false_votes[ids] > 0) | (self.verdict[ids] != 0)
        return voted_on

    def origins(self, ids: Ids, holds: Flags) -> tuple[Codes, Floats]:
        """Each statement's origin, the first that applies, and the number that goes with it."""
        # An axiom counts once, however many triples spell it, so its parts take no prior from its graph.
        graph_prior = np.where(self.is_structure[ids], np.nan, self.graph_prior[ids])
        numbers = self.prior[ids], np.where(self.is_vouched[ids], np.nan, self.score[ids]), graph_prior
        has = [~np.isnan(number) for number in numbers]
        origin = np.select(
            [~holds, ~self.asserted[ids], *has, self.is_schema[ids] | self.is_structure[ids]],
            [Origin.ABSENT, Origin.DERIVED, Origin.PRIOR, Origin.SCORE, Origin.GRAPH_PRIOR, Origin.SCHEMA],
            Origin.BASE_RATE,
        )
        return origin.astype(np.int8), np.select(has, numbers, 0.0) * self.asserted[ids]
