"""Vectors of 64 lanes for kernels: one lane for each point of a leaf.

LLVM's loop vectoriser keeps partial sums in memory and cannot turn comparisons into bit masks.
These few operations state the vectors outright, in LLVM's portable form, which it then maps to
whatever registers the processor has. Indices are flat, into C-ordered arrays, and unchecked.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

LANES = 64
_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: type[np.generic]) -> NDArray[Any]:
    """Return an empty array that starts on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


_FLOATS, _DOUBLES, _KEYS = _Vector(types.float32), _Vector(types.float64), _Vector(types.int16)
_INT, _SHORT = ir.IntType(32), ir.IntType(16)
_INTS, _SHORTS = ir.VectorType(_INT, LANES), ir.VectorType(_SHORT, LANES)


def _operation(signature: Any, emit: Callable[..., Any]) -> Any:
    """Make `emit(builder, *arguments)` callable from kernels."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    typers = {
        1: lambda context, a: (signature, generate),
        2: lambda context, a, b: (signature, generate),
        3: lambda context, a, b, c: (signature, generate),
    }
    return intrinsic(typers[len(signature.args)])


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _pick(builder: Any, one: Any, other: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(one, other, ir.VectorType(_INT, len(lanes))(list(lanes)))


def _spread(builder: Any, value: Any, width: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, width)(None), value, _INT(0))
    return _pick(builder, first, first, [0] * width)


def _keys(builder: Any, floats: Any, origin: Any, shift: Any) -> Any:
    # Two shifts and a blend narrow the lanes with no shuffle, which costs more than the rest.
    bits, half = builder.bitcast(floats, _INTS), LANES // 2
    first, second = (_pick(builder, bits, bits, range(i, i + half)) for i in (0, half))
    low = builder.lshr(first, _spread(builder, shift, half))
    high = builder.shl(second, _spread(builder, builder.sub(shift.type(_SHORT.width), shift), half))
    low, high = builder.bitcast(low, _SHORTS), builder.bitcast(high, _SHORTS)
    keys = _pick(builder, low, high, [lane + LANES * (lane % 2) for lane in range(LANES)])
    return builder.sub(keys, _spread(builder, origin))


def _plus_below(builder: Any, counts: Any, keys: Any, key: Any) -> Any:
    return builder.sub(
        counts, builder.sext(builder.icmp_signed("<", keys, _spread(builder, key)), _SHORTS)
    )


def _sum_first(builder: Any, counts: Any, size: Any) -> Any:
    wanted = builder.icmp_signed("<", _SHORTS(list(range(LANES))), _spread(builder, size))
    counts = builder.select(wanted, counts, _SHORTS(None))
    return _call(builder, f"llvm.vector.reduce.add.v{LANES}i16", _SHORT, counts)


def _mask_below(builder: Any, keys: Any, others: Any) -> Any:
    return builder.bitcast(builder.icmp_signed("<", keys, others), ir.IntType(LANES))


def _larger(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def _no_greater(builder: Any, values: Any, others: Any) -> Any:
    return builder.bitcast(builder.fcmp_ordered("<=", values, others), ir.IntType(LANES))


def _outside(builder: Any, values: Any, low: Any, high: Any) -> Any:
    under = builder.fsub(_spread(builder, low), values)
    over = builder.fsub(values, _spread(builder, high))
    return _larger(builder, values.type(None), _larger(builder, under, over))


def _away(builder: Any, values: Any, value: Any) -> Any:
    step = builder.fsub(values, _spread(builder, value))
    return _call(builder, f"llvm.fabs.v{LANES}f64", step.type, step)


def _least_of(builder: Any, values: Any, mask: Any) -> Any:
    wanted = builder.bitcast(mask, ir.VectorType(ir.IntType(1), LANES))
    values, width = builder.select(wanted, values, values.type([math.inf] * LANES)), LANES
    while width := width // 2:
        low, high = (_pick(builder, values, values, range(i, i + width)) for i in (0, width))
        values = builder.select(builder.fcmp_ordered("<", low, high), low, high)
    return builder.extract_element(values, _INT(0))


def _reduction(name: str) -> Any:
    name = f"llvm.vector.reduce.{name}.v{LANES}i16"
    return _operation(types.int16(_KEYS), lambda ll, a: _call(ll, name, _SHORT, a))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    vector = context.get_value_type(_Vector(signature.args[0].dtype))
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=2)

    return _Vector(array.dtype)(array, types.int64), generate


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=2)

    return types.void(array, types.int64, _Vector(array.dtype)), generate


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)

spread = _operation(_FLOATS(types.float32), _spread)
plus = _operation(_FLOATS(_FLOATS, types.float32), lambda ll, a, b: ll.fadd(a, _spread(ll, b)))
minus = _operation(_FLOATS(types.float32, _FLOATS), lambda ll, a, b: ll.fsub(_spread(ll, a), b))
absolute = _operation(
    _FLOATS(_FLOATS), lambda ll, a: _call(ll, f"llvm.fabs.v{LANES}f32", a.type, a)
)
larger = _operation(_FLOATS(_FLOATS, _FLOATS), _larger)
plus_square = _operation(
    _FLOATS(_FLOATS, _FLOATS),
    lambda ll, a, b: _call(ll, f"llvm.fmuladd.v{LANES}f32", a.type, b, b, a),
)

to_keys = _operation(_KEYS(_FLOATS, types.int16, types.int32), _keys)
"""`(bits >> shift) - origin` in 16 bits. Key 2i comes from lane i, and key 2i + 1 from 32 + i."""

least, greatest = _reduction("smin"), _reduction("smax")
below = _operation(
    types.int64(_KEYS, types.int16), lambda ll, a, b: _mask_below(ll, a, _spread(ll, b))
)
"""A mask with a bit set for each lane whose key is below the given one."""

below_each = _operation(types.int64(_KEYS, _KEYS), _mask_below)
counters = _operation(_KEYS(types.int16), _spread)
plus_below = _operation(_KEYS(_KEYS, _KEYS, types.int16), _plus_below)
"""Add one to the counter of each lane whose key is below the given one."""

sum_first = _operation(types.int16(_KEYS, types.int16), _sum_first)

spread_double = _operation(_DOUBLES(types.float64), _spread)
away = _operation(_DOUBLES(_DOUBLES, types.float64), _away)
"""The distance of each lane from a value."""

outside = _operation(_DOUBLES(_DOUBLES, types.float64, types.float64), _outside)
"""The distance of each lane from an interval."""

larger_double = _operation(_DOUBLES(_DOUBLES, _DOUBLES), _larger)
"""The larger in each lane; the second if either is NaN."""

plus_square_double = _operation(
    _DOUBLES(_DOUBLES, _DOUBLES), lambda ll, a, b: ll.fadd(a, ll.fmul(b, b))
)
"""Not fused, so that the sum rounds as a plain loop's does."""

at_most_each = _operation(types.int64(_DOUBLES, _DOUBLES), _no_greater)
at_most = _operation(
    types.int64(_DOUBLES, types.float64), lambda ll, a, b: _no_greater(ll, a, _spread(ll, b))
)
"""A mask with a bit set for each lane whose value is at most the given one."""

least_of = _operation(types.float64(_DOUBLES, types.int64), _least_of)
"""The least value among the lanes of a mask."""

count_bits = _operation(types.int64(types.int64), lambda ll, mask: ll.ctpop(mask))
first_bit = _operation(types.int64(types.int64), lambda ll, mask: ll.cttz(mask, cgutils.true_bit))
float_bits = _operation(types.int32(types.float32), lambda ll, a: ll.bitcast(a, _INT))
double_bits = _operation(types.int64(types.float64), lambda ll, a: ll.bitcast(a, ir.IntType(64)))
