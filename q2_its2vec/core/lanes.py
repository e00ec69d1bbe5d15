"""Vectors of integers for kernels: one operation works on every lane at once.

numba vectorises only simple loops, and alignment is not one. LLVM maps these vectors onto
whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

Lanes = Any
_Instruction = Callable[[Any, Any, Any], Any]
# Kernels call an intrinsic without its first parameter, which its annotations do not convey.
intrinsic: Any = extending.intrinsic


class _LanesType(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = ir.IntType(lanes.dtype.bitwidth)
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _LanesType) -> Any:
    array_type, start_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], start_type, types.intp)
    pointer = context.get_value_type(lanes).as_pointer()
    return builder.bitcast(cgutils.gep(builder, array.data, start), pointer)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    if given == lanes:
        return value
    vector = context.get_value_type(lanes)
    scalar = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.count)(None))


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """Read a constant number of lanes, from a flat position in a contiguous array."""
    lanes = _LanesType(array.dtype, count.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=1)

    return lanes(array, start, count), build


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write lanes at a flat position in a contiguous array of their type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _address(context, builder, signature, arguments, lanes), align=1
        )

    return types.void(array, start, lanes), build


@intrinsic(prefer_literal=True)
def filled(typing: Any, scalar: Any, count: Any) -> Any:
    """Put one number in each of a constant number of lanes."""
    lanes = _LanesType(types.unliteral(scalar), count.literal_value)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_lanes(context, builder, arguments[0], scalar, lanes)

    return lanes(scalar, count), build


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Start loading an array's element into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _LanesType(array.dtype, 1))
        address, flag = builder.bitcast(address, cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        # For reading, to be kept close, as data.
        builder.call(function, [address, flag(0), flag(3), flag(1)])

    return types.void(array, start), build


@intrinsic
def marks_above(typing: Any, lanes: Any, bound: Any) -> Any:
    """A bit for each of up to 64 signed lanes, set where it exceeds the bound."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bounds = _as_lanes(context, builder, arguments[1], bound, lanes)
        marks = builder.icmp_signed(">", arguments[0], bounds)
        return builder.zext(builder.bitcast(marks, ir.IntType(lanes.count)), ir.IntType(64))

    return types.int64(lanes, bound), build


@intrinsic
def first_mark(typing: Any, marks: Any) -> Any:
    """The place of the lowest bit that is set."""
    return marks(marks), lambda _, builder, __, given: builder.cttz(given[0], cgutils.false_bit)


def _saturating_add(builder: Any, left: Any, right: Any) -> Any:
    name = f"llvm.sadd.sat.v{left.type.count}{left.type.element}"
    kind = ir.FunctionType(left.type, [left.type, left.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [left, right])


def _lowering(instruction: _Instruction) -> Callable[..., Any]:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = signature.args
        other = _as_lanes(context, builder, arguments[1], right, left)
        return instruction(builder, arguments[0], other)

    return build


def _lanewise(instruction: _Instruction) -> Any:
    return intrinsic(lambda typing, left, right: (left(left, right), _lowering(instruction)))


def _bind(symbol: Any, instruction: _Instruction) -> None:
    # An overload would compile a function for each pair of types.
    type_callable(symbol)(lambda _: lambda left, right: left if type(left) is _LanesType else None)
    lower_builtin(symbol, _LanesType, types.Any)(_lowering(instruction))


for _symbol, _instruction in {
    operator.add: ir.IRBuilder.add,
    operator.sub: ir.IRBuilder.sub,
    operator.and_: ir.IRBuilder.and_,
    operator.or_: ir.IRBuilder.or_,
    operator.xor: ir.IRBuilder.xor,
    operator.lshift: ir.IRBuilder.shl,
    operator.rshift: ir.IRBuilder.lshr,
}.items():
    _bind(_symbol, _instruction)

# These read their lanes as signed.
saturating_add = _lanewise(_saturating_add)
maximum = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed(">", a, b), a, b))
minimum = _lanewise(lambda builder, a, b: builder.select(builder.icmp_signed("<", a, b), a, b))
