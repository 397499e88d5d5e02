"""Functions that only kernels call."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# Numba compiles a function again for each constant and each width of integer that it is given.
as_int = cast("Callable[[int], int]", np.int64)


def subkernel(function: Callable[P, R]) -> Callable[P, R]:
    """It gets no entry from Python, which would take longer to compile than it does.

    It may not allocate, and so counts no references: that would cost more than the work in the inner loops.
    """
    compiler = numba.njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
    return cast("Callable[P, R]", compiler(function))
