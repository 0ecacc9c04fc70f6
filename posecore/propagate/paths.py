"""Following each joint through the pictures, from its point before and from its point after."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from posecore.propagate.span import Span
from posecore.propagate.stage import Stage, lucas_kanade

Step = Callable[[Stage, np.ndarray, int, int], np.ndarray]
"""Moves points from one frame to a neighbouring one."""


@dataclass(frozen=True)
class Trail:
    """One tracker's paths, as (2, frames, joints): from each joint's near point, and from its far one."""

    raw: np.ndarray
    closed: np.ndarray
    """With the miss at the other end spread back along the path."""
    miss: np.ndarray
    """How far the path ended from the other point; 0 if there is none."""
    wobble: np.ndarray
    """How far its steps so far, each taken back again, have failed to return."""

    def blend(self, share: np.ndarray) -> np.ndarray:
        """The closed paths' mean, by nearness to their start and by how well they closed."""
        weights = np.array([1 - share, share]) / (0.01 + self.miss**2)
        return np.asarray((weights * self.closed).sum(axis=0) / weights.sum(axis=0))


def by_flow(stage: Stage, points: np.ndarray, start: int, end: int) -> np.ndarray:
    return stage.carry(points, np.array(start), np.array(end))


def by_lucas_kanade(stage: Stage, points: np.ndarray, start: int, end: int) -> np.ndarray:
    inside = lucas_kanade(stage.grey[start], stage.grey[end], points - stage.origins[start], 9)
    return np.asarray(inside + stage.origins[end])


def follow(span: Span, stage: Stage, points: np.ndarray, move: Step) -> Trail:
    """Follow (frames, joints) `points`, of which only those on the joints' pinned frames are read."""
    arrived = np.array([points, points])
    strayed = np.zeros(arrived.shape, np.float32)
    for way, step in enumerate((1, -1)):
        for frame in range(len(points))[::step][1:]:
            last = frame - step
            start = np.where(span.pinned[last], points[last], arrived[way, last])
            arrived[way, frame] = move(stage, start, last, frame)
            error = abs(move(stage, arrived[way, frame], frame, last) - start)
            strayed[way, frame] = np.where(span.pinned[last], 0, strayed[way, last]) + error
    joints = np.arange(points.shape[1])
    from_near = (span.near > span.frame).astype(int)
    ways = np.array([from_near, np.where(span.loose, from_near, 1 - from_near)])
    ends = np.array([span.far, span.near])
    raw, wobble = arrived[ways, span.frame, joints], strayed[ways, span.frame, joints]
    gap = (points[ends, joints] - arrived[ways, ends, joints]) * (span.after > span.before)
    # Most of the miss arose on the steps that did not come back to their start.
    even = 0.1 * np.array([span.share, 1 - span.share])
    closed = raw + gap * (wobble + even) / (strayed[ways, ends, joints] + 0.1)
    return Trail(np.where(span.pinned, points, raw), np.where(span.pinned, points, closed), abs(gap), wobble)
