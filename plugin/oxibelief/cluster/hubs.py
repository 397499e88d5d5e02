"""Hubs: variables that so many factors rest on that no partition could copy all that they tie together.

Halos are cut at a hub. Each partition sums its own factors' messages to it, and is told its belief in the
whole graph. That is exact where hubs do not interact, or where the evidence decides all but one of those that
do. Otherwise they are *entangled*, as are two axioms of which either would explain the same votes. Messages
would count those votes for both, so such hubs are not cut.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.cluster.homes import Nodes
from oxibelief.inference.program import GroundProgram, Origin
from oxibelief.inference.rules import Region, clauses
from oxibelief.inference.rules.clusters import beliefs
from oxibelief.inference.rules.odds import CERTAIN, DECIDED
from oxibelief.inference.rules.proof_graph import EXCEPTION, FACTOR, KINDS, OWN
from oxibelief.inference.rules.region import ClusterRegion
from oxibelief.inference.unaries import Unaries

BUSY = 4096  # uses as a premise beneath factors. Groups that fewer tie together are cheap to copy
HEAVIEST = 1 << 30
_APART = 0.01  # in a hub's confidence
_MOST_SWINGS = 20  # sweeps that move a hub so far, after which it is taken to swing between explanations
_PASSES = 3  # for messages to follow the hubs


class Cut(NamedTuple):
    """The statements that are hubs, by key."""

    keys: Words = np.empty(0, np.uint64)
    loads: Ids = np.empty(0, np.int32)

    @staticmethod
    def of(*parts: "Cut") -> "Cut":
        keys, loads = map(np.concatenate, zip(*parts, strict=True))
        return Cut(np.sort(keys), loads[keys.argsort()])


class EntangledError(Exception):
    def __init__(self, load: int) -> None:
        self.load = load  # of the busiest of those hubs


class Loads:
    """Counts the uses of each node beneath factors. One with too many is a hub, and so are its proofs."""

    def __init__(self, nodes: Nodes, number: int, partitions: int, most: int) -> None:
        self._nodes, self._is_own, self._most = nodes, nodes.owner == number, most
        self._unsent = most // (2 * partitions)  # which adds up to half of what makes a hub
        self._load = np.zeros(len(nodes.owner), np.int32)
        self.is_hub: Flags = np.zeros(len(nodes.owner), np.bool_)

    def add(self, premises: Ids, uses: Ids) -> tuple[Ids, Ids]:
        """Returns the premises elsewhere whose owners must hear of theirs, and how many."""
        load, edges = self._load, self._nodes.edges
        while len(premises):
            load[:] = np.minimum(load + np.bincount(premises, uses, len(load)), HEAVIEST)
            hubs = ids_where((load > self._most) & self._is_own & ~self._nodes.is_certain & ~self.is_hub)
            self.is_hub[hubs] = True
            at, rows = edges.match((0,), hubs)
            premises, uses = edges.rows[rows, 1], load[hubs[at]]
        told = ids_where((load > self._unsent) & ~self._is_own)
        uses, load[told] = load[told], 0
        return told, uses

    def cut(self) -> Cut:
        hubs = ids_where(self.is_hub & self._nodes.has_variable)
        return Cut(self._nodes.keys.rows[hubs].view(np.uint64)[:, 0], self._load[hubs])


class Hubs:
    """Their variables in one partition, in the order that they have in all."""

    def __init__(self, cut: Cut, keys: Words, program: GroundProgram, region: Region) -> None:
        assert isinstance(region, ClusterRegion)
        self._region, hubs = region, ids_where(np.isin(keys, cut.keys))
        premises = distinct(clauses.listed(program, hubs)[-1])
        hidden = premises[program.origin[premises] == Origin.HIDDEN]  # of their derivations that can fail
        hubs, hidden = hubs[keys[hubs].argsort()], hidden[program.seed[hidden].argsort()]
        self._variables = np.concatenate([KINDS * hubs + OWN, KINDS * hubs + EXCEPTION, KINDS * hidden + OWN])
        self._is_unheard = np.isin(self._variables // KINDS, region.beneath_opaque())
        self._copies = ids_where(program.is_copy(np.arange(len(keys), dtype=np.int32)))

    def hold(self, unaries: Unaries, odds: Floats) -> None:
        """Give them these beliefs, by what the other partitions' messages must add up to."""
        factors = self._region.factor_graph(unaries)
        step = odds - beliefs(factors, self._variables)
        factors.received[self._variables] += step
        factors.elsewhere[self._variables] += step

    def settle(self, unaries: Unaries, odds: Floats) -> None:
        """Hold them while the messages come to rest. The sampler then leaves the decided ones alone."""
        odds = _pinned(odds, odds)
        for _ in range(_PASSES - 1):
            self.hold(unaries, odds)
            self._region.settle(unaries)
        self.hold(unaries, odds)

    def mute_copies(self, unaries: Unaries) -> None:
        """The factors that all partitions have send their messages from the first."""
        role = self._region.factor_graph(unaries).role
        unaries.weight[self._copies[role[self._copies] == FACTOR]] = 0

    def heard(self, unaries: Unaries) -> Floats:
        """This partition's terms of the sums that `Agreement.take_in` is given."""
        factors, variables = self._region.factor_graph(unaries), self._variables
        rows, atoms = np.zeros((3, len(variables))), variables // KINDS
        if not len(self._copies):
            rows[0] = beliefs(factors, variables) - factors.elsewhere[variables]
        else:
            is_leaf = (variables % KINDS == OWN) & (factors.role[atoms] != FACTOR)
            rows[1] = factors.received[variables] - factors.elsewhere[variables]
            rows[1] += unaries.potential[atoms] * is_leaf
            rows[2] = self._is_unheard
        return rows


class Agreement:
    """The client's side. While there are hubs, the first partition learns only from what all of them have."""

    def __init__(self, cut: Cut) -> None:
        self._loads, self._swings = cut.loads, 0
        self.odds: Floats | None = None

    def take_in(self, sums: Floats) -> float:
        """Returns the largest change in a hub's confidence.

        The rows are the beliefs in the first partition, the messages in the others, and whether there are
        factors that can send none, since their proofs did not compile.
        """
        self._refuse(sums[2] > 0)
        before, self._first, self.odds = self.odds, sums[0], sums[0] + sums[1]
        moved = np.abs(expit(self.odds) - expit(0 if before is None else before))
        self._swings += moved.max() > _APART
        self._refuse((moved > _APART) & (self._swings > _MOST_SWINGS))
        return float(moved.max())

    def verify(self, sweep: Callable[[Floats], Floats]) -> None:
        """Each hub must come out the same whether all the undecided ones are true, or all are false."""
        assert self.odds is not None
        for side in CERTAIN, -CERTAIN:
            *_, sums = (sweep(_pinned(self.odds, side)) for _ in range(_PASSES))
            self._refuse(np.abs(expit(self._first + sums[1]) - expit(self.odds)) > _APART)

    def _refuse(self, is_entangled: Flags) -> None:
        if is_entangled.any():
            loads = np.full(len(is_entangled), self._loads.max())
            loads[: 2 * len(self._loads)] = np.tile(self._loads, 2)
            raise EntangledError(int(loads[is_entangled].max()))


def _pinned(odds: Floats, undecided: Floats | float) -> Floats:
    return np.where(np.abs(odds) > DECIDED, np.sign(odds) * CERTAIN, undecided)
