"""Following each joint through the pictures, from its point before and from its point after."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from posecore.propagate.network import Choice, Weights, load_weights, vote
from posecore.propagate.span import Span
from posecore.propagate.stage import Stage, lucas_kanade
from posecore.propagate.steps import STEP_MODEL, Steps

Move = Callable[[Stage, np.ndarray, int, int], np.ndarray]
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
    """How unsure its steps so far were, summed."""

    def blend(self, share: np.ndarray) -> np.ndarray:
        """The closed paths' mean, by nearness to their start and by how well they closed."""
        weights = np.array([1 - share, share]) / (0.01 + self.miss**2)
        return np.asarray((weights * self.closed).sum(axis=0) / weights.sum(axis=0))


def by_flow(stage: Stage, points: np.ndarray, start: int, end: int) -> np.ndarray:
    return stage.carry(points, np.array(start), np.array(end))


def by_lucas_kanade(stage: Stage, points: np.ndarray, start: int, end: int) -> np.ndarray:
    inside = lucas_kanade(stage.grey[start], stage.grey[end], points - stage.origins[start], 9)
    return np.asarray(inside + stage.origins[end])


def follow(span: Span, stage: Stage, move: Move) -> Trail:
    """A step is as unsure as it fails to return when taken back."""
    arrived, errors = np.array([span.line, span.line]), np.zeros((2, *span.line.shape), np.float32)
    for way, step in enumerate((1, -1)):
        for last in range(len(span.line))[::step][:-1]:
            start = np.where(span.pinned[last], span.line[last], arrived[way, last])
            arrived[way, last + step] = end = move(stage, start, last, last + step)
            errors[way, last + step] = abs(move(stage, end, last + step, last) - start)
    return _trail(span, arrived, errors)


def step_along(
    steps: Steps, weights: Weights, step: int
) -> Iterator[tuple[int, np.ndarray, Choice, np.ndarray, np.ndarray]]:
    """For each frame that is left: its number, where the joints are, their possible moves, the shares, and the move."""
    span, pinned = steps.span, np.flatnonzero(steps.span.pinned.any(axis=1))[::step]
    points, move = span.line[pinned[0]], np.zeros_like(span.line[0])
    for frame in range(pinned[0], len(span.line) - 1 if step > 0 else 0, step):
        points = np.where(span.pinned[frame], span.line[frame], points + move)
        choice = steps.choice(frame, step, points, move)
        shares = vote(weights, choice)[0]
        move = (shares * choice.places).sum(axis=1)
        yield frame, points, choice, shares, move


def follow_steps(steps: Steps) -> Trail:
    """A step is as unsure as the moves that it was made of disagree."""
    line = steps.span.line
    arrived, errors = np.array([line, line]), np.zeros((2, *line.shape), np.float32)
    for way, step in enumerate((1, -1)):
        for frame, start, choice, shares, move in step_along(steps, load_weights(STEP_MODEL)["steps"], step):
            arrived[way, frame + step] = start + move
            errors[way, frame + step] = (shares * abs(choice.places - move[:, None]) ** 2).sum(axis=1) ** 0.75
    return _trail(steps.span, arrived, errors)


def _trail(span: Span, arrived: np.ndarray, errors: np.ndarray) -> Trail:
    """From (2, frames, joints) places and the errors of the steps to them: going forwards, and going backwards."""
    points, strayed = span.line, errors.copy()
    for way, step in enumerate((1, -1)):
        for last in range(len(points))[::step][:-1]:
            strayed[way, last + step] += strayed[way, last] * ~span.pinned[last]
    joints = np.arange(points.shape[1])
    from_near = (span.near > span.frame).astype(int)
    ways = np.array([from_near, np.where(span.loose, from_near, 1 - from_near)])
    ends = np.array([span.far, span.near])
    raw, wobble = arrived[ways, span.frame, joints], strayed[ways, span.frame, joints]
    gap = (points[ends, joints] - arrived[ways, ends, joints]) * (span.after > span.before)
    # Most of the miss arose on the unsure steps.
    even = 0.1 * np.array([span.share, 1 - span.share])
    closed = raw + gap * (wobble + even) / (strayed[ways, ends, joints] + 0.1)
    return Trail(np.where(span.pinned, points, raw), np.where(span.pinned, points, closed), abs(gap), wobble)
