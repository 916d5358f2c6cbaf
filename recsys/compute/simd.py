"""Sixteen float32 numbers as one value inside kernels.

Factor rows are short, and the loops that LLVM vectorises by itself spend most of their time on
set-up and remainders there. LLVM maps this type to whatever the processor has (AVX-512, AVX2, NEON).
Positions count elements from the start of a C-contiguous array, and are not checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from recsys.compute.arrays import Array
from recsys.compute.jit import FAST_MATH

LANES = 16
_CACHE_LINE = 64
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

# Untyped, because callers leave out the first parameter.
intrinsic: Any = extending.intrinsic


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def zero_rows(count: int, width: int) -> Array:
    """Zeros with rows padded to whole vectors, placed so that no vector straddles two cache lines."""
    size = count * padded(width)
    memory = np.zeros(size + _CACHE_LINE // 4, dtype=np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[start : start + size].reshape(count, padded(width))


def as_rows(matrix: Array) -> Array:
    """A copy of `matrix` laid out like `zero_rows`."""
    rows = zero_rows(*matrix.shape)
    rows[:, : matrix.shape[1]] = matrix
    return rows


def is_padded(matrix: Array) -> bool:
    """Whether kernels can read its rows as whole vectors."""
    return matrix.dtype == np.float32 and matrix.flags.c_contiguous and matrix.shape[1] % LANES == 0


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="float32x16")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _is_float32_block(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(_typing: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4, typ=_VECTOR)

    return (_vector(array, types.intp), generate) if _is_float32_block(array) else None


@intrinsic
def store(_typing: Any, array: Any, position: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.intp, _vector), generate) if _is_float32_block(array) else None


@intrinsic
def prefetch(_typing: Any, array: Any, position: Any) -> Any:
    """Start fetching a cache line that will be needed soon."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), generate


@intrinsic
def splat(_typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))

    return _vector(types.float32), generate


@intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.vector.reduce.fadd.v16f32")
        return builder.call(function, [ir.FloatType()(-0.0), args[0]], fastmath=FAST_MATH)

    return types.float32(_vector), generate


@intrinsic
def lanes_above(_typing: Any, vector: Any, floor: Any) -> Any:
    """A bit for each lane of `vector` that is greater than that of `floor`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(_vector, _vector), generate


@intrinsic
def trailing_zeros(_typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=("contract",))

        return _vector(_vector, _vector), generate

    @overload(symbol, strict=False)
    def implementation(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _vector else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
