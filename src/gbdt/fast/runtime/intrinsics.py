"""Processor instructions that Python has no word for, written with LLVM's builder so that they stay portable."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

I32 = ir.IntType(32)
I64 = ir.IntType(64)
BYTES = ir.IntType(8).as_pointer()
LANES = ir.VectorType(ir.DoubleType(), 4)


class LanesType(types.Type):
    """Four float64s in one register."""


lanes_type = LanesType("lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, LANES))


def element(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """A pointer to the index-th element of a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def bin_pointer(builder: Any, address: Any, index: Any) -> Any:
    return builder.gep(builder.inttoptr(address, LANES.as_pointer()), [index])


def add_row(builder: Any, pointer: Any, g: Any, h: Any) -> None:
    row = builder.insert_element(builder.insert_element(LANES([0.0, 0.0, 1.0, 0.0]), g, I32(0)), h, I32(1))
    builder.store(builder.fadd(builder.load(pointer, align=8), row), pointer, align=8)


@intrinsic
def add_to_bin(typing: Any, address: Any, slot: Any, g: Any, h: Any) -> Any:
    """histogram[slot] += (g, h, 1, 0) as one vector addition, for the histogram at this address."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        add_row(builder, bin_pointer(builder, args[0], args[1]), args[2], args[3])

    return types.void(types.int64, types.int64, types.float64, types.float64), build


@intrinsic
def add_to_four_bins(typing: Any, addresses: Any, column: Any, codes: Any, at: Any, g: Any, h: Any) -> Any:
    """The same for four columns, whose codes are fetched in one load: loads are what limits this loop."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        bits = codes.dtype.bitwidth
        pointer = builder.bitcast(element(context, builder, codes, args[2], args[3]), ir.IntType(4 * bits).as_pointer())
        word = builder.zext(builder.load(pointer, align=1), I64)
        for k in range(4):
            address = builder.load(element(context, builder, addresses, args[0], builder.add(args[1], I64(k))))
            code = builder.and_(builder.lshr(word, I64(k * bits)), I64(2**bits - 1))
            add_row(builder, bin_pointer(builder, address, code), args[4], args[5])

    return types.void(addresses, types.int64, codes, types.int64, types.float64, types.float64), build


@intrinsic
def sweep_bin(typing: Any, totals: Any, histogram: Any, slot: Any, out: Any, at: Any) -> Any:
    """out[at] = totals + histogram[slot] + (0, 0, 0, 1), which is also returned. All have four lanes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def lanes(kind: Any, array: Any, index: Any) -> Any:
            return bin_pointer(builder, builder.ptrtoint(element(context, builder, kind, array, I64(0)), I64), index)

        step = builder.fadd(builder.load(lanes(histogram, args[1], args[2]), align=8), LANES([-0.0, -0.0, -0.0, 1.0]))
        result = builder.fadd(args[0], step)
        builder.store(result, lanes(out, args[3], args[4]), align=8)
        return result

    return lanes_type(lanes_type, histogram, types.int64, out, types.int64), build


@intrinsic
def start_sweep(typing: Any, position: Any) -> Any:
    """The lanes (0, 0, 0, position)."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.insert_element(LANES([0.0] * 4), args[0], I32(3))

    return lanes_type(types.float64), build


@intrinsic
def larger(typing: Any, one: Any, other: Any) -> Any:
    """max() for numbers that are not NaN, which the compiler can then vectorise."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        double = ir.DoubleType()
        function = builder.module.declare_intrinsic("llvm.maxnum", [double], ir.FunctionType(double, [double] * 2))
        return builder.call(function, args, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), build


@intrinsic
def count_below(typing: Any, array: Any, at: Any, value: Any) -> Any:
    """How many of the 16 numbers from array[at] on are below the value, as one vector comparison."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.VectorType(ir.DoubleType(), 16)
        numbers = builder.load(builder.bitcast(element(context, builder, array, *args[:2]), kind.as_pointer()), align=8)
        first = builder.insert_element(kind(ir.Undefined), args[2], I32(0))
        spread = builder.shuffle_vector(first, kind(ir.Undefined), ir.VectorType(I32, 16)(None))
        below = builder.bitcast(builder.fcmp_ordered("<", numbers, spread), ir.IntType(16))
        return builder.zext(builder.ctpop(below), I64)

    return types.int64(array, types.int64, types.float64), build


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
def pause(typing: Any) -> Any:
    """Tell an x86 processor that this is a waiting loop, so that a thread sharing the core runs at full speed."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if builder.module.triple.startswith("x86"):
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(builder.module.declare_intrinsic("llvm.x86.sse2.pause", (), kind), [])

    return types.void(), build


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
