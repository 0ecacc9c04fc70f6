"""Filling a track from its keyframes: spans between points, and following a joint where it has just one."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from posecore.poses import ABSENT, Poses, Track
from posecore.progress import Progress, no_progress
from posecore.propagate.candidates import Estimate
from posecore.propagate.guide import GUIDED_REACH, consult_guide
from posecore.propagate.plan import Sources, keyframes_around
from posecore.propagate.solve import solve_span
from posecore.propagate.span import Span, body_size, build_span
from posecore.propagate.stage import as_xy
from posecore.video import Clip

STRIDE = 10
"""Frames that are followed at a time, where only one end is known."""
HANDOVER = 20
"""In a long gap, the frames on each side of its middle over which one point's path gives way to the other's."""
SUREST = 0.999
"""A score of 1 is kept for a person's own points."""

Solver = Callable[[Span], Estimate]


def propagate_track(
    clip: Clip,
    keys: Track,
    guide: Track | None = None,
    *,
    gone: np.ndarray | None = None,
    progress: Progress = no_progress,
) -> Track:
    """Every frame of one person, from the points placed in `keys`. See `propagate_frames`."""
    return propagate_frames(clip, keys, range(len(keys)), guide, gone=gone, progress=progress)


def propagate_frames(
    clip: Clip,
    keys: Track,
    frames: range,
    guide: Track | None = None,
    *,
    gone: np.ndarray | None = None,
    progress: Progress = no_progress,
    solver: Solver = solve_span,
) -> Poses:
    """A row for each of `frames`, the same as in the whole track; only the pictures that they need are read.

    `keys` holds a person's points, and is absent wherever none was placed. `gone` flags, as (frames, joints), where a
    joint was marked absent; it stays so until its next point. `guide` is a tracker's result on the same skeleton.
    Placed points come back unchanged with a score of 1. Other scores are the chance of being within 0.2 torso.
    """
    if len(keys) != len(clip) or (guide is not None and guide.xy.shape != keys.xy.shape):
        raise ValueError("The keys and the guide need the same joints, and a row for each frame of the clip")
    if frames.step != 1 or not 0 <= frames.start <= frames.stop <= len(keys):
        raise ValueError(f"{frames} is not a run of the clip's {len(keys)} frames")
    sources = Sources.of(keys, frames, gone)
    filled = Poses.empty(keys.skeleton, len(frames))
    spans, shares = sources.spans(), _shares(sources, guide)
    chains = _chains(sources, shares)
    total = sum(last - first for first, last in spans) + sum(abs(end - start) for start, end, _ in chains)
    done = count(1)

    def tick(steps: int) -> None:
        for _ in range(steps):
            progress(next(done), total)

    keyframes, bridged = np.flatnonzero(keys.present), sources.bridged
    for (first, last), rows in spans.items():
        xy, chance = _solved(span_between(clip, keys, keyframes, first, last), solver)
        inside = sources.frame[rows, 0] - first
        filled.xy[rows] = np.where(bridged[rows, :, None], xy[inside], np.nan)
        filled.score[rows] = np.where(bridged[rows], chance[inside], 0)
        tick(last - first)

    weights = np.zeros_like(filled.score)
    for start, end, step in chains:
        origin, share = (sources.before, shares[0]) if step > 0 else (sources.after, shares[1])
        for frame, xy, chance in _follow(clip, keys, start, end, solver):
            if frame in frames:
                row = frame - frames.start
                found = (origin[row] == start) & (share[row] > 0) & np.isfinite(xy[:, 0])
                _blend(filled, weights, (row, found), xy[found], chance[found], share[row, found])
            tick(1)

    _finish(filled, sources, keys)
    if guide is not None:
        consult_guide(filled, sources, keys, guide)
    filled.score[:] = np.where(sources.placed, 1, np.minimum(filled.score, SUREST))
    if total:
        progress(total, total)
    return filled


def span_between(clip: Clip, keys: Track, keyframes: np.ndarray, first: int, last: int) -> Span:
    """The span from one keyframe to a later one."""
    earlier, later = keyframes_around(keyframes, first, last)
    times = np.r_[earlier, first : last + 1, later]
    size = body_size(keys.skeleton, keys.xy[first : last + 1], (clip.width, clip.height))
    return build_span(clip.frames(first, last + 1), keys.skeleton, keys.xy[times], times, size)


def span_from(clip: Clip, pose: Poses, first: int, last: int, size: float) -> Span:
    """The span that starts with a pose on `first` and runs, forwards or backwards, to an unknown one on `last`."""
    images = clip.frames(first, last + 1) if last > first else reversed(list(clip.frames(last, first + 1)))
    points = np.full((abs(last - first) + 3, *pose.xy.shape[1:]), np.nan)
    points[1] = pose.xy[0]
    return build_span(images, pose.skeleton, points, np.arange(len(points)), size)


def _solved(span: Span, solver: Solver) -> tuple[np.ndarray, np.ndarray]:
    """The span's solution in picture pixels, for all the skeleton's joints."""
    poses = Poses.empty(span.skeleton, len(span.line))
    estimate = solver(span)
    poses.xy[:, span.joints], poses.score[:, span.joints] = as_xy(estimate.points) * span.torso, estimate.chance
    return poses.xy, poses.score


def _shares(sources: Sources, guide: Track | None) -> np.ndarray:
    """(2, frames, joints): the say of the path from the point before, and of that from the point after."""
    has_before, has_after = sources.before >= 0, sources.after >= 0
    fade = np.clip(0.5 + (sources.frame - (sources.before + sources.after) / 2) / (2 * HANDOVER), 0, 1)
    from_after = np.where(has_before & has_after, fade, has_after)
    shares = np.array([has_before * (1 - from_after), from_after]) * ~(sources.bridged | sources.placed)
    if guide is not None:
        distances = np.array([sources.frame - sources.before, sources.after - sources.frame])
        shares *= (distances <= GUIDED_REACH) | (guide.state[sources.frame[:, 0]] == ABSENT)
    return np.asarray(shares)


def _chains(sources: Sources, shares: np.ndarray) -> list[tuple[int, int, int]]:
    """(keyframe, furthest frame wanted, direction) for each path that has to be followed."""
    furthest: dict[tuple[int, int], int] = {}
    for step, origin, share in (1, sources.before, shares[0]), (-1, sources.after, shares[1]):
        for row in np.flatnonzero(share.any(axis=1))[::step]:
            for start in set(origin[row, share[row] > 0].tolist()):
                furthest[start, step] = int(sources.frame[row, 0])
    return [(start, end, step) for (start, step), end in furthest.items()]


def _follow(
    clip: Clip, keys: Track, start: int, end: int, solver: Solver
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Follow a keyframe's joints as far as `end`, yielding (frame, xy, chance). A joint out of the picture is NaN."""
    step = 1 if end > start else -1
    pose = keys[[start]]
    size = body_size(keys.skeleton, pose.xy, (clip.width, clip.height))
    carried = np.ones(len(keys.skeleton))
    for first in range(start, end, step * STRIDE):
        if np.isnan(pose.xy).all():
            return
        # Whole strides, so that a frame's result does not depend on how far the caller asked.
        last = int(np.clip(first + step * STRIDE, 0, len(clip) - 1))
        xy, chance = _solved(span_from(clip, pose, first, last, size), solver)
        xy[((xy < -0.5) | (xy > (clip.width - 0.5, clip.height - 0.5))).any(axis=-1)] = np.nan
        for offset in range(1, min(abs(last - first), abs(end - first)) + 1):
            yield first + step * offset, xy[offset], carried * chance[offset]
        pose.xy[0], carried = xy[-1], carried * chance[-1]


def _blend(
    filled: Poses, weights: np.ndarray, where: tuple, xy: np.ndarray, chance: np.ndarray, share: np.ndarray
) -> None:
    """Mix one more path into `filled`, by its share and by how sure it is."""
    weight = share * (chance + 1e-6)
    weights[where] += weight
    part = weight / weights[where]
    filled.xy[where] = (1 - part[:, None]) * np.nan_to_num(filled.xy[where]) + part[:, None] * xy
    filled.score[where] += part * (chance - filled.score[where])


def _finish(filled: Poses, sources: Sources, keys: Track) -> None:
    """Put the placed points back, and give each joint the state of its nearest point."""
    before_is_nearer = (sources.after < 0) | (sources.frame - sources.before <= sources.after - sources.frame)
    nearest = np.where((sources.before >= 0) & before_is_nearer, sources.before, sources.after)
    joints = np.arange(len(keys.skeleton))
    filled.xy[sources.placed] = keys.xy[nearest, joints][sources.placed]
    filled.state[:] = np.where(np.isfinite(filled.xy[..., 0]), keys.state[nearest, joints], ABSENT)
