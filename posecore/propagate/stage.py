"""A span's frames as small crops that move with the body, and the optical flow between them.

Points on a stage are in stage pixels: the full frame, scaled so that the torso has a fixed size.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

TORSO = 48.0
"""The torso's size in stage pixels."""
MARGIN = 0.7 * TORSO
LARGEST_CROP = 9 * TORSO


@njit(cache=True, nogil=True, fastmath=True)
def sample(maps: np.ndarray, origins: np.ndarray, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Bilinear values of (frames, height, width, channels) maps at (rows, n, 2) points; row i is on `frames[i]`."""
    _, height, width, channels = maps.shape
    values = np.empty((points.shape[0], points.shape[1], channels), np.float32)
    for row, frame in enumerate(frames):
        for n in range(points.shape[1]):
            x = min(max(points[row, n, 0] - origins[frame, 0], 0), width - 1.001)
            y = min(max(points[row, n, 1] - origins[frame, 1], 0), height - 1.001)
            left, top = int(x), int(y)
            u, v = x - left, y - top
            for c in range(channels):
                upper = (1 - u) * maps[frame, top, left, c] + u * maps[frame, top, left + 1, c]
                lower = (1 - u) * maps[frame, top + 1, left, c] + u * maps[frame, top + 1, left + 1, c]
                values[row, n, c] = (1 - v) * upper + v * lower
    return values


@dataclass(frozen=True)
class Stage:
    origins: np.ndarray
    """(frames, 2) where each crop's first pixel is."""
    colour: np.ndarray
    """(frames, height, width, 3) uint8."""
    grey: np.ndarray
    ahead: np.ndarray
    """(frames, height, width, 2) flow from each crop to the next; zero on the last."""
    back: np.ndarray
    """Flow from each crop to the one before; zero on the first."""

    def carry(self, frames: np.ndarray, points: np.ndarray, step: int) -> np.ndarray:
        """Where the flow takes (rows, n, 2) points on `frames`, one frame ahead (1) or back (-1)."""
        shift = self.origins[np.clip(frames + step, 0, len(self.origins) - 1)] - self.origins[frames]
        flow = sample(self.ahead if step > 0 else self.back, self.origins, frames, points)
        return np.asarray(points + flow + shift[:, None])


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


def _flow_finder() -> cv2.DISOpticalFlow:
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return finder


def build_stage(images: Iterable[np.ndarray], expected: np.ndarray, scale: float, steer: bool) -> Stage:
    """Crop around the (frames, joints, 2) `expected` points. With `steer`, follow the first frame's points instead."""
    low, high = expected.min(axis=1), expected.max(axis=1)
    size = (np.minimum((high - low).max(axis=0) + 2 * MARGIN, LARGEST_CROP) // 8 * 8 + 8).astype(int)
    shape = (len(expected), size[1], size[0])
    stage = Stage(
        ((low + high - size) / 2).astype(np.float32),
        np.empty((*shape, 3), np.uint8),
        np.empty(shape, np.uint8),
        np.zeros((*shape, 2), np.float32),
        np.zeros((*shape, 2), np.float32),
    )
    finder, points, speed = _flow_finder(), expected[:1].astype(np.float32), np.zeros(2)
    for frame, image in enumerate(images):
        if steer and frame:
            stage.origins[frame] = np.median(points[0] - expected[0], axis=0) + speed + stage.origins[0]
        stage.colour[frame] = _crop(image, stage.origins[frame], size, scale)
        stage.grey[frame] = cv2.cvtColor(stage.colour[frame], cv2.COLOR_RGB2GRAY)
        if frame:
            stage.ahead[frame - 1] = finder.calc(stage.grey[frame - 1], stage.grey[frame], None)  # type: ignore[call-overload]
            stage.back[frame] = finder.calc(stage.grey[frame], stage.grey[frame - 1], None)  # type: ignore[call-overload]
        if steer and frame:
            moved = stage.carry(np.array([frame - 1]), points, 1)
            points, speed = moved, np.median((moved - points)[0], axis=0)
    return stage
