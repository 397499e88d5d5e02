"""The sampled worlds, which are kept between edits."""

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.table import Column, Table, grown
from oxibelief.arrays.types import Flags, Floats, Ids, distinct
from oxibelief.inference.rules.batches import BATCH, Bits, count_worlds
from oxibelief.inference.rules.clusters import beliefs
from oxibelief.inference.rules.lanes import WORDS
from oxibelief.inference.rules.messages import FactorGraph
from oxibelief.inference.rules.odds import DECIDED
from oxibelief.inference.rules.proof_graph import KINDS, TRUTH

MOST_KEPT, FEWEST_BATCHES = 1 << 20, 2  # batches over all variables, which is 128 MB; and for each
STALE = 0.005  # how far new evidence may shift a probability before it is sampled again: about its noise
_AT_ONCE = 1 << 12  # rows, since indexing copies them
_STIRRED = 0.02  # and how far its messages may, which overstate a change where they form loops


class Worlds(Table):
    """A row for each variable that has been sampled."""

    share = Column(np.float64, np.nan)  # of the worlds in which its bit is set; NaN if they are out of date
    is_unsettled = Column(np.bool_)  # its chains did not mix, or did not all meet its hard evidence
    grip = Column(np.float32, 1)  # for a factor's truth: how far its evidence can move any premise
    # When it was last sampled, its log-odds by the messages, and without them.
    belief = Column(np.float64)
    unary = Column(np.float64)

    def __init__(self) -> None:
        super().__init__(width=1)
        self.bits: Bits = np.zeros((0, 0, WORDS), np.uint32)  # by row and batch
        self.draws = 1 << 32  # worlds that are swept again need random numbers that did not make them

    @property
    def batches(self) -> int:
        return int(self.bits.shape[1])

    @property
    def count(self) -> int:
        return self.batches * BATCH

    def reserve(self, variables: Ids, batches: int) -> Ids:
        """Their rows. All variables have as many worlds, which get fewer when there are very many."""
        rows = self.intern(variables)
        batches = min(self.batches or batches, max(MOST_KEPT >> (self.size - 1).bit_length(), FEWEST_BATCHES))
        if batches != self.batches:
            self.bits = (
                self.bits[:, :batches].copy() if self.batches else np.zeros((0, batches, WORDS), np.uint32)
            )
        self.bits = grown(self.bits, self.size)
        return rows

    def of_atoms(self, atoms: Ids) -> tuple[Ids, Ids]:
        """Their variables that have a row, and those rows."""
        variables = np.add.outer(KINDS * atoms, np.arange(KINDS), dtype=np.int32).ravel()
        rows = self.find(variables)
        return variables[rows >= 0], rows[rows >= 0]

    def forget(self, atoms: Ids) -> None:
        rows = self.of_atoms(atoms)[1]
        self.share[rows], self.is_unsettled[rows], self.grip[rows] = np.nan, False, 1

    def is_taut(self, atoms: Ids, least: float = STALE) -> Flags:
        """All are, but for the factors that are known to have no more than this grip."""
        rows, found = self.find(KINDS * atoms + TRUTH), np.ones(len(atoms), np.bool_)
        found[rows >= 0] = self.grip[rows[rows >= 0]] > least
        return found

    def keep(self, rows: Ids, batch: int, holds: Bits, chosen: Ids) -> None:
        """Give these rows the `chosen` rows of a batch."""
        for some in _pieces(len(rows)):
            self.bits[rows[some], batch] = holds[chosen[some]]

    def note(self, factors: FactorGraph, rows: Ids, is_moved: Flags) -> None:
        """Count these rows' new worlds, and remember under what evidence some were moved."""
        for some in _pieces(len(rows)):
            self.share[rows[some]] = count_worlds(self.bits[rows[some]]).sum(axis=1) / self.count
        rows = rows[is_moved]
        self.belief[rows], self.unary[rows] = _odds(factors, self.rows[rows, 0])

    def outdated(self, factors: FactorGraph, atoms: Ids) -> Ids:
        """Those of these atoms whose evidence or messages have moved since they were sampled."""
        variables, rows = self.of_atoms(atoms)
        if not len(rows):
            return rows
        belief, unary = _odds(factors, variables)
        share = self.share[rows].clip(1 / self.count, 1 - 1 / self.count)
        moved = np.abs(expit(logit(share) + unary - self.unary[rows]) - share) > STALE
        moved |= np.abs(expit(belief) - expit(self.belief[rows])) > _STIRRED
        return distinct(variables[moved] // KINDS)

    def beliefs(self, factors: FactorGraph, variables: Ids) -> tuple[Floats, Floats]:
        """Each one's log-odds by the messages: now, and when it was sampled."""
        return _odds(factors, variables)[0], self.belief[self.find(variables)]

    def estimate(self, factors: FactorGraph, variables: Ids) -> Floats:
        """The messages' value has no noise, so it stands where the worlds cannot tell it from their own."""
        share, by_messages = self.share[self.find(variables)], expit(beliefs(factors, variables))
        error = np.sqrt((share * (1 - share) + 1 / self.count) / self.count)
        is_hard = (
            np.isinf(factors.unaries.weight[variables // KINDS]) & factors.unaries.judged[variables // KINDS]
        )
        stands = (np.abs(by_messages - share) <= 2 * error) | is_hard
        return np.where(stands, by_messages, share.clip(0.5 / self.count, 1 - 0.5 / self.count))


def _pieces(size: int) -> list[slice]:
    return [slice(start, start + _AT_ONCE) for start in range(0, size, _AT_ONCE)]


def _odds(factors: FactorGraph, variables: Ids) -> tuple[Floats, Floats]:
    belief = beliefs(factors, variables)
    unary = belief - factors.received[variables]
    return belief.clip(-DECIDED, DECIDED), unary.clip(-DECIDED, DECIDED)
