"""The ways that this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np

from oxibelief.code_version import code_version

P = ParamSpec("P")
R = TypeVar("R")

# Numba compiles a function again for each constant and each width of integer that it is given.
as_int = cast("Callable[[int], int]", np.int64)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call and cache on disk. Kernels release the GIL, so writing can run beside them."""
    # Numba names its cache after the function, and would not notice a change in another file that it calls.
    function.__qualname__ += f"_{code_version('arrays', function.__module__.split('.')[1])}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
        compiled.enable_caching()
    return cast("Callable[P, R]", compiled)


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """For a step in a kernel's inner loop. A real call would count references to each array it is passed."""
    return cast("Callable[P, R]", numba.njit(inline="always", error_model="numpy")(function))


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """For a function that only kernels call. An entry from Python would take longer to compile than it.

    It may not allocate, and so counts no references: that would cost more than the work in the inner loops.
    """
    compiler = numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
    return cast("Callable[P, R]", compiler(function))
