"""The best placement of each mode's chain of parts, by dynamic programming towards the shoulder."""

import numpy as np
from numba import njit

from posecore.detect.modec.body import SHOULDER
from posecore.features.distance import distance_transform, workspace

_LINKS = np.array([(6, 5, 5, 1), (5, 4, 4, 1), (4, 3, 3, 1), (3, 2, 2, 1), (0, 1, 0, -1), (1, 2, 1, -1)])
"""From both ends inwards: a part, its neighbour nearer the shoulder, their spring, and the sign of its offset."""


@njit(cache=True, nogil=True, fastmath=True)
def best_chains(
    responses: np.ndarray, extra: np.ndarray, springs: np.ndarray, offsets: np.ndarray, window: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(modes,) scores and (modes, 7, 2) places, for responses of (modes, 7, rows, columns).

    `extra` (7, rows, columns) is added to every mode's. The shoulder stays in `window`: left, top, right and bottom.
    """
    modes, parts, rows, columns = responses.shape
    space, spread = workspace(rows, columns), np.zeros(rows * columns, np.float32)
    scores, added = np.zeros((parts, rows * columns), np.float32), extra.reshape(parts, -1)
    spring, anchor, reach = np.zeros(4, np.float32), np.zeros(2, np.int64), np.zeros(parts, np.int64)
    totals, places = np.zeros(modes), np.zeros((modes, parts, 2), np.int64)
    for mode in range(modes):
        own, at = responses[mode].reshape(parts, -1), places[mode]
        for part in range(parts):
            for i in range(rows * columns):
                scores[part, i] = own[part, i] + added[part, i]
        for link in range(len(_LINKS)):
            part, inner, edge, sign = _LINKS[link, 0], _LINKS[link, 1], _LINKS[link, 2], _LINKS[link, 3]
            for axis in range(2):
                spring[2 * axis], anchor[axis] = springs[mode, edge, axis], sign * offsets[mode, edge, axis]
            reach[part] = distance_transform(scores[part], columns, spring, anchor, space, spread)
            for i in range(rows * columns):
                scores[inner, i] += spread[i]
        totals[mode] = _best_place(
            scores[SHOULDER], columns, (window[0], window[1], window[2], window[3]), (0, 0), (0.0, 0.0), at[SHOULDER]
        )
        for link in range(len(_LINKS) - 1, -1, -1):
            part, inner, edge, sign = _LINKS[link, 0], _LINKS[link, 1], _LINKS[link, 2], _LINKS[link, 3]
            x, y, far = at[inner, 0], at[inner, 1], reach[part]
            rest = x + sign * offsets[mode, edge, 0], y + sign * offsets[mode, edge, 1]
            stiffness = np.float64(springs[mode, edge, 0]), np.float64(springs[mode, edge, 1])
            _best_place(scores[part], columns, (x - far, y - far, x + far, y + far), rest, stiffness, at[part])
    return totals, places


@njit(cache=True, nogil=True, fastmath=True)
def _best_place(
    scores: np.ndarray,
    columns: int,
    window: tuple[int, int, int, int],
    rest: tuple[int, int],
    stiffness: tuple[float, float],
    place: np.ndarray,
) -> float:
    best = -1e38
    for y in range(max(window[1], 0), min(window[3] + 1, len(scores) // columns)):
        for x in range(max(window[0], 0), min(window[2] + 1, columns)):
            value = scores[y * columns + x] - stiffness[0] * (x - rest[0]) ** 2 - stiffness[1] * (y - rest[1]) ** 2
            if value > best:
                best, place[0], place[1] = value, x, y
    return best
