"""A labeller's steady offset from a detector, such as hips that they always place higher, learnt from keyframes."""

import numpy as np

from posecore.poses import Track, torso_sizes
from posecore.skeleton import Skeleton

_TRUNK = Skeleton("trunk", ("left_shoulder", "right_shoulder", "left_hip", "right_hip"))
_HABIT = 0.4
"""Torsos beyond which a gap is more likely the detector's error than a habit."""
_PRIOR = 0.6
"""Keyframes' worth of belief that there is no offset."""


def with_offsets(tracked: Track, keys: Track) -> Track:
    """The track on the keys' skeleton, each joint moved as the labeller moves it. The move turns with the body."""
    track = tracked.as_skeleton(keys.skeleton)
    axes, size = _axes(track), torso_sizes(track.skeleton, track.xy)[:, None]
    rows = np.flatnonzero(keys.present & (size[:, 0] > 0))
    gaps = (keys.xy[rows] - track.xy[rows]) / size[rows, None]
    known, gaps = np.isfinite(gaps[..., 0]), np.nan_to_num(gaps)
    basis = axes[rows] / size[rows, None, None]
    habits = np.zeros((len(track.skeleton), axes.shape[2]))
    for _ in range(4):
        left = gaps - np.einsum("rjad,ja->rjd", basis, habits)
        weighted = basis * (known / (1 + np.square(left).sum(axis=2) / _HABIT**2) ** 2)[..., None, None]
        products = np.einsum("rjad,rjbd->jab", weighted, basis) + _PRIOR * np.eye(axes.shape[2])
        habits = np.linalg.solve(products, np.einsum("rjad,rjd->ja", weighted, gaps)[..., None])[..., 0]
    track.xy[:] += np.einsum("rjad,ja->rjd", axes, habits)
    return track


def _axes(track: Track) -> np.ndarray:
    """(frames, joints, axes, 2): up the spine, at right angles to it, from right to left, and along its bone."""
    parent = np.arange(len(track.skeleton))
    for above, below in reversed(track.skeleton.bones):
        parent[below] = above
    bones = track.xy - track.xy[:, parent]
    trunk = track.as_skeleton(_TRUNK).xy
    across = trunk[:, 0] - trunk[:, 1]
    up = (trunk[:, 0] + trunk[:, 1] - trunk[:, 2] - trunk[:, 3]) / 2
    upright = torso_sizes(track.skeleton, track.xy)[:, None] * [0, -1]
    up = np.where(np.isnan(up), upright, up)
    whole = [np.broadcast_to(axis[:, None], bones.shape) for axis in (up, up[:, ::-1] * [-1, 1], across)]
    return np.nan_to_num(np.stack([*whole, bones], axis=2))
