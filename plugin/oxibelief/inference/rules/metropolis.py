"""Sweeps of 1,024 Metropolis-Hastings chains over a circuit, side by side.

A world's probability is that of its variables under the proposal, times exp(weight) for each row that holds.
A step flips a block of variables in a way that preserves the proposal, closes what lies downstream for
as far as any chain changes, and keeps the outcome in each chain with the probability min(1, exp(gain)).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.kernel import as_int, inlined, kernel, subkernel
from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.batches import (
    BATCH,
    EXPONENTIAL,
    UNIFORM,
    Bits,
    Singles,
    aligned,
    noise_table,
    window,
)
from oxibelief.inference.rules.circuit import Circuit, Schedule, Wiring, close_stage, links
from oxibelief.inference.rules.lanes import BITS, add_in, anywhere, below, load, store

# A block is one variable, unless a sweep would then read the circuit more often than this: in a dense cycle.
MOST_READINGS = 256
_WEIGHING = 4  # what a row that changes costs, in readings
_HEAVIEST = 1e4  # hard evidence, in a form that leaves a single-precision sum its other terms


class Readers(NamedTuple):
    """Row i is read by the later stages `stages[end[i - 1] : end[i]]`."""

    end: Ids
    stages: Ids


class Blocks(NamedTuple):
    """Block b flips `rows[b * size : (b + 1) * size]`."""

    size: int
    rows: Ids
    readings: Ids  # the work of each, as of its last step


class Step(NamedTuple):
    """Room for what one step has to remember."""

    rows: Ids  # that it has changed
    before: Bits  # and what they were
    gain: Singles  # in each chain
    queue: Ids  # a binary heap, from index 1, of the stages whose inputs have changed. Index 0 has its size
    is_queued: Flags


class Target(NamedTuple):
    rates: Floats  # for each variable, its chances of being flipped from false, and from true
    seeds: Words
    weight: Singles  # for each row


class Chains:
    """The `free` rows move. `weight` has each row's log-odds: a variable's prior, or a gate's evidence."""

    def __init__(self, wiring: Wiring, free: Ids, seeds: Words, weight: Floats) -> None:
        self._graph = wiring.circuit, wiring.schedule, _readers(wiring)
        self._blocks = _blocks(wiring, self._graph[-1], free)
        # One variable is best flipped in nearly every chain. Many must keep to their priors to be accepted.
        prior, size = expit(weight[free]), self._blocks.size
        proposal = prior * (1 - 1 / size**2) + 0.5 / size**2
        rates = np.column_stack([proposal, 1 - proposal])
        rates *= (0.5 + 0.4 / size) / rates.max(axis=1, keepdims=True)
        rest = weight.clip(-_HEAVIEST, _HEAVIEST)
        rest[free] -= logit(proposal)
        self._target = Target(rates, seeds, rest.astype(np.float32))
        rows, stages = len(weight), len(wiring.schedule.end)
        gain = aligned(BITS).view(np.float32).ravel()
        self._step = Step(
            np.empty(rows, np.int32),
            aligned(rows),
            gain,
            np.zeros(stages, np.int32),
            np.zeros(stages, np.bool_),
        )

    def sweep(self, holds: Bits, draws: range, active: Flags) -> None:
        """Once for each draw, over the `active` among the free rows."""
        chosen = self._chosen(active)
        for draw in draws:
            _sweep(*self._graph, self._target, self._blocks, draw, chosen, holds, self._step, noise_table())

    def work(self, active: Flags) -> int:
        """The rows and inputs that such a sweep reads."""
        return int(self._blocks.readings[self._chosen(active)].sum())

    def _chosen(self, active: Flags) -> Ids:
        return distinct(ids_where(active) // self._blocks.size)


def _readers(wiring: Wiring) -> Readers:
    (inputs, gates), schedule = links(wiring.circuit), wiring.schedule
    stage = np.full(len(wiring.circuit.end), -1, np.int32)
    stage[schedule.gates] = np.arange(len(schedule.end) - 1).repeat(np.diff(schedule.end))
    is_later = stage[inputs] != stage[gates]
    pairs = np.sort(inputs[is_later].astype(np.int64) << 32 | stage[gates[is_later]])
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return Readers(
        np.bincount(pairs >> 32, minlength=len(stage)).cumsum(dtype=np.int32), pairs.astype(np.int32)
    )


def _blocks(wiring: Wiring, readers: Readers, free: Ids) -> Blocks:
    """Only cycles count towards the size, since a step always reads all of one, and little of the rest."""
    circuit, schedule = wiring.circuit, wiring.schedule
    readings = np.append(0, np.diff(circuit.end, prepend=0)[schedule.gates].cumsum())[schedule.end]
    on_cycles = np.diff(readings) * (np.diff(schedule.end) > 1)
    first = np.append(0, on_cycles[readers.stages].cumsum())
    work = (first[readers.end[free]] - first[readers.end[free - 1]]).sum()
    size = 1
    while work > size * MOST_READINGS * (len(circuit.inputs) + len(circuit.end)):
        size *= 2
    return Blocks(size, free, np.zeros(-(-len(free) // size), np.int32))


@kernel
def _sweep(
    circuit: Circuit,
    schedule: Schedule,
    readers: Readers,
    target: Target,
    blocks: Blocks,
    draw: int,
    chosen: Ids,
    holds: Bits,
    step: Step,
    noise: Singles,
) -> None:
    for block in chosen:
        first, changed = block * blocks.size, 0
        for at in range(first, min(first + blocks.size, len(blocks.rows))):
            row, numbers = blocks.rows[at], window(noise, as_int(UNIFORM), target.seeds[at], draw)
            now, rising = load(holds, row), below(numbers, target.rates[at, 0])
            falling = (
                rising if target.rates[at, 1] == target.rates[at, 0] else below(numbers, target.rates[at, 1])
            )
            step.rows[changed] = row
            store(step.before, changed, now)
            store(holds, row, (rising | now) ^ (falling & now))
            changed += 1
        changed, blocks.readings[block] = _follow(circuit, schedule, readers, holds, step, as_int(changed))
        _accept(
            target.weight, holds, step, changed, window(noise, as_int(EXPONENTIAL), target.seeds[first], draw)
        )


@subkernel
def _follow(
    circuit: Circuit, schedule: Schedule, readers: Readers, holds: Bits, step: Step, changed: int
) -> tuple[int, int]:
    """Close what reads the rows that have changed. Returns how many then have, and the readings."""
    told = readings = 0
    while True:
        for row in step.rows[told:changed]:
            for stage in readers.stages[readers.end[row - 1] : readers.end[row]]:
                if not step.is_queued[stage]:
                    step.is_queued[stage] = True
                    _push(step.queue, stage)
        told = changed
        if not step.queue[0]:
            return changed, readings + _WEIGHING * changed
        stage = _pop(step.queue)
        step.is_queued[stage], gates = False, schedule.gates[schedule.end[stage] : schedule.end[stage + 1]]
        for at in range(len(gates)):
            store(step.before, told + at, load(holds, gates[at]))
            readings += 1 + circuit.end[gates[at]] - circuit.end[gates[at] - 1]
        close_stage(circuit, gates, holds)
        for at in range(len(gates)):
            before = load(step.before, told + at)
            if anywhere(before ^ load(holds, gates[at])):
                step.rows[changed] = gates[at]
                store(step.before, changed, before)
                changed += 1


@subkernel
def _accept(weight: Singles, holds: Bits, step: Step, changed: int, luck: Singles) -> None:
    """A step is undone where the gain plus an exponential number is negative."""
    gain = step.gain
    for world in range(BATCH):
        gain[world] = luck[world]
    for at in range(changed):
        if weight[step.rows[at]]:
            now, before = load(holds, step.rows[at]), load(step.before, at)
            add_in(gain, (now ^ before) & now, weight[step.rows[at]])
            add_in(gain, (now ^ before) & before, -weight[step.rows[at]])
    refused = below(gain, 0.0)
    for at in range(changed):
        now = load(holds, step.rows[at])
        store(holds, step.rows[at], now ^ (now ^ load(step.before, at)) & refused)


@inlined
def _push(heap: Ids, value: int) -> None:
    at = heap[0] = heap[0] + 1
    while at > 1 and heap[at >> 1] > value:
        heap[at], at = heap[at >> 1], at >> 1
    heap[at] = value


@inlined
def _pop(heap: Ids) -> int:
    least, value, size = heap[1], heap[heap[0]], heap[0] - 1
    heap[0], at = size, 1
    while 2 * at <= size:
        child = 2 * at + (2 * at < size and heap[2 * at + 1] < heap[2 * at])
        if heap[child] >= value:
            break
        heap[at], at = heap[child], child
    heap[at] = value
    return as_int(least)
