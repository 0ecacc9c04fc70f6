"""Joints for files that do not name theirs. A count never identifies a skeleton, so only the user can."""

import reprlib

from posecore.errors import InputError
from posecore.formats.dataset import MAX_JOINTS, Unclear, named_skeleton
from posecore.skeleton import COCO17, PRESETS, Skeleton, from_chains, sided

_ARMS, _LEGS = sided("right left", "shoulder elbow wrist"), sided("right left", "hip knee ankle")
_FACE = sided("right left", "eye") + sided("right left", "ear")
_FEET = sided("left right", "big_toe small_toe heel")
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
"""The presets, and OpenPose's models in the order of its `poseParameters.cpp`."""


def hinted_skeleton(hint: str, joints: int | None) -> Skeleton:
    """The skeleton that `Hints.joints` stands for, in a file with that many joints if that is known."""
    skeleton = MODELS.get(hint.lower().replace("_", "")) or named_skeleton("person", map(str.strip, hint.split(",")))
    if joints not in (None, len(skeleton)):
        raise InputError(f"its poses have {joints} joints, but {reprlib.repr(hint)} names {len(skeleton)}")
    return skeleton


def numbered_skeleton(joints: int) -> Skeleton:
    return named_skeleton("person", (f"point_{number}" for number in range(1, min(joints, MAX_JOINTS + 1) + 1)))


def is_numbered(skeleton: Skeleton) -> bool:
    return skeleton.joints == numbered_skeleton(len(skeleton)).joints


def which_joints(name: str, skeleton: Skeleton) -> Unclear:
    """The question to ask of the file `name`, which has numbered joints."""
    fitting = [model for model, known in MODELS.items() if len(known) == len(skeleton)]
    return Unclear(f"{name}: it does not name its {len(skeleton)} joints, so say which they are", "joints", fitting)
