"""Eight bases at a time, as one integer."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from q2_its2vec.core.compiled import inlined
from q2_its2vec.core.lanes import intrinsic

BASES = 0x0F0F0F0F0F0F0F0F
_WORD = ir.IntType(64)


@intrinsic
def word_at(typing: Any, array: Any, start: Any) -> Any:
    """The eight bytes from a place in a contiguous array, the first of them lowest."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), _WORD.as_pointer())
        return builder.load(address, align=1)

    return types.int64(array, types.int64), build


@intrinsic
def mirrored(typing: Any, word: Any) -> Any:
    """The bits in reverse order, which reverses and complements bases of one bit each."""
    return types.int64(types.int64), lambda _, builder, __, words: builder.bitreverse(words[0])


@intrinsic
def _lowest_bit(typing: Any, word: Any) -> Any:
    defined_at_zero = ir.IntType(1)(0)
    return (
        types.int64(types.int64),
        lambda _, builder, __, words: builder.cttz(words[0], defined_at_zero),
    )


@inlined
def leading_matches(one: int, other: int) -> int:
    """How many of two words' bases match before the first that does not. N matches any."""
    return int(_lowest_bit(~((one & other & BASES) + BASES) & 0x1010101010101010) >> 3)


@inlined
def scrambled(word: int) -> int:
    """A hash of a word; its high bits are the best."""
    return int(np.int64(word ^ (word >> 29)) * -0x61C8864680B583EB)
