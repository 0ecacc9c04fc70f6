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
    Unclear,
    assemble,
    check_points,
    frame_picture,
    hinted_skeleton,
    name_parts,
    number_in_name,
)
from posecore.formats.identities import with_track_ids
from posecore.formats.text import expecting
from posecore.poses import ABSENT, VISIBLE
from posecore.skeleton import COCO17, PRESETS, from_chains


def _both(kinds: str, sides: str = "right left") -> list[str]:
    return [f"{side}_{kind}" for side in sides.split() for kind in kinds.split()]


_ARMS, _LEGS, _FACE = _both("shoulder elbow wrist"), _both("hip knee ankle"), _both("eye") + _both("ear")
_FEET = _both("big_toe small_toe heel", "left right")
_LIMBS = ["neck *_shoulder *_elbow *_wrist", "*_shoulder *_hip *_knee *_ankle"]
_BODY = [*_LIMBS, "neck nose *_eye *_ear"]
_WITH_FEET = [*_BODY, "*_heel *_ankle *_big_toe *_small_toe"]
MODELS = PRESETS | {
    skeleton.name: skeleton
    for skeleton in (
        from_chains("body25", ["nose", "neck", *_ARMS, "pelvis", *_LEGS, *_FACE, *_FEET], _WITH_FEET),
        from_chains("body25b", [*COCO17.joints, "neck", "head_top", *_FEET], [*_WITH_FEET, "neck head_top"]),
        from_chains("coco18", ["nose", "neck", *_ARMS, *_LEGS, *_FACE], _BODY),
        from_chains("mpi15", ["head_top", "neck", *_ARMS, *_LEGS, "chest"], [*_LIMBS, "head_top neck chest"]),
    )
}
"""OpenPose's models, in the order of its `poseParameters.cpp`."""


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
    if not hints.joints:
        fitting = [name for name, skeleton in MODELS.items() if len(skeleton) == joints]
        raise Unclear(f"it does not name its {joints} joints, so say which they are", "joints", fitting)
    skeleton = hinted_skeleton(hints.joints, joints, MODELS)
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
