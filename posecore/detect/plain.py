"""A whole `Detector` from one function, for packages that add their own."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from posecore.detect.base import Sighting, same_pose, whole_box
from posecore.detect.parts import blended, spanning_parts
from posecore.errors import InputError
from posecore.features.view import View
from posecore.skeleton import Skeleton

_PARTS_A_POSE = 7
_MARGIN = 3
"""Part sizes around the expected pose that the function is shown."""
_NOTHING = -2.0


class PlainDetector:
    """`find(image)` gives (people, joints, 3): x, y and the chance that the joint is right, with their own sides.

    It gets RGB pictures, whole or cropped. A joint that it cannot place is NaN.
    """

    threshold = 0.0

    def __init__(self, joints: Skeleton, find: Callable[[np.ndarray], ArrayLike]) -> None:
        self.joints, self._find = joints, find
        self.skeleton, self._weights = spanning_parts(joints, np.zeros((1, len(joints), 2)))

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        return self._within(image, whole_box(image))[:people]

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        return self._within(image, box)[:people] or [self._nobody(box)]

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        found = self._within(image, expected.box + _MARGIN * expected.part_size * np.array([-1, -1, 1, 1]))
        free = [one for one in found if same_pose(one, expected) or not any(same_pose(one, o) for o in others)]
        unseen = replace(expected, chances=0 * expected.chances, score=_NOTHING)
        return min(free, key=lambda one: np.abs(one.xy - expected.xy).sum(), default=unseen)

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        corners = view.to_pixels(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * [view.columns - 1, view.rows - 1])
        return self.scan(image, np.r_[corners.min(axis=0), corners.max(axis=0)], (), 1)[0]

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        return np.full(2, -1.0)

    def _within(self, image: np.ndarray, box: np.ndarray) -> list[Sighting]:
        """Best first."""
        size = np.array(image.shape[1::-1])
        low = np.clip(box[:2], 0, size - 1).astype(int)
        high = np.clip(np.ceil(box[2:]), low + 1, size).astype(int)
        found = np.asarray(self._find(np.ascontiguousarray(image[low[1] : high[1], low[0] : high[0]])), float)
        if found.size and found.shape[1:] != (len(self.joints), 3):
            raise InputError(f"the detector gave an array of {found.shape}, not of (people, {len(self.joints)}, 3)")
        poses = [pose for pose in found if np.isfinite(pose).all(axis=1).any()] if found.size else []
        return sorted((self._sighting(pose, low) for pose in poses), key=lambda one: -one.score)

    def _sighting(self, pose: np.ndarray, origin: np.ndarray) -> Sighting:
        placed = np.isfinite(pose).all(axis=1)
        xy = np.where(placed[:, None], pose[:, :2], pose[placed, :2].mean(axis=0)) + origin
        chances = np.where(placed, pose[:, 2].clip(0, 1), 0)
        size = max(float(np.ptp(xy, axis=0).max()) / _PARTS_A_POSE, 4.0)
        score = _NOTHING * (1 - 2 * chances.mean())
        return Sighting(blended(self._weights, xy[None])[0], self._weights @ chances, score, size)

    def _nobody(self, box: np.ndarray) -> Sighting:
        parts = len(self.skeleton)
        size = max(float(np.max(box[2:] - box[:2])) / _PARTS_A_POSE, 4.0)
        return Sighting(np.tile((box[:2] + box[2:]) / 2, (parts, 1)), np.zeros(parts), _NOTHING, size)
