"""Machine operations that kernels cannot spell in Python.

They use portable LLVM types, so they run on x86 and Arm alike, and they check their bounds when
NUMBA_BOUNDSCHECK is set. Importing this module imports Numba: kernels reach it through `jit.bits`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

BLOCK = 64
"""How many bytes `bytes_between` looks at."""

_I8, _I32, _I64, _I128 = (ir.IntType(width) for width in (8, 32, 64, 128))


def pointer_into(
    context: Any, builder: Any, signature: Any, arguments: Any, to: Any, size: Any, which: int = 0
) -> Any:
    """Point at `size` items of the array that is argument `which`, at the index that follows it."""
    array = context.make_array(signature.args[which])(context, builder, arguments[which])
    at = arguments[which + 1]
    if context.enable_boundscheck:
        reach = _I64(size - 1) if isinstance(size, int) else size
        for edge in (at, builder.add(at, reach)):
            cgutils.do_boundscheck(context, builder, edge, array.nitems)
    return builder.bitcast(builder.gep(array.data, [at]), to.as_pointer())


def _spread(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(ir.Undefined), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, vector.count)(None))


@intrinsic(prefer_literal=True)
def on_stack(typing: Any, kind: Any, size: Any) -> Any:
    """Like `np.empty(size, kind)` for a small constant size, gone when the kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(kind.instance_type, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, item = context.make_array(array_type)(context, builder), array_type.dtype
        data = cgutils.alloca_once(builder, context.get_data_type(item), size.literal_value)
        width = _I64(item.bitwidth // 8)
        context.populate_array(
            array,
            data=data,
            shape=[_I64(size.literal_value)],
            strides=[width],
            itemsize=width,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(kind, size), emit


@intrinsic
def load64(typing: Any, data: Any, at: Any) -> Any:
    """Read eight bytes as one little-endian integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(pointer_into(context, builder, signature, arguments, _I64, 8), align=1)

    return types.uint64(data, types.int64), emit


@intrinsic
def store64(typing: Any, data: Any, at: Any, value: Any) -> Any:
    """Write one integer as eight bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], pointer_into(context, builder, signature, arguments, _I64, 8), 1
        )

    return types.void(data, types.int64, types.uint64), emit


@intrinsic
def bytes_between(typing: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """Return a mask with bit i set where `low <= data[at + i] <= high`, for 64 bytes at once."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole, half = ir.VectorType(_I8, BLOCK), ir.VectorType(_I8, BLOCK // 2)
        halves = builder.bitcast(
            pointer_into(context, builder, signature, arguments, whole, BLOCK), half.as_pointer()
        )
        low, width = (
            _spread(builder, half, byte)
            for byte in (arguments[2], builder.sub(arguments[3], arguments[2]))
        )
        mask = _I64(0)
        # In halves, or LLVM carries the mask through branches as 64 separate flags.
        for part in range(2):
            block = builder.load(builder.gep(halves, [_I64(part)]), align=1)
            inside = builder.bitcast(
                builder.icmp_unsigned("<=", builder.sub(block, low), width), _I32
            )
            mask = builder.or_(mask, builder.shl(builder.zext(inside, _I64), _I64(32 * part)))
        return mask

    return types.uint64(data, types.int64, types.uint8, types.uint8), emit


@intrinsic
def put_four(typing: Any, target: Any, at: Any, base: Any, four: Any) -> Any:
    """Write `base` plus each of an integer's four bytes to the int64 `target[at:at + 4]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_I64, 4)
        steps = builder.zext(builder.bitcast(arguments[3], ir.VectorType(_I8, 4)), vector)
        sums = builder.add(steps, _spread(builder, vector, arguments[2]))
        builder.store(sums, pointer_into(context, builder, signature, arguments, vector, 4), 8)

    return types.void(target, types.int64, types.int64, types.uint32), emit


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """Return the position of the lowest set bit, or 64 if there is none."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), emit


@intrinsic
def count_bits(typing: Any, mask: Any) -> Any:
    """Count the set bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@intrinsic
def swap_bytes(typing: Any, value: Any) -> Any:
    """Reverse the order of an integer's eight bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bswap(arguments[0])

    return types.uint64(types.uint64), emit


@intrinsic
def mix(typing: Any, left: Any, right: Any) -> Any:
    """Hash two integers with one multiplication: fold the halves of their 128-bit product."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.mul(*(builder.zext(factor, _I128) for factor in arguments))
        upper = builder.trunc(builder.lshr(product, _I128(64)), _I64)
        return builder.xor(upper, builder.trunc(product, _I64))

    return types.uint64(types.uint64, types.uint64), emit


@intrinsic
def copy_ids(typing: Any, target: Any, at: Any, source: Any, start: Any) -> Any:
    """Do `target[at:at + 32] = source[start:start + 32]` for int32 arrays, without a loop."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_I32, 32)
        ids = builder.load(
            pointer_into(context, builder, signature, arguments, vector, 32, 2), align=4
        )
        builder.store(ids, pointer_into(context, builder, signature, arguments, vector, 32), 4)

    return types.void(target, types.int64, source, types.int64), emit


@intrinsic
def count_smaller(typing: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> Any:
    """For 16 of the int32 `source` from `start`, count how many of `source[:size]` are smaller.

    The counts go to `target[at:at + 16]`.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_I32, 16)
        own = builder.load(
            pointer_into(context, builder, signature, arguments, vector, 16, 2), align=4
        )
        others = context.make_array(signature.args[2])(context, builder, arguments[2]).data
        counts = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, arguments[4]) as loop:
            other = _spread(builder, vector, builder.load(builder.gep(others, [loop.index])))
            smaller = builder.zext(builder.icmp_signed("<", other, own), vector)
            builder.store(builder.add(builder.load(counts), smaller), counts)
        out = pointer_into(context, builder, signature, arguments, vector, 16)
        builder.store(builder.load(counts), out, 4)

    return types.void(target, types.int64, source, types.int64, types.int64), emit


@intrinsic
def add_lanes(typing: Any, target: Any, row: Any, source: Any, source_row: Any, factor: Any) -> Any:
    """Do `target[row] += factor * source[source_row]` at once, for float32 tables 8 wide."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.FloatType(), 8)

        def lanes(at: int) -> Any:
            table = context.make_array(signature.args[at])(context, builder, arguments[at])
            if context.enable_boundscheck:
                rows = builder.sdiv(table.nitems, _I64(vector.count))
                cgutils.do_boundscheck(context, builder, arguments[at + 1], rows)
            return builder.gep(
                builder.bitcast(table.data, vector.as_pointer()), [arguments[at + 1]]
            )

        more = builder.fmul(builder.load(lanes(2), align=4), _spread(builder, vector, arguments[4]))
        builder.store(builder.fadd(builder.load(lanes(0), align=4), more), lanes(0), 4)

    return types.void(target, types.int64, source, types.int64, types.float32), emit


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start fetching `array[at]` into the cache. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _I8.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.int64), emit
