"""Processor instructions that Python has no word for, written with LLVM's builder so that they stay portable."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

I32, I64, BYTES = ir.IntType(32), ir.IntType(64), ir.IntType(8).as_pointer()
LANES = ir.VectorType(ir.DoubleType(), 4)


def element(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """A pointer to the index-th element of a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def add_to_bin(typing: Any, histogram: Any, slot: Any, g: Any, h: Any) -> Any:
    """histogram[slot] += (g, h, 1, 0), as one vector addition."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = element(context, builder, histogram, args[0], I64(0))
        pointer = builder.gep(builder.bitcast(first, LANES.as_pointer()), [args[1]])
        row = builder.insert_element(LANES([0.0, 0.0, 1.0, 0.0]), args[2], I32(0))
        row = builder.insert_element(row, args[3], I32(1))
        builder.store(builder.fadd(builder.load(pointer, align=8), row), pointer, align=8)

    return types.void(histogram, types.int64, types.float64, types.float64), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching array.flat[index] into the cache. An index past the end is harmless."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [BYTES, I32, I32, I32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [BYTES], kind)
        pointer = builder.bitcast(element(context, builder, array, *args), BYTES)
        builder.call(function, [pointer, I32(0), I32(3), I32(1)])

    return types.void(array, types.int64), build


@intrinsic
def trailing_zeros(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit, or the word's width if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return word(word), build


@intrinsic
def atomic_load(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(element(context, builder, array, *args), "acquire", 8)

    return types.int64(array, types.int64), build


@intrinsic
def atomic_store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store_atomic(args[2], element(context, builder, array, *args[:2]), "release", 8)

    return types.void(array, types.int64, types.int64), build


@intrinsic
def compare_and_swap(typing: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    """If array[index] is `old`, make it `new` and return True, all in one step."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = element(context, builder, array, *args[:2])
        return builder.extract_value(builder.cmpxchg(pointer, args[2], args[3], "acq_rel", "acquire"), 1)

    return types.boolean(array, types.int64, types.int64, types.int64), build


@intrinsic
def call_address(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at `address` with a tuple of 64-bit integers, and ignore its result."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [I64] * len(arguments))
        builder.call(builder.inttoptr(args[0], kind.as_pointer()), cgutils.unpack_tuple(builder, args[1]))

    return types.void(types.int64, arguments), build
