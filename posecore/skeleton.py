"""Skeletons: named joints, the bones between them, and which joints mirror each other."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}
_REGION_OF = {
    **dict.fromkeys(("head", "head_top", "head_bottom", "neck", "nose", "eye", "ear"), "head"),
    **dict.fromkeys(("shoulder", "upper_arm", "elbow", "forearm", "wrist", "fingers"), "arm"),
    **dict.fromkeys(("chest", "waist", "hip"), "torso"),
    **dict.fromkeys(("thigh", "knee", "shin", "ankle", "toes"), "leg"),
}


def plain_name(joint: str) -> str:
    """The spelling by which joints are matched: `Left Wrist`, `leftWrist` and `left-wrist` give `left_wrist`."""
    return re.sub(r"[\s_-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", joint.strip())).lower()


@dataclass(frozen=True)
class Skeleton:
    """Joints in file order, and bones as pairs of 0-based joint indices. Sides are read from the joints' names."""

    name: str
    joints: tuple[str, ...]
    bones: tuple[tuple[int, int], ...] = ()

    def __len__(self) -> int:
        return len(self.joints)

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {plain_name(joint): index for index, joint in enumerate(self.joints)}

    def index(self, joint: str) -> int | None:
        """Where the joint of that name is, or None."""
        return self._indices.get(plain_name(joint))

    def subset(self, kept: list[int], name: str) -> "Skeleton":
        """Those joints, with the bones between them."""
        bones = tuple((kept.index(a), kept.index(b)) for a, b in self.bones if a in kept and b in kept)
        return Skeleton(name, tuple(self.joints[joint] for joint in kept), bones)

    @cached_property
    def mirror_pairs(self) -> tuple[tuple[int, int], ...]:
        """(left, right) joint indices."""
        pairs = []
        for name, left in self._indices.items():
            words = name.split("_")
            right = self._indices.get("_".join(_OTHER_SIDE.get(word, word) for word in words))
            if right is not None and next((word for word in words if word in _OTHER_SIDE), "") in ("left", "l"):
                pairs.append((left, right))
        return tuple(pairs)

    @property
    def mirror_order(self) -> np.ndarray:
        """The joint order that swaps left and right: `xy[..., skeleton.mirror_order, :]`."""
        order = np.arange(len(self))
        for left, right in self.mirror_pairs:
            order[[left, right]] = right, left
        return order

    @cached_property
    def regions(self) -> dict[str, tuple[int, ...]]:
        """Joint indices by body region: `head`, `left torso`, `right arm` and so on, and `other`."""
        found: dict[str, tuple[int, ...]] = {}
        for name, index in self._indices.items():
            side, kind = name.split("_", 1) if name.startswith(("left_", "right_")) else ("", name)
            region = _REGION_OF.get(kind, "other")
            if side and region not in ("head", "other"):
                region = f"{side} {region}"
            found[region] = (*found.get(region, ()), index)
        return found


def from_chains(name: str, joints: Iterable[str], chains: Iterable[str]) -> Skeleton:
    """Build a skeleton from chains of joint names. A chain with `*_` in it stands for the right and the left one."""
    names = tuple(joints)
    bones: dict[tuple[int, int], None] = {}
    for chain in chains:
        for side in ("right", "left"):
            indices = [names.index(joint) for joint in chain.replace("*", side).split()]
            bones.update(dict.fromkeys(pairwise(indices)))
    return Skeleton(name, names, tuple(bones))


def sided(sides: str, kinds: str) -> list[str]:
    """`sided("left right", "hip knee")` is left_hip, left_knee, right_hip, right_knee."""
    return [f"{side}_{kind}" for side in sides.split() for kind in kinds.split()]


BODY14 = from_chains(
    "body14",
    [
        *sided("right", "ankle knee hip"),
        *sided("left", "hip knee ankle"),
        *sided("right", "wrist elbow shoulder"),
        *sided("left", "shoulder elbow wrist"),
        "neck",
        "head_top",
    ],
    ["head_top neck *_shoulder *_elbow *_wrist", "*_shoulder *_hip *_knee *_ankle"],
)
YANG26 = from_chains(
    "yang26",
    [
        "head_top",
        "neck",
        *sided("right left", "shoulder upper_arm elbow forearm wrist chest waist hip thigh knee shin ankle"),
    ],
    [
        "head_top neck *_shoulder *_upper_arm *_elbow *_forearm *_wrist",
        "*_shoulder *_chest *_waist *_hip *_thigh *_knee *_shin *_ankle",
    ],
)
UPPER7 = from_chains(
    "upper7",
    ["nose", *sided("left right", "shoulder elbow wrist")],
    ["nose *_shoulder *_elbow *_wrist", "left_shoulder right_shoulder"],
)
COCO17 = from_chains(
    "coco17",
    ["nose"]
    + [
        j
        for kind in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for j in sided("left right", kind)
    ],
    [
        "nose *_eye *_ear *_shoulder *_elbow *_wrist",
        "*_shoulder *_hip *_knee *_ankle",
        "left_eye right_eye",
        "left_shoulder right_shoulder",
        "left_hip right_hip",
    ],
)
PRESETS = {skeleton.name: skeleton for skeleton in (BODY14, YANG26, UPPER7, COCO17)}

# A joint that a skeleton lacks, as (a, b, share of the way from a to b). The first that can be made is taken.
_DERIVED: dict[str, list[tuple[str, str, float]]] = {
    "neck": [("head_bottom", "head_bottom", 0), ("left_shoulder", "right_shoulder", 0.5)],
    "head_bottom": [("neck", "neck", 0)],
    "head": [("neck", "head_top", 0.55)],
    "nose": [("neck", "head_top", 0.5)],
    "head_top": [("neck", "head", 1.6), ("neck", "nose", 1.7)],
    "pelvis": [("left_hip", "right_hip", 0.5)],
    "belly": [("neck", "pelvis", 0.75)],
    **{
        f"{side}_{joint}": [(f"{side}_{a}", f"{side}_{b}", share)]
        for side in ("left", "right")
        for joint, a, b, share in [
            ("upper_arm", "shoulder", "elbow", 1 / 2),
            ("forearm", "elbow", "wrist", 1 / 2),
            ("chest", "shoulder", "hip", 1 / 3),
            ("waist", "shoulder", "hip", 2 / 3),
            ("thigh", "hip", "knee", 1 / 2),
            ("shin", "knee", "ankle", 1 / 2),
        ]
    },
}


def joint_weights(source: Skeleton, target: Skeleton) -> np.ndarray:
    """(target joints, source joints): each target joint as a blend of source joints; all zero where it has none.

    Joints match by name. The few that follow from others, such as a thigh's middle, are derived.
    """
    return _joint_weights(tuple(source.joints), tuple(target.joints)).copy()


@lru_cache(32)
def _joint_weights(known: tuple[str, ...], wanted: tuple[str, ...]) -> np.ndarray:
    source, identity = Skeleton("", known), np.eye(len(known))

    def blend(joint: str, asked: frozenset[str]) -> np.ndarray | None:
        if (index := source.index(joint)) is not None:
            return identity[index]
        for a, b, share in () if joint in asked else _DERIVED.get(joint, ()):
            start, end = blend(a, asked | {joint}), blend(b, asked | {joint})
            if start is not None and end is not None:
                return start + share * (end - start)
        return None

    rows = [blend(plain_name(joint), frozenset()) for joint in wanted]
    return np.array([np.zeros(len(source)) if row is None else row for row in rows])
