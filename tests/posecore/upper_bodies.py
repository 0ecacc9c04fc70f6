"""The drawn person from the hips up."""

from functools import cache

import numpy as np

from posecore.detect.modec.body import ARM_JOINTS, CHAINS, PARTS
from posecore.skeleton import Skeleton
from posecore.video import MemoryClip
from tests.posecore.scenes import errors, pictures, sample

WAIST = 205
"""The row at which the pictures end."""
_ARMS_AND_HIPS = Skeleton(
    "arms", (*(PARTS.joints[part] for part in CHAINS[:, ARM_JOINTS].ravel()), "left_hip", "right_hip")
)


@cache
def upper_pictures(frames=30):
    return tuple(np.ascontiguousarray(picture[:WAIST]) for picture in pictures(frames))


def upper_clip(frames=30):
    return MemoryClip(upper_pictures(frames))


def arm_pck(track, truth=None):
    truth = sample(30)[1][: len(track)] if truth is None else truth
    return (errors(track, truth.as_skeleton(_ARMS_AND_HIPS))[:, :6] <= 0.2).mean()
