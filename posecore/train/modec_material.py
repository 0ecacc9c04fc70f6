"""What MODEC and its finder learn from: the upper halves of people of any skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.modec.body import CHAINS, HIPS, PART_SIZE, PARTS, SHOULDER, Torso, part_places
from posecore.detect.parts import part_sizes
from posecore.errors import InputError
from posecore.features.filter_bank import SIDE
from posecore.features.view import cut_out
from posecore.formats.coco import read_coco
from posecore.skeleton import UPPER7, Skeleton
from posecore.train.examples import Person, draw_example
from posecore.train.material import FEWEST_PEOPLE, MOST_PEOPLE, Material, pictures_of, read_material

MOST_A_FILE = 1400
"""People. A larger file is thinned evenly, so that it does not drown the others."""
_WITH_TORSO = Skeleton("parts and torso", (*PARTS.joints, "torso_top", "torso_middle"), PARTS.bones)
_TORSO_PIXELS = 400 / 7
_KEPT = np.array([[-3.0, -2.2], [3.0, 3.1]])
"""Torso widths around the torso's top that are kept of a picture."""
_CLOSE_UP, _CLOSE_UP_PART, _LEGS_PART = 230, 90, 30
"""In pixels: a close-up's side, and a part's size in the two kinds of decoy."""
_TURN = 0.5
"""Of the part model's random turns. An upper body in view of a camera is mostly upright."""


def read_upper_bodies(labels: Sequence[Path], negatives: Path | None, observer_labels: Sequence[Path] = ()) -> Material:
    """As `read_material`, with the parts that MODEC's detector shares with its finder."""
    people, scenes, decoys, random = [], list[np.ndarray](), list[np.ndarray](), np.random.default_rng(0)
    for index, path in enumerate([*labels, *observer_labels]):
        whole = read_material([path], negatives)
        xy = part_places(whole.parts, np.array([person.xy for person in whole.people]))
        if np.isfinite(xy).all(axis=(1, 2)).sum() < FEWEST_PEOPLE:
            raise InputError(f"{path}: training needs {FEWEST_PEOPLE} poses with a head, both arms and both hips")
        sizes = part_sizes(PARTS, xy)
        usable = np.flatnonzero(sizes >= 2)
        for row in usable[:: -(-len(usable) // MOST_A_FILE)]:
            people.append(replace(whole.people[row], xy=xy[row], part_size=sizes[row], own_sides=index < len(labels)))
        scenes = whole.backgrounds if negatives else scenes + whole.backgrounds
    for person in people[:: len(people) // len(scenes) + 1]:
        decoys += _decoys(person, random)
    return Material(UPPER7, PARTS, people, [*scenes, *decoys])


def _decoys(person: Person, random: np.random.Generator) -> list[np.ndarray]:
    """A close-up and the legs. With no legs to check, a finder otherwise takes a head or two thighs for a body."""
    image, xy, size = person.image, person.xy, person.part_size
    scale = size / _CLOSE_UP_PART
    corner = random.choice(xy[np.isfinite(xy[:, 0])]) + random.normal(0, 0.5 * size, 2) - scale * _CLOSE_UP / 2
    decoys = [cut_out(image, np.c_[scale * np.eye(2), corner], _CLOSE_UP, _CLOSE_UP)]
    waist = xy[HIPS, 1].mean() - 0.6 * size
    if xy[CHAINS[:, SHOULDER], 1].max() + size < waist < len(image) - 4 * size:
        zoom = _LEGS_PART / size
        decoys.append(cv2.resize(image[max(int(waist), 0) :], None, fx=zoom, fy=zoom))
    return decoys


def read_torsos(labels: Sequence[Path]) -> list[Person]:
    """The people who have a head and both arms, with two more points that stand for their torso box.

    A pose without a `torso_box` gets one from its joints.
    """
    sets, people = [read_coco(path) for path in labels], []
    stride = -(-max(sum(len(one.poses) for one in sets), 1) // MOST_PEOPLE)
    for path, given in zip(labels, sets, strict=True):
        xy = part_places(given.skeleton, given.poses.xy)
        rows = np.flatnonzero(np.isfinite(xy[:, CHAINS]).all(axis=(1, 2, 3)))
        sizes = part_sizes(PARTS, xy) if rows.size else np.zeros(len(xy))
        if not (rows := rows[sizes[rows] >= 2][::stride]).size:
            raise InputError(f"{path}: it has no pose with a head and both arms")
        rows = rows[np.argsort(given.image_index[rows], kind="stable")]
        for row, image in zip(rows, pictures_of(path, [given.images[i] for i in given.image_index[rows]]), strict=True):
            box = given.torso_box[row]
            torso = Torso.in_box(box) if np.isfinite(box).all() else Torso.of(xy[row], sizes[row])
            people.append(_around_torso(image, xy[row], sizes[row], torso))
    return people


def _around_torso(image: np.ndarray, xy: np.ndarray, part_size: float, torso: Torso) -> Person:
    scale, last = max(torso.width / _TORSO_PIXELS, 1), np.array(image.shape[1::-1]) - 1
    low, high = np.clip(torso.top + _KEPT * torso.width, 0, last).round()
    width, height = ((high - low) / scale).astype(int) + 1
    small = cut_out(image, np.c_[scale * np.eye(2), low], width, height)
    points = np.vstack([xy, torso.top, torso.top + torso.axes()[1]])
    # Labels and box each give a noisy size, as arms foreshorten and detectors err.
    return Person(small, (points - low) / scale, (part_size * PART_SIZE * torso.width) ** 0.5 / scale, True)


@dataclass(frozen=True, eq=False)
class Look:
    """One random look at a person."""

    image: np.ndarray
    chains: np.ndarray
    """(2, 7, 2), with the observer's sides."""
    torso: Torso
    zoom: float
    """The level at which the parts have the filters' size."""

    @property
    def spacing(self) -> float:
        """Pixels per cell at that level."""
        return self.zoom * PART_SIZE * self.torso.width / SIDE

    def shapes(self) -> np.ndarray:
        """(2, 6, 2): each chain's steps in cells, as its own half sees them."""
        steps = [np.diff(self.chains[side], axis=0) @ self.torso.axes(side).T for side in range(2)]
        return np.array(steps) / (self.spacing * self.torso.width)


def draw_look(person: Person, random: np.random.Generator) -> Look:
    example = draw_example(_WITH_TORSO, person, random)
    top, (across, down) = example.xy[-2], example.xy[-1] - example.xy[-2]
    width = float(np.hypot(across, down)) * 2 ** random.normal(0, 0.05)
    angle = float(np.arctan2(-across, down)) + _TURN * example.angle
    torso = Torso(top + random.normal(0, 0.07 * width, 2), width, angle)
    return Look(example.image, example.xy[CHAINS], torso, SIDE * example.spacing / (PART_SIZE * width))
