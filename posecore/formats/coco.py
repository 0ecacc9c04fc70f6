"""COCO keypoints JSON, the pose file that every command reads and writes."""

import json
import reprlib
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from posecore.errors import InputError
from posecore.files import replacing
from posecore.poses import ABSENT, OCCLUDED, VISIBLE, Image, Poses, PoseSet
from posecore.skeleton import PRESETS, Skeleton, plain_name

MAX_BYTES = 2**30
MAX_JOINTS = 1000
_MAX_NUMBER = 10**9
_ROWS_AT_A_TIME = 2000

Entry = dict[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class CocoSet(PoseSet):
    """Poses with what else COCO's own scoring reads from each annotation. NaN where the file does not say."""

    area: np.ndarray
    """(poses,)"""
    box: np.ndarray
    """(poses, 4): x, y, width, height."""
    crowd: np.ndarray
    """(poses,) bool."""


def read_coco(path: Path, name: str | None = None) -> CocoSet:
    """Read a pose file, or raise `InputError`. Messages call it `name`."""
    name = name or str(path)
    try:
        return _pose_set(_load(path), name)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _load(path: Path) -> Entry:
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES // 2**20} MiB for a pose file; split it by clip")
        raw = json.loads(path.read_bytes(), object_hook=_packed)
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror) from error
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
        raise InputError(cause if size else "the file is empty") from error
    except UnicodeDecodeError as error:
        raise InputError("not JSON text in UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise InputError("its JSON is nested too deeply, or has a number of thousands of digits") from error
    for section in "images", "annotations", "categories":
        entries = raw.get(section) if isinstance(raw, dict) else None
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise InputError(f'not a COCO keypoints file: it needs a list of objects called "{section}"')
    return raw


def _packed(entry: Entry) -> Entry:
    """Hold an annotation's numbers in a quarter of the memory. What is no list of numbers is judged later."""
    if "image_id" in entry:
        for key in "keypoints", "keypoint_scores", "bbox":
            if entry.get(key):
                with suppress(TypeError, OverflowError):
                    entry[key] = array("d", entry[key])
        entry.pop("segmentation", None)
    return entry


def _pose_set(raw: Entry, name: str) -> CocoSet:
    people = [person for person in raw["annotations"] if person.get("keypoints") not in (None, [])]
    skeleton = _skeleton(raw["categories"], people)
    if "head_bottom" in skeleton.joints and any("vid_id" in image for image in raw["images"]):
        raise InputError("it is a PoseTrack file, whose frame ids and joint states mean other things than COCO's")
    if raw["annotations"] and not people:
        raise InputError('none of its annotations has "keypoints"')
    points = _numbers(people, "keypoints", 3 * len(skeleton)).reshape(len(people), len(skeleton), 3)
    flags = np.where(np.isnan(points).any(axis=2), ABSENT, points[..., 2])
    if (odd := np.argwhere(~np.isin(flags, (ABSENT, OCCLUDED, VISIBLE)))).size:
        row, joint = odd[0]
        raise InputError(
            f"{_called(people[row])} gives {skeleton.joints[joint]!r} the state {flags[row, joint]:g}; "
            "states are 0 (absent), 1 (occluded) and 2 (visible)"
        )
    state = flags.astype(np.uint8)
    score = np.nan_to_num(_numbers(people, "keypoint_scores", len(skeleton)), nan=1).clip(0, 1)
    poses = Poses(
        skeleton,
        np.where(state[..., None] == ABSENT, np.nan, points[..., :2]),
        state,
        score * (state != ABSENT),
        _numbers(people, "score"),
        np.where((sizes := _numbers(people, "part_size")) > 0, sizes, np.nan),
    )
    return CocoSet(
        _images(raw["images"]),
        poses,
        _image_places(raw["images"], people),
        _track_ids(people),
        name,
        area=_numbers(people, "area"),
        box=_numbers(people, "bbox", 4),
        crowd=_numbers(people, "iscrowd") > 0,
    )


def _called(entry: Entry, kind: str = "annotation") -> str:
    return f"{kind} {reprlib.repr(entry['id'])}" if "id" in entry else f"an {kind} with no id"


def _numbers(entries: list[Entry], key: str, count: int | None = None, kind: str = "annotation") -> np.ndarray:
    """One field of every entry, as (entries,) or (entries, count) floats. NaN where it is missing or null."""
    shape = () if count is None else (count,)
    missing = None if count is None else [None] * count

    def convert(some: list[Entry]) -> np.ndarray | None:
        try:
            values = np.array([missing if entry.get(key) in (None, []) else entry[key] for entry in some], float)
        except (TypeError, ValueError, OverflowError):
            return None
        limit = np.inf if key == "area" else _MAX_NUMBER
        return values if values.shape[1:] == shape and not (np.abs(values) >= limit).any() else None

    values = convert(entries) if entries else np.zeros((0, *shape))
    if values is None:
        culprit = next(entry for entry in entries if convert([entry]) is None)
        wanted = "a number" if count is None else f"a list of {count} numbers"
        found = list(culprit[key]) if isinstance(culprit[key], array) else culprit[key]
        shown = f"{len(found)} values" if isinstance(found, list) and len(found) != count else reprlib.repr(found)
        raise InputError(f'"{key}" of {_called(culprit, kind)} must be {wanted} under a billion, but is {shown}')
    return values


def _whole_numbers(entries: list[Entry], key: str, kind: str, signed: bool = False) -> np.ndarray:
    """One field of every entry, as integers; -1 where it is missing."""
    values = _numbers(entries, key, kind=kind)
    if (odd := np.flatnonzero((values % 1 > 0) | ((values < 0) & (not signed)))).size:
        raise InputError(f'"{key}" of {_called(entries[odd[0]], kind)} must be 0, 1, 2..., but is {values[odd[0]]:g}')
    return np.nan_to_num(values, nan=-1).astype(int)


def _skeleton(categories: list[Entry], people: list[Entry]) -> Skeleton:
    """That of the categories which the poses use; they must agree."""
    jointed = [category for category in categories if category.get("keypoints")]
    if not jointed:
        raise InputError('none of its categories names its joints in "keypoints"')
    used = {str(person.get("category_id")) for person in people}
    category, *others = [category for category in jointed if str(category.get("id")) in used] or jointed
    joints = category["keypoints"]
    if people and (other := next((other for other in others if other["keypoints"] != joints), None)):
        names = " and ".join(reprlib.repr(each.get("name")) for each in (category, other))
        raise InputError(f"its categories {names} have different joints; put each in a file of its own")
    if not isinstance(joints, list) or not all(isinstance(joint, str | int) for joint in joints):
        raise InputError('"keypoints" of its category must be a list of joint names')
    if len(joints) > MAX_JOINTS:
        raise InputError(f"its skeleton has {len(joints)} joints, over the limit of {MAX_JOINTS}")
    joints = tuple(map(str, joints))
    twin, count = Counter(map(plain_name, joints)).most_common(1)[0]
    if count > 1:
        raise InputError(f"its skeleton has {count} joints called {reprlib.repr(twin)}")
    bones = _bones(category.get("skeleton"), len(joints))
    preset = next((known for known in PRESETS.values() if (known.joints, known.bones) == (joints, bones)), None)
    return preset or Skeleton(str(category.get("name") or "person"), joints, bones)


def _bones(edges: Any, joints: int) -> tuple[tuple[int, int], ...]:
    """Edges count from 1, unless one has a 0. Edges that do not fit the joints are all left out."""
    try:
        bones = [(int(a), int(b)) for a, b in edges]
    except (TypeError, ValueError, OverflowError):
        return ()
    first = 0 if any(0 in bone for bone in bones) else 1
    fit = all(first <= end < joints + first for bone in bones for end in bone)
    return tuple((a - first, b - first) for a, b in bones) if fit else ()


def _images(entries: list[Entry]) -> list[Image]:
    width, height, frame = (_whole_numbers(entries, key, "image").tolist() for key in ("width", "height", "frame_id"))
    return [
        Image(str(entry.get("file_name") or entry.get("id")), max(w, 0), max(h, 0), None if f < 0 else f)
        for entry, w, h, f in zip(entries, width, height, frame, strict=True)
    ]


def _image_places(images: list[Entry], people: list[Entry]) -> np.ndarray:
    def key(value: Any) -> str:
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)

    places: dict[str, int] = {}
    for place, image in enumerate(images):
        if image.get("id") is None:
            raise InputError(f'image {place + 1} of its list has no "id"')
        if places.setdefault(key(image["id"]), place) != place:
            raise InputError(f"two of its images have the id {reprlib.repr(image['id'])}")
    found = np.array([places.get(key(person.get("image_id")), -1) for person in people], int)
    if found.min(initial=0) < 0:
        person = people[found.argmin()]
        raise InputError(f"{_called(person)} is on image {reprlib.repr(person.get('image_id'))}, which is not listed")
    return found


def _track_ids(people: list[Entry]) -> np.ndarray:
    """A file that numbers its people from 0 has all of them moved up by one. A negative id means none."""
    ids = _whole_numbers(people, "track_id", "annotation", signed=True)
    return np.where(ids < 0, 0, ids + (ids == 0).any())


def coco_bytes(pose_set: PoseSet) -> bytes:
    """The pose file's contents. Coordinates are written exactly as they are."""
    return b"".join(_pieces(pose_set))


def write_coco(pose_set: PoseSet, path: Path) -> None:
    """Write a pose file, whole or not at all."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(_pieces(pose_set))


def _pieces(pose_set: PoseSet) -> Iterator[bytes]:
    skeleton = pose_set.skeleton
    category = {
        "id": 1,
        "name": "person" if skeleton.name in PRESETS else skeleton.name,
        "keypoints": skeleton.joints,
        "skeleton": [[a + 1, b + 1] for a, b in skeleton.bones],
    }
    images = [
        {"id": number} | {key: value for key, value in vars(image).items() if value is not None}
        for number, image in enumerate(pose_set.images, 1)
    ]
    head = {"info": {}, "licenses": [], "categories": [category], "images": images}
    try:
        yield orjson.dumps(head, option=orjson.OPT_SERIALIZE_NUMPY)[:-1] + b',"annotations":['
    except orjson.JSONEncodeError as error:
        raise InputError(f"{pose_set.name}: the name of an image or a joint is not valid Unicode") from error
    placed = (pose_set.poses.state != ABSENT) & np.isfinite(pose_set.poses.xy).all(axis=2)
    rows = np.flatnonzero(placed.any(axis=1))
    for done in range(0, len(rows), _ROWS_AT_A_TIME):
        some = rows[done : done + _ROWS_AT_A_TIME]
        yield (b"," if done else b"") + orjson.dumps(_annotations(pose_set, some, placed[some], done + 1))[1:-1]
    yield b"]}"


def _annotations(pose_set: PoseSet, rows: np.ndarray, placed: np.ndarray, first_id: int) -> list[Entry]:
    poses = pose_set.poses[rows]
    xy = np.where(placed[..., None], poses.xy, np.nan)
    low = np.nanmin(xy, axis=1)
    size = np.nanmax(xy, axis=1) - low
    keypoints = np.empty((*placed.shape, 3), object)  # objects, so that the states stay integers
    keypoints[..., :2], keypoints[..., 2] = xy, poses.state
    keypoints[~placed] = 0
    score = np.nan_to_num(poses.score.astype(float)) * placed
    columns = {
        "id": first_id + np.arange(len(rows)),
        "image_id": pose_set.image_index[rows] + 1,
        "category_id": np.ones(len(rows), int),
        "iscrowd": np.zeros(len(rows), int),
        "num_keypoints": placed.sum(axis=1),
        "bbox": np.hstack([low, size]).round(3),
        "area": size.clip(min=1).prod(axis=1).round(3),
        "keypoints": keypoints.reshape(len(rows), -1),
        "keypoint_scores": score.round(4),
        "score": np.where(np.isfinite(poses.pose_score), poses.pose_score, score.mean(axis=1)),
    }
    values = zip(*(column.tolist() for column in columns.values()), strict=True)
    annotations = [dict(zip(columns, row, strict=True)) for row in values]
    for key, column in ("track_id", pose_set.track_id[rows]), ("part_size", poses.part_size):
        for annotation, value in zip(annotations, column.tolist(), strict=True):
            if value > 0:
                annotation[key] = value
    return annotations
