"""The ways that this package compiles a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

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


def _prefetch(_: Any, array: Any, position: Any) -> tuple[Any, Callable[..., Any]]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(start, [values[1]]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # to read, into every cache, as data
        shape = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *hints)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape), [address, *hints]
        )
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


# In a kernel, starts to fetch an element of a contiguous array into the cache. No position is out of bounds.
prefetch = cast("Callable[[Any, int], None]", intrinsic(_prefetch))
