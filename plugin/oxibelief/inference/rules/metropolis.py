"""Sweeps of 1,024 Metropolis-Hastings chains over a circuit, side by side.

A world's probability is that of its variables under the proposal, times exp(weight) for each row that holds.
A step flips a block of variables in a way that preserves the proposal, closes what lies downstream, and keeps
the outcome in each chain with the probability min(1, exp(gain in weight)).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Flags, Floats, Ids, Words, distinct, ids_where
from oxibelief.inference.rules.batches import (
    BITS,
    EXPONENTIAL,
    UNIFORM,
    WORDS,
    Bits,
    Singles,
    below,
    noise_table,
    window,
)
from oxibelief.inference.rules.circuit import Circuit, Wiring, propagate

# A block is one variable, unless a sweep would then read the circuit more often than this: in a dense cycle.
MOST_READINGS = 256
_HEAVIEST = 1e4  # hard evidence, in a form that leaves a single-precision sum its other terms


class Blocks(NamedTuple):
    """Block b changes `rows[end[b] : end[b + 1]]`: up to `size` variables, and then gates."""

    size: int
    end: Ids
    rows: Ids
    readings: Ids  # the work of each


class Target(NamedTuple):
    rates: Floats  # for each variable, its chances of being flipped from false, and from true
    seeds: Words
    weight: Singles  # for each row


class Chains:
    """The `free` rows move. `weight` has each row's log-odds: a variable's prior, or a gate's evidence."""

    def __init__(self, wiring: Wiring, free: Ids, seeds: Words, weight: Floats) -> None:
        self._circuit, self._blocks = wiring.circuit, _blocks(wiring, free)
        # One variable is best flipped in nearly every chain. Many must keep to their priors to be accepted.
        prior, size = expit(weight[free]), self._blocks.size
        proposal = prior * (1 - 1 / size**2) + 0.5 / size**2
        rates = np.column_stack([proposal, 1 - proposal])
        rates *= (0.5 + 0.4 / size) / rates.max(axis=1, keepdims=True)
        rest = weight.clip(-_HEAVIEST, _HEAVIEST)
        rest[free] -= logit(proposal)
        self._target = Target(rates, seeds, rest.astype(np.float32))
        self._saved = np.empty((np.diff(self._blocks.end).max(initial=0) + 2, WORDS), np.uint32)
        self._gain = np.empty((BITS, WORDS), np.float32)

    def sweep(self, holds: Bits, draws: range, active: Flags) -> None:
        """Once for each draw, over the `active` among the free rows."""
        chosen, room = self._chosen(active), (self._saved, self._gain, noise_table())
        for draw in draws:
            _sweep(self._circuit, self._target, self._blocks, draw, chosen, holds, *room)

    def work(self, active: Flags) -> int:
        """The rows and inputs that such a sweep reads."""
        return int(self._blocks.readings[self._chosen(active)].sum())

    def _chosen(self, active: Flags) -> Ids:
        return distinct(ids_where(active) // self._blocks.size)


def _blocks(wiring: Wiring, free: Ids) -> Blocks:
    circuit, (inputs, gates) = wiring.circuit, wiring.links()
    users = Circuit(
        np.bincount(inputs, minlength=len(circuit.end)).cumsum(dtype=np.int32), gates[inputs.argsort()]
    )
    size, most = 1, MOST_READINGS * (len(inputs) + len(circuit.end))
    while True:
        end, found = np.zeros(-(-len(free) // size) + 1, np.int32), np.empty(len(circuit.end), np.int32)
        if _reach(circuit, users, free, size, most, end, found, np.zeros(len(circuit.end), np.int32)):
            break
        size *= 2
    found = np.empty(end[-1] + len(circuit.end), np.int32)
    _reach(circuit, users, free, size, most, end, found, np.zeros(len(circuit.end), np.int32))
    found, block = found[: end[-1]], np.arange(len(end) - 1).repeat(np.diff(end))
    is_gate = circuit.end[found] > circuit.end[found - 1]
    rows = np.sort((2 * block + is_gate) << 32 | found).astype(np.int32)
    readings = np.bincount(block, 1 + circuit.end[found] - circuit.end[found - 1], len(end) - 1)
    return Blocks(size, end, rows, readings.astype(np.int32))


@kernel
def _reach(
    circuit: Circuit, users: Circuit, free: Ids, size: int, most: int, end: Ids, found: Ids, seen: Ids
) -> bool:
    """Count the rows downstream of each block, and list them if there is room. False past `most` readings."""
    has_room = len(found) > len(seen)
    for block in range(1, len(end)):
        at = stop = start = end[block - 1] if has_room else 0
        for row in free[(block - 1) * size : block * size]:
            found[stop] = row
            stop += 1
        while at < stop:
            row = found[at]
            most -= 1 + circuit.end[row] - circuit.end[row - 1]
            for gate in users.inputs[users.end[row - 1] : users.end[row]]:
                if seen[gate] != block:
                    seen[gate], found[stop] = block, gate
                    stop += 1
            at += 1
        end[block] = end[block - 1] + stop - start
        if most < 0:
            return False
    return True


@kernel
def _sweep(
    circuit: Circuit,
    target: Target,
    blocks: Blocks,
    draw: int,
    chosen: Ids,
    holds: Bits,
    saved: Bits,
    gain: Singles,
    noise: Singles,
) -> None:
    words, refused = holds.shape[1], saved[-1]
    for block in chosen:
        rows, first = blocks.rows[blocks.end[block] : blocks.end[block + 1]], block * blocks.size
        variables = min(blocks.size, len(target.seeds) - first)
        for at in range(len(rows)):
            now, before = holds[rows[at]], saved[at]
            for word in range(words):
                before[word] = now[word]
        for at in range(variables):
            numbers, now = window(noise, as_int(UNIFORM), target.seeds[first + at], draw), holds[rows[at]]
            below(numbers, target.rates[first + at, 0], saved[-1])
            rising = falling = saved[-1]
            if target.rates[first + at, 1] != target.rates[first + at, 0]:
                falling = saved[-2]
                below(numbers, target.rates[first + at, 1], falling)
            for word in range(words):
                now[word] = (rising[word] & ~now[word]) | (now[word] & ~falling[word])
        propagate(circuit, rows[variables:], holds)

        # A step is refused where the gain plus an exponential number is negative.
        luck, total = window(noise, as_int(EXPONENTIAL), target.seeds[first], draw), gain.reshape(-1)
        for world in range(len(total)):
            total[world] = luck[world]
        for at in range(len(rows)):
            if target.weight[rows[at]]:
                _weigh(target.weight[rows[at]], holds[rows[at]], saved[at], gain)
        below(total, 0.0, refused)
        for at in range(len(rows)):
            now, before = holds[rows[at]], saved[at]
            for word in range(words):
                now[word] ^= (now[word] ^ before[word]) & refused[word]


@subkernel
def _weigh(weight: np.float32, now: Bits, before: Bits, gain: Singles) -> None:
    differs, nothing = np.uint32(0), np.float32(0)
    for word in range(len(now)):
        differs = np.uint32(differs | (now[word] ^ before[word]))
    for bit in range(BITS if differs else 0):
        lane, mask = gain[bit], np.uint32(1 << bit)
        if differs & mask:
            for word in range(len(now)):
                lane[word] += (weight if now[word] & mask else nothing) - (
                    weight if before[word] & mask else nothing
                )
