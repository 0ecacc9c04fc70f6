"""The generalised distance transform: out[p] = max over q of map[q] - spring(p - q).

A convex spring is a sum of ever dearer one-cell steps, so the transform is a series of sweeps in which each cell may
take a neighbour's value less that step's price. It is exact once a sweep changes nothing. Unlike the usual lower
envelope of parabolas, a sweep has no branches and runs on whole vectors.
"""

import numpy as np
from numba import njit

NEVER = np.float32(-1e30)
"""The score of a place that must not be chosen."""

_VECTOR = 64  # sweeps run over a multiple of this, so that no scalar tail is left
_U = np.uint64


@njit(cache=True, nogil=True)
def workspace(rows: int, columns: int) -> np.ndarray:
    """Scratch space for maps of one size: two flat maps with a row of margin, then the two kinds of barrier."""
    space = np.zeros((4, -(-rows * columns // _VECTOR) * _VECTOR + 2 * columns), np.float32)
    for at in range(space.shape[1]):
        space[0, at] = space[1, at] = NEVER
    for at in range(0, space.shape[1], columns):
        space[2, at] = NEVER  # a step along x must not wrap round to another row
    return space


@njit(cache=True, nogil=True, inline="always")
def spring_cost(square: float, linear: float, stretch: int) -> float:
    return (square * stretch + linear) * stretch


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    source: np.ndarray, out: np.ndarray, barrier: np.ndarray, margin: int, step: int, back: float, on: float
) -> bool:
    changed = False
    for i in range(len(out) - 2 * margin):
        at = _U(i + margin)
        before = source[at - _U(step)] + barrier[at] - back
        after = source[at + _U(step)] + barrier[at + _U(1)] - on
        best = before if before > after else after
        changed |= best > source[at]
        out[at] = best if best > source[at] else source[at]
    return changed


@njit(cache=True, nogil=True, fastmath=True)
def distance_transform(
    scores: np.ndarray, columns: int, spring: np.ndarray, anchor: np.ndarray, space: np.ndarray, out: np.ndarray
) -> int:
    """Transform a flat map into `out`, and return the furthest that any best q lies from its p along an axis.

    `spring` is (x square, x linear, y square, y linear), with positive squares; its stretch is p + anchor - q.
    """
    source, target = space[0], space[1]
    for i in range(len(scores)):
        source[_U(i + columns)] = scores[i]
    for i in range(len(scores) + columns, len(source)):
        source[i] = NEVER
    reach, rest = 0, np.float32(0)
    for axis in range(2):
        square, linear, offset = spring[2 * axis], spring[2 * axis + 1], anchor[axis]
        step, barrier = (1, space[2]) if axis == 0 else (columns, space[3])
        rest += np.float32(spring_cost(square, linear, offset))
        for k in range(columns if axis == 0 else len(scores) // columns):
            back = spring_cost(square, linear, offset + k + 1) - spring_cost(square, linear, offset + k)
            on = spring_cost(square, linear, offset - k - 1) - spring_cost(square, linear, offset - k)
            if not _sweep(source, target, barrier, columns, step, np.float32(back), np.float32(on)):
                break
            source, target, reach = target, source, max(reach, k + 1)
    for i in range(len(scores)):
        out[i] = source[_U(i + columns)] - rest
    return reach
