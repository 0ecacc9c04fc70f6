"""The parts of an upper body, and the torso box that MODEC measures them from."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from posecore.detect.parts import blended
from posecore.skeleton import Skeleton, from_chains, joint_weights

_ARM = ("collar", "shoulder", "upper_arm", "elbow", "forearm", "wrist")
PARTS = from_chains(
    "upper17",
    ["nose", *(f"{side}_{part}" for side in ("left", "right") for part in (*_ARM, "flank", "hip"))],
    ["nose *_collar *_shoulder *_upper_arm *_elbow *_forearm *_wrist", "*_shoulder *_flank *_hip"],
)
PARTS = Skeleton(PARTS.name, PARTS.joints, tuple(sorted(PARTS.bones, key=lambda bone: bone[1])))
CHAINS = np.array([[0, *(PARTS.index(f"{side}_{part}") for part in _ARM)] for side in ("left", "right")])
"""(2, 7) the parts of the half body on the picture's right, which the model describes, and of its mirror image."""
NOSE, SHOULDER, ELBOW, WRIST = 0, 2, 4, 6
"""Places in a chain."""
ARM_JOINTS = [SHOULDER, ELBOW, WRIST]
FLANKS, HIPS = np.array([[PARTS.index(f"{side}_{part}") for side in ("left", "right")] for part in ("flank", "hip")])
_MIDWAY = {"collar": ("nose", "{}_shoulder"), "flank": ("{}_shoulder", "{}_hip")}

PART_SIZE = 0.78
"""A part's usual side, in torso widths."""
_NARROWEST = 4.0


@cache
def part_weights(skeleton: Skeleton) -> np.ndarray:
    """(17, joints): each part as a blend of a skeleton's joints; all zero where it does not follow from them."""
    weights = joint_weights(skeleton, PARTS)
    for side in "left", "right":
        for part, ends in _MIDWAY.items():
            rows = weights[[PARTS.joints.index(end.format(side)) for end in ends]]
            weights[PARTS.joints.index(f"{side}_{part}")] = rows.mean(axis=0) * rows.any(axis=1).all()
    return weights


def part_places(skeleton: Skeleton, xy: np.ndarray) -> np.ndarray:
    """(poses, 17, 2) from (poses, joints, 2); NaN where unknown."""
    weights = part_weights(skeleton)
    return np.where(weights.any(axis=1, keepdims=True), blended(weights, xy), np.nan)


@dataclass(frozen=True, eq=False)
class Torso:
    """A box half as high again as it is wide, as FLIC's are."""

    top: np.ndarray
    """The middle of its upper edge, which is about that of the shoulders."""
    width: float
    angle: float = 0.0
    """Radians clockwise on screen."""

    @classmethod
    def in_box(cls, box: np.ndarray) -> Self:
        """From x, y, width and height. A box of other proportions keeps its area."""
        x, y, width, height = box
        return cls(np.array([x + width / 2, y]), max(float(abs(width * height) / 1.5) ** 0.5, _NARROWEST))

    @classmethod
    def of(cls, xy: np.ndarray, part_size: float, angle: float = 0.0) -> Self:
        """From the (17, 2) parts of a body."""
        return cls(xy[CHAINS[:, SHOULDER]].mean(axis=0), part_size / PART_SIZE, angle)

    def axes(self, side: int = 0) -> np.ndarray:
        """Rows: a torso's width towards that side's arm, and down."""
        cos, sin = np.cos(self.angle), np.sin(self.angle)
        return self.width * np.array([[cos, sin], [-sin, cos]]) * [[1 - 2 * side], [1]]


def arm_shapes(arms: np.ndarray) -> np.ndarray:
    """(..., 4): the elbow and the wrist as seen from the shoulder, for (..., 3, 2) of those three."""
    return (arms[..., 1:, :] - arms[..., :1, :]).reshape(*arms.shape[:-2], 4)
