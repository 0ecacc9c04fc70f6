"""Pixels packed four bytes to an integer, and their differences by the processor's vector instructions."""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

PAD = 8
"""The border of a padded image, in pixels."""
_SIDE = 8
_SHADES = np.array([[0.3, 0.59, 0.11, 0], [1.25, -1.05, -0.2, 128], [-0.42, -0.83, 1.25, 128]])


def shades(image: np.ndarray) -> np.ndarray:
    """Four bytes a pixel: brightness; two colour differences, stretched as they tell limbs apart; and fine detail."""
    colours = cv2.transform(cv2.GaussianBlur(image, (3, 3), 0.7), _SHADES)
    brightness = cv2.extractChannel(colours, 0)
    return cv2.merge([colours, cv2.addWeighted(brightness, 1, cv2.blur(brightness, (7, 7)), -1, 128)])


def packed(pixels: np.ndarray) -> np.ndarray:
    """(..., 4) uint8 as (...) int32."""
    return pixels.view(np.int32)[..., 0]


def padded(image: np.ndarray) -> np.ndarray:
    """An image of four bytes a pixel, packed, with its edge repeated `PAD` times."""
    return packed(cv2.copyMakeBorder(image, PAD, PAD, PAD, PAD, cv2.BORDER_REPLICATE))


@intrinsic
def _square_difference(_: Any, first: Any, at: Any, second: Any, to: Any, width: Any) -> Any:
    """In a kernel: the summed absolute difference of the bytes of two squares of packed pixels. Bounds are unchecked.

    `at` and `to` are the flat places of the squares' first pixels in contiguous images of that `width`.
    Numba does not vectorise loops this short, and LLVM compiles this form to an instruction a row.
    """
    count, whole = 4 * _SIDE, ir.IntType(32)
    row, wide = ir.VectorType(ir.IntType(8), count), ir.VectorType(whole, count)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def call(name: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [argument.type for argument in arguments])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{count}i32"), arguments)

        def load(image: int, y: int) -> Any:
            data = context.make_array(signature.args[image])(context, builder, values[image]).data
            place = builder.add(values[image + 1], builder.mul(values[4], values[4].type(y)))
            pointer = builder.bitcast(builder.gep(data, [place]), row.as_pointer())
            return builder.zext(builder.load(pointer, align=1), wide)

        total = wide(None)
        for y in range(_SIDE):
            gaps = call("llvm.abs", wide, builder.sub(load(0, y), load(2, y)), cgutils.false_bit)
            total = builder.add(total, gaps)
        return call("llvm.vector.reduce.add", whole, total)

    return types.int32(first, types.intp, second, types.intp, types.intp), generate


@njit(cache=True, nogil=True, forceinline=True)
def block_difference(first: np.ndarray, x: int, y: int, second: np.ndarray, other_x: int, other_y: int) -> int:
    """The difference of the 8x8 blocks around two pixels, in padded images of one size. The first must lie inside."""
    height, width = first.shape
    shift = PAD - _SIDE // 2
    left, top = min(max(other_x + shift, 0), width - _SIDE), min(max(other_y + shift, 0), height - _SIDE)
    return _square_difference(first, (y + shift) * width + x + shift, second, top * width + left, width)
