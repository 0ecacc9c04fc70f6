"""COCO keypoints JSON, the pose file that every command reads and writes."""

import reprlib
from array import array
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from posecore.errors import InputError
from posecore.files import replacing
from posecore.formats.dataset import (
    MAX_NUMBER,
    SOURCES,
    UNKNOWN,
    Dataset,
    Picture,
    category_name,
    extents,
    name_parts,
    named_skeleton,
)
from posecore.formats.text import batches, load_json, naming, no_cycle_collection
from posecore.poses import ABSENT, OCCLUDED, VISIBLE, Poses, PoseSet
from posecore.skeleton import Skeleton

Entry = dict[str, Any]
_SOURCE_CODES = {name: code for code, name in enumerate(SOURCES)}


def read_coco(path: Path, name: str | None = None) -> Dataset:
    """Read a pose file, or raise `InputError`. Messages call it `name`."""
    name = name or str(path)
    with naming(name), no_cycle_collection():
        try:
            raw = load_json(path, packed)
        except InputError as error:
            if path.suffix.lower() == ".json":
                raise
            raise InputError(f"{error}; `posemend convert` makes a pose file of another format") from error
        if is_posetrack(raw):
            raise InputError(
                "it is a PoseTrack file, whose ids and states are not COCO's; run `posemend convert` on it"
            )
        return replace(read(raw), name=name)


def is_posetrack(raw: Any) -> bool:
    """Refuses what has not the layout of either."""
    for section in "images", "annotations", "categories":
        entries = raw.get(section) if isinstance(raw, dict) else None
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise InputError(f'not a COCO keypoints file: it needs a list of objects called "{section}"')
    has_its_joint = any("head_bottom" in str(category.get("keypoints")) for category in raw["categories"])
    return has_its_joint and any("vid_id" in image for image in raw["images"])


def packed(entry: Entry) -> Entry:
    """Hold an annotation's numbers in a quarter of the memory. What is no list of numbers is judged later."""
    if "image_id" in entry:
        for key in "keypoints", "keypoint_scores", "scores", "bbox":
            if entry.get(key):
                with suppress(TypeError, OverflowError):
                    entry[key] = array("d", entry[key])
        with suppress(TypeError):
            entry["sources"] = bytes(map(_SOURCE_CODES.get, entry.pop("keypoint_sources", ()), repeat(UNKNOWN)))
        entry.pop("segmentation", None)
    return entry


def read(raw: Entry) -> Dataset:
    people = [person for person in raw["annotations"] if person.get("keypoints") not in (None, [])]
    skeleton = _skeleton(raw["categories"], people)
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
    unknown = bytes(len(skeleton))
    given = (person.get("sources") for person in people)
    sources = bytearray().join(s if isinstance(s, bytes) and len(s) == len(unknown) else unknown for s in given)
    skipped = len(raw["annotations"]) - len(people)
    return Dataset.of(
        PoseSet(read_images(raw["images"]), poses, _image_places(raw["images"], people), _track_ids(people)),
        source=np.frombuffer(sources, np.uint8).reshape(state.shape),
        kind="COCO keypoints",
        notes=(f"Annotations without keypoints were skipped: {skipped:,}.",) if skipped else (),
        area=_numbers(people, "area"),
        box=_numbers(people, "bbox", 4),
        torso_box=_numbers(people, "torso_box", 4),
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
        limit = np.inf if key == "area" else MAX_NUMBER
        return values if values.shape[1:] == shape and not (np.abs(values) >= limit).any() else None

    is_used = any(key in entry for entry in entries)
    values = convert(entries) if is_used else np.full((len(entries), *shape), np.nan)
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
    bones = _bones(category.get("skeleton"))
    return named_skeleton(str(category.get("name") or "person"), map(str, joints), bones)


def _bones(edges: Any) -> tuple[tuple[int, int], ...]:
    """Edges count from 1, unless one has a 0."""
    try:
        bones = [(int(a), int(b)) for a, b in edges]
    except (TypeError, ValueError, OverflowError):
        return ()
    first = 0 if any(0 in bone for bone in bones) else 1
    return tuple((a - first, b - first) for a, b in bones)


def read_images(entries: list[Entry]) -> list[Picture]:
    """An image that names no clip is of the one that its folder stands for."""
    numbers = [_whole_numbers(entries, key, "image").tolist() for key in ("width", "height", "frame_id")]
    images = []
    for entry, width, height, frame in zip(entries, *numbers, strict=True):
        name, time = str(entry.get("file_name") or entry.get("id")), entry.get("time")
        clip = str(entry.get("clip") or name_parts(name)[0])
        if isinstance(length := entry.get("nframes"), int) and frame >= length:
            frame = -1  # MMPose's J-HMDB files have a key here, such as 2280001
        time = float(time) if isinstance(time, int | float) and abs(time) < MAX_NUMBER else None
        images.append(Picture(name, max(width, 0), max(height, 0), None if frame < 0 else frame, clip, time))
    return images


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


def write_coco(pose_set: PoseSet, path: Path) -> None:
    """Write a pose file, whole or not at all. Coordinates are written exactly as they are."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines(write(pose_set if isinstance(pose_set, Dataset) else Dataset.of(pose_set)))


def write(data: Dataset) -> Iterator[bytes]:
    images = [{"id": number} | image_entry(image) for number, image in enumerate(data.images, 1)]
    return pieces(data, category_name(data.skeleton), images, columns)


def image_entry(image: Picture) -> Entry:
    return {key: value for key, value in vars(image).items() if value not in (None, "")}


def pieces(
    data: Dataset, category: str, images: list[Entry], fields: Callable[[Dataset, int], dict[str, np.ndarray]]
) -> Iterator[bytes]:
    """A file in COCO's layout. `fields` gives the annotations of some poses, from an id on, by column."""
    edges = [[a + 1, b + 1] for a, b in data.skeleton.bones]
    listed = {
        "id": 1,
        "name": category,
        "supercategory": category,
        "keypoints": data.skeleton.joints,
        "skeleton": edges,
    }
    head = {"info": {}, "licenses": [], "categories": [listed], "images": images}
    try:
        yield orjson.dumps(head, option=orjson.OPT_SERIALIZE_NUMPY)[:-1] + b',"annotations":['
    except orjson.JSONEncodeError as error:
        raise InputError(f"{data.name}: the name of an image or a joint is not valid Unicode") from error
    placed = (data.poses.state != ABSENT) & np.isfinite(data.poses.xy).all(axis=2)
    rows = np.flatnonzero(placed.any(axis=1) | np.isfinite(data.box).all(axis=1))
    for some in batches(len(rows)):
        part = data.rows(rows[some])
        part.poses.xy[~placed[rows[some]]], part.poses.state[~placed[rows[some]]] = np.nan, ABSENT
        found = fields(part, some.start + 1)
        values = zip(*(column.tolist() for column in found.values()), strict=True)
        annotations = [{key: cell for key, cell in zip(found, row, strict=True) if cell is not None} for row in values]
        yield (b"," if some.start else b"") + orjson.dumps(annotations)[1:-1]
    yield b"]}"


def columns(data: Dataset, first_id: int) -> dict[str, np.ndarray]:
    """A field that is None is left out."""
    poses, placed = data.poses, data.poses.state != ABSENT
    box = np.where(np.isnan(data.box).any(axis=1, keepdims=True), extents(poses).round(3), data.box)
    keypoints = np.empty((*placed.shape, 3), object)  # objects, so that the states stay integers
    keypoints[..., :2], keypoints[..., 2] = poses.xy, poses.state
    keypoints[~placed] = 0
    score = np.nan_to_num(poses.score.astype(float)) * placed
    found = {
        "id": first_id + np.arange(len(poses)),
        "image_id": data.image_index + 1,
        "category_id": np.ones(len(poses), int),
        "iscrowd": data.crowd.astype(int),
        "num_keypoints": placed.sum(axis=1),
        "bbox": box,
        "area": np.where(np.isnan(data.area), box[:, 2:].clip(min=1).prod(axis=1).round(3), data.area),
        "keypoints": keypoints.reshape(len(poses), -1),
        "keypoint_scores": score.round(4),
        "score": np.where(np.isfinite(poses.pose_score), poses.pose_score, score.mean(axis=1)),
        "track_id": np.where(data.track_id > 0, data.track_id, np.array(None)),
        "part_size": np.where(poses.part_size > 0, poses.part_size, np.array(None)),
    }
    if (data.source != UNKNOWN).any():
        found["keypoint_sources"] = np.array(SOURCES, object)[data.source]
    return found
