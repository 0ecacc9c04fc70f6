"""What the tracker and the commands ask of a detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, runtime_checkable

import numpy as np

from posecore.features.view import View
from posecore.poses import ABSENT, VISIBLE, Poses
from posecore.skeleton import Skeleton

SAME_PERSON_OVERLAP = 0.3
SURE = 0.6
"""By how much a score must pass the detector's threshold for a person whom nobody pointed out."""
CLEAR = 1.3
"""By how much an aimed detector's score must pass its threshold for the person to be beyond doubt."""
_FALSE_ALARM_TAIL = 0.15
"""Background scores this much higher are e times rarer."""


@dataclass(frozen=True, eq=False)
class Sighting:
    """One pose in one picture, with the observer's sides. Joints may lie beyond the picture."""

    xy: np.ndarray
    """(joints, 2)."""
    chances: np.ndarray
    """(joints,) that each is right."""
    score: float
    part_size: float
    angle: float = 0.0
    """Radians clockwise by which the picture was turned for the search."""

    @cached_property
    def box(self) -> np.ndarray:
        """Left, top, right and bottom of all the parts' boxes."""
        return np.concatenate([self.xy.min(axis=0) - self.part_size / 2, self.xy.max(axis=0) + self.part_size / 2])

    def reordered(self, order: np.ndarray) -> Self:
        return replace(self, xy=self.xy[order], chances=self.chances[order])


class Detector(Protocol):
    skeleton: Skeleton
    """All that it finds."""
    joints: Skeleton
    """Those of them that a person would label."""
    threshold: float
    """A sighting that scores less is probably not a person."""

    def search(self, image: np.ndarray, people: int) -> list[Sighting]:
        """The best sightings of different people in the whole picture, best first, however poor."""

    def scan(self, image: np.ndarray, box: np.ndarray, part_sizes: Sequence[float], people: int) -> list[Sighting]:
        """A quicker search, of a few sizes within a box. Where the picture ends below, legs may go on beyond it."""

    def follow(self, image: np.ndarray, expected: Sighting, pull: np.ndarray, others: Sequence[Sighting]) -> Sighting:
        """The best sighting of the expected size and angle that keeps off the others.

        `pull` (joints,) is the most that each joint gains by lying at its expected place.
        """

    def guided(self, image: np.ndarray, view: View, bonus: np.ndarray) -> Sighting:
        """The best sighting within a view, if each joint gains its `bonus` (joints, rows, columns) at each place."""

    def swap_gains(self, image: np.ndarray, sighting: Sighting) -> np.ndarray:
        """(2,) above 0 if the upper body's, and the lower body's, own sides are likely not the observer's."""


@runtime_checkable
class Aimed(Detector, Protocol):
    """A detector that sees a whole person at once, in a crop that it aims at their expected pose.

    It finds their size and their own sides itself, and it need not see every frame to keep hold of them.
    """

    def glance(self, image: np.ndarray, expected: Sighting, turn: int, others: Sequence[Sighting] = ()) -> Sighting:
        """One look at the expected pose, past the others. Each `turn` looks in another way, with other errors."""

    def beside(self, image: np.ndarray, person: Sighting, known: Sequence[Sighting]) -> list[Sighting]:
        """Those who are clearly further people around the person, and none of the known."""

    def at_labels(self, image: np.ndarray, xy: np.ndarray) -> Sighting | None:
        """The person with these (joints, 2) labels, which are NaN where there is none; None if too few are given."""


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """Chances from log odds. SciPy's own is slow to import."""
    return 0.5 + 0.5 * np.tanh(odds / 2)


def whole_box(image: np.ndarray) -> np.ndarray:
    """The picture's left, top, right and bottom."""
    return np.array([0, 0, *image.shape[1::-1]], float)


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    """The share of the smaller of two boxes that the other covers."""
    lefts, tops, rights, bottoms = zip(a.tolist(), b.tolist(), strict=True)
    shared = max(min(rights) - max(lefts), 0) * max(min(bottoms) - max(tops), 0)
    return float(shared / max(min((rights[i] - lefts[i]) * (bottoms[i] - tops[i]) for i in (0, 1)), 1e-9))


def different_people(sightings: Sequence[Sighting], count: int) -> list[Sighting]:
    """Non-maximum suppression: the best sightings that no better one overlaps."""
    kept: list[Sighting] = []
    for sighting in sorted(sightings, key=lambda one: -one.score):
        if len(kept) == count:
            break
        if all(overlap(sighting.box, better.box) <= SAME_PERSON_OVERLAP for better in kept):
            kept.append(sighting)
    return kept


def same_pose(a: Sighting, b: Sighting) -> bool:
    return bool(np.median(np.linalg.norm(a.xy - b.xy, axis=1)) < 0.75 * max(a.part_size, b.part_size))


def prominence(image: np.ndarray, sighting: Sighting) -> float:
    """On the scale of scores: clear, large and central."""
    size = np.array(image.shape[1::-1])
    off_centre = np.abs(np.clip(sighting.xy, 0, size).mean(axis=0) / size - 0.5)
    return float(sighting.score + 0.6 * np.log2(sighting.part_size) - off_centre @ [1.5, 0.75])


def stands_out(detector: Detector, image: np.ndarray, sighting: Sighting) -> bool:
    """Whether this is surely a person. The more of that size a picture could hold, the better its best false alarm."""
    places = max(image.shape[0] * image.shape[1] / (7 * sighting.part_size) ** 2, 1)
    return bool(sighting.score > detector.threshold + SURE + _FALSE_ALARM_TAIL * np.log(places))


def in_box(detector: Detector, image: np.ndarray, box: np.ndarray) -> Sighting:
    """The person who best fills a box of left, top, right and bottom."""
    limits = np.tile(image.shape[1::-1], 2)
    box = np.clip(box, 0, limits)
    found = []
    for size in max(box[2:] - box[:2]) / 2 ** np.arange(1.25, 3.1, 0.25):  # from head and shoulders to a whole body
        found += detector.scan(image, np.clip(box + size * np.array([-1, -1, 1, 1]), 0, limits), [size], 2)

    def merit(one: Sighting) -> float:
        seen = np.clip(one.box, 0, limits)
        return one.score - 3 * float(np.abs(seen - box).sum() / max(box[2:] - box[:2]))

    return max(found, key=merit)


def completed(parts: Skeleton, xy: np.ndarray, part_size: float) -> np.ndarray:
    """(parts, 2) with a place to search from for each missing part: below its parent, or above its child."""
    xy, down = xy.copy(), np.array([0, 0.6 * part_size])
    for parent, child in reversed(parts.bones):
        if np.isnan(xy[parent, 0]):
            xy[parent] = xy[child] - down
    for parent, child in parts.bones:
        if np.isnan(xy[child, 0]):
            xy[child] = xy[parent] + down
    return xy


def as_poses(skeleton: Skeleton, sightings: Sequence[Sighting]) -> Poses:
    poses = Poses.empty(skeleton, len(sightings))
    poses.state[:] = VISIBLE
    for row, sighting in enumerate(sightings):
        poses.xy[row], poses.score[row] = sighting.xy, sighting.chances
        poses.pose_score[row], poses.part_size[row] = sighting.score, sighting.part_size
    return poses


def within_frame(poses: Poses, width: int, height: int) -> Poses:
    """In place: joints a little beyond the frame go to its edge, and those further out become absent."""
    inside = np.clip(poses.xy, 0, [width - 1, height - 1])
    out = np.abs(inside - poses.xy).max(axis=2) > 0.3 * poses.part_size[:, None]
    poses.xy[:] = inside
    poses.xy[out], poses.state[out], poses.score[out] = np.nan, ABSENT, 0
    return poses
