"""Likely slips in a person's own keyframes: sides swapped, or a bone of odd length."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from posecore.poses import Track, torso_sizes
from posecore.skeleton import Skeleton

NEAR = 30
"""Keyframes further apart than this many frames say nothing about each other's sides."""
SWAP_GAIN, SWAP_RATIO = 0.35, 0.4
"""Swapping must bring the joints this many torsos nearer to each neighbouring keyframe, and to this share."""
LONG_BONE, LONG_BY = 1.6, 0.3
"""A bone is odd at this many times its usual full length, if that is also this many torsos more."""


@dataclass(frozen=True)
class Slip:
    frame: int
    kind: Literal["swapped", "bone"]
    joints: tuple[int, ...]
    message: str


def find_slips(keys: Track) -> list[Slip]:
    """What looks wrong in the placed points, by frame. It takes three keyframes to tell which is the odd one."""
    frames = np.flatnonzero(keys.present)
    xy = keys.xy[frames]
    sizes = torso_sizes(keys.skeleton, xy)
    counts = np.isfinite(xy[..., 0]).sum(axis=1)
    measured = (sizes > 0) & (2 * counts > counts.max(initial=0))
    if len(frames) < 3 or not measured.any():
        return []
    # The sizes of the keyframes around, as a slip can spoil a keyframe's own.
    sizes = np.interp(frames, frames[measured], np.median(_around(sizes[measured], 2), axis=-1))
    swaps = _swaps(keys.skeleton, frames, xy, sizes)
    swapped = {(slip.frame, joint) for slip in swaps for joint in slip.joints}
    bones = [s for s in _odd_bones(keys.skeleton, frames, xy, sizes) if not swapped & {(s.frame, j) for j in s.joints}]
    return sorted(swaps + bones, key=lambda slip: slip.frame)


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(np.pad(values, reach, mode="reflect"), 2 * reach + 1)


def _spoken(skeleton: Skeleton, joint: int) -> str:
    return skeleton.joints[joint].replace("_", " ")


def _swaps(skeleton: Skeleton, frames: np.ndarray, xy: np.ndarray, sizes: np.ndarray) -> list[Slip]:
    """A pair is swapped if it fits both neighbouring keyframes far better the other way round."""
    found: dict[int, list[tuple[int, int]]] = {}
    for left, right in skeleton.mirror_pairs:
        rows = np.flatnonzero(np.isfinite(xy[:, [left, right], 0]).all(axis=1))
        across = (xy[rows, left] - xy[rows, right]) / sizes[rows, None]  # unmoved by the body's or camera's travel
        as_placed = np.linalg.norm(across[1:] - across[:-1], axis=-1) / 2
        turned = np.linalg.norm(across[1:] + across[:-1], axis=-1) / 2
        flips = (
            (as_placed - turned > SWAP_GAIN / 2) & (turned < SWAP_RATIO * as_placed) & (np.diff(frames[rows]) <= NEAR)
        )
        odd = flips[:-1] & flips[1:]
        # Flips that go on and on are a stride, not a slip.
        odd &= ~np.r_[False, flips[:-2]][: len(odd)] & ~np.r_[flips[2:], False][: len(odd)]
        for row in rows[1:-1][odd]:
            found.setdefault(int(frames[row]), []).append((left, right))
    return [
        Slip(
            frame,
            "swapped",
            tuple(joint for pair in pairs for joint in pair),
            "These may be swapped: "
            + ", ".join(f"{_spoken(skeleton, a)} and {_spoken(skeleton, b)}" for a, b in pairs),
        )
        for frame, pairs in found.items()
    ]


def _odd_bones(skeleton: Skeleton, frames: np.ndarray, xy: np.ndarray, sizes: np.ndarray) -> list[Slip]:
    """Only long bones count: any bone looks short when it points at the camera."""
    slips = []
    mirror = skeleton.mirror_order
    for a, b in skeleton.bones:
        lengths, twins = (np.linalg.norm(xy[:, i] - xy[:, j], axis=-1) / sizes for i, j in ((a, b), mirror[[a, b]]))
        known = np.sort(lengths[np.isfinite(lengths)])
        if len(known) < 3:
            continue
        usual = np.quantile(known[:-1], 0.9)
        if {a, b} != set(mirror[[a, b]]) and np.isfinite(twins).any():
            usual = max(usual, np.nanmedian(twins))
        for row in np.flatnonzero(lengths > max(LONG_BONE * usual, usual + LONG_BY)):
            message = f"From {_spoken(skeleton, a)} to {_spoken(skeleton, b)} is much longer than on other keyframes"
            slips.append(Slip(int(frames[row]), "bone", (a, b), message))
    return slips
