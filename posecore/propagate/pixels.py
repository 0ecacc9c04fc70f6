"""Pixels of four bytes, and the differences between blocks of them."""

import cv2
import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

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


def strips(image: np.ndarray) -> np.ndarray:
    """(columns, rows, 32) of an image of four bytes a pixel with its edge repeated: the 8 pixels that start at each.

    An 8x8 block is then one run of bytes, which is long enough for Numba to vectorise.
    """
    padded = packed(cv2.copyMakeBorder(image, PAD, PAD, PAD, PAD + _SIDE - 1, cv2.BORDER_REPLICATE))
    runs = sliding_window_view(padded, _SIDE, axis=1).view(f"V{4 * _SIDE}")
    return np.ascontiguousarray(runs.transpose(1, 0, 2)).view(np.uint8)


@njit(cache=True, nogil=True, forceinline=True)
def block_difference(first: np.ndarray, x: int, y: int, second: np.ndarray, other_x: int, other_y: int) -> int:
    """The difference of the 8x8 blocks around two pixels, in the strips of images of one size.

    The first must lie inside. Unsigned indices and a 16-bit sum, which just holds it, keep the loop in vectors.
    """
    width, height, _ = first.shape
    shift = PAD - _SIDE // 2
    left, top = min(max(other_x + shift, 0), width - _SIDE), min(max(other_y + shift, 0), height - _SIDE)
    at, to = np.uint64(4 * _SIDE * ((x + shift) * height + y + shift)), np.uint64(4 * _SIDE * (left * height + top))
    total = np.uint16(0)
    for i in range(4 * _SIDE * _SIDE):
        a, b = first.flat[at + np.uint64(i)], second.flat[to + np.uint64(i)]
        total = np.uint16(total + np.uint8(max(a, b) - min(a, b)))
    return np.int64(total).item()
