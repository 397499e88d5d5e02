"""One sweep of a thousand Metropolis-Hastings chains over a circuit, side by side.

A world's probability is that of its coins under the proposal, times exp(weight) for each row that holds.
A step tosses one block of coins afresh, closes what lies downstream, and keeps the outcome in each chain
with the probability min(1, exp(gain in weight)).
"""

import math
from typing import NamedTuple

import numpy as np

from oxibelief.arrays.kernel import as_int, kernel, subkernel
from oxibelief.arrays.types import Floats, Ids, Words
from oxibelief.inference.rules.bits import DIGITS, draw_uniforms, ones, random_bits, toss
from oxibelief.inference.rules.circuit import Circuit, close
from oxibelief.inference.rules.graph import OWN, TRUTH

WORDS = 16
# Blocks grow until a sweep's work is within the larger of these. In a dense cycle each reaches every term.
_MOST_WORK, _MOST_WORK_PER_COIN = 40_000, 200
_ONE = np.uint64(1)


class Target(NamedTuple):
    proposal: Floats  # for each coin
    seeds: Words
    weight: Floats  # for each row


class Blocks(NamedTuple):
    """Block b changes `rows[end[b] : end[b + 1]]`: `size` coins, or what is left of them, and then gates."""

    size: int
    end: Ids
    rows: Ids
    work: int  # the rows and terms that a sweep reads


def blocks_of(circuit: Circuit) -> Blocks:
    """What a block reaches is the closure of its coins, in a circuit that has OR in the place of AND."""
    any_input = Circuit(3 * circuit.end, circuit.terms.reshape(-1, 1).repeat(3, axis=1), circuit.coins)
    cost, size = 1 + np.diff(circuit.end, prepend=0), 1
    while True:
        block, count = np.arange(circuit.coins) // size, -(-circuit.coins // size)
        reached = np.zeros((len(circuit.end), -(-count // 64)), np.uint64)
        reached[1 + np.arange(circuit.coins), block // 64] = _ONE << (block % 64).astype(np.uint64)
        close(any_input, circuit.gates, reached)
        work = int(cost @ np.bitwise_count(reached).sum(axis=1, dtype=np.int64))
        if count == 1 or work <= max(_MOST_WORK, _MOST_WORK_PER_COIN * circuit.coins):
            break
        size *= 2
    rows, words = reached.nonzero()
    at, bit = np.unpackbits(reached[rows, words, None].view(np.uint8), axis=1, bitorder="little").nonzero()
    block = 64 * words[at] + bit
    end = np.append(0, np.bincount(block).cumsum()).astype(np.int32)
    return Blocks(size, end, rows[at[block.argsort(kind="stable")]].astype(np.int32), work)


@kernel
def sweep(circuit: Circuit, target: Target, blocks: Blocks, first: int, holds: Words) -> None:
    saved, digits, gain = np.empty_like(holds), np.empty((DIGITS, WORDS), np.uint64), np.zeros(64 * WORDS)
    for block in range(len(blocks.end) - 1):
        rows = blocks.rows[blocks.end[block] : blocks.end[block + 1]]
        coins = min(blocks.size, circuit.coins - block * blocks.size)
        for row in rows:
            for word in range(WORDS):
                saved[row, word] = holds[row, word]
        for row in rows[:coins]:
            draw_uniforms(target.seeds[row - 1], as_int(OWN), first, digits)
            toss(digits, target.proposal[row - 1], holds[row])
        close(circuit, rows[coins:], holds)
        refused = digits[0]
        _weigh(target.weight, rows, holds, saved, gain, refused)
        _refuse(target.seeds[rows[0] - 1], first, gain, refused)
        for row in rows:
            for word in range(WORDS):
                holds[row, word] ^= (holds[row, word] ^ saved[row, word]) & refused[word]


@subkernel
def _weigh(weight: Floats, rows: Ids, holds: Words, saved: Words, gain: Floats, changed: Words) -> None:
    """Add up each chain's gain, and note those that have any."""
    changed[:] = 0
    for row in rows:
        for word in range(WORDS if weight[row] else 0):
            differs = holds[row, word] ^ saved[row, word]
            changed[word] |= differs
            while differs:
                bit = differs & ~(differs - _ONE)
                gain[64 * word + ones(bit - _ONE)] += weight[row] if holds[row, word] & bit else -weight[row]
                differs ^= bit


@subkernel
def _refuse(seed: np.uint64, first: int, gain: Floats, chains: Words) -> None:
    """Leave in `chains` those that do not take the step, and clear the gains."""
    for word in range(WORDS):
        left = chains[word]
        while left:
            bit = left & ~(left - _ONE)
            chain = 64 * word + ones(bit - _ONE)
            luck = random_bits(seed, (TRUTH << 32) + 64 * first + chain) >> np.uint64(11)
            if gain[chain] >= 0 or luck < math.exp(gain[chain]) * 2.0**53:
                chains[word] ^= bit
            gain[chain] = 0
            left ^= bit
