"""A row of a batch as one value in a kernel, which the compiler keeps in vector registers.

A loop over a row's words is vectorised too, but spends most of its time on getting started. Rows have the
operators &, | and ^. World 32 w + b is bit b of word w. Arrays must be contiguous, and no index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = BITS = 32

_INDEX = ir.IntType(32)
_ROW = ir.VectorType(ir.IntType(BITS), WORDS)
_NUMBERS = ir.VectorType(ir.FloatType(), BITS)  # one for each world of a word
_FLAGS = ir.VectorType(ir.IntType(1), BITS)
_ALIGNMENT = 4  # all that numpy promises


class RowType(types.Type):  # type: ignore[misc]
    pass


ROW = RowType("Row")
register_model(RowType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROW))


def _operator(function: Callable[..., Any], instruction: str) -> None:
    type_callable(function)(lambda _: lambda left, right: ROW if left == right == ROW else None)
    lower_builtin(function, ROW, ROW)(lambda _, builder, __, rows: getattr(builder, instruction)(*rows))


_operator(operator.and_, "and_")
_operator(operator.or_, "or_")
_operator(operator.xor, "xor")


def _instructions(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Lets kernels call a function that writes LLVM instructions. It is given each array as its address."""

    def define(write: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = (
                context.make_array(kind)(context, builder, value).data if kind in _ARRAYS else value
                for kind, value in zip(signature.args, values, strict=True)
            )
            found = write(builder, *given)
            return context.get_dummy_value() if result == types.void else found

        typers = {
            1: lambda _, a: (result(*parameters), generate),
            2: lambda _, a, b: (result(*parameters), generate),
            3: lambda _, a, b, c: (result(*parameters), generate),
        }
        defined: Callable[..., Any] = intrinsic(typers[len(parameters)])
        return defined

    return define


_ARRAYS = _BATCH, _SINGLES = types.uint32[:, ::1], types.float32[::1]


def _address(builder: Any, array: Any, vector: Any, index: Any) -> Any:
    return builder.gep(builder.bitcast(array, vector.as_pointer()), [index])


def _repeated(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, vector.count)(None))


@_instructions(ROW, types.boolean)
def everywhere(builder: Any, value: Any) -> Any:
    """All worlds if the value is true, and otherwise none."""
    return _repeated(builder, builder.sext(value, _ROW.element), _ROW)


@_instructions(types.boolean, ROW)
def anywhere(builder: Any, row: Any) -> Any:
    words = builder.bitcast(builder.icmp_unsigned("!=", row, _ROW(None)), ir.IntType(WORDS))
    return builder.icmp_unsigned("!=", words, words.type(0))


@_instructions(ROW, _BATCH, types.int64)
def load(builder: Any, batch: Any, index: Any) -> Any:
    return builder.load(_address(builder, batch, _ROW, index), align=_ALIGNMENT)


@_instructions(types.void, _BATCH, types.int64, ROW)
def store(builder: Any, batch: Any, index: Any, row: Any) -> None:
    builder.store(row, _address(builder, batch, _ROW, index), align=_ALIGNMENT)


@_instructions(ROW, _SINGLES, types.float32)
def below(builder: Any, numbers: Any, limit: Any) -> Any:
    """The worlds whose number is below the limit."""
    row, limits = _ROW(ir.Undefined), _repeated(builder, limit, _NUMBERS)
    for word in map(_INDEX, range(WORDS)):
        some = builder.load(_address(builder, numbers, _NUMBERS, word), align=_ALIGNMENT)
        flags = builder.fcmp_ordered("<", some, limits)
        row = builder.insert_element(row, builder.bitcast(flags, _ROW.element), word)
    return row


@_instructions(types.void, _SINGLES, ROW, types.float32)
def add_in(builder: Any, numbers: Any, row: Any, amount: Any) -> None:
    """Add to the numbers of these worlds."""
    amounts = _repeated(builder, amount, _NUMBERS)
    for word in map(_INDEX, range(WORDS)):
        address = _address(builder, numbers, _NUMBERS, word)
        some = builder.load(address, align=_ALIGNMENT)
        flags = builder.bitcast(builder.extract_element(row, word), _FLAGS)
        builder.store(builder.select(flags, builder.fadd(some, amounts), some), address, align=_ALIGNMENT)
