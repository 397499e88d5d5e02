"""Batches of 1,024 worlds, one bit to a world, and variables drawn in all of them at once.

A variable's random numbers depend only on its atom's content. So results repeat, and a small change in a
probability changes few worlds.
"""

from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from oxibelief.arrays.kernel import as_int, inlined, kernel
from oxibelief.arrays.types import Floats, Ids, Words
from oxibelief.inference.rules.lanes import BITS, WORDS, below, store
from oxibelief.inference.rules.proof_graph import KINDS

Bits: TypeAlias = NDArray[np.uint32]
Singles: TypeAlias = NDArray[np.float32]

BATCH = WORDS * BITS
FULL = np.uint32(2**BITS - 1)
UNIFORM, EXPONENTIAL = range(2)
_QUANTILE_BITS = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@cache
def noise_table() -> Singles:
    """Shuffled quantiles of both distributions. Reading a window is far faster than drawing its numbers."""
    count = 1 << _QUANTILE_BITS
    uniform = (np.random.PCG64(0).random_raw(count).argsort(kind="stable") + 0.5) / count
    uniform = np.append(uniform, uniform[:BATCH])
    return np.array([uniform, -np.log(uniform)], np.float32)


def aligned(rows: int) -> Bits:
    """Empty rows that each fill whole cache lines."""
    room = np.zeros((rows + 1) * WORDS, np.uint32)
    start = -room.ctypes.data // room.itemsize % WORDS
    return room[start : start + rows * WORDS].reshape(rows, WORDS)


def variable_seeds(seed: Words, variables: Ids) -> Words:
    seeds: Words = seed[variables // KINDS] + (variables % KINDS).astype(np.uint64)
    return seeds


@inlined
def window(noise: Singles, distribution: int, seed: np.uint64, draw: int) -> Singles:
    """A number for each world, from a place that SplitMix64 picks."""
    bits = seed + np.uint64(2 * draw + distribution) * _GOLDEN
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    start = np.int64(bits >> np.uint64(64 - _QUANTILE_BITS))
    return noise[distribution, start : start + BATCH]


@kernel
def draw_rows(noise: Singles, rows: Ids, probabilities: Floats, seeds: Words, draw: int, holds: Bits) -> None:
    for at in range(len(rows)):
        store(holds, rows[at], below(window(noise, as_int(UNIFORM), seeds[at], draw), probabilities[at]))


def count_worlds(bits: Bits) -> NDArray[np.int64]:
    """For each row of words."""
    return np.asarray(np.bitwise_count(bits.view(np.uint64)).sum(axis=-1, dtype=np.int64))
