"""PoseTrack18: COCO's layout, with other joints, other ids, and no flag for occlusion."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from posecore.formats import coco
from posecore.formats.dataset import Dataset, name_parts, number_in_name
from posecore.formats.identities import with_track_ids
from posecore.poses import ABSENT, VISIBLE
from posecore.skeleton import COCO17, from_chains

SKELETON = from_chains(
    "PoseTrack",
    ["nose", "head_bottom", "head_top", *COCO17.joints[3:]],
    [
        "head_top nose head_bottom *_shoulder *_elbow *_wrist",
        "*_shoulder *_hip *_knee *_ankle",
        "nose *_ear",
        "left_hip right_hip",
    ],
)
_LABELLED = 1


def read(raw: coco.Entry) -> Dataset:
    for person in raw["annotations"]:
        person.setdefault("keypoint_scores", person.get("scores"))
        if isinstance(person.get("track_id"), int):
            person["track_id"] += 1
    # The frame_id of an image is a key such as 10034180000; its file is named after its frame.
    frames = [number_in_name(str(image.get("file_name"))) for image in raw["images"]]
    stated = []
    for image, frame in zip(raw["images"], frames, strict=True):
        image["frame_id"] = frame
        stated.append(image.pop("nframes", None))
        image["clip"] = image.get("clip") or name_parts(str(image.get("file_name")))[0] or image.get("vid_id")
    data = coco.read(raw)
    data.poses.state[data.poses.state != ABSENT] = VISIBLE
    lengths = {image.clip: n for image, n in zip(data.images, stated, strict=True) if isinstance(n, int)}
    return replace(data, lengths=lengths, kind="PoseTrack")


def fitted(data: Dataset) -> Dataset:
    return with_track_ids(data.on_skeleton(SKELETON))


def write(data: Dataset) -> Iterator[bytes]:
    images: list[dict[str, Any]] = [{}] * len(data.images)
    stills = data.has_stills
    for video, (clip, places) in enumerate(data.clips().items(), 1):
        length = data.length(clip, places)
        for order, place in enumerate(places):
            image = data.images[place]
            frame = order if stills else image.frame_id
            key = int(f"1{video:06d}{frame:04d}")
            named = stills or number_in_name(image.file_name) == frame
            images[place] = coco.image_entry(image) | {
                "id": key,
                "frame_id": key,
                "file_name": image.file_name if named else f"images/{video:06d}/{frame:06d}.jpg",
                "vid_id": f"{video:06d}",
                "nframes": max(length, len(places)),
                "is_labeled": True,
            }
    keys = np.array([image["id"] for image in images])

    def columns(part: Dataset, first_id: int) -> dict[str, np.ndarray]:
        flagged = replace(part.poses, state=np.where(part.poses.state != ABSENT, _LABELLED, ABSENT))
        found = coco.columns(replace(part, poses=flagged), first_id)
        ends = part.poses.xy[:, [1, 2]]
        side = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1, keepdims=True)
        head = np.nan_to_num(np.hstack([ends.mean(axis=1) - side / 2, side, side])).round(3)
        found["scores"] = found.pop("keypoint_scores")
        return found | {"image_id": keys[part.image_index], "track_id": part.track_id - 1, "bbox_head": head}

    return coco.pieces(data, "person", images, columns)
