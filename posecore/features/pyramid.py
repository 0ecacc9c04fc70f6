"""The image pyramid of Yang and Ramanan's models: area averaging within an octave, binomial halving between them."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numba import njit

LEVELS_PER_OCTAVE = 10


def level_count(image: np.ndarray, least_side: int) -> int:
    """How many levels are at least `least_side` pixels on their shorter side."""
    return max(0, 1 + math.floor(LEVELS_PER_OCTAVE * math.log2(min(image.shape[:2]) / least_side)))


def level_scale(level: float) -> float:
    """Pixels of the image per pixel of a level, the first being level 0."""
    return 2 ** (level / LEVELS_PER_OCTAVE)


def octaves(image: np.ndarray, first: int, levels: int) -> Iterator[tuple[int, np.ndarray]]:
    """(level, float32 picture) for level `first`, which is in the top octave, and each octave below it."""
    picture = shrink(image, 1 / level_scale(first))
    for level in range(first, levels, LEVELS_PER_OCTAVE):
        yield level, picture
        picture = halve(picture)


def shrink(image: np.ndarray, factor: float) -> np.ndarray:
    """Area-average by a factor of at most 1, without rounding pixel values."""
    height, width = (int(side * factor + 0.5) for side in image.shape[:2])
    return cv2.resize(image.astype(np.float32, copy=False), (width, height), interpolation=cv2.INTER_AREA)


def halve(image: np.ndarray) -> np.ndarray:
    """Blur with (1, 4, 6, 4, 1) / 16 and keep every second pixel of a float32 image."""
    for _ in range(2):
        rows = _halve_rows(image.reshape(len(image), -1))
        image = cv2.transpose(rows.reshape(len(rows), -1, 3))
    return image


@njit(cache=True, nogil=True)
def _halve_rows(rows: np.ndarray) -> np.ndarray:
    count = (len(rows) + 1) // 2
    out = np.zeros((count, rows.shape[1]), np.float32)
    for y in range(count):
        # The reference folds its last taps in its own way, which cv2.pyrDown's borders cannot match.
        last = 2 * y if y == count - 1 else len(rows) - 2
        a, b, c = rows[max(2 * y - 2, 0)], rows[max(2 * y - 1, 0)], rows[2 * y]
        d, e = rows[min(2 * y + 1, last)], rows[min(2 * y + 2, last)]
        for x in range(rows.shape[1]):
            out[y, x] = (a[x] + e[x] + np.float32(4) * (b[x] + d[x]) + np.float32(6) * c[x]) / np.float32(16)
    return out
