"""Reading Python's containers, strings and numbers from a kernel, by their addresses.

These are calls of CPython's own interface, or those with which Numba reads its arguments. They check
no types and count no references. All but `point_of` and `copy_from` need the GIL. Importing this
module imports Numba: kernels merge_priority it through `jit.objects`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from termwise.engine.jit.intrinsics import pointer_into

_I8, _I32, _I64 = (ir.IntType(width) for width in (8, 32, 64))
_TYPE_OFFSET = object.__basicsize__ - 8
"""In every build of CPython, an object's header ends with its type."""


def _as_object(context: Any, builder: Any, address: Any) -> tuple[Any, Any]:
    python = context.get_python_api(builder)
    return python, builder.inttoptr(address, python.pyobj)


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    form = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, form, name), arguments)


@intrinsic
def type_of(typing: Any, item: Any) -> Any:
    """Return `id(type(item))`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        field = builder.add(arguments[0], _I64(_TYPE_OFFSET))
        return builder.load(builder.inttoptr(field, _I64.as_pointer()))

    return types.int64(types.int64), emit


@intrinsic
def is_subtype(typing: Any, kind: Any, base: Any) -> Any:
    """Say whether one type is another, or inherits from it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = [_as_object(context, builder, address)[1] for address in arguments]
        return cgutils.is_not_null(builder, _call(builder, "PyType_IsSubtype", _I32, kinds))

    return types.boolean(types.int64, types.int64), emit


@intrinsic
def size_of(typing: Any, items: Any) -> Any:
    """Return the length of a list or a tuple."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = _as_object(context, builder, arguments[0])[1]
        return _call(builder, "PySequence_Size", _I64, [items])

    return types.int64(types.int64), emit


def _item_getter(name: str) -> Any:
    def get(typing: Any, items: Any, at: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            items = _as_object(context, builder, arguments[0])[1]
            return builder.ptrtoint(_call(builder, name, items.type, [items, arguments[1]]), _I64)

        return types.int64(types.int64, types.int64), emit

    return intrinsic(get)


item_of, tuple_item_of = _item_getter("PyList_GetItem"), _item_getter("PyTuple_GetItem")
"""Return `items[at]` of a list, or of a tuple, that is long enough."""


@intrinsic
def next_entry(typing: Any, mapping: Any, cursor: Any) -> Any:
    """Return a dict's next key and value, or a key of 0. The int64 `cursor[0]` starts at 0."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mapping = _as_object(context, builder, arguments[0])[1]
        cursor = context.make_array(signature.args[1])(context, builder, arguments[1]).data
        entry = [cgutils.alloca_once_value(builder, _I64(0)) for _ in range(2)]
        _call(builder, "PyDict_Next", _I32, [mapping, cursor, *entry])
        return context.make_tuple(builder, signature.return_type, list(map(builder.load, entry)))

    return types.UniTuple(types.int64, 2)(types.int64, cursor), emit


@intrinsic
def number_of(typing: Any, item: Any, is_int: Any) -> Any:
    """Return `float(item)`, or infinity for an integer that is too large."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        python, item = _as_object(context, builder, arguments[0])
        number = cgutils.alloca_once(builder, python.double)
        with builder.if_else(arguments[1]) as branches:
            for branch, name in zip(branches, ("PyLong_AsDouble", "PyFloat_AsDouble"), strict=True):
                with branch:
                    builder.store(_call(builder, name, python.double, [item]), number)
        may_have_failed = builder.fcmp_ordered("==", builder.load(number), python.double(-1))
        with builder.if_then(may_have_failed), cgutils.if_unlikely(builder, python.c_api_error()):
            python.err_clear()
            builder.store(python.double(float("inf")), number)
        return builder.load(number)

    return types.float64(types.int64, types.boolean), emit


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
