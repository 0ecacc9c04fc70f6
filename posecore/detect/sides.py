"""The observer's sides and the person's own.

A part model sees everybody as if they faced the camera: its right arm is the one whose shoulder is on the picture's
left. Arms and legs are treated apart, since in a side view or a twist the shoulders and the hips can disagree.
"""

from functools import cache

import numpy as np

from posecore.skeleton import Skeleton, joint_weights, plain_name

_LOWER_BODY = ("waist", "hip", "thigh", "knee", "shin", "ankle", "heel", "toes", "toe", "foot")
HEAD = Skeleton("head", ("neck", "head_top"))


@cache
def has_sides(skeleton: Skeleton) -> bool:
    """Whether this is a person's skeleton, whose sides look alike from the front and from behind."""
    shoulders = skeleton.index("left_shoulder"), skeleton.index("right_shoulder")
    return None not in shoulders and bool(joint_weights(skeleton, HEAD).any(axis=1).all())


@cache
def swap_orders(skeleton: Skeleton) -> np.ndarray:
    """(4, joints) joint orders that swap nothing, the upper body's sides, the lower body's, and both."""
    lower = np.array([plain_name(joint).endswith(_LOWER_BODY) for joint in skeleton.joints])
    swapped = np.array([np.zeros_like(lower), ~lower, lower, np.ones_like(lower)])
    return np.where(swapped, skeleton.mirror_order, np.arange(len(skeleton)))


def turned_away(skeleton: Skeleton, xy: np.ndarray) -> np.ndarray:
    """For (poses, joints, 2), the row of `swap_orders` that turns each pose's sides into the observer's."""

    def pair(kind: str) -> tuple[np.ndarray, np.ndarray]:
        left, right = skeleton.index(f"left_{kind}"), skeleton.index(f"right_{kind}")
        if left is None or right is None:
            return np.full((len(xy), 2), np.nan), np.full((len(xy), 2), np.nan)
        return xy[:, left] + xy[:, right], xy[:, left] - xy[:, right]

    (top, shoulders), (bottom, hips) = pair("shoulder"), pair("hip")
    down = np.where(np.isnan(bottom - top), [0, 1], bottom - top)
    hips = np.where(np.isnan(hips), shoulders, hips)
    upper, lower = (across[:, 0] * down[:, 1] < across[:, 1] * down[:, 0] for across in (shoulders, hips))
    return upper + 2 * lower


def reorder(values: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """(poses, joints, ...) with each pose's joints in its own order."""
    return values[np.arange(len(values))[:, None], orders]
