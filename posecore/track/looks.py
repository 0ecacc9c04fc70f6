"""What a person looks like, so that they are known again and not taken for a bystander."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from posecore.detect import Sighting
from posecore.skeleton import Skeleton

_SPREAD = np.array([26, 8, 8], np.float32)  # of 8-bit L, a and b: light changes more than colour does
_MEMORY = 150
"""Frames over which a person's colours are averaged."""
_UNCHANGED = 0.5
_DABS = 0.12 * np.array([[0, 0], [-1, -1], [-1, 1], [1, -1], [1, 1]])


@cache
def _spots(skeleton: Skeleton) -> np.ndarray:
    """(spots, joints) where colours are taken. The torso's joints lie on its outline, so their spots are further in."""
    identity = np.eye(len(skeleton))
    torso = [joint for region, joints in skeleton.regions.items() if "torso" in region for joint in joints]
    inward = 0.7 * identity + 0.3 * identity[skeleton.mirror_order]
    return np.where(np.isin(np.arange(len(skeleton)), torso)[:, None], inward, identity)


def colours_of(skeleton: Skeleton, image: np.ndarray, sighting: Sighting) -> np.ndarray:
    """(joints, 3) colours, in units of their usual spread; NaN beyond the picture."""
    spots = _spots(skeleton) @ sighting.xy
    last = np.array(image.shape[1::-1]) - 1
    dabs = np.clip(spots[:, None] + sighting.part_size * _DABS, 0, last).astype(int)
    colours = cv2.cvtColor(image[dabs[..., 1], dabs[..., 0]], cv2.COLOR_RGB2Lab).mean(axis=1) / _SPREAD
    colours[((spots < 0) | (spots > last)).any(axis=1)] = np.nan
    return colours


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A frame on which the person is known. Whatever it shows elsewhere is scenery, or someone else."""

    image: np.ndarray
    box: np.ndarray

    def shows(self, skeleton: Skeleton, sighting: Sighting, colours: np.ndarray) -> bool:
        """Whether this sighting, with these colours, was there already. It never is once the camera has moved."""
        elsewhere = ((sighting.xy < self.box[:2]) | (sighting.xy > self.box[2:])).any(axis=1)
        elsewhere &= np.isfinite(colours[:, 0])
        if elsewhere.mean() < 0.5:
            return False
        changes = np.square(colours_of(skeleton, self.image, sighting) - colours)[elsewhere].sum(axis=1)
        return bool((changes < _UNCHANGED).mean() > 0.85)


class Looks:
    """The running mean of each joint's colour, and how steady it has been."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._mirror = skeleton.mirror_order
        self._mean = np.zeros((len(skeleton), 3))
        self._steadiness = np.full(len(skeleton), 0.6)
        self._seen = np.zeros(len(skeleton))

    def _matches(self, colours: np.ndarray) -> np.ndarray:
        own, mirrored = (np.square(colours - mean).sum(axis=1) for mean in (self._mean, self._mean[self._mirror]))
        return np.exp(-0.5 * np.minimum(own, mirrored))

    def likeness(self, colours: np.ndarray) -> float:
        """About 1 for the person as usual, and near 0 for other colours."""
        known = np.isfinite(colours[:, 0]) & (self._seen > 0)
        weights = self._steadiness[known] ** 2
        return float(weights @ self._matches(colours)[known] / (weights @ self._steadiness[known] + 1e-9))

    def learn(self, colours: np.ndarray) -> None:
        known = np.isfinite(colours[:, 0])
        again = known & (self._seen > 0)
        self._seen[known] = np.minimum(self._seen[known] + 1, _MEMORY)
        self._steadiness[again] += (self._matches(colours) - self._steadiness)[again] / (self._seen[again] + 3)
        self._mean[known] += (colours - self._mean)[known] / self._seen[known, None]
