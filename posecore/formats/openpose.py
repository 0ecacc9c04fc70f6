"""Models' output with a confidence for each point and no joint names: OpenPose's JSON, and COCO's results list."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from posecore.errors import InputError
from posecore.formats.dataset import (
    IMPORTED,
    Dataset,
    Hints,
    Picture,
    assemble,
    check_points,
    frame_picture,
    name_parts,
    number_in_name,
)
from posecore.formats.identities import with_track_ids
from posecore.formats.text import expecting
from posecore.formats.unnamed import hinted_skeleton, numbered_skeleton
from posecore.poses import ABSENT, VISIBLE


def is_frame(raw: Any) -> bool:
    return isinstance(raw, dict) and isinstance(raw.get("people"), list)


def is_results(raw: Any) -> bool:
    return isinstance(raw, list) and bool(raw) and isinstance(raw[0], dict) and {"image_id", "keypoints"} <= set(raw[0])


def read_frames(files: Iterable[tuple[str, Any]], hints: Hints) -> Dataset:
    """Each file's name and contents. A file is one frame, whose number is the last in its name."""
    images: list[Picture] = []
    people, others = [], False
    for file, raw in files:
        folder, name = name_parts(file)
        if (frame := number_in_name(name)) is None and images:
            raise InputError(f"{file}: its name has no frame number")
        video = name.lower().removesuffix(".json").removesuffix("_keypoints").rstrip("0123456789")
        clip = "/".join(filter(None, [folder, name[: len(video)].rstrip("._- ")]))
        images.append(Picture(name, 0, 0) if frame is None else frame_picture(clip, frame))
        with expecting(file):
            for person in raw["people"]:
                others |= any(person.get(f"{part}_keypoints_2d") for part in ("face", "hand_left", "hand_right"))
                if points := person.get("pose_keypoints_2d", person.get("pose_keypoints")):
                    track_id = max(int(np.ravel(person.get("person_id", -1))[0]), -1) + 1
                    people.append((len(images) - 1, track_id, np.array(points, float).reshape(-1, 3)))
    data = _assemble(images, people, hints, "OpenPose")
    frames = (place for places in data.clips().values() for place in places)
    data = with_track_ids(data.on_images(list(frames)))
    return data.noting("Face and hand points were skipped.") if others else data


def read_results(raw: list[Any], hints: Hints) -> Dataset:
    """The pictures are called by their ids."""
    places: dict[str, int] = {}
    with expecting("an entry of its results"):
        people = [
            (
                places.setdefault(str(entry["image_id"]), len(places)),
                0,
                np.reshape(entry["keypoints"], (-1, 3)).astype(float),
            )
            for entry in raw
        ]
    return _assemble([Picture(name, 0, 0) for name in places], people, hints, "COCO results")


def _assemble(images: list[Picture], people: list[tuple[int, int, np.ndarray]], hints: Hints, kind: str) -> Dataset:
    if not people:
        raise InputError("it has no poses")
    image_index, track_id, points = zip(*people, strict=True)
    joints, *others = sorted({len(pose) for pose in points})
    if others:
        raise InputError(f"some of its poses have {joints} joints, and some {others[0]}")
    skeleton = hinted_skeleton(hints.joints, joints) if hints.joints else numbered_skeleton(joints)
    check_points(len(points), joints)
    xy, score = np.split(np.array(points), [2], axis=2)
    seen = score[..., 0] > 0
    if seen.any() and np.abs(xy[seen]).max() <= 1:
        raise InputError("its points are not in pixels; run OpenPose with --keypoint_scale 0")
    if max(track_id) > 10**9:
        raise InputError("it has a person_id over a billion")
    state = np.where(seen, VISIBLE, ABSENT)
    data = assemble(skeleton, images, image_index, track_id, xy, state=state, score=score[..., 0], source=IMPORTED)
    return replace(data, kind=kind)
