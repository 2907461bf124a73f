"""Reading Python's containers, strings and numbers from a kernel, by their addresses.

These are calls of CPython's own interface, or those with which Numba reads its arguments. They check
no types and count no references. All but `point_of` and `copy_from` need the GIL. Importing this
module imports Numba, so kernels take it from `decorators`.
"""

from typing import Any

from llvmlite.ir import DoubleType, IntType, IRBuilder, Value, VoidType
from numba.core import cgutils
from numba.core.types import UniTuple, boolean, float64, int64, uint32, void
from numba.extending import intrinsic

from termwise.engine.jit.intrinsics import I8, I32, I64, Array, call, operation

_POINTER = I8.as_pointer()
_TYPE_OFFSET = object.__basicsize__ - 8
"""In every build of CPython, an object's header ends with its type."""


@operation(int64, int64)
def type_of(builder: IRBuilder, item: Value) -> Value:
    """Return `id(type(item))`."""
    return builder.load(builder.inttoptr(builder.add(item, I64(_TYPE_OFFSET)), I64.as_pointer()))


@operation(boolean, int64, int64)
def is_subtype(builder: IRBuilder, kind: Value, base: Value) -> Value:
    """Say whether one type is another, or inherits from it."""
    kinds = builder.inttoptr(kind, _POINTER), builder.inttoptr(base, _POINTER)
    return cgutils.is_not_null(builder, call(builder, "PyType_IsSubtype", I32, *kinds))


@operation(int64, int64)
def size_of(builder: IRBuilder, items: Value) -> Value:
    """Return the length of a list or a tuple."""
    return call(builder, "PySequence_Size", I64, builder.inttoptr(items, _POINTER))


@operation(int64, int64, int64)
def item_of(builder: IRBuilder, items: Value, at: Value) -> Value:
    """Return `items[at]` of a list that is long enough."""
    item = call(builder, "PyList_GetItem", _POINTER, builder.inttoptr(items, _POINTER), at)
    return builder.ptrtoint(item, I64)


@operation(int64, int64, int64)
def tuple_item_of(builder: IRBuilder, items: Value, at: Value) -> Value:
    """Return `items[at]` of a tuple that is long enough."""
    item = call(builder, "PyTuple_GetItem", _POINTER, builder.inttoptr(items, _POINTER), at)
    return builder.ptrtoint(item, I64)


@operation(UniTuple(int64, 2), int64, Array)
def next_entry(builder: IRBuilder, mapping: Value, cursor: Array) -> Value:
    """Return a dict's next key and value, or a key of 0. The int64 `cursor[0]` starts at 0."""
    entry = [cgutils.alloca_once_value(builder, I64(0)) for _ in range(2)]
    mapping = builder.inttoptr(mapping, _POINTER)
    call(builder, "PyDict_Next", I32, mapping, cursor.struct.data, *entry)
    return cgutils.pack_array(builder, list(map(builder.load, entry)))


@operation(float64, int64, boolean)
def number_of(builder: IRBuilder, item: Value, is_int: Value) -> Value:
    """Return `float(item)`, or infinity for an integer that is too large."""
    double, item = DoubleType(), builder.inttoptr(item, _POINTER)
    number = cgutils.alloca_once(builder, double)
    with builder.if_else(is_int) as branches:
        for branch, name in zip(branches, ("PyLong_AsDouble", "PyFloat_AsDouble"), strict=True):
            with branch:
                builder.store(call(builder, name, double, item), number)
    with builder.if_then(builder.fcmp_ordered("==", builder.load(number), double(-1))):
        has_failed = cgutils.is_not_null(builder, call(builder, "PyErr_Occurred", _POINTER))
        with cgutils.if_unlikely(builder, has_failed):
            call(builder, "PyErr_Clear", VoidType())
            builder.store(double(float("inf")), number)
    return builder.load(number)


@intrinsic
def text_of(typing: Any, text: Any) -> Any:
    """Return where a str keeps its code points, their number, and their width: 0 if all are ASCII."""

    def generate(context: Any, builder: IRBuilder, signature: Any, values: Any) -> Value:
        python, text = context.get_python_api(builder), builder.inttoptr(values[0], _POINTER)
        _, points, length, width, is_ascii, _ = python.string_as_string_size_and_kind(text)
        width = builder.select(cgutils.is_not_null(builder, is_ascii), I32(0), width)
        parts = [builder.ptrtoint(points, I64), length, builder.zext(width, I64)]
        return cgutils.pack_array(builder, parts)

    return UniTuple(int64, 3)(int64), generate


@intrinsic(prefer_literal=True)
def point_of(typing: Any, address: Any, width: Any, at: Any) -> Any:
    """Read one of the code points at an address. Their width in bytes is a constant."""

    def generate(context: Any, builder: IRBuilder, signature: Any, values: Any) -> Value:
        points = builder.inttoptr(values[0], IntType(8 * width.literal_value).as_pointer())
        return builder.zext(builder.load(builder.gep(points, [values[2]])), I32)

    return uint32(int64, width, int64), generate


@operation(void, Array, int64, int64, int64)
def copy_from(builder: IRBuilder, target: Array, at: Value, address: Value, size: Value) -> None:
    """Copy bytes from an address to `target[at:]`, which is longer than they are."""
    source = builder.inttoptr(address, _POINTER)
    cgutils.raw_memcpy(builder, target.pointer(at, I8, size), source, size, 1)
