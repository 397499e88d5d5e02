"""The vector instructions do what numpy does, wherever a row lies in memory."""

import numba
import numpy as np
import pytest

from oxibelief.inference.rules.batches import BATCH, aligned
from oxibelief.inference.rules.lanes import WORDS, add_in, anywhere, below, everywhere, load, store


@numba.njit
def use_each(rows, numbers):
    first, second = load(rows, 0), load(rows, 1)
    store(rows, 2, first & second)
    store(rows, 3, first | second)
    store(rows, 4, first ^ everywhere(True) ^ everywhere(False))
    store(rows, 5, below(numbers, 0.3))
    add_in(numbers, first, 2.0)
    return anywhere(first), anywhere(second)


def worlds(row):
    return (row[:, None] >> np.arange(32) & 1).ravel() > 0


@pytest.mark.parametrize(("shift", "word"), [(0, 0), (1, WORDS - 1), (5, None)])
def test_beside_numpy(shift, word):
    random = np.random.default_rng(shift)
    rows = aligned(7).ravel()[shift : shift + 6 * WORDS].reshape(6, WORDS)
    rows[0], numbers = random.integers(2**32, size=WORDS), random.random(BATCH + shift, np.float32)[shift:]
    if word is not None:
        rows[1, word] = 1 << word
    before = numbers.copy()
    assert use_each(rows, numbers) == (True, word is not None)
    assert (rows[2:5] == [rows[0] & rows[1], rows[0] | rows[1], ~rows[0]]).all()
    assert (worlds(rows[5]) == (before < np.float32(0.3))).all()
    assert (numbers == before + np.float32(2) * worlds(rows[0])).all()
