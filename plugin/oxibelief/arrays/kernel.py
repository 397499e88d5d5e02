"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call and cache on disk. Kernels release the GIL, so writing can run beside them."""
    return cast("Callable[P, R]", numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """For a step in a kernel's inner loop. A real call would count references to each array it is passed."""
    return cast("Callable[P, R]", numba.njit(inline="always", error_model="numpy")(function))
