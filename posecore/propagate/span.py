"""One stretch of frames, ready to be solved: its pictures, its pinned points and the curves through them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from posecore.poses import torso_sizes
from posecore.propagate.plan import nearest_marks
from posecore.propagate.stage import LARGEST_CROP, MARGIN, TORSO, Stage, build_stage
from posecore.skeleton import Skeleton


@dataclass(frozen=True)
class Span:
    """Arrays are (frames, joints, ...) in stage pixels, for the joints that have a point in the span."""

    stage: Stage
    scale: float
    joints: np.ndarray
    """Those joints' places in the skeleton."""
    skeleton: Skeleton
    pinned: np.ndarray
    before: np.ndarray
    """The frame of the joint's last point or, lacking one, of its next."""
    after: np.ndarray
    line: np.ndarray
    """Straight lines between the points, held still beyond them."""
    curve: np.ndarray


def _ends(pinned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    before, after = nearest_marks(pinned)
    return np.where(before < 0, after, before), np.where(after == len(pinned), before, after)


def _interpolate(points: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Straight lines and a cubic curve through (rows, joints, 2) points at `times`, which are NaN where not given."""
    before, after = _ends(np.isfinite(points[..., 0]))
    joints, last = np.arange(points.shape[1]), len(points) - 1
    earlier, later = before[np.maximum(before - 1, 0), joints], after[np.minimum(after + 1, last), joints]

    def slope(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        frames = (times[second] - times[first])[..., None]
        return (points[second, joints] - points[first, joints]) / np.maximum(frames, 1), frames

    middle, length = slope(before, after)
    share = (times[:, None] - times[before])[..., None] / np.maximum(length, 1)
    line = points[before, joints] + share * length * middle
    bends = []
    for outer, frames in slope(earlier, before), slope(after, later):
        # The slope of the parabola through three points, tempered where the outer one is very near.
        bends.append((outer - middle) * (frames > 0) * np.minimum(length / np.maximum(length + frames, 1), 0.6))
    return line, line + length * share * (1 - share) * ((1 - share) * bends[0] - share * bends[1])


def body_size(skeleton: Skeleton, poses: np.ndarray, picture: tuple[int, ...]) -> float:
    """The torso size of (rows, joints, 2) poses; a guess from the picture's size if they hold too few joints."""
    sizes = torso_sizes(skeleton, poses)
    enough = np.isfinite(poses[..., 0]).sum(axis=1) >= min(4, max(2, len(skeleton)))
    sizes = sizes[enough & (sizes > 0)]
    return max(float(np.mean(sizes)), 4.0) if sizes.size else max(min(picture) / 6, 4.0)


def build_span(
    images: Iterable[np.ndarray], skeleton: Skeleton, points: np.ndarray, times: np.ndarray, size: float
) -> Span:
    """Stage the `images`, given (rows, joints, 2) `points` in picture pixels, NaN where there are none.

    The rows are at `times`: one before the span and one after it, to shape the curve, around a row per image.
    """
    joints = np.flatnonzero(np.isfinite(points[1:-1, :, 0]).any(axis=0))
    points = points[:, joints]
    pinned = np.isfinite(points[1:-1, :, 0])
    before, after = _ends(pinned)
    line, curve = (path[1:-1] for path in _interpolate(points, times))
    scale = min(TORSO / size, (LARGEST_CROP - 2 * MARGIN) / max(float(np.ptp(line, axis=1).max()), 1))
    line, curve = (line * scale).astype(np.float32), (curve * scale).astype(np.float32)
    stage = build_stage(images, line, scale, steer=not pinned[1:].any())
    return Span(stage, scale, joints, skeleton, pinned, before, after, line, curve)
