"""People near a followed person whom nobody asked to follow. An aimed detector must know them to look past them."""

from collections.abc import Sequence

import numpy as np

from posecore.detect.base import SURE, Aimed, Sighting, overlap, same_pose

LOOK_EVERY = 4
"""Steps between looks for new ones."""
_MOST = 2
_NEAR = 2.5
"""Part sizes around the person's box."""


class Bystanders:
    def __init__(self, detector: Aimed) -> None:
        self.near: list[Sighting] = []
        self._detector, self._steps = detector, 0

    def step(self, image: np.ndarray, own: Sighting, others: Sequence[Sighting]) -> list[Sighting]:
        """Where they are in the next frame, on which the person is expected at `own` and the `others` are followed."""
        found = [self._detector.glance(image, one, self._steps, [own, *others]) for one in self.near]
        if self._steps % LOOK_EVERY == 0 and len(found) < _MOST:
            found += self._detector.beside(image, own, [*others, *found])
        self._steps += 1
        reach = own.box + _NEAR * own.part_size * np.array([-1, -1, 1, 1])
        self.near = [
            one
            for one in sorted(found, key=lambda one: -overlap(one.box, reach))
            if overlap(one.box, reach) > 0
            and one.score > self._detector.threshold + SURE
            and not any(same_pose(one, taken) for taken in (own, *others))
        ][:_MOST]
        return self.near
