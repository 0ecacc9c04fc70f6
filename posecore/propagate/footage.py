"""One person's pictures and points, solved a span at a time: between two keyframes, or walking away from one."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from posecore.poses import Track
from posecore.propagate.plan import keyframes_around
from posecore.propagate.solve import CHOOSER_MODEL, solve_span
from posecore.propagate.span import Span, body_size, build_span
from posecore.propagate.stage import as_xy
from posecore.video import Clip

STRIDE = 10
"""The most frames that a walk solves at a time."""


@dataclass(frozen=True)
class Footage:
    clip: Clip
    keys: Track
    chooser: Path = CHOOSER_MODEL
    sighted: Track | None = None

    def between(self, first: int, last: int) -> Span:
        """The span from one keyframe to a later one."""
        earlier, later = keyframes_around(np.flatnonzero(self.keys.present), first, last)
        times = np.r_[earlier, first : last + 1, later]
        return self._span(range(first, last + 1), self.keys.xy[times], times, self._size(self.keys.xy[times[1:-1]]))

    def solve(self, span: Span, frames: range) -> tuple[np.ndarray, np.ndarray]:
        """(frames, joints, 2) picture pixels and (frames, joints) chances, for all the skeleton's joints."""
        shape = len(span.line), len(span.skeleton)
        xy, chance = np.full((*shape, 2), np.nan), np.zeros(shape)
        estimate = solve_span(span, self.chooser, None if self.sighted is None else self.sighted[list(frames)])
        xy[:, span.joints], chance[:, span.joints] = as_xy(estimate.points) * span.torso, estimate.chance
        return xy, chance

    def walk(self, start: int, end: int) -> Iterator[tuple[range, np.ndarray, np.ndarray]]:
        """Follow a keyframe's joints as far as `end`, taking up the points on the way. Yields (frames, xy, chances).

        A joint that leaves the picture is NaN from there on; one that was placed beyond it stays.
        """
        step, keyframes = (1 if end > start else -1), np.flatnonzero(self.keys.present)
        first, pose, carried = start, self.keys.xy[start], np.ones(len(self.keys.skeleton))
        size = self._size(pose[None])
        while (end - first) * step > 0:
            # Where a stride stops does not depend on `end`, so neither does a frame's result.
            stop = keyframes_around(keyframes, first, first)[step > 0]
            length = min(abs(stop - first) or (len(self.clip) - 1 - first if step > 0 else first), STRIDE)
            frames = range(first, first + step * (length + 1), step)
            points = np.full((length + 3, *pose.shape), np.nan)
            points[1], points[-2] = pose, self.keys.xy[frames[-1]]
            placed = np.isfinite(points[-2, :, 0])
            if np.isfinite(pose).any():
                xy, chance = self.solve(self._span(frames, points, np.arange(len(points)), size), frames)
                xy[self._outside(xy) & ~self._outside(pose)] = np.nan
                wanted = slice(1, abs(end - first) + 1)
                yield frames[wanted], xy[wanted], carried * chance[wanted]
                pose, carried = xy[-1], carried * chance[-1]
            pose, carried = np.where(placed[:, None], points[-2], pose), np.where(placed, 1, carried)
            first = frames[-1]

    def _outside(self, xy: np.ndarray) -> np.ndarray:
        return np.asarray(((xy < -0.5) | (xy > (self.clip.width - 0.5, self.clip.height - 0.5))).any(axis=-1))

    def _size(self, poses: np.ndarray) -> float:
        return body_size(self.keys.skeleton, poses, (self.clip.width, self.clip.height))

    def _span(self, frames: range, points: np.ndarray, times: np.ndarray, size: float) -> Span:
        images = self.clip.frames(min(frames), max(frames) + 1)
        ordered = images if frames.step > 0 else reversed(list(images))
        return build_span(ordered, self.keys.skeleton, points, times, size)
