"""Sets of frames, as sorted lists of [first, last] with both ends included."""

import numpy as np

Ranges = list[list[int]]


def union(a: Ranges, b: Ranges) -> Ranges:
    merged: Ranges = []
    for first, last in sorted([*a, *b]):
        if merged and first <= merged[-1][1] + 1:
            merged[-1][1] = max(merged[-1][1], last)
        else:
            merged.append([first, last])
    return merged


def without(a: Ranges, b: Ranges) -> Ranges:
    for low, high in b:
        pieces = (piece for first, last in a for piece in ([first, min(last, low - 1)], [max(first, high + 1), last]))
        a = [piece for piece in pieces if piece[0] <= piece[1]]
    return a


def common(a: Ranges, b: Ranges) -> Ranges:
    return without(a, without(a, b))


def mask(ranges: Ranges, frames: range) -> np.ndarray:
    """For each of `frames`, whether it is in the set."""
    inside = np.zeros(len(frames), bool)
    for first, last in ranges:
        inside[max(first - frames.start, 0) : max(last + 1 - frames.start, 0)] = True
    return inside
