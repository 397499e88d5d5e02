"""Sets of sampled worlds, 64 to a machine word, and coins tossed in all of them at once.

A variable's random numbers depend only on its statement's content. So results repeat, and a small change in
a probability changes few worlds.
"""

import numpy as np

from oxibelief.arrays.kernel import subkernel
from oxibelief.arrays.types import Words
from oxibelief.inference.rules.graph import KINDS

DIGITS = 16  # binary digits of a uniform number
FULL = np.uint64(2**64 - 1)
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@subkernel
def random_bits(seed: np.uint64, position: int) -> np.uint64:
    """SplitMix64's output at this position of the stream."""
    bits = seed + np.uint64(position) * _GOLDEN
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@subkernel
def draw_uniforms(seed: np.uint64, kind: int, first: int, digits: Words) -> None:
    """A uniform number for each world from word `first` on, one binary digit to a row."""
    for digit in range(DIGITS):
        for word in range(digits.shape[1]):
            digits[digit, word] = random_bits(seed, (KINDS * digit + kind << 32) + first + word)


@subkernel
def toss(digits: Words, chance: float, heads: Words) -> None:
    """The worlds whose number is below the chance, comparing from the last digit to the first."""
    threshold = int(chance * (1 << DIGITS) + 0.5)
    heads[:] = FULL if threshold >> DIGITS else np.uint64(0)
    for digit in range(DIGITS if threshold & (1 << DIGITS) - 1 else 0):
        if threshold >> digit & 1:
            for word in range(len(heads)):
                heads[word] |= digits[digit, word]
        else:
            for word in range(len(heads)):
                heads[word] &= digits[digit, word]


@subkernel
def ones(bits: np.uint64) -> int:
    """The compiler turns this loop into the processor's population count."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
