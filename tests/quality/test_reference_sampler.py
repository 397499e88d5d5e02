from itertools import product

import numpy as np
import pytest

from benchmarks.reference_sampler import Program, two_chains

SIZE = 7


def random_program(random):
    """Derivations of up to four premises, with cycles, and evidence on about half of the statements."""
    lengths = random.integers(1, 5, 12)
    return Program(
        own=random.choice([0, 0, 0.1, 0.5, 0.8, 1], SIZE),
        exception=random.choice([0, 0, 0.05, 0.4], SIZE),
        weight=random.normal(0, 2, SIZE) * (random.random(SIZE) < 0.5),
        conclusion=random.integers(SIZE, size=len(lengths)),
        start=np.append(0, lengths.cumsum()),
        premises=random.integers(SIZE, size=lengths.sum()),
    )


def enumerated(program):
    is_on = np.array(list(product([False, True], repeat=2 * SIZE)))
    prior = np.append(program.own, program.exception)
    holds, is_exception = is_on[:, :SIZE].copy(), is_on[:, SIZE:]
    derivations = list(zip(program.conclusion, np.split(program.premises, program.start[1:-1]), strict=True))
    for conclusion, premises in SIZE * derivations:
        holds[:, conclusion] |= holds[:, premises].all(axis=1) & ~is_exception[:, conclusion]
    weight = np.where(is_on, prior, 1 - prior).prod(axis=1) * np.exp(holds @ program.weight)
    return weight @ holds / weight.sum()


def test_the_reference_sampler_agrees_with_enumeration():
    for seed in range(12):
        program = random_program(np.random.default_rng(seed))
        sampled = two_chains(program, fewest=16_384).mean(axis=0)
        assert sampled == pytest.approx(enumerated(program), abs=0.02)


def test_a_cycle_falls_with_its_only_support():
    program = Program(
        own=np.array([0.5, 0, 0]),
        exception=np.zeros(3),
        weight=np.array([0, np.log(3), 0]),
        conclusion=np.array([1, 2, 1]),
        start=np.arange(4),
        premises=np.array([0, 1, 2]),
    )
    assert two_chains(program, fewest=16_384) == pytest.approx(np.full((2, 3), 0.75), abs=0.02)
