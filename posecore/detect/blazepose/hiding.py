"""Painting other people out of a crop, as the network mixes up the limbs of people who stand close."""

from collections.abc import Sequence

import cv2
import numpy as np

from posecore.detect.base import Sighting, same_pose
from posecore.detect.blazepose.networks import Crop
from posecore.detect.blazepose.readout import PARTS, rows

_HEAD = rows(PARTS, "nose", "neck", "head_top")
_BONES = np.array(PARTS.bones)
_OTHERS_WIDTH, _OWN_WIDTH = 1.0, 1.1
"""Of limbs, in part sizes."""
_IN_FRONT = 1.2
"""Someone who is this much larger is taken to be nearer."""


def without_others(own: Sighting, others: Sequence[Sighting], crop: Crop, picture: np.ndarray) -> np.ndarray:
    """The crop's picture with its mean colour over the others, but not where the person is expected in front."""
    if not others:
        return picture
    mask = np.zeros(picture.shape[:2], np.uint8)

    def draw(one: Sighting, width: float, level: int) -> None:
        bones = (crop.to_shares(one.xy) * len(picture)).clip(-4096, 4096).astype(np.int32)[_BONES]
        thickness = np.clip(width * one.part_size / crop.side * len(picture), 1, len(picture))
        cv2.polylines(mask, list(bones), False, level, int(thickness))

    for one in sorted([*others, own], key=lambda one: one.part_size * (_IN_FRONT if one is own else 1)):
        draw(one, *((_OWN_WIDTH, 0) if one is own else (_OTHERS_WIDTH, 255)))
    if not mask.any():
        return picture
    cover = cv2.blur(mask, (7, 7)).astype(np.float32) / 255
    return cv2.blendLinear(np.full_like(picture, cv2.mean(picture, ~mask)[:3]), picture, cover, 1 - cover)


def taken_by(other: Sighting, found: Sighting, expected: Sighting) -> bool:
    """Whether the network went for the other person: it jumped onto their pose, or gave their head a worse body."""
    jumped = same_pose(found, other) and not same_pose(expected, other)
    return jumped or (same_head(found, other) and other.score > found.score)


def same_head(a: Sighting, b: Sighting) -> bool:
    return bool(np.linalg.norm(a.xy[_HEAD] - b.xy[_HEAD], axis=1).mean() < 0.4 * max(a.part_size, b.part_size))
