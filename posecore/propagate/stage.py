"""A span's frames as small crops that move with the body, and the optical flow between them.

Points on a stage are complex numbers, x + iy, in torsos: picture pixels divided by the torso's size.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from posecore.propagate.flow import CELL, block_flows
from posecore.propagate.pixels import shades

TORSO = 40.0
"""The torso's size in a crop's pixels."""
LARGEST_CROP = 9.0
"""In torsos."""


def as_points(xy: np.ndarray) -> np.ndarray:
    """(..., 2) coordinates as complex numbers."""
    return np.ascontiguousarray(xy, np.float32).view(np.complex64)[..., 0]


def as_xy(points: np.ndarray) -> np.ndarray:
    return np.stack([points.real, points.imag], axis=-1)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def flow_step(flows: np.ndarray, origins: np.ndarray, frame: int, step: int, point: complex) -> complex:
    """Where the flow takes a point, one frame ahead (1) or back (-1). It stays put at the stage's ends."""
    _, frames, height, width = flows.shape
    if not 0 <= frame + step < frames:
        return point
    x = min(max(((point.real - origins[frame].real) * TORSO + 0.5) / CELL - 0.5, 0.0), width - 1.001)
    y = min(max(((point.imag - origins[frame].imag) * TORSO + 0.5) / CELL - 0.5, 0.0), height - 1.001)
    way, left, top = (1 - step) // 2, int(x), int(y)
    u, v = x - left, y - top
    upper = (1 - u) * flows[way, frame, top, left] + u * flows[way, frame, top, left + 1]
    lower = (1 - u) * flows[way, frame, top + 1, left] + u * flows[way, frame, top + 1, left + 1]
    return point + ((1 - v) * upper + v * lower) * (1 / TORSO) + origins[frame + step] - origins[frame]


@njit(cache=True, nogil=True, fastmath=True)
def _carry(flows: np.ndarray, origins: np.ndarray, points: np.ndarray, start: np.ndarray, end: np.ndarray) -> None:
    for row in range(len(points)):
        step = 1 if end[row] > start[row] else -1
        for frame in range(start[row], end[row], step):
            for n in range(points.shape[1]):
                points[row, n] = flow_step(flows, origins, frame, step, points[row, n])


@dataclass(frozen=True)
class Crops:
    origins: np.ndarray
    """(frames,) where each crop's first pixel is."""
    colour: np.ndarray
    """(frames, height, width, 3) uint8."""


@dataclass(frozen=True)
class Stage:
    origins: np.ndarray
    grey: np.ndarray
    shaded: np.ndarray
    """(frames, height, width, 4) uint8."""
    flows: np.ndarray
    """(2, frames, rows, columns) in crop pixels: from each crop to the next, and to the one before."""

    @classmethod
    def of(cls, crops: Crops) -> "Stage":
        grey = np.array([_grey(image) for image in crops.colour])
        shaded = np.array([shades(image) for image in crops.colour])
        return cls(crops.origins, grey, shaded, block_flows(shaded))

    def carry(self, points: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Follow the flow from frames `start` to frames `end`, which match the points' leading axes."""
        start, end = np.broadcast_arrays(start, end)
        moved = np.array(points, np.complex64, order="C")
        _carry(self.flows, self.origins, moved.reshape(start.size, -1), start.flatten(), end.flatten())
        return moved


def _crop(image: np.ndarray, origin: np.ndarray, size: np.ndarray, scale: float) -> np.ndarray:
    """The part of the scaled picture that starts at `origin`, with the picture's edge repeated beyond it."""
    limit = np.array(image.shape[1::-1])
    low = np.clip(np.floor(origin / scale) - 2, 0, limit - 1).astype(int)
    high = np.clip(np.ceil((origin + size) / scale) + 2, low + 1, limit).astype(int)
    part, corner, step = image[low[1] : high[1], low[0] : high[0]], low.astype(float), 1.0
    while step * scale < 0.6 and min(part.shape[:2]) > 1:  # halve first, as warping alone would alias
        even = part[: len(part) // 2 * 2, : part.shape[1] // 2 * 2]
        part = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        corner, step = corner + step / 2, step * 2
    matrix = np.c_[np.eye(2) * step * scale, corner * scale - origin]
    return cv2.warpAffine(part, matrix, (int(size[0]), int(size[1])), borderMode=cv2.BORDER_REPLICATE)


def _grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def lucas_kanade(first: np.ndarray, second: np.ndarray, points: np.ndarray, window: int) -> np.ndarray:
    """Where points of one grey crop are in another, each measured from its crop's origin. Lost ones stay put."""
    inside = as_xy(points * TORSO).astype(np.float32)
    found, ok, _ = cv2.calcOpticalFlowPyrLK(
        first, second, inside, inside.copy(), winSize=(window, window), maxLevel=2, criteria=(3, 10, 0.03)
    )
    return np.asarray(as_points(np.where(ok, found, inside)) / TORSO)


def cut_crops(images: Iterable[np.ndarray], expected: np.ndarray, torso: float, steer: bool) -> Crops:
    """Crop around the (frames, joints) `expected` points. With `steer`, go where the first frame's points go."""
    low, high = as_xy(expected).min(axis=1), as_xy(expected).max(axis=1)
    travel = expected[-1] - expected[0]
    margin = 1.0 if steer else min(0.6 + 0.6 * np.abs(travel - travel.mean()).max(), 1.3)  # fast limbs swing wide
    extent = (high - low)[0] if steer else (high - low).max(axis=0)
    size = (np.minimum(extent + 2 * margin, LARGEST_CROP) * TORSO // 8 * 8 + 8).astype(int)
    origins = as_points((low + high - size / TORSO) / 2)
    colour = np.empty((len(expected), size[1], size[0], 3), np.uint8)
    points, speed = expected[0], 0j
    for frame, image in enumerate(images):
        if steer and frame:
            origins[frame] = origins[0] + middle(points - expected[0]) + speed
        colour[frame] = _crop(image, as_xy(origins[frame]) * TORSO, size, TORSO / torso)
        if steer and frame:
            inside = lucas_kanade(_grey(colour[frame - 1]), _grey(colour[frame]), points - origins[frame - 1], 13)
            points, speed = inside + origins[frame], complex(middle(inside + origins[frame] - points))
    return Crops(origins, colour)


def middle(points: np.ndarray) -> np.ndarray:
    """The median of x and of y along the last axis."""
    return np.asarray(np.median(points.real, axis=-1) + 1j * np.median(points.imag, axis=-1))
