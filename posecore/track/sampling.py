"""Some frames of a clip as a clip of their own, and the way back to all of them."""

from collections.abc import Generator, Iterable

import numpy as np

from posecore.poses import Track
from posecore.video import Clip

RATE = 10
"""Frames a second on which an aimed detector keeps hold of people."""
_LONGEST_STRIDE = 3
_SAME_SHOT = 5.0
"""Part sizes that a whole person can move between two samples."""


class Samples(Clip):
    def __init__(self, clip: Clip, needed: Iterable[int]) -> None:
        """Evenly spaced frames, the last one, and the `needed` ones."""
        self.stride = stride = int(np.clip(clip.fps / RATE + 0.6, 1, _LONGEST_STRIDE))
        self.numbers = np.array(sorted({*range(0, len(clip), stride), len(clip) - 1, *needed}))
        self._clip, self.width, self.height = clip, clip.width, clip.height
        self.fps, self.times = clip.fps / stride, clip.times[self.numbers]

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        return (self._clip.read(number) for number in self.numbers[start:stop])

    def index(self, frame: int) -> int:
        """Of the nearest sample."""
        after = int(np.searchsorted(self.numbers, frame))
        return after - int(after > 0 and frame - self.numbers[after - 1] < self.numbers[after] - frame)

    def spread(self, track: Track) -> tuple[Track, np.ndarray]:
        """A track of the samples on every frame, and the frames on which it is not known that the person is there.

        Between samples a pose moves straight. Where the person comes, goes or jumps, it is held instead.
        """
        frames = np.arange(len(self._clip))
        before, after = np.searchsorted(self.numbers, frames, "right") - 1, np.searchsorted(self.numbers, frames)
        share = (frames - self.numbers[before]) / np.maximum(self.numbers[after] - self.numbers[before], 1)
        moves, present = track.xy[after] - track.xy[before], track.present
        joined = np.abs(np.median(moves, axis=1)).max(axis=1) < _SAME_SHOT * track.part_size[before]
        whole = track[np.where(present[before] & ((share <= 0.5) | ~present[after]), before, after)]
        whole.xy[joined] = (track.xy[before] + share[:, None, None] * moves)[joined]
        return whole, whole.present & ~joined
