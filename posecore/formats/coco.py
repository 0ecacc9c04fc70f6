"""COCO keypoints JSON, the pose file that every command reads and writes."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from posecore.files import replacing
from posecore.poses import ABSENT, Image, Poses, PoseSet
from posecore.skeleton import Skeleton


def read_coco(path: Path) -> PoseSet:
    """Read a pose file, or raise `InputError`."""
    raw = json.loads(path.read_bytes())
    category = raw["categories"][0]
    bones = tuple((a - 1, b - 1) for a, b in category.get("skeleton", ()))
    skeleton = Skeleton(category.get("name", "person"), tuple(category["keypoints"]), bones)
    images = [Image(i["file_name"], i["width"], i["height"], i.get("frame_id")) for i in raw["images"]]
    place = {image["id"]: index for index, image in enumerate(raw["images"])}
    people = raw["annotations"]
    points = np.array([person["keypoints"] for person in people], float).reshape(len(people), len(skeleton), 3)
    state = points[..., 2].astype(np.uint8)
    score = np.array([p.get("keypoint_scores", [1.0] * len(skeleton)) for p in people]).reshape(state.shape)
    poses = Poses(
        skeleton,
        np.where(state[..., None] == ABSENT, np.nan, points[..., :2]),
        state,
        score * (state != ABSENT),
        np.array([person.get("score", np.nan) for person in people], float),
        np.array([person.get("part_size", np.nan) for person in people], float),
    )
    image_index = np.array([place[person["image_id"]] for person in people], int)
    return PoseSet(images, poses, image_index, np.array([p.get("track_id", 0) for p in people], int), str(path))


def coco_bytes(pose_set: PoseSet) -> bytes:
    """The pose file's contents. Coordinates are written exactly as they are."""
    poses, skeleton = pose_set.poses, pose_set.skeleton
    annotations: list[dict[str, Any]] = []
    for row in np.flatnonzero(poses.present):
        xy, state = poses.xy[row], poses.state[row]
        low, high = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
        annotation = {
            "id": len(annotations) + 1,
            "image_id": int(pose_set.image_index[row]) + 1,
            "category_id": 1,
            "iscrowd": 0,
            "num_keypoints": int(np.count_nonzero(state)),
            "bbox": [*low.tolist(), *(high - low).tolist()],
            "area": float(np.prod(high - low)),
            "keypoints": [
                v for (x, y), s in zip(np.nan_to_num(xy).tolist(), state.tolist(), strict=True) for v in (x, y, s)
            ],
            "keypoint_scores": poses.score[row].round(4).tolist(),
            "score": float(poses.score[row].mean() if np.isnan(poses.pose_score[row]) else poses.pose_score[row]),
        }
        if pose_set.track_id[row]:
            annotation["track_id"] = int(pose_set.track_id[row])
        if np.isfinite(poses.part_size[row]):
            annotation["part_size"] = float(poses.part_size[row])
        annotations.append(annotation)
    images = [
        {"id": index + 1} | {key: value for key, value in vars(image).items() if value is not None}
        for index, image in enumerate(pose_set.images)
    ]
    bones = [[a + 1, b + 1] for a, b in skeleton.bones]
    category = {"id": 1, "name": "person", "keypoints": skeleton.joints, "skeleton": bones}
    return orjson.dumps({"info": {}, "images": images, "annotations": annotations, "categories": [category]})


def write_coco(pose_set: PoseSet, path: Path) -> None:
    """Write a pose file, whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(coco_bytes(pose_set))
