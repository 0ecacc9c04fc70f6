"""The one type that every format is read into and written from."""

import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from posecore.errors import InputError
from posecore.poses import ABSENT, VISIBLE, Image, Poses, PoseSet
from posecore.skeleton import PRESETS, Skeleton, joint_weights, plain_name

SOURCES = ("unknown", "tracked", "imported", "corrected", "propagated", "accepted", "placed")
"""Where a joint came from. The last two are a person's; `imported` is any outside model."""
UNKNOWN, IMPORTED, ACCEPTED, PLACED = (SOURCES.index(name) for name in ("unknown", "imported", "accepted", "placed"))

MAX_JOINTS = 1000
MAX_POINTS = 100_000_000
MAX_NUMBER = 10**9
_PER_POSE = ("poses", "image_index", "track_id", "source", "area", "box", "torso_box", "crowd")


@dataclass(frozen=True)
class Hints:
    """What a user can tell a reader that the file does not."""

    size: tuple[int, int] | None = None
    joints: str | None = None
    """For a file that does not name its joints: a skeleton's name, or joint names with commas between."""
    skip_replaced: bool = False
    """Leave out predictions that a person has corrected, where a file keeps both."""


class Unclear(InputError):
    """The file can be read in several ways, and the hint called `option` must say which."""

    def __init__(self, message: str, option: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


@dataclass(frozen=True)
class Picture(Image):
    """An image with its place in a clip. Width and height are 0 where the file does not say."""

    clip: str = ""
    time: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(PoseSet):
    """Poses on the pictures of any number of clips. A track id means one person within one clip."""

    images: Sequence[Picture]
    source: np.ndarray
    """(poses, joints) uint8: places in SOURCES."""
    area: np.ndarray
    """(poses,) of the person's outline; NaN where the file does not say."""
    box: np.ndarray
    """(poses, 4) x, y, width and height; NaN where the file does not say."""
    torso_box: np.ndarray
    """(poses, 4) where a person detector saw the torso, as the file gives it; NaN where it does not."""
    crowd: np.ndarray
    """(poses,) bool."""
    lengths: Mapping[str, int] = field(default_factory=dict)
    """How many frames each clip has, where that is known."""
    kind: str = ""
    """The format that it was read from."""
    notes: tuple[str, ...] = ()
    """What was skipped or assumed on the way, for the user."""

    @classmethod
    def of(cls, plain: PoseSet, **more: Any) -> Self:
        """The images, poses and track ids of a pose set, with whatever `more` adds."""
        rows = len(plain.poses)
        columns: dict[str, Any] = {
            "images": [image if isinstance(image, Picture) else Picture(**vars(image)) for image in plain.images],
            "source": np.zeros(plain.poses.state.shape, np.uint8),
            "area": np.full(rows, np.nan),
            "box": np.full((rows, 4), np.nan),
            "torso_box": np.full((rows, 4), np.nan),
            "crowd": np.zeros(rows, bool),
        }
        return cls(plain.poses, plain.image_index, plain.track_id, plain.name, **(columns | more))

    @classmethod
    def join(cls, parts: Sequence["Dataset"]) -> "Dataset":
        """Data sets with the same joints, one after the other."""
        starts = np.cumsum([0, *(len(part.images) for part in parts)])
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in _PER_POSE[2:]
        }
        return replace(
            parts[0],
            images=[image for part in parts for image in part.images],
            poses=Poses.join(parts[0].skeleton, [part.poses for part in parts]),
            image_index=np.concatenate([part.image_index + start for part, start in zip(parts, starts, strict=False)]),
            lengths={clip: length for part in parts for clip, length in part.lengths.items()},
            notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
            **joined,
        )

    def rows(self, rows: np.ndarray) -> Self:
        """Those poses, with all the images."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _PER_POSE})

    def on_images(self, places: Sequence[int] | np.ndarray) -> Self:
        """Those images and their poses, both in that order."""
        moved = np.full(len(self.images), -1)
        moved[places] = np.arange(len(places))
        kept = np.flatnonzero(moved[self.image_index] >= 0)
        part = self.rows(kept[np.argsort(moved[self.image_index[kept]], kind="stable")])
        return replace(part, images=[self.images[place] for place in places], image_index=moved[part.image_index])

    def clips(self) -> dict[str, list[int]]:
        """Each clip's places in `images`, in the order of its frames."""
        places = defaultdict(list)
        for place, image in enumerate(self.images):
            places[image.clip].append(place)
        return {clip: sorted(at, key=lambda place: self.images[place].frame_id or 0) for clip, at in places.items()}

    def by_clip(self) -> dict[str, Self]:
        """Each clip's images and poses, in the order of its frames."""
        clips = self.clips()
        whole = self.on_images([place for places in clips.values() for place in places])
        parts, first = {}, 0
        for clip, places in clips.items():
            part = whole.batch(some := slice(first, first + len(places)))[0]
            parts[clip] = replace(part, images=whole.images[some], image_index=part.image_index - first)
            first = some.stop
        return parts

    def batch(self, images: slice) -> tuple[Self, list[int]]:
        """If poses are in their images' order: those on a run of images, and where each image's start and all end."""
        starts = np.searchsorted(self.image_index, np.arange(images.start, min(images.stop, len(self.images)) + 1))
        return self.rows(np.arange(starts[0], starts[-1])), (starts - starts[0]).tolist()

    def length(self, clip: str, places: Iterable[int]) -> int:
        """How many frames the clip with those images has, at least."""
        return max(self.lengths.get(clip, 0), *((self.images[place].frame_id or 0) + 1 for place in places))

    @property
    def has_stills(self) -> bool:
        return any(image.frame_id is None for image in self.images)

    @property
    def is_video(self) -> bool:
        """Whether all images are different frames of one clip."""
        frames = {image.frame_id for image in self.images}
        return None not in frames and len(frames) == len(self.images) and len({i.clip for i in self.images}) == 1

    def sized(self, size_of: Callable[[Picture], tuple[int, int] | None]) -> Self:
        """With the sizes that `size_of` knows for the images that have none."""
        images = []
        for image in self.images:
            size = None if image.width and image.height else size_of(image)
            images.append(Picture(image.file_name, *size, image.frame_id, image.clip, image.time) if size else image)
        return replace(self, images=images)

    @property
    def by_machine(self) -> np.ndarray:
        """(poses, joints) the joints that are known to be a model's."""
        graded = (self.source == UNKNOWN) & (self.poses.score < 1)
        return (graded | ((self.source != UNKNOWN) & (self.source < ACCEPTED))) & (self.poses.state != ABSENT)

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def on_skeleton(self, target: Skeleton, guess: bool = False) -> Self:
        """Joints by name, and the middles of limbs. With `guess` also such as a nose from the neck and the head top."""
        weights = joint_weights(self.skeleton, target) != 0
        guessed = weights.sum(axis=1) > 1
        guessed[[j for region, joints in target.regions.items() if region not in ("head", "other") for j in joints]] = 0
        weights[guessed & (not guess)] = False
        if not (known := weights.any(axis=1)).any():
            raise InputError(f"{self.name}: none of its joints has the name of a joint of {target.name}")
        poses = self.poses.as_skeleton(target)
        poses.xy[:, ~known], poses.state[:, ~known], poses.score[:, ~known] = np.nan, ABSENT, 0
        source = np.stack([self.source[:, used].min(axis=1, initial=PLACED) * used.any() for used in weights], axis=1)
        mapped = replace(self, poses=poses, source=source)
        if dropped := [joint for joint, used in zip(self.skeleton.joints, weights.T, strict=True) if not used.any()]:
            mapped = mapped.noting(f"Left out, as {target.name} has no such joint: {', '.join(dropped)}.")
        if empty := [joint for joint, used in zip(target.joints, known, strict=True) if not used]:
            mapped = mapped.noting(f"Left empty, as there is no joint of that name: {', '.join(empty)}.")
        return mapped


def assemble(
    skeleton: Skeleton,
    images: Sequence[Picture],
    image_index: Any,
    track_id: Any,
    xy: Any,
    *,
    state: Any = VISIBLE,
    score: Any = 1.0,
    source: Any = UNKNOWN,
    **more: Any,
) -> Dataset:
    """What a reader found, checked. A joint without both coordinates is absent; a pose without joints is dropped."""
    xy = np.asarray(xy, float).reshape(-1, len(skeleton), 2)
    state = np.where(np.isnan(xy).any(axis=2), ABSENT, state).astype(np.uint8)
    xy = np.where(state[..., None] == ABSENT, np.nan, xy)
    if (np.abs(xy) >= MAX_NUMBER).any():
        raise InputError("it has a coordinate that is infinite or over a billion")
    score = np.nan_to_num(np.asarray(score, float), nan=1).clip(0, 1) * (state != ABSENT)
    poses = Poses(skeleton, xy, state, score, np.full(len(xy), np.nan), np.full(len(xy), np.nan))
    plain = PoseSet(images, poses, np.asarray(image_index, int), np.asarray(track_id, int))
    found = Dataset.of(plain, source=np.broadcast_to(source, state.shape).astype(np.uint8), **more)
    return found if poses.present.all() else found.rows(poses.present)


def named_skeleton(name: str, joints: Iterable[str], bones: Iterable[tuple[int, int]] = ()) -> Skeleton:
    """A checked skeleton. It is the preset with those joints, if the bones are the same or not given."""
    joints, bones = tuple(joints), tuple(bones)
    if not 0 < len(joints) <= MAX_JOINTS:
        raise InputError(f"its skeleton has {len(joints)} joints; from 1 to {MAX_JOINTS} are read")
    twin, count = Counter(map(plain_name, joints)).most_common(1)[0]
    if count > 1:
        raise InputError(f"its skeleton has {count} joints called {reprlib.repr(twin)}")
    if not all(0 <= end < len(joints) for bone in bones for end in bone):
        bones = ()
    presets = (known for known in PRESETS.values() if known.joints == joints and bones in ((), known.bones))
    return next(presets, Skeleton(name, joints, bones))


def check_points(poses: int, joints: int) -> None:
    if poses * joints > MAX_POINTS:
        raise InputError(f"it has over the limit of {MAX_POINTS:,} points; split it by clip")


def category_name(skeleton: Skeleton) -> str:
    """What other tools should call the thing that has this skeleton."""
    return "person" if skeleton.name in PRESETS else skeleton.name


def name_parts(file_name: str) -> tuple[str, str]:
    """The last folder and the name of a file, from any system."""
    folders, _, name = file_name.replace("\\", "/").rpartition("/")
    return folders.rpartition("/")[2], name


def stem_of(file_name: str) -> str:
    name = name_parts(file_name)[1]
    return name.rpartition(".")[0] or name


def number_in_name(file_name: str) -> int | None:
    """The last number in a picture's name."""
    numbers = re.findall("[0-9]+", stem_of(file_name))
    return int(numbers[-1]) if numbers and len(numbers[-1].lstrip("0")) < 10 and len(numbers[-1]) < 100 else None


def numbers_for(names: Sequence[str]) -> Sequence[int]:
    """Track ids for people with names: the numbers that those end in, if they tell them apart; else their places."""
    numbers = [int(end[0]) if (end := re.search("[0-9]{1,9}$", name)) else 0 for name in names]
    return numbers if all(numbers) and len(set(numbers)) == len(names) else range(1, len(names) + 1)


def frame_picture(clip: str, frame: int, size: tuple[int, int] = (0, 0), time: float | None = None) -> Picture:
    """A frame of a video, for which a file has no image name."""
    return Picture(f"{clip}/{frame:06d}.jpg" if clip else f"{frame:06d}.jpg", *size, frame, clip, time)


def safe_names(names: Iterable[str]) -> list[str]:
    """Each name as a different piece of a path that is safe on every system."""
    taken = {"con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}
    repeats: Counter[str] = Counter()
    safe = []
    for name in names:
        piece = plain = re.sub(r"[^A-Za-z0-9-]+", "_", name).strip("_-")[:80] or "clip"
        while piece.lower() in taken:
            repeats[plain] += 1
            piece = f"{plain}_{repeats[plain] + 1}"
        taken.add(piece.lower())
        safe.append(piece)
    return safe


def extents(poses: Poses) -> np.ndarray:
    """(poses, 4) x, y, width and height of the joints."""
    low = np.fmin.reduce(poses.xy, axis=1)
    return np.hstack([low, np.fmax.reduce(poses.xy, axis=1) - low])
