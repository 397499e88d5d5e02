"""Draws worlds from the posterior of the components that messages cannot solve.

Chains start from the messages' beliefs. A hub moves rarely once its dependants agree with it, so it is held
for the first sweeps (without that, one in the balance came out 0.11 off), and then its neighbourhood is swept
for as long as it takes to mix (which made good an error of 0.4 on the Plant Ontology).

After an edit in a large component, every kept world is a chain that is nearly right. Only the variables near
the edit are swept again, given all the others, and the neighbourhood follows any that drift. It does
not follow a slack factor, such as a judged type that thousands of facts prove.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from oxibelief.arrays.types import NO_IDS, Flags, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.batches import (
    FULL,
    count_worlds,
    draw_rows,
    noise_table,
    variable_seeds,
)
from oxibelief.inference.rules.circuit import close, wire
from oxibelief.inference.rules.clusters import NONE, beliefs
from oxibelief.inference.rules.lanes import WORDS
from oxibelief.inference.rules.lineage import HUB
from oxibelief.inference.rules.messages import FactorGraph
from oxibelief.inference.rules.metropolis import Chains
from oxibelief.inference.rules.mixing import Mixing, mixing
from oxibelief.inference.rules.odds import VERDICT
from oxibelief.inference.rules.planner import SMALL_COMPONENT, Plan
from oxibelief.inference.rules.proof_graph import EXCEPTION, KINDS, OWN, PROVED, TRUTH, ProofGraph
from oxibelief.inference.rules.subgraph import UNLIMITED
from oxibelief.inference.rules.target import row_weights
from oxibelief.inference.rules.worlds import STALE, Worlds

BURN_IN = 16  # sweeps; on real ontologies 8 did as well, since slow variables get more
# Slow variables get more sweeps, up to so many readings (a quarter of a second) or else so many burn-ins.
MOST_WORK, _MOST_BURN_INS = 30_000_000, 4
_LEAST_WORK = 2000  # what it costs to start a sweep
LOCAL_SWEEPS, LOCAL_ROUNDS = 4, 3
_TIGHTENED = 4 * STALE  # the grip at which a slack factor is followed after all; noise alone doubles one
_INPUTS, _TRUTHS = np.isin(np.arange(KINDS), [OWN, EXCEPTION]), np.arange(KINDS) == TRUTH


class Setting(NamedTuple):
    worlds: Worlds
    plan: Plan
    graph: ProofGraph
    factors: FactorGraph
    seed: Words
    batches: int


def resample(setting: Setting, replanned: Ids, touched: Ids) -> Ids:
    """Sample again round these atoms, the `touched` only if they have moved. Returns those sampled."""
    worlds, clusters, is_sampled = setting.worlds, setting.plan.clusters, setting.plan.is_sampled
    lineages, done = clusters.lineages, [NO_IDS]
    if len(worlds):
        worlds.forget(replanned[~is_sampled[replanned]])
    moved = distinct(
        replanned[is_sampled[replanned]], worlds.outdated(setting.factors, touched[is_sampled[touched]])
    )
    free = distinct(moved, lineages.edges(moved[worlds.is_taut(moved)])[1])
    while len(free):
        factors = distinct(lineages.resting_on(free), free[clusters.of[free] != NONE])
        # A component that is no larger than this costs about as much to sample afresh.
        as_costly = max(int(lineages.degree[free].sum()), SMALL_COMPONENT)
        whole = lineages.connected(factors, as_costly if len(done) <= LOCAL_ROUNDS else UNLIMITED)
        part = _Part(setting, factors, free) if whole is None else _Part(setting, whole, None)
        slack = factors[~worlds.is_taut(factors)] if whole is None else NO_IDS
        drifting = part.sweep_kept_worlds() if whole is None else part.sample_afresh()
        done.append(part.kept // KINDS)
        above = lineages.resting_on(drifting)
        taut = distinct(above[worlds.is_taut(above)], slack[worlds.is_taut(slack, _TIGHTENED)])
        free = distinct(drifting, lineages.edges(taut)[1])
    atoms = distinct(*done)
    return atoms[is_sampled[atoms]]


def _around(plan: Plan, atoms: Ids) -> Ids:
    lineages = plan.clusters.lineages
    return distinct(lineages.edges(lineages.resting_on(atoms))[1])


class _Part:
    """Some factors as a circuit, in which the variables of the `free` atoms move, or else all of them."""

    def __init__(self, setting: Setting, factors: Ids, free: Ids | None) -> None:
        self._setting, self._worlds, graph = setting, setting.worlds, setting.graph
        wiring = self._wiring = wire(graph, graph.role, factors[setting.seed[factors].argsort()], whole=True)
        weight = self._weight = row_weights(setting.factors, wiring)
        is_free = np.ones(len(wiring.atoms), np.bool_) if free is None else np.isin(wiring.atoms, free)
        is_moving = is_free[:, None] & _INPUTS
        self._moving, self._rows = wiring.variables(is_moving)
        self.kept, self._kept_rows = wiring.variables(
            is_moving | np.isin(wiring.atoms, factors)[:, None] & _TRUTHS
        )
        self._is_kept_free = np.isin(self.kept // KINDS, wiring.atoms[is_free])
        self._slots = self._worlds.reserve(self.kept, setting.batches)
        self._worlds.is_unsettled[self._slots] = False

        self._seeds = variable_seeds(setting.seed, self._moving)
        self._is_open = np.abs(weight[self._rows]) < VERDICT / 2
        self._is_hub = setting.plan.clusters.lineages.degree[self._moving // KINDS] > HUB
        self._sign = np.where(self._moving % KINDS == EXCEPTION, -1, 1)
        self._start = expit(
            np.where(self._is_open, self._sign * beliefs(setting.factors, self._moving), weight[self._rows])
        )
        self._chains = Chains(wiring, self._rows[self._is_open], self._seeds[self._is_open], weight)
        self._holds, self._unmet = wiring.new_batch(), np.zeros(len(weight), np.bool_)
        self._factors = ids_where(np.isin(wiring.atoms, factors))
        self._proofs, self._proved = wiring.rows[self._factors, PROVED], np.zeros(len(self._factors))
        self._draws = 0

    def sample_afresh(self) -> Ids:
        holds, everything = self._holds, np.ones(len(self._rows), np.bool_)
        draw_rows(noise_table(), self._rows, self._start, self._seeds, 0, holds)
        close(self._wiring.circuit, self._wiring.schedule, holds)
        self._sweep(BURN_IN // 4, ~self._is_hub)
        self._sweep(BURN_IN // 4, everything)
        sweeps, active = BURN_IN // 2, everything
        most = max(MOST_WORK, _MOST_BURN_INS * BURN_IN * self._work(everything))
        while True:
            slow = Mixing(*(flags & active for flags in self._mix(sweeps, active)))
            # The sweeps double, and as many again are spent between the worlds that are kept: eight times
            # these, all told.
            choices = self._worth_sweeping(slow, most)
            nearby = next(
                (near for near, work in choices if near.any() and 8 * sweeps * self._work(near) <= work), None
            )
            if nearby is None:
                break
            sweeps, active = 2 * sweeps, nearby
        is_slow, doubted = sweeps > BURN_IN // 2, ids_where(slow.drifts | slow.is_stuck)
        before = holds[self._rows[doubted]]
        self._sweep(LOCAL_SWEEPS * is_slow, everything)
        for batch in range(self._worlds.batches):
            self._sweep(2 * sweeps // self._worlds.batches * is_slow, active)
            self._sweep(1, everything)
            self._keep(batch)
        # Neighbours that were left out may have held them. These last sweeps moved those too.
        slow = mixing(before, holds[self._rows[doubted]], self._is_hub[doubted])
        self._worlds.is_unsettled[self._worlds.find(self._moving[doubted[slow.drifts | slow.is_stuck]])] = (
            True
        )
        self._finish()
        return NO_IDS

    def sweep_kept_worlds(self) -> Ids:
        """Returns the atoms whose variables drifted."""
        worlds, holds, (variables, rows) = self._worlds, self._holds, self._wiring.variables(_INPUTS)
        stored, moving = worlds.find(variables), worlds.find(self._moving)
        self._draws = worlds.draws
        self._shift(moving)
        before, share = worlds.bits[moving], worlds.share[moving]
        now, then = worlds.beliefs(self._setting.factors, self._moving)
        # Hubs are most of the work. One that few worlds doubt is only tried, and followed if it drifts.
        is_decided = self._is_hub & (share * (1 - share) < STALE) & (np.abs(now - then) < 1)
        for batch in range(worlds.batches):
            holds[rows] = worlds.bits[stored, batch]
            close(self._wiring.circuit, self._wiring.schedule, holds)
            self._sweep(1, ~self._is_hub)
            self._sweep(LOCAL_SWEEPS - 1, ~is_decided | (batch == 0))
            self._keep(batch)
        worlds.draws = self._draws
        self._finish()
        return distinct(
            self._moving[mixing(before, worlds.bits[moving], self._is_hub).drifts & ~np.isnan(share)] // KINDS
        )

    def _sweep(self, count: int, active: Flags) -> None:
        self._chains.sweep(
            self._holds, range(self._draws + 1, self._draws + 1 + count), active[self._is_open]
        )
        self._draws += count

    def _mix(self, sweeps: int, active: Flags) -> Mixing:
        before = self._holds[self._rows]
        self._sweep(sweeps, active)
        return mixing(before, self._holds[self._rows], self._is_hub)

    def _worth_sweeping(self, slow: Mixing, most: int) -> Iterator[tuple[Flags, int]]:
        """Variables to sweep further, the best choice first, and how much work each is worth.

        Lag is mostly noise, and drift is error, so drift is worth more. What holds a variable still is mostly
        its conclusions, until they find other reasons, or else a rival explanation, which lags too.
        """
        plan, atoms = self._setting.plan, self._moving // KINDS
        yield np.isin(atoms, _around(plan, distinct(atoms[slow.drifts | slow.lags]))), MOST_WORK
        if len(stuck := distinct(atoms[slow.drifts | slow.is_stuck])):
            yield np.isin(atoms, _around(plan, stuck)), most
            yield np.isin(atoms, plan.clusters.lineages.resting_on(stuck)) | slow.drifts | slow.lags, most

    def _work(self, active: Flags) -> int:
        return self._chains.work(active[self._is_open]) + _LEAST_WORK

    def _keep(self, batch: int) -> None:
        gates = self._wiring.schedule.gates
        hard = gates[np.abs(self._weight[gates]) > VERDICT / 2]
        self._unmet[hard] |= (self._holds[hard] != FULL * (self._weight[hard, None] > 0)).any(axis=1)
        self._proved += count_worlds(self._holds[self._proofs])
        self._worlds.keep(self._slots, batch, self._holds, self._kept_rows)

    def _finish(self) -> None:
        self._worlds.note(self._setting.factors, self._slots, self._is_kept_free)
        unmet = self._wiring.atoms[self._unmet[self._wiring.rows].any(axis=1)]
        self._worlds.is_unsettled[self._worlds.of_atoms(unmet)[1]] = True
        self._note_grips()

    def _note_grips(self) -> None:
        """Evidence bears on premises only through the worlds in which its factor is unproved.

        With that evidence or without it, their share is at most the one seen here times its likelihood ratio.
        """
        pull = np.abs(self._weight[self._wiring.rows[self._factors][:, [PROVED, TRUTH]]].sum(axis=1))
        unproved = 1 - (self._proved - 1) / self._worlds.count
        slots = self._worlds.find(KINDS * self._wiring.atoms[self._factors] + TRUTH)
        self._worlds.grip[slots] = np.exp((np.log(unproved) + pull).clip(max=0))

    def _shift(self, slots: Ids) -> None:
        """Give new variables and constants their first values, and move hubs as far as the messages did."""
        worlds, share = self._worlds, self._worlds.share[slots]
        is_new = np.isnan(share) | ~self._is_open
        worlds.bits[slots[is_new]], share[is_new] = 0, 0
        now, then = worlds.beliefs(self._setting.factors, self._moving)
        wanted = np.where(is_new, self._start, (share + self._sign * (expit(now) - expit(then))).clip(0, 1))
        at = ids_where((wanted != share) & (is_new | self._is_hub & (np.abs(wanted - share) > STALE)))
        rises = wanted[at] > share[at]
        flips = np.abs(wanted[at] - share[at]) / np.where(rises, 1 - share[at], share[at])
        chosen = np.empty((len(at), WORDS), np.uint32)
        for batch in range(worlds.batches):
            self._draws += 1
            draw_rows(
                noise_table(), np.arange(len(at), dtype=np.int32), flips, self._seeds[at], self._draws, chosen
            )
            bits = worlds.bits[slots[at], batch]
            worlds.bits[slots[at], batch] = np.where(rises[:, None], bits | chosen, bits & ~chosen)
