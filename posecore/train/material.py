"""Reading the people and the empty pictures that a part model learns from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.parts import part_sizes
from posecore.errors import InputError
from posecore.features.filter_bank import SIDE
from posecore.files import files_under
from posecore.formats.coco import read_coco
from posecore.poses import Poses, PoseSet
from posecore.skeleton import Skeleton
from posecore.train.examples import CELL, Person
from posecore.train.parts import part_tree
from posecore.video import IMAGE_SUFFIXES, VIDEO_SUFFIXES, open_clip, read_image

FEWEST_PEOPLE = 20
MOST_PEOPLE = 8000
MOST_BACKGROUNDS = 2000
"""More than these are thinned evenly, which keeps memory under 4 GB."""
_BACKGROUND_SIDE = 400
_MARGIN = 2.5
"""Part sizes kept around a person."""
_LARGEST_PART = 1.5 * SIDE * CELL


@dataclass(frozen=True, eq=False)
class Material:
    joints: Skeleton
    parts: Skeleton
    people: list[Person]
    backgrounds: list[np.ndarray]


def read_material(labels: Sequence[Path], negatives: Path, observer_labels: Sequence[Path] = ()) -> Material:
    """Pose files with the person's own sides, a folder of pictures without people, and files with the observer's.

    The first file's skeleton is the model's.
    """
    if not (files := files_under(negatives, IMAGE_SUFFIXES)):
        raise InputError(f"{negatives}: it holds no pictures")
    paths = [*labels, *observer_labels]
    sets = [read_coco(path) for path in paths]
    joints = sets[0].skeleton
    poses = Poses.join(joints, [one.poses.as_skeleton(joints) for one in sets])
    if (rare := np.flatnonzero((poses.state > 0).sum(axis=0) < FEWEST_PEOPLE)).size:
        raise InputError(
            f"{paths[0]}: training needs {FEWEST_PEOPLE} labels of each joint, and {joints.joints[rare[0]]} has fewer"
        )
    if len(joints) < 2:
        raise InputError(f"{paths[0]}: a part model needs at least two joints")
    parts, xy = part_tree(joints, poses.xy)
    sizes = part_sizes(parts, xy)
    usable = np.flatnonzero((sizes >= 2) & (np.isfinite(xy[..., 0]).mean(axis=1) >= 0.5))
    if len(usable) < FEWEST_PEOPLE:
        raise InputError(
            f"{paths[0]}: training needs {FEWEST_PEOPLE} poses with most of their joints, not {len(usable)}"
        )
    chosen, people, first = _thinned(usable, MOST_PEOPLE), [], 0
    for index, (path, one) in enumerate(zip(paths, sets, strict=True)):
        rows = chosen[(chosen >= first) & (chosen < first + len(one.poses))] - first
        for row, image in _pictures(path, one, rows):
            people.append(_cut_out(image, xy[first + row], sizes[first + row], own_sides=index < len(labels)))
        first += len(one.poses)
    backgrounds = (read_image(files[i]) for i in _thinned(np.arange(len(files)), MOST_BACKGROUNDS))
    return Material(joints, parts, people, [_reduced(b, _BACKGROUND_SIDE / max(b.shape)) for b in backgrounds])


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def _pictures(path: Path, labels: PoseSet, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each pose's picture: a file beside the pose file, or else a frame of the video of its name."""
    folders = [path.parent, path.with_suffix(""), path.parent / "images"]
    videos = [video for suffix in sorted(VIDEO_SUFFIXES) if (video := path.with_suffix(suffix)).is_file()]
    clip = open_clip(videos[0]) if videos else None
    for row in rows[np.argsort(labels.image_index[rows], kind="stable")]:
        image = labels.images[labels.image_index[row]]
        if file := next((f for folder in folders if (f := folder / image.file_name).is_file()), None):
            yield row, read_image(file)
        elif clip is not None and image.frame_id is not None and image.frame_id < len(clip):
            yield row, clip.read(image.frame_id)
        else:
            raise InputError(
                f"{path}: its picture {image.file_name} is not beside it, in {folders[1].name}/ or in images/"
            )


def _cut_out(image: np.ndarray, xy: np.ndarray, part_size: float, own_sides: bool) -> Person:
    size = np.array(image.shape[1::-1])
    low = np.clip(np.nanmin(xy, axis=0) - _MARGIN * part_size, 0, size - 1).astype(int)
    high = np.clip(np.nanmax(xy, axis=0) + _MARGIN * part_size, low + 1, size).astype(int)
    small = _reduced(image[low[1] : high[1], low[0] : high[0]], _LARGEST_PART / part_size)
    zoom = small.shape[1::-1] / (high - low)
    return Person(small, (xy - low + 0.5) * zoom - 0.5, part_size * float(zoom.mean()), own_sides)


def _reduced(image: np.ndarray, factor: float) -> np.ndarray:
    size = [max(1, round(side * min(factor, 1))) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)
