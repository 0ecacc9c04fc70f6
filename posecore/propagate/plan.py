"""Which keyframes each joint of each frame is made from, and so which frames an edit touches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posecore.poses import ABSENT, Track

LONGEST_SPAN = 40
"""Points further apart than this many frames are not solved together: the joint is followed from each of them."""
HANDOVER = 20
"""In a long gap, the frames on each side of its middle over which one point's path gives way to the other's."""
GUIDED_REACH = 30
"""With a guide at hand, a joint is followed for this many frames from its point; the guide has the rest."""
NEIGHBOURHOOD = 30
"""The most frames on each side of an edit that are refreshed at once."""

Walks = dict[tuple[int, int], list[int]]


def nearest_marks(marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (frames, joints) flags: the last flagged frame up to each frame (else -1), and the next (else `frames`)."""
    at = np.arange(len(marked))[:, None]
    before = np.maximum.accumulate(np.where(marked, at, -1))
    after = np.minimum.accumulate(np.where(marked, at, len(marked))[::-1])[::-1]
    return before, after


def _marks(keys: Track, gone: np.ndarray | None) -> np.ndarray:
    placed = keys.state != ABSENT
    return np.asarray(placed if gone is None else placed | gone)


@dataclass(frozen=True)
class Sources:
    """For some frames, as (frames, joints) arrays: the points that each joint comes from. -1 stands for none."""

    frame: np.ndarray
    """(frames, 1) the frame numbers."""
    before: np.ndarray
    after: np.ndarray
    gone: np.ndarray

    @classmethod
    def of(cls, keys: Track, frames: range, gone: np.ndarray | None) -> "Sources":
        marked = _marks(keys, gone)
        before, after = (marks[frames.start : frames.stop] for marks in nearest_marks(marked))
        placed = np.vstack([keys.state != ABSENT, np.zeros_like(marked[:1])])  # the extra row answers -1 and len(keys)
        joints = np.arange(marked.shape[1])
        has_before, has_after = placed[before, joints], placed[after, joints]
        away = np.where(before >= 0, ~has_before, (after < len(keys)) & ~has_after)
        return cls(
            np.array(frames, int)[:, None],
            np.where(has_before, before, -1),
            np.where(has_after & ~away, after, -1),
            away,
        )

    @property
    def placed(self) -> np.ndarray:
        return np.asarray(self.before == self.frame)

    @property
    def bridged(self) -> np.ndarray:
        """Joints between two points that are near enough to be solved together."""
        return (self.before >= 0) & (self.after > self.before) & (self.after - self.before <= LONGEST_SPAN)

    @property
    def remote(self) -> np.ndarray:
        """Joints that would be left to a guide."""
        return np.asarray(self.shares(np.array(False)).any(axis=0) & ~self.shares(np.array(True)).any(axis=0))

    def spans(self) -> dict[tuple[int, int], list[int]]:
        """The rows with bridged joints, by the first and last frame of the span that holds all their points."""
        bridged = self.bridged
        firsts = np.where(bridged, self.before, self.frame).min(axis=1)
        lasts = np.where(bridged, self.after, self.frame).max(axis=1)
        found: dict[tuple[int, int], list[int]] = {}
        for row in np.flatnonzero(bridged.any(axis=1)):
            found.setdefault((int(firsts[row]), int(lasts[row])), []).append(int(row))
        return found

    def shares(self, guided: np.ndarray) -> np.ndarray:
        """(2, frames, joints): the say of the walk from the point before, and of that from the point after.

        Where a joint is `guided`, a walk has none beyond `GUIDED_REACH`.
        """
        has_before, has_after = self.before >= 0, self.after >= 0
        fade = np.clip(0.5 + (self.frame - (self.before + self.after) / 2) / (2 * HANDOVER), 0, 1)
        from_after = np.where(has_before & has_after, fade, has_after)
        shares = np.array([has_before * (1 - from_after), from_after]) * ~(self.bridged | self.placed)
        distances = np.array([self.frame - self.before, self.after - self.frame])
        return np.asarray(shares * ((distances <= GUIDED_REACH) | ~guided))

    def walks(self, shares: np.ndarray) -> Walks:
        """The rows with joints to follow, by the keyframe to start from, which is the furthest, and the direction."""
        firsts = np.where(shares[0] > 0, self.before, self.frame).min(axis=1)
        lasts = np.where(shares[1] > 0, self.after, self.frame).max(axis=1)
        found: Walks = {}
        for step, starts, share in (1, firsts, shares[0]), (-1, lasts, shares[1]):
            for row in np.flatnonzero(share.any(axis=1)):
                found.setdefault((int(starts[row]), step), []).append(int(row))
        return found


def remote_stretches(keys: Track, gone: np.ndarray) -> list[range]:
    """The runs of frames that need a guide, each with the thorough keyframes beside it, from which to start one."""
    remote = Sources.of(keys, range(len(keys)), gone).remote.any(axis=1)
    counts = (keys.state != ABSENT).sum(axis=1)
    thorough = 2 * counts > counts.max()
    before, after = (marks[remote, 0] for marks in nearest_marks(thorough[:, None]))
    stretches: list[range] = []
    for first, last in np.unique(np.c_[before, after].clip(0, len(keys) - 1), axis=0).tolist():
        joined = stretches and first in stretches[-1]
        stretches.append(range(stretches.pop().start if joined else first, last + 1))
    return stretches


def keyframes_around(keyframes: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The keyframe before `first` and the one after `last`; the frame itself where there is none."""
    earlier, later = keyframes[keyframes < first], keyframes[keyframes > last]
    return int(earlier[-1]) if earlier.size else first, int(later[0]) if later.size else last


def neighbouring_frames(keys: Track, frame: int, gone: np.ndarray | None = None) -> range:
    """The frames to refresh at once after an edit on `frame`: up to the keyframe on each side, if that is near."""
    first, last = keyframes_around(np.flatnonzero(_marks(keys, gone).any(axis=1)), frame, frame)
    start = max(first + 1 if first < frame else 0, frame - NEIGHBOURHOOD)
    return range(start, min(last if last > frame else len(keys), frame + NEIGHBOURHOOD + 1))


def stale_frames(keys: Track, frame: int, gone: np.ndarray | None = None, removed: Sequence[int] = ()) -> range:
    """Every frame that an edit on `frame` can change. `keys` is as edited; `removed` names joints it took away."""
    marked = _marks(keys, gone)
    used = np.asarray(marked.any(axis=0))
    used[list(removed)] = True
    if not used.any():
        return range(len(keys))
    before, after = nearest_marks(marked[:, used])
    # A span's curve leans on one keyframe beyond each of its ends.
    first, last = keyframes_around(np.flatnonzero(keys.present), frame, frame)
    start = before[first - 1].min() + 1 if first > 0 else 0
    stop = after[last + 1].max() if last + 1 < len(keys) else len(keys)
    return range(int(start), int(stop))


def implied_absence(keys: Track) -> np.ndarray:
    """(frames, joints) absence marks for labels from a file, which cannot tell "absent" from "not placed".

    A joint is taken as absent where two keyframes in a row leave it out, though they hold most of the other joints.
    """
    placed = keys.state != ABSENT
    thorough = np.flatnonzero(2 * placed.sum(axis=1) > placed.any(axis=0).sum())
    counts = placed.cumsum(axis=0)
    first, second = thorough[:-1], thorough[1:]
    gone = np.zeros_like(placed)
    gone[first] = ~placed[first] & (counts[second] == counts[first])
    return gone
