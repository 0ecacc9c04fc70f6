"""Finding torsos for MODEC, with two part models: one of upper bodies, and the whole-body one where it sees legs.

Half a body is much easier to mistake for something else than a whole one, so legs that are in view are worth using.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from posecore.detect.base import SAME_PERSON_OVERLAP, Detector, Sighting, completed, different_people, overlap
from posecore.detect.modec.body import PARTS, part_weights
from posecore.detect.modec.model import SHIPPED_FINDER
from posecore.detect.part_model import load_part_model
from posecore.detect.yang import YangDetector
from posecore.features.view import View
from posecore.skeleton import UPPER7, YANG26, joint_weights

SIZE_WEIGHT = 0.9
"""The score that twice the size is worth, where the two models see the same person."""
_KNEES = np.array([YANG26.index("left_knee"), YANG26.index("right_knee")])
_UPPER_HALF = part_weights(YANG26)
_FROM_UPPER_HALF = joint_weights(PARTS, YANG26)
_SHARED = _UPPER_HALF * (_UPPER_HALF == 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class WithLegs(Sighting):
    """The upper half of a whole body."""

    whole: Sighting


class Finder:
    def __init__(self, upper: Detector, whole: Detector) -> None:
        self.skeleton, self.joints, self.threshold = PARTS, UPPER7, upper.threshold
        self.upper, self.whole = upper, whole

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        with_legs = self._with_legs(image, self.whole.search(image, people))
        return _merged(self.upper.search(image, people), with_legs, people)

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        return _merged(*self.scans(image, box, part_sizes, people), people)

    def scans(
        self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int
    ) -> tuple[list[Sighting], list[Sighting]]:
        """What each model finds: the upper-body one, and the other."""
        upper, whole = (model.scan(image, box, part_sizes, people) for model in (self.upper, self.whole))
        return upper, self._with_legs(image, whole)

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        """With the whole-body model for as long as it sees knees. An upper body with room below is tried for them."""
        if isinstance(expected, WithLegs):
            whole = self._follow_whole(image, expected, expected.whole.xy, pull, others)
            return whole[0] if whole else self.upper.follow(image, expected, pull, others)
        upper = self.upper.follow(image, expected, pull, others)
        standing = completed(
            YANG26,
            np.where(_FROM_UPPER_HALF.any(axis=1, keepdims=True), _FROM_UPPER_HALF @ expected.xy, np.nan),
            expected.part_size,
        )
        if standing[_KNEES, 1].mean() >= len(image):
            return upper
        return _merged([upper], self._follow_whole(image, expected, standing, pull, others), 1)[0]

    def _follow_whole(
        self, image: np.ndarray, expected: Sighting, last: np.ndarray, pull: np.ndarray, others: Sequence[Sighting]
    ) -> list[Sighting]:
        """The legs are expected to have moved from `last` (26, 2) as the rest has."""
        moves = expected.xy - _UPPER_HALF @ last
        usual = np.median(moves, axis=0)
        xy = last + usual + _SHARED.T @ (moves - usual)
        pulls = np.where(_SHARED.any(axis=0), pull @ _SHARED, pull.mean() * isinstance(expected, WithLegs))
        wholes = [one.whole for one in others if isinstance(one, WithLegs)]
        whole = Sighting(xy, pulls, 0.0, expected.part_size, expected.angle)
        return self._with_legs(image, [self.whole.follow(image, whole, pulls, wholes)])

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        return self.upper.guided(image, view, bonus)

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        if isinstance(sighting, WithLegs):
            return self.whole.swap_gains(image, sighting.whole)
        return self.upper.swap_gains(image, sighting)

    def _with_legs(self, image: np.ndarray, wholes: Sequence[Sighting]) -> list[Sighting]:
        """The upper halves of those whose knees are in the picture, scored on the upper-body model's scale."""
        shift = self.threshold - self.whole.threshold
        return [
            WithLegs(
                _UPPER_HALF @ one.xy, _UPPER_HALF @ one.chances, one.score + shift, one.part_size, one.angle, whole=one
            )
            for one in wholes
            if one.xy[_KNEES, 1].mean() < len(image)
        ]


def _merged(upper: Sequence[Sighting], with_legs: Sequence[Sighting], people: int) -> list[Sighting]:
    """A small whole body inside a larger upper one is usually imagined in that person's clothes."""

    def imagined(one: Sighting) -> bool:
        around = (other for other in upper if overlap(one.box, other.box) > SAME_PERSON_OVERLAP)
        return any(other.score + SIZE_WEIGHT * np.log2(other.part_size / one.part_size) > one.score for other in around)

    return different_people([*upper, *(one for one in with_legs if not imagined(one))], people)


@cache
def shipped_finder() -> Finder:
    return Finder(YangDetector(load_part_model(SHIPPED_FINDER)), YangDetector(load_part_model()))
