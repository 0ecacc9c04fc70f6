"""Filling a track from its keyframes: spans between a joint's points, and walks where it has only one near."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from itertools import chain
from pathlib import Path

import numpy as np

from posecore.poses import ABSENT, Poses, Track
from posecore.progress import Progress, no_progress
from posecore.propagate.footage import Footage
from posecore.propagate.plan import Sources
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.threads import CORES, all_cores
from posecore.video import Clip

SUREST = 0.999
"""A score of 1 is kept for a person's own points."""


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
        # The last spans are solved on other cores while this one walks.
        for steps in chain(bridging.start(spans), _walk(footage, sources, shares, walks, filled), bridging.finish()):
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
    footage: Footage, sources: Sources, shares: np.ndarray, walks: dict[tuple[int, int], list[int]], filled: Poses
) -> Iterator[int]:
    """Mix each walk into `filled`, by its share and by how sure it is. Yields the frames done."""
    mixed = np.zeros_like(filled.score)
    for (start, step), rows in walks.items():
        wanted = {int(sources.frame[row, 0]): row for row in rows}
        for frame, xy, chance in footage.walk(start, max(wanted) if step > 0 else min(wanted)):
            if (row := wanted.get(frame)) is not None:
                weight = shares[int(step < 0), row] * (chance + 1e-6) * np.isfinite(xy[:, 0])
                found = weight > 0
                mixed[row] += weight
                part = weight[found] / mixed[row, found]
                so_far = np.nan_to_num(filled.xy[row, found])
                filled.xy[row, found] = so_far + part[:, None] * (xy[found] - so_far)
                filled.score[row, found] += part * (chance[found] - filled.score[row, found])
            yield 1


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
