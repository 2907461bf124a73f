"""Reading Python's lists, strings and numbers from a kernel, by their addresses.

These are the calls with which Numba reads its own arguments. All but `point_of` and `copy_from`
need the GIL. Importing this module imports Numba: kernels reach it through `jit.objects`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from termwise.engine.bits import pointer_into

_I8, _I32, _I64 = (ir.IntType(width) for width in (8, 32, 64))


def _as_object(context: Any, builder: Any, address: Any) -> tuple[Any, Any]:
    python = context.get_python_api(builder)
    return python, builder.inttoptr(address, python.pyobj)


@intrinsic
def item_of(typing: Any, items: Any, at: Any) -> Any:
    """Return `items[at]` of a list that is long enough. No reference is counted."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, items = _as_object(context, builder, arguments[0])
        return builder.ptrtoint(python.list_getitem(items, arguments[1]), _I64)

    return types.int64(types.int64, types.int64), emit


@intrinsic
def type_of(typing: Any, item: Any) -> Any:
    """Return `id(type(item))`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, item = _as_object(context, builder, arguments[0])
        return builder.ptrtoint(python.get_type(item), _I64)

    return types.int64(types.int64), emit


@intrinsic
def is_subtype(typing: Any, kind: Any, base: Any) -> Any:
    """Say whether one type is another, or inherits from it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = [_as_object(context, builder, address)[1] for address in arguments]
        form = ir.FunctionType(_I32, [kind.type for kind in kinds])
        check = cgutils.get_or_insert_function(builder.module, form, "PyType_IsSubtype")
        return cgutils.is_not_null(builder, builder.call(check, kinds))

    return types.boolean(types.int64, types.int64), emit


@intrinsic
def number_of(typing: Any, item: Any) -> Any:
    """Return `float(item)`, or infinity for an integer that is too large."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, item = _as_object(context, builder, arguments[0])
        number = python.float_as_double(item)
        failed = cgutils.is_not_null(builder, python.err_occurred())
        with builder.if_then(failed, likely=False):
            python.err_clear()
        return builder.select(failed, number.type(float("inf")), number)

    return types.float64(types.int64), emit


@intrinsic
def text_of(typing: Any, text: Any) -> Any:
    """Return where a str keeps its code points, their number, and their width: 0 if all are ASCII."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, text = _as_object(context, builder, arguments[0])
        _, points, length, width, is_ascii, _ = python.string_as_string_size_and_kind(text)
        width = builder.select(cgutils.is_not_null(builder, is_ascii), _I32(0), width)
        parts = builder.ptrtoint(points, _I64), length, builder.zext(width, _I64)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(types.int64, 3)(types.int64), emit


@intrinsic(prefer_literal=True)
def point_of(typing: Any, address: Any, width: Any, at: Any) -> Any:
    """Read one of the code points at an address. Their width in bytes is a constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        points = builder.inttoptr(arguments[0], ir.IntType(8 * width.literal_value).as_pointer())
        return builder.zext(builder.load(builder.gep(points, [arguments[2]])), _I32)

    return types.uint32(types.int64, width, types.int64), emit


@intrinsic
def copy_from(typing: Any, target: Any, at: Any, address: Any, size: Any) -> Any:
    """Copy bytes from an address to `target[at:]`, which is longer than they are."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = pointer_into(context, builder, signature, arguments, _I8, arguments[3])
        source = builder.inttoptr(arguments[2], start.type)
        cgutils.raw_memcpy(builder, start, source, arguments[3], 1)

    return types.void(target, types.int64, types.int64, types.int64), emit
