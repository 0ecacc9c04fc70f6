"""Reading the people and the empty pictures that a part model learns from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from posecore.detect.parts import part_sizes
from posecore.errors import InputError
from posecore.features.filter_bank import SIDE
from posecore.files import files_under
from posecore.formats.coco import read_coco
from posecore.poses import Image, Poses, PoseSet
from posecore.progress import Progress, no_progress
from posecore.skeleton import Skeleton
from posecore.train.examples import CELL, Person
from posecore.train.parts import part_tree
from posecore.video import IMAGE_SUFFIXES, VIDEO_SUFFIXES, open_clip, read_image

FEWEST_PEOPLE = 20
MOST_PEOPLE = 8000
MOST_BACKGROUNDS = 2000
"""More than these are thinned evenly, which keeps memory under 4 GB."""
_BACKGROUND_SIDE = 400
_MOST_SCENES = 120
_MARGIN = 2.5
"""Part sizes kept around a person."""
_LARGEST_PART = 1.5 * SIDE * CELL


@dataclass(frozen=True, eq=False)
class Material:
    joints: Skeleton
    parts: Skeleton
    people: list[Person]
    backgrounds: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Labelled:
    """Poses, and the way to their pictures."""

    labels: PoseSet
    pictures: Callable[[Sequence[Image]], Iterable[np.ndarray]]
    own_sides: bool = True


def read_material(labels: Sequence[Path], negatives: Path | None, observer_labels: Sequence[Path] = ()) -> Material:
    """Pose files with the person's own sides, a folder of pictures without people, and files with the observer's."""
    files = files_under(negatives, IMAGE_SUFFIXES) if negatives else []
    if negatives and not files:
        raise InputError(f"{negatives}: it holds no pictures")
    sources = [
        Labelled(read_coco(path), partial(pictures_of, path), index < len(labels))
        for index, path in enumerate([*labels, *observer_labels])
    ]
    return gather_material(sources, files)


def gather_material(
    sources: Sequence[Labelled], negatives: Sequence[Path] = (), progress: Progress = no_progress
) -> Material:
    """The first source's skeleton is the model's. Without negatives, the labelled pictures' own scenery serves."""
    joints, name = sources[0].labels.skeleton, sources[0].labels.name
    poses = Poses.join(joints, [source.labels.poses.as_skeleton(joints) for source in sources])
    if (rare := np.flatnonzero((poses.state > 0).sum(axis=0) < FEWEST_PEOPLE)).size:
        raise InputError(
            f"{name}: training needs {FEWEST_PEOPLE} labels of each joint, and {joints.joints[rare[0]]} has fewer"
        )
    if len(joints) < 2:
        raise InputError(f"{name}: a part model needs at least two joints")
    parts, xy = part_tree(joints, poses.xy)
    sizes = part_sizes(parts, xy)
    usable = np.flatnonzero((sizes >= 2) & (np.isfinite(xy[..., 0]).mean(axis=1) >= 0.5))
    if len(usable) < FEWEST_PEOPLE:
        raise InputError(f"{name}: training needs {FEWEST_PEOPLE} poses with most of their joints, not {len(usable)}")
    chosen, people, first = _thinned(usable, MOST_PEOPLE), list[Person](), 0
    scenic = set() if negatives else set(_thinned(chosen, _MOST_SCENES))
    backgrounds = [_background(read_image(negatives[i])) for i in _thinned(np.arange(len(negatives)), MOST_BACKGROUNDS)]
    for source in sources:
        on_image = source.labels.image_index
        rows = chosen[(chosen >= first) & (chosen < first + len(on_image))] - first
        rows = rows[np.argsort(on_image[rows], kind="stable")]
        for row, image in zip(rows, source.pictures([source.labels.images[i] for i in on_image[rows]]), strict=True):
            people.append(_cut_out(image, xy[first + row], sizes[first + row], source.own_sides))
            if first + row in scenic:
                everyone = xy[first + np.flatnonzero(on_image == on_image[row])]
                backgrounds.append(_scenery(image, everyone, sizes[first + row]))
            progress(len(people), len(chosen))
        first += len(on_image)
    return Material(joints, parts, people, backgrounds)


def _thinned(rows: np.ndarray, most: int) -> np.ndarray:
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), most)).astype(int)]


def pictures_of(path: Path, images: Sequence[Image]) -> Iterator[np.ndarray]:
    """A pose file's pictures are files beside it, or else frames of the video of its name."""
    folders = [path.parent, path.with_suffix(""), path.parent / "images"]
    videos = [video for suffix in sorted(VIDEO_SUFFIXES) if (video := path.with_suffix(suffix)).is_file()]
    with open_clip(videos[0]) if videos else nullcontext() as clip:
        for image in images:
            if file := next((f for folder in folders if (f := folder / image.file_name).is_file()), None):
                yield read_image(file)
            elif clip is not None and image.frame_id is not None and image.frame_id < len(clip):
                yield clip.read(image.frame_id)
            else:
                raise InputError(
                    f"{path}: its picture {image.file_name} is not beside it, in {folders[1].name}/ or in images/"
                )


def _background(image: np.ndarray) -> np.ndarray:
    return _reduced(image, _BACKGROUND_SIDE / max(image.shape))


def _scenery(image: np.ndarray, everyone: np.ndarray, part_size: float) -> np.ndarray:
    """The picture with its people blurred away, and reduced until their parts would be about the filters' size."""
    zoom = min(_LARGEST_PART / part_size, 2 * _BACKGROUND_SIDE / max(image.shape), 1)
    small, size = _reduced(image, zoom), part_size * zoom
    mask = np.zeros(small.shape[:2], np.float32)
    for x, y in zoom * everyone[np.isfinite(everyone[..., 0])]:
        cv2.circle(mask, (round(x), round(y)), round(size), [1.0], cv2.FILLED)
    box = (2 * round(size / 4) + 1,) * 2
    soft = cv2.blur(mask, box)
    return cv2.blendLinear(cv2.blur(small, (3 * box[0], 3 * box[1])), small, soft, 1 - soft)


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
