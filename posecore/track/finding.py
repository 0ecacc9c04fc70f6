"""Finding people anew: the most prominent of a clip, or the one whom the user picked."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from posecore.detect import MOST_PEOPLE, Detector, Sighting
from posecore.detect.base import CLEAR, SURE, Aimed, completed, in_box, overlap, prominence, stands_out, whole_box
from posecore.detect.sides import has_sides, swap_orders, turned_away
from posecore.errors import InputError
from posecore.poses import Poses, Track, torso_sizes
from posecore.progress import Progress
from posecore.track.looks import Backdrop, colours_of
from posecore.track.scenes import Scene
from posecore.video import Clip

CONVINCING = 1.0
"""By how much a score must pass the detector's threshold to make a finer search needless."""
DEPTHS = 3
_STILL_COST = 0.8
_LOOKS, _LOOK_EVERY = 4, 12
_OCTAVE = 2 ** -(np.arange(4) / 4)
_SMALLEST_PART = 6.0
_PARTS_ACROSS = 14
"""The first depth's smallest part, as a share of the picture's mean side."""
_PARTS_A_TORSO = 2.4


@dataclass(frozen=True, eq=False)
class Start:
    """Whom to follow."""

    frame: int
    box: tuple[float, float, float, float]
    """X, y, width and height around the person. A click has no width or height."""
    pose: Poses | None = None
    """One row of labels, if there are any."""
    others: tuple["Start", ...] = ()
    """Further frames on which the same person is known. An aimed detector starts afresh on each."""

    @classmethod
    def from_keys(cls, keys: Track, every: bool = False) -> Self:
        """The first keyframe that is nearly as complete as any; with `every`, the other such keyframes too."""
        counts = (keys.state > 0).sum(axis=1)
        first, *later = np.flatnonzero(counts >= 0.8 * counts.max()).tolist()
        return replace(cls._on(keys, first), others=tuple(cls._on(keys, frame) for frame in later if every))

    @classmethod
    def _on(cls, keys: Track, frame: int) -> Self:
        low, high = np.nanmin(keys.xy[frame], axis=0), np.nanmax(keys.xy[frame], axis=0)
        return cls(frame, (*low, *(high - low)), keys[[frame]])

    def renumbered(self, number: Callable[[int], int]) -> Self:
        return replace(self, frame=number(self.frame), others=tuple(one.renumbered(number) for one in self.others))

    def check(self, clip: Clip, name: str = "The clip") -> None:
        """Raise `InputError` unless this is in the clip."""
        x, y, width, height = self.box
        if not 0 <= self.frame < len(clip):
            raise InputError(f"{name}: it has {len(clip)} frames, so there is no frame {self.frame} to start from")
        if not (x + width >= 0 and y + height >= 0 and x < clip.width and y < clip.height):
            raise InputError(
                f"{name}: the person at ({x:g}, {y:g}) is outside its frames of {clip.width}x{clip.height}"
            )


def sizes_at(image: np.ndarray, depth: int) -> np.ndarray:
    """Part sizes. Depth 0 has everyone over about half the picture's height; each further one costs four times more."""
    height, width = image.shape[:2]
    smallest = (height * width) ** 0.5 / _PARTS_ACROSS
    sizes = (
        smallest / np.r_[_OCTAVE, _OCTAVE / 2, 1 / 4]
        if depth == 0
        else smallest * _OCTAVE * _OCTAVE[1] / 2 ** (depth - 1)
    )
    return sizes[sizes >= _SMALLEST_PART]


def depth_of(image: np.ndarray, part_size: float) -> int:
    return int(
        np.clip(np.ceil(np.log2((image.shape[0] * image.shape[1]) ** 0.5 / _PARTS_ACROSS / part_size)), 0, DEPTHS - 1)
    )


def look_around(detector: Detector, image: np.ndarray, sizes: np.ndarray, people: int) -> list[Sighting]:
    return detector.scan(image, whole_box(image), list(sizes), people)


Found = tuple[int, np.ndarray, Sighting]
"""A frame's number, its picture, and a person on it."""


def first_sightings(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Found]:
    """Where to begin: each start's person, then the most prominent others on the frame of the first."""
    found = []
    for start in starts:
        image = clip.read(start.frame)
        found.append((start.frame, image, find_start(detector, image, start)))
    found = found or _most_prominent(clip, detector, progress)
    if found and people != len(found):
        frame, image, first = found[0]
        depths = range(min(max(depth_of(image, 0.7 * first.part_size), 1) + 1, DEPTHS))
        others = look_around(detector, image, np.concatenate([sizes_at(image, depth) for depth in depths]), MOST_PEOPLE)
        for one in sorted(others, key=lambda one: -prominence(image, one)):
            likely = one.score > detector.threshold if people else stands_out(detector, image, one)
            if likely and is_free(one, [taken for at, _, taken in found if at == frame]):
                found.append((frame, image, one))
    return found[: people or MOST_PEOPLE]


def _most_prominent(clip: Clip, detector: Detector, progress: Progress) -> list[Found]:
    """The best of the first stretch with a convincing person; failing that, of the whole clip."""
    best: list[Found] = []
    scene, searched = Scene(), None
    stride = int(np.clip(len(clip) // _LOOKS, 1, _LOOK_EVERY))
    with closing(clip.frames()) as images:
        looks = islice(enumerate(images), stride // 2, None, stride)
        while stretch := list(islice(looks, _LOOKS)):
            progress(0, len(clip))
            fresh = []
            for frame, image in stretch:
                scene.see(image)
                if scene.stirred_since(searched):
                    searched = scene.now
                    fresh.append((frame, image))
            best = sorted(best + _scout(detector, fresh, stretch), key=lambda one: -prominence(*one[1:]))[:1]
            if best and best[0][2].score > detector.threshold + SURE:
                break
    return best


def _scout(
    detector: Detector, pictures: list[tuple[int, np.ndarray]], stretch: list[tuple[int, np.ndarray]]
) -> list[Found]:
    """The likely people of these pictures. Smaller ones are sought only while no convincing one is found."""
    found: list[Found] = []
    for depth in range(DEPTHS):
        for frame, image in pictures if depth < DEPTHS - 1 else pictures[-1:]:  # the finest depth is dear
            others = [other for at, other in stretch if at != frame]
            for one in look_around(detector, image, sizes_at(image, depth), 3):
                found.append((frame, image, _unless_scenery(detector, image, one, others)))
        if any(one.score > detector.threshold + (SURE if depth else CONVINCING) for _, _, one in found):
            break
    return [one for one in found if one[2].score > detector.threshold]


def _unless_scenery(detector: Detector, image: np.ndarray, one: Sighting, others: list[np.ndarray]) -> Sighting:
    """A network finds some pose in most furniture, so one that is doubtful and never stirs counts for less."""
    if not (others and isinstance(detector, Aimed) and one.score < detector.threshold + CLEAR):
        return one
    colours = colours_of(detector.skeleton, image, one)
    still = all(Backdrop(other, np.zeros(4)).shows(detector.skeleton, one, colours) for other in others)
    return replace(one, score=one.score - _STILL_COST * still)


def find_start(detector: Detector, image: np.ndarray, start: Start) -> Sighting:
    """The person whom the user means, however poorly they score."""
    x, y, width, height = start.box
    if start.pose is not None:
        xy = start.pose.as_skeleton(detector.skeleton).xy
        if isinstance(detector, Aimed) and (labelled := detector.at_labels(image, xy[0])):
            return labelled
        if np.isfinite(xy).mean() > 0.4 and (size := float(torso_sizes(detector.skeleton, xy)[0])) > _SMALLEST_PART:
            return _at_pose(detector, image, xy, size / _PARTS_A_TORSO)
    if max(width, height) < 2 * _SMALLEST_PART:
        return _at_click(detector, image, np.array([x + width / 2, y + height / 2]))
    return in_box(detector, image, np.array([x, y, x + width, y + height], float))


def _at_pose(detector: Detector, image: np.ndarray, xy: np.ndarray, size: float) -> Sighting:
    if has_sides(detector.skeleton):
        xy = xy[:, swap_orders(detector.skeleton)[turned_away(detector.skeleton, xy)[0]]]
    known = np.isfinite(xy[0, :, 0])
    expected = Sighting(completed(detector.skeleton, xy[0], size), known * 1.0, 0.0, size)
    tries = [
        detector.follow(image, replace(expected, part_size=size * zoom), known * 1.0, ()) for zoom in (0.85, 1, 1.2)
    ]
    return max(tries, key=lambda one: one.score)


def _at_click(detector: Detector, image: np.ndarray, click: np.ndarray) -> Sighting:
    found = []
    for size in np.concatenate([sizes_at(image, depth) for depth in range(DEPTHS + 1)] + [[_SMALLEST_PART]]):
        reach = size * np.array([3.5, 6.5])
        box = np.r_[np.maximum(click - reach, 0), np.minimum(click + reach, image.shape[1::-1])]
        found += detector.scan(image, box, [size], 3)

    def merit(one: Sighting) -> float:
        return one.score - 5 * max(np.linalg.norm(one.xy - click, axis=1).min() / one.part_size - 0.6, 0)

    return max(found, key=merit)


def is_free(sighting: Sighting, taken: Sequence[Sighting]) -> bool:
    """Whether this is nobody who is being followed already."""
    return all(overlap(sighting.box, other.box) < 0.5 for other in taken)
