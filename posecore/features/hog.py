"""Felzenszwalb's histograms of oriented gradients, as Yang and Ramanan's models expect them."""

from functools import cache

import cv2
import numpy as np
from numba import njit

CHANNELS = 32
OUTSIDE = 31
"""The channel that is 1 in cells beyond the picture and 0 within it."""
UNSIGNED = slice(18, 27)
_MIRRORED = np.r_[(9 - np.arange(18)) % 18, 18 + (9 - np.arange(9)) % 9, 29, 30, 27, 28, OUTSIDE]

# The reference rounds its unit vectors to 4 decimals. As whole numbers they keep ties exact in float32.
_ANGLES = np.radians(20 * np.arange(9))
_COS = np.round(1e4 * np.cos(_ANGLES)).astype(np.float32)
_SIN = np.round(1e4 * np.sin(_ANGLES)).astype(np.float32)
_F = np.float32
_U = np.uint64  # unsigned indices spare Numba the test for negative ones, which stops vectorising


def hog(image: np.ndarray, cell: int, padding: int = 0) -> np.ndarray:
    """(rows, columns, 32) float32 features of an RGB image in 0..255, with `padding` outside cells all round.

    Channels are 18 signed orientations, 9 unsigned, 4 of texture and `OUTSIDE`. The outer ring of cells is dropped, so
    cell (0, 0) of an unpadded map starts at pixel (`cell`, `cell`).
    """
    rows, columns = (int(side / cell + 0.5) for side in image.shape[:2])
    features = np.zeros((max(rows - 2, 0) + 2 * padding, max(columns - 2, 0) + 2 * padding, CHANNELS), np.float32)
    features[..., OUTSIDE] = 1
    if min(rows, columns) > 2:
        pixels = np.ascontiguousarray(image, np.float32).reshape(len(image), -1)
        _normalise(_histograms(pixels, cell, rows, columns), features, padding)
    return features


@cache
def typical_cells() -> np.ndarray:
    """(cells, 32) that vary together as in real pictures: of blocks and blurs of all sizes, and of the outside."""
    random, sides = np.random.default_rng(0), (5, 9, 17, 40, 80)
    layers = [
        cv2.resize(random.random((n, n, 3)), (160, 160), interpolation=cv2.INTER_NEAREST if n < 20 else cv2.INTER_CUBIC)
        for n in sides
    ]
    return hog(np.tensordot(200 / np.power(sides, 0.7), layers, 1), 4, padding=2).reshape(-1, CHANNELS)


def mirrored(features: np.ndarray) -> np.ndarray:
    """The features of the picture's mirror image, but for exactly vertical gradients, which lean one way in both."""
    return features[:, ::-1].take(_MIRRORED, axis=2)


@njit(cache=True, nogil=True, error_model="numpy")
def _gradients(pixels: np.ndarray, y: int, magnitude: np.ndarray, orientation: np.ndarray) -> None:
    """The gradient of each inner pixel of row y, from its strongest colour channel."""
    above, row, below = pixels[y - 1], pixels[y], pixels[y + 1]
    for x in range(len(magnitude)):
        dx, dy, strongest = _F(0), _F(0), _F(0)
        for channel in range(3):
            at = _U(3 * x + channel)
            across, down = row[at + _U(6)] - row[at], below[at + _U(3)] - above[at + _U(3)]
            energy = across * across + down * down
            stronger = energy > strongest
            dx, dy = across if stronger else dx, down if stronger else dy
            strongest = energy if stronger else strongest
        best, best_bin = _F(0), _F(0)
        for angle in range(9):
            dot = _COS[angle] * dx + _SIN[angle] * dy
            signed_bin = _F(angle) if dot > 0 else _F(angle + 9)
            better = abs(dot) > best
            best, best_bin = abs(dot) if better else best, signed_bin if better else best_bin
        magnitude[x], orientation[x] = np.sqrt(strongest), np.int32(best_bin)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _histograms(pixels: np.ndarray, cell: int, rows: int, columns: int) -> np.ndarray:
    """(rows + 2, (columns + 2) * 18) votes; the extra ring takes what spills over the edge."""
    height, inner = pixels.shape[0], pixels.shape[1] // 3 - 2
    votes = np.zeros((rows + 2, (columns + 2) * 18), np.float32)
    row_votes = np.zeros(votes.shape[1], np.float32)
    magnitude, orientation = np.zeros(inner, np.float32), np.zeros(inner, np.int32)
    voters = columns * cell - 2
    first_bin, right_share = np.zeros(voters, np.uint32), np.zeros(voters, np.float32)
    for x in range(voters):
        place = (x + 1.5) / cell + 0.5
        first_bin[x], right_share[x] = 18 * int(place), place - int(place)
    for y in range(1, rows * cell - 1):
        _gradients(pixels, min(y, height - 2), magnitude, orientation)
        for x in range(voters):
            source = _U(min(x, inner - 1))
            at, right = _U(first_bin[x] + orientation[source]), magnitude[source] * right_share[x]
            row_votes[at] += magnitude[source] - right
            row_votes[at + _U(18)] += right
        place = (y + 0.5) / cell + 0.5
        upper, lower, lower_share = votes[int(place)], votes[int(place) + 1], _F(place - int(place))
        for i in range(len(row_votes)):
            upper[i] += (_F(1) - lower_share) * row_votes[i]
            lower[i] += lower_share * row_votes[i]
            row_votes[i] = 0
    return votes


@njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _normalise(flat_votes: np.ndarray, features: np.ndarray, padding: int) -> None:
    rows, columns = flat_votes.shape[0] - 2, flat_votes.shape[1] // 18 - 2
    votes = flat_votes.reshape(rows + 2, columns + 2, 18)
    energy = np.zeros((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            total = _F(0)
            for angle in range(9):
                unsigned = votes[y + 1, x + 1, angle] + votes[y + 1, x + 1, angle + 9]
                total += unsigned * unsigned
            energy[y, x] = total
    gain = np.zeros((rows - 1, columns - 1), np.float32)
    for y in range(rows - 1):
        for x in range(columns - 1):
            block = energy[y, x] + energy[y, x + 1] + energy[y + 1, x] + energy[y + 1, x + 1]
            gain[y, x] = _F(1) / np.sqrt(block + _F(1e-4))
    clip, half, texture = _F(0.2), _F(0.5), _F(0.2357)
    for y in range(rows - 2):
        for x in range(columns - 2):
            own, out = votes[y + 2, x + 2], features[y + padding, x + padding]
            g1, g2, g3, g4 = gain[y + 1, x + 1], gain[y, x + 1], gain[y + 1, x], gain[y, x]
            t1 = t2 = t3 = t4 = _F(0)
            for angle in range(18):
                v = own[angle]
                h1, h2, h3, h4 = min(v * g1, clip), min(v * g2, clip), min(v * g3, clip), min(v * g4, clip)
                out[angle] = half * (h1 + h2 + h3 + h4)
                t1, t2, t3, t4 = t1 + h1, t2 + h2, t3 + h3, t4 + h4
            for angle in range(9):
                v = own[angle] + own[angle + 9]
                out[18 + angle] = half * (min(v * g1, clip) + min(v * g2, clip) + min(v * g3, clip) + min(v * g4, clip))
            out[27], out[28], out[29], out[30] = texture * t1, texture * t2, texture * t3, texture * t4
            out[OUTSIDE] = 0
