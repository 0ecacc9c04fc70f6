"""Filling a track from its keyframes: spans between a joint's points, and walks where it has only one near."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from itertools import chain, islice
from pathlib import Path

import numpy as np

from posecore.poses import ABSENT, Poses, Track
from posecore.progress import Progress, no_progress
from posecore.propagate.footage import Footage
from posecore.propagate.plan import Sources, Walks
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.threads import CORES, all_cores
from posecore.video import Clip

SUREST = 0.999
"""A score of 1 is kept for a person's own points."""
_WALKS_AT_ONCE = 2
"""Each keeps a decoder of its own busy."""


def propagate_track(
    clip: Clip,
    keys: Track,
    guide: Track | None = None,
    *,
    gone: np.ndarray | None = None,
    sighted: Track | None = None,
    progress: Progress = no_progress,
    weights: Path = CHOOSER_MODEL,
) -> Track:
    """Every frame of one person, from the points placed in `keys`. See `propagate_frames`."""
    frames = range(len(keys))
    return propagate_frames(clip, keys, frames, guide, gone=gone, sighted=sighted, progress=progress, weights=weights)


def propagate_frames(
    clip: Clip,
    keys: Track,
    frames: range,
    guide: Track | None = None,
    *,
    gone: np.ndarray | None = None,
    sighted: Track | None = None,
    progress: Progress = no_progress,
    weights: Path = CHOOSER_MODEL,
) -> Poses:
    """A row for each of `frames`, the same as in the whole track; only the pictures that they need are read.

    `keys` holds a person's points, and is absent wherever none was placed. `gone` flags, as (frames, joints), where a
    joint was marked absent; it stays so until its next point. `guide` is a tracker's result on the same skeleton,
    for the frames far from any point. `sighted` is a pose network's, with no labels laid over it: evidence on the rest.
    Placed points come back unchanged with a score of 1. Other scores are the chance of being within 0.2 torso.
    """
    if len(keys) != len(clip) or any(one is not None and one.xy.shape != keys.xy.shape for one in (guide, sighted)):
        raise ValueError("The keys and the guide need the same joints, and a row for each frame of the clip")
    if frames.step != 1 or not 0 <= frames.start <= frames.stop <= len(keys):
        raise ValueError(f"{frames} is not a run of the clip's {len(keys)} frames")
    footage, sources = Footage(clip, keys, weights, sighted), Sources.of(keys, frames, gone)
    filled = Poses.empty(keys.skeleton, len(frames))
    hints = filled.copy() if guide is None else guide[frames.start : frames.stop]
    shares = sources.shares(hints.state != ABSENT)
    spans, walks = sources.spans(), sources.walks(shares)
    total = sum(last - first for first, last in spans) + sum(
        abs(frames[rows[-1 if step > 0 else 0]] - start) for (start, step), rows in walks.items()
    )
    with all_cores() as pool:
        done, bridging = 0, _Bridging(footage, sources, filled, pool)
        walking = _walk(footage, frames, shares, walks, filled, pool)
        for steps in chain(bridging.start(spans), walking, bridging.finish()):
            progress(done := done + steps, total)
    if done < total:
        progress(total, total)
    _finish(filled, sources, keys, hints)
    return filled


class _Bridging:
    """Reads the spans' pictures in order, as decoding wants, and solves them on all cores. Yields the frames done."""

    def __init__(self, footage: Footage, sources: Sources, filled: Poses, pool: Executor) -> None:
        self._footage, self._filled, self._pool = footage, filled, pool
        self._frame, self._bridged = sources.frame[:, 0], sources.bridged
        self._waiting: deque[tuple[int, list[int], Future]] = deque()

    def start(self, spans: dict[tuple[int, int], list[int]]) -> Iterator[int]:
        for (first, last), rows in spans.items():
            span = self._footage.between(first, last)
            self._waiting.append((first, rows, self._pool.submit(self._footage.solve, span, range(first, last + 1))))
            yield from self.finish(leaving=CORES)

    def finish(self, leaving: int = 0) -> Iterator[int]:
        while len(self._waiting) > leaving:
            first, rows, solved = self._waiting.popleft()
            xy, chance = solved.result()
            inside, bridged = self._frame[rows] - first, self._bridged[rows]
            self._filled.xy[rows] = np.where(bridged[..., None], xy[inside], self._filled.xy[rows])
            self._filled.score[rows] = np.where(bridged, chance[inside], self._filled.score[rows])
            yield len(xy) - 1


def _walk(
    footage: Footage, frames: range, shares: np.ndarray, walks: Walks, filled: Poses, pool: Executor
) -> Iterator[int]:
    """Mix the walks into `filled`, by their shares and by how sure they are. Yields the frames done."""
    weights, sums = np.zeros(shares.shape), np.zeros((*shares.shape, 3))

    def mixed(start: int, step: int, rows: list[int]) -> Iterator[int]:
        wanted = {frames[row]: row for row in rows}
        for stride, xy, chance in footage.walk(start, frames[rows[-1 if step > 0 else 0]]):
            for frame, values in zip(stride, np.dstack([xy, chance]), strict=True):
                if (row := wanted.get(frame)) is not None:
                    weight = shares[int(step < 0), row] * (values[:, 2] + 1e-6) * np.isfinite(values[:, 0])
                    weights[int(step < 0), row] = weight
                    sums[int(step < 0), row] = weight[:, None] * np.nan_to_num(values)
            yield len(stride)

    yield from _side_by_side((mixed(*key, rows) for key, rows in sorted(walks.items())), pool)
    total = weights.sum(axis=0)
    means = sums.sum(axis=0)[total > 0] / total[total > 0, None]
    filled.xy[total > 0], filled.score[total > 0] = means[:, :2], means[:, 2]


def _side_by_side(walks: Iterator[Iterator[int]], pool: Executor) -> Iterator[int]:
    """Each stride needs the one before it, so only separate walks can share the cores."""
    running = deque((walk, pool.submit(next, walk, 0)) for walk in islice(walks, _WALKS_AT_ONCE))
    while running:
        walk, stride = running.popleft()
        done = stride.result()
        if going := walk if done else next(walks, None):
            running.append((going, pool.submit(next, going, 0)))
        yield done


def _finish(filled: Poses, sources: Sources, keys: Track, hints: Poses) -> None:
    """Put the placed points back, give each joint the state of its nearest point, and leave the rest to the guide."""
    before_is_nearer = (sources.after < 0) | (sources.frame - sources.before <= sources.after - sources.frame)
    nearest = np.where((sources.before >= 0) & before_is_nearer, sources.before, sources.after)
    joints = np.arange(len(keys.skeleton))
    filled.xy[sources.placed] = keys.xy[nearest, joints][sources.placed]
    filled.state[:] = np.where(np.isfinite(filled.xy[..., 0]), keys.state[nearest, joints], ABSENT)
    missing = (filled.state == ABSENT) & ~sources.gone
    for name in "xy", "state", "score":
        getattr(filled, name)[missing] = getattr(hints, name)[missing]
    filled.score[:] = np.where(sources.placed, 1, np.minimum(filled.score, SUREST))
