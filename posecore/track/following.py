"""Following one person from a frame to the next: the local search."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import Aimed
from posecore.detect.consensus import sided_as
from posecore.features.flow import Glimpse
from posecore.features.pyramid import level_scale
from posecore.track.bystanders import Bystanders

PULL = 0.05
"""The most that a part gains by lying where the picture's motion takes it."""
BLEND = 0.8
RESIZE_EVERY = 3
"""Frames between looks at a neighbouring pyramid level. Size changes slowly, and each level costs a search."""
LEVEL_STEP = 1.5
CARRIED = 0.25
"""How much of its chance a joint keeps that the picture's motion could not match."""
_SMALLEST_PART = 4.0


@dataclass(frozen=True, eq=False)
class Step:
    sighting: Sighting
    expected: np.ndarray
    """(joints, 2): where the picture's motion took the last frame's joints."""
    bystanders: Sequence[Sighting] = ()


class Follower:
    def __init__(self, detector: Detector, image: np.ndarray, sighting: Sighting) -> None:
        self.sighting = sighting
        self._detector = detector
        self._glimpse = Glimpse.around(image, sighting.xy, sighting.part_size)
        self._steps, self._growing = 0, 1
        self._bystanders = Bystanders(detector) if isinstance(detector, Aimed) else None
        self._size_limits = _SMALLEST_PART, max(image.shape[:2]) / 2.5

    def step(self, image: np.ndarray, others: Sequence[Sighting]) -> Step:
        """Find the person in the next frame, keeping off the other people."""
        last = self.sighting
        glimpse = Glimpse.around(image, last.xy, last.part_size)
        xy, matched = self._glimpse.carry(last.xy, glimpse)
        expected, pull = replace(last, xy=xy), PULL * matched
        self._glimpse = glimpse
        if self._bystanders:
            near = self._bystanders.step(image, expected, others)
            found = self._detector.follow(image, expected, pull, [*others, *near])
            carried = replace(expected, chances=last.chances * (CARRIED + (0.95 - CARRIED) * matched))
            self.sighting = _surer(found, sided_as(self._detector.skeleton, carried, found))
            return Step(self.sighting, xy, near)
        found = self._detector.follow(image, expected, pull, others)
        self._steps += 1
        if self._steps % RESIZE_EVERY == 0:
            size = float(np.clip(last.part_size * level_scale(LEVEL_STEP * self._growing), *self._size_limits))
            resized = self._detector.follow(image, replace(expected, part_size=size), pull, others)
            if resized.score > found.score:
                found = replace(resized, part_size=(size * last.part_size) ** 0.5)
            else:
                self._growing *= -1
        self.sighting = steadied(found, xy, matched)
        return Step(self.sighting, xy)


def steadied(found: Sighting, carried: np.ndarray, matched: np.ndarray) -> Sighting:
    """The search's grid is coarse, and the motion is fine: where they agree, the truth is between them."""
    apart = np.square(found.xy - carried).sum(axis=1) / (0.3 * found.part_size) ** 2
    return replace(found, xy=found.xy + (BLEND * matched * np.exp(-apart / 2))[:, None] * (carried - found.xy))


def _surer(found: Sighting, carried: Sighting) -> Sighting:
    """Each joint from whichever is surer of it, so that one bad look does not spoil the next one's aim."""
    kept = carried.chances > found.chances
    xy, chances = np.where(kept[:, None], carried.xy, found.xy), np.maximum(carried.chances, found.chances)
    return replace(found, xy=xy, chances=chances)
