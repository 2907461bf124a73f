"""Machine operations that kernels cannot spell in Python.

They use portable LLVM types, so they run on x86 and Arm alike, and they check their bounds when
NUMBA_BOUNDSCHECK is set. Importing this module imports Numba, so kernels take it from `decorators`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba.core import cgutils, types
from numba.core.types import float32, int64, uint8, uint32, uint64, void
from numba.extending import intrinsic

I8, I32, I64, I128 = (ir.IntType(width) for width in (8, 32, 64, 128))


class Array:
    """An array that is an argument of an `operation`."""

    def __init__(self, context: Any, builder: IRBuilder, kind: Any, value: Value) -> None:
        self._context, self._builder = context, builder
        self.struct = context.make_array(kind)(context, builder, value)

    def pointer(self, at: Value, to: Any, size: Any) -> Value:
        """Point at the `size` items from index `at` on, as the LLVM type `to`."""
        if self._context.enable_boundscheck:
            last = self._builder.add(at, I64(size - 1) if isinstance(size, int) else size)
            for index in (at, last):
                cgutils.do_boundscheck(self._context, self._builder, index, self.struct.nitems)
        return self._builder.bitcast(self._builder.gep(self.struct.data, [at]), to.as_pointer())


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that writes LLVM instructions callable from kernels, without its `builder`.

    `result` and `parameters` are Numba's types. The parameter type `Array` takes any array.
    """

    def decorate(write: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: IRBuilder, signature: Any, values: Any) -> Any:
            arguments = [
                Array(context, builder, kind, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return write(builder, *arguments)

        @wraps(write)  # Numba reads the names of the parameters.
        def typed(typing: Any, *given: Any) -> Any:
            kinds = [given[at] if kind is Array else kind for at, kind in enumerate(parameters)]
            return result(*kinds), generate

        return intrinsic(typed)

    return decorate


def _broadcast(builder: IRBuilder, vector: Any, value: Value) -> Value:
    """Put one value in every lane of a vector."""
    first = builder.insert_element(vector(ir.Undefined), value, I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(I32, vector.count)(None))


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, kind: Any, size: Any) -> Any:
    """Like `np.empty(size, kind)` for a small constant size, gone when the kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.instance_type, 1, "C")

    def generate(context: Any, builder: IRBuilder, signature: Any, values: Any) -> Value:
        array, item = context.make_array(array_type)(context, builder), array_type.dtype
        data = cgutils.alloca_once(builder, context.get_data_type(item), size.literal_value)
        width = I64(item.bitwidth // 8)
        layout = {"shape": [I64(size.literal_value)], "strides": [width], "itemsize": width}
        context.populate_array(array, data=data, **layout, meminfo=None)
        return array._getvalue()

    return array_type(kind, size), generate


@operation(uint64, Array, int64)
def load64(builder: IRBuilder, data: Array, at: Value) -> Value:
    """Read eight bytes as one little-endian integer."""
    return builder.load(data.pointer(at, I64, 8), align=1)


@operation(void, Array, int64, uint64)
def store64(builder: IRBuilder, data: Array, at: Value, value: Value) -> None:
    """Write one integer as eight bytes."""
    builder.store(value, data.pointer(at, I64, 8), align=1)


@operation(uint64, Array, int64, uint8, uint8)
def bytes_between(builder: IRBuilder, data: Array, at: Value, low: Value, high: Value) -> Value:
    """Return a mask with bit i set where `low <= data[at + i] <= high`, for 64 bytes at once."""
    half, mask = ir.VectorType(I8, 32), I64(0)
    halves = data.pointer(at, half, 64)
    low, width = _broadcast(builder, half, low), _broadcast(builder, half, builder.sub(high, low))
    for part in range(2):  # In halves, or LLVM carries the mask through branches as 64 flags.
        block = builder.load(builder.gep(halves, [I64(part)]), align=1)
        inside = builder.bitcast(builder.icmp_unsigned("<=", builder.sub(block, low), width), I32)
        mask = builder.or_(mask, builder.shl(builder.zext(inside, I64), I64(32 * part)))
    return mask


@operation(void, Array, int64, int64, uint32)
def put_four(builder: IRBuilder, target: Array, at: Value, base: Value, four: Value) -> None:
    """Write `base` plus each of an integer's four bytes to the int64 `target[at:at + 4]`."""
    vector = ir.VectorType(I64, 4)
    steps = builder.zext(builder.bitcast(four, ir.VectorType(I8, 4)), vector)
    sums = builder.add(steps, _broadcast(builder, vector, base))
    builder.store(sums, target.pointer(at, vector, 4), align=8)


@operation(int64, uint64)
def lowest_bit(builder: IRBuilder, mask: Value) -> Value:
    """Return the position of the lowest set bit, or 64 if there is none."""
    return builder.cttz(mask, cgutils.false_bit)


@operation(int64, uint64)
def count_bits(builder: IRBuilder, mask: Value) -> Value:
    """Count the set bits."""
    return builder.ctpop(mask)


@operation(uint64, uint64)
def swap_bytes(builder: IRBuilder, value: Value) -> Value:
    """Reverse the order of an integer's eight bytes."""
    return builder.bswap(value)


@operation(uint64, uint64, uint64)
def mix(builder: IRBuilder, left: Value, right: Value) -> Value:
    """Hash two integers with one multiplication: XOR the halves of their 128-bit product."""
    product = builder.mul(builder.zext(left, I128), builder.zext(right, I128))
    upper = builder.trunc(builder.lshr(product, I128(64)), I64)
    return builder.xor(upper, builder.trunc(product, I64))


@operation(void, Array, int64, Array, int64)
def copy_ids(builder: IRBuilder, target: Array, at: Value, source: Array, start: Value) -> None:
    """Do `target[at:at + 32] = source[start:start + 32]` for int32 arrays, without a loop."""
    vector = ir.VectorType(I32, 32)
    ids = builder.load(source.pointer(start, vector, 32), align=4)
    builder.store(ids, target.pointer(at, vector, 32), align=4)


@operation(void, Array, Array, int64, int64)
def count_smaller(builder: IRBuilder, target: Array, source: Array, at: Value, size: Value) -> None:
    """For each of the int32 `source[at:at + 16]`, count how many of `source[:size]` are smaller.

    The counts go to `target[at:at + 16]`.
    """
    vector = ir.VectorType(I32, 16)
    sixteen = builder.load(source.pointer(at, vector, 16), align=4)
    counts = cgutils.alloca_once_value(builder, vector(None))
    with cgutils.for_range(builder, size) as loop:
        other = _broadcast(builder, vector, builder.load(source.pointer(loop.index, I32, 1)))
        smaller = builder.zext(builder.icmp_signed("<", other, sixteen), vector)
        builder.store(builder.add(builder.load(counts), smaller), counts)
    builder.store(builder.load(counts), target.pointer(at, vector, 16), align=4)


@operation(void, Array, int64, Array, int64, float32)
def add_lanes(
    builder: IRBuilder, target: Array, row: Value, source: Array, source_row: Value, factor: Value
) -> None:
    """Do `target[row] += factor * source[source_row]` at once, for float32 tables 8 wide."""
    vector = ir.VectorType(ir.FloatType(), 8)
    values = builder.load(source.pointer(builder.mul(source_row, I64(8)), vector, 8), align=4)
    more = builder.fmul(values, _broadcast(builder, vector, factor))
    sums = target.pointer(builder.mul(row, I64(8)), vector, 8)
    builder.store(builder.fadd(builder.load(sums, align=4), more), sums, align=4)


@operation(void, Array, int64)
def prefetch(builder: IRBuilder, array: Array, at: Value) -> None:
    """Start fetching `array[at]` into the cache. Any index is harmless."""
    address = builder.bitcast(builder.gep(array.struct.data, [at]), I8.as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, I32(0), I32(3), I32(1))


def call(builder: IRBuilder, name: str, result: Any, *arguments: Value) -> Value:
    """Call a function of LLVM or of C, which returns the LLVM type `result`."""
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
