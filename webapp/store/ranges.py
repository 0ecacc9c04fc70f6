"""Sets of frames, as sorted lists of [first, last] with both ends included."""

from bisect import bisect_left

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
    left: Ranges = []
    for first, last in a:
        cut = bisect_left(b, first, key=lambda piece: piece[1])
        while cut < len(b) and b[cut][0] <= last:
            if first < b[cut][0]:
                left.append([first, b[cut][0] - 1])
            first, cut = b[cut][1] + 1, cut + 1
        if first <= last:
            left.append([first, last])
    return left


def common(a: Ranges, b: Ranges) -> Ranges:
    return without(a, without(a, b))


def mask(ranges: Ranges, frames: range) -> np.ndarray:
    """For each of `frames`, whether it is in the set."""
    inside = np.zeros(len(frames), bool)
    for first, last in ranges:
        inside[max(first - frames.start, 0) : max(last + 1 - frames.start, 0)] = True
    return inside


def where(inside: np.ndarray) -> Ranges:
    """The set of the places that are true."""
    edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
    return [[first, stop - 1] for first, stop in edges.tolist()]
