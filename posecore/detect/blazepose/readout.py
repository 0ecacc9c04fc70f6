"""From the network's landmarks to our parts, with their chances of being right."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from posecore.detect.base import sigmoid
from posecore.detect.blazepose.networks import LANDMARKS, Look
from posecore.skeleton import BODY14, YANG26, Skeleton, joint_weights

SHIPPED = Path(__file__).parents[2] / "models" / "blazepose_readout.npz"
LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
_FURTHER = {
    "nose": ("neck", "nose"),
    **{
        f"{side}_{part}": (parent.replace("*", side), *(f"{side}_{landmark}" for landmark in landmarks))
        for side in ("right", "left")
        for part, parent, *landmarks in [
            ("eye", "nose", "eye"),
            ("ear", "*_eye", "ear"),
            ("fingers", "*_wrist", "index", "pinky"),
            ("heel", "*_ankle", "heel"),
            ("toes", "*_ankle", "foot_index"),
        ]
    },
}
"""The parts beyond the part model's: each one's parent, and the landmarks whose middle it is."""
_NAMES = (*YANG26.joints, *_FURTHER)
PARTS = Skeleton(
    "blazepose37",
    _NAMES,
    (*YANG26.bones, *((_NAMES.index(parent), _NAMES.index(part)) for part, (parent, *_) in _FURTHER.items())),
)


def rows(skeleton: Skeleton, *kinds: str) -> list[int]:
    """Where the joints of these kinds are, on either side."""
    return [row for row, joint in enumerate(skeleton.joints) if joint.endswith(kinds)]


def plain_blend() -> np.ndarray:
    """(body14's joints, landmarks) by name alone; the head's are where the fit starts from."""
    blend = joint_weights(LANDMARKS, BODY14)
    ears = np.isin(np.arange(len(LANDMARKS)), rows(LANDMARKS, "ear")) / 2
    neck, top = BODY14.joints.index("neck"), BODY14.joints.index("head_top")
    blend[neck], blend[top] = 0.6 * blend[neck] + 0.4 * ears, 1.6 * ears - 0.6 * blend[neck]
    return blend


def parts_blend(joints_blend: np.ndarray) -> np.ndarray:
    """(parts, landmarks), given that of body14's joints."""
    further = [np.isin(LANDMARKS.joints, landmarks) / len(landmarks) for _, *landmarks in _FURTHER.values()]
    return np.vstack([joint_weights(BODY14, YANG26) @ joints_blend, further])


SOURCES = parts_blend(plain_blend()).clip(0)
SOURCES /= SOURCES.sum(axis=1, keepdims=True)
"""(parts, landmarks): whose clues speak for each part."""


_SCENERY = 3.5
"""The evidence that about one crop without people in thirty passes."""
_HEAD = rows(LANDMARKS, "nose", "eye", "ear")
_LIMBS = rows(LANDMARKS, *LIMB_JOINTS)


@dataclass(frozen=True, eq=False)
class Reading:
    """A look's landmarks, each moved to its heatmap's peak where there is one."""

    xy: np.ndarray
    clues: np.ndarray
    """(landmarks, clues) to whether each is right."""
    score: float
    """Of the pose as a whole, on the part model's scale, on which the tracker's limits are set."""

    @classmethod
    def of(cls, look: Look, image: np.ndarray) -> Self:
        refined, peaks = look.peaks()
        # The heatmap of a joint that is beyond the picture still peaks, on whatever limb meets the edge.
        beyond = ~_within(look.regressed, image) & (look.visibility < 0)
        xy = np.where(((peaks > 0.05) & ~beyond)[:, None], refined, look.regressed)
        moved = np.minimum(20 * np.linalg.norm(xy - look.regressed, axis=1) / look.crop.side, 1)
        clues = [peaks, look.visibility.clip(-4, 6) / 5, moved, np.full(len(xy), peaks.mean())]
        shown = _within(xy[_LIMBS], image)
        peak, discord = peaks[_LIMBS] @ shown / max(shown.sum(), 4), moved[_LIMBS] @ shown / max(shown.sum(), 1)
        # The network's own `presence` is 0 for many who bend down, and 1 for much scenery, so it counts for little.
        evidence = 10 * peak + peaks[_HEAD].mean() + 1.5 * look.presence - 3 * discord - _SCENERY
        return cls(xy, np.stack(clues, axis=1), 2 * math.tanh(evidence / 4))


def _within(xy: np.ndarray, image: np.ndarray) -> np.ndarray:
    return np.asarray(((xy >= 0) & (xy < image.shape[1::-1])).all(axis=1))


@dataclass(frozen=True, eq=False)
class Readout:
    blend: np.ndarray
    """(parts, landmarks). Each row sums to 1, so it holds at any place, size and angle."""
    confidence: np.ndarray
    """(clues + 1,) of a logistic fit, with its constant last."""

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as arrays:
            return cls(parts_blend(arrays["blend"]), arrays["confidence"])

    def parts(self, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        """(parts, 2) places and (parts,) chances."""
        return self.blend @ reading.xy, sigmoid(SOURCES @ reading.clues @ self.confidence[:-1] + self.confidence[-1])
