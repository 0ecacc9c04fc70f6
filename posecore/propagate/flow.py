"""Dense optical flow by matching blocks of colour pixels, from coarse to fine."""

from itertools import pairwise

import cv2
import numpy as np
from numba import njit

from posecore.propagate.pixels import PAD, block_difference, strips

CELL = 4
"""Pixels between the flow's samples. Each is the motion of the block of 8x8 pixels around its cell."""
_REACHES = (0, 8, 6)
"""On each level, finest first: how many pixels around a block are searched if no neighbour's move fits it."""
_POOR = 600
"""The difference above which a move does not fit."""
_STIFFNESS, _TEAR = 50, 6
"""What a block pays a pixel for moving unlike a neighbour, and for at most how many pixels."""
_PASSES = 3

_Match = tuple[int, int, int, int]
"""Total cost, difference, and the move across and down."""
_NO_MATCH = (2**30, 0, 0, 0)
_Moves = tuple[tuple[int, int], ...]


@njit(cache=True, nogil=True, forceinline=True)
def _difference(first: np.ndarray, second: np.ndarray, row: int, column: int, u: int, v: int) -> int:
    x, y = CELL * column + CELL // 2, CELL * row + CELL // 2
    return block_difference(first, x, y, second, x + u, y + v)


@njit(cache=True, nogil=True, forceinline=True)
def _around(moves: np.ndarray, row: int, column: int) -> _Moves:
    """The moves of the four neighbouring blocks."""
    above, below = max(row - 1, 0), min(row + 1, moves.shape[0] - 1)
    left, right = max(column - 1, 0), min(column + 1, moves.shape[1] - 1)
    return (
        (moves[above, column, 0], moves[above, column, 1]),
        (moves[below, column, 0], moves[below, column, 1]),
        (moves[row, left, 0], moves[row, left, 1]),
        (moves[row, right, 0], moves[row, right, 1]),
    )


@njit(cache=True, nogil=True, forceinline=True)
def _better(best: _Match, difference: int, u: int, v: int, around: _Moves) -> _Match:
    if difference >= best[0]:
        return best
    cost = difference
    for n in range(4):
        cost += _STIFFNESS * min(abs(u - around[n][0]) + abs(v - around[n][1]), _TEAR)
    return (cost, difference, u, v) if cost < best[0] else best


@njit(cache=True, nogil=True)
def _improve(first: np.ndarray, second: np.ndarray, moves: np.ndarray, reach: int, backwards: bool) -> None:
    """One pass over (rows, columns, 2) whole-pixel moves: try the neighbours', then all in reach, then a nudge."""
    rows, columns, _ = moves.shape
    for down in range(rows):
        for across in range(columns):
            row, column = (rows - 1 - down, columns - 1 - across) if backwards else (down, across)
            u, v, around = moves[row, column, 0], moves[row, column, 1], _around(moves, row, column)
            best = _better(_NO_MATCH, _difference(first, second, row, column, u, v), u, v, around)
            for u, v in around:
                if u != best[2] or v != best[3]:
                    best = _better(best, _difference(first, second, row, column, u, v), u, v, around)
            if reach and best[1] > _POOR:
                for v in range(-reach, reach + 1):
                    for u in range(-reach + v % 2, reach + 1, 2):
                        best = _better(best, _difference(first, second, row, column, u, v), u, v, around)
            _, _, x, y = best
            for u, v in (x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1):
                best = _better(best, _difference(first, second, row, column, u, v), u, v, around)
            moves[row, column, 0], moves[row, column, 1] = best[2], best[3]


@njit(cache=True, nogil=True, fastmath=True)
def _match(first: np.ndarray, second: np.ndarray, coarser: np.ndarray, reach: int) -> np.ndarray:
    """One level's flow, from that of the level of half its size."""
    rows, columns = (first.shape[1] - 2 * PAD) // CELL, (first.shape[0] - 2 * PAD) // CELL
    moves = np.empty((rows, columns, 2), np.int64)
    for row, column in np.ndindex(rows, columns):
        seed = 2 * coarser[min(row // 2, coarser.shape[0] - 1), min(column // 2, coarser.shape[1] - 1)]
        moves[row, column, 0], moves[row, column, 1] = round(seed.real), round(seed.imag)
    for n in range(_PASSES):
        _improve(first, second, moves, 0 if n else reach, n % 2 == 1)
    flow, squares = np.empty((rows, columns), np.complex64), np.empty((3, 3))
    for row, column in np.ndindex(rows, columns):
        u, v = moves[row, column, 0], moves[row, column, 1]
        for y in range(3):
            for x in range(3):
                squares[y, x] = _difference(first, second, row, column, u + x - 1, v + y - 1) ** 2
        flow[row, column] = complex(u, v) + _lowest_point(squares)
    return flow


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _lowest_point(squares: np.ndarray) -> complex:
    """Where a bowl through 3x3 squared differences is lowest, from their middle. It stays put along an edge."""
    left, right, above, below = squares[1, 0], squares[1, 2], squares[0, 1], squares[2, 1]
    xx, yy = max(left + right - 2 * squares[1, 1], 0), max(above + below - 2 * squares[1, 1], 0)
    limit, damping = np.sqrt(xx * yy), 0.02 * (xx + yy) + 1000
    xy = min(max((squares[0, 0] + squares[2, 2] - squares[0, 2] - squares[2, 0]) / 4, -limit), limit)
    xx, yy = xx + damping, yy + damping
    across, down, scale = left - right, above - below, 0.5 / (xx * yy - xy * xy)
    x, y = (yy * across - xy * down) * scale, (xx * down - xy * across) * scale
    return complex(min(max(x, -1), 1), min(max(y, -1), 1))


def block_flows(images: np.ndarray) -> np.ndarray:
    """(2, frames, rows, columns) complex moves in pixels, from each image to the next and to the one before.

    `images` is (frames, height, width, 4) uint8, at least 16 pixels each way.
    """
    frames, height, width, _ = images.shape
    if min(height, width) < CELL * 2 ** (len(_REACHES) - 1):
        raise ValueError(f"Images of {width}x{height} pixels are too small for the flow")
    flows = np.zeros((2, frames, height // CELL, width // CELL), np.complex64)
    for frame, pyramids in enumerate(pairwise(map(_pyramid, images))):
        for way in range(2):
            flow = np.zeros((1, 1), np.complex64)
            for level in reversed(range(len(_REACHES))):
                flow = _match(pyramids[way][level], pyramids[1 - way][level], flow, _REACHES[level])
            flows[way, frame + way] = flow
    return flows


def _pyramid(image: np.ndarray) -> list[np.ndarray]:
    levels = [image]
    while len(levels) < len(_REACHES):
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return [strips(level) for level in levels]
