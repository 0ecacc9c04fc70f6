"""Frames decoded before they are asked for, so that propagation after an edit starts with its pictures at hand."""

from collections.abc import Generator

import numpy as np

from posecore.progress import Progress
from posecore.video import Clip

_MOST_BYTES = 200e6


class Preloaded(Clip):
    """A clip, with some of its frames in memory. Those are lent read-only, since copying them is slow."""

    def __init__(self, video: Clip) -> None:
        self.video = video
        self.width, self.height, self.fps, self.times = video.width, video.height, video.fps, video.times
        self._held: dict[int, np.ndarray] = {}

    def hold(self, frames: range, progress: Progress) -> None:
        """Keep these frames, or as many as fit, in place of the earlier ones."""
        frames = frames[: int(_MOST_BYTES / (3 * self.width * self.height))]
        self._held = {frame: picture for frame, picture in self._held.items() if frame in frames}
        for done, frame in enumerate(frames):
            progress(done, len(frames))
            if frame not in self._held:
                self._held[frame] = self.video.read(frame)
                self._held[frame].flags.writeable = False

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        for frame in range(start, stop):
            yield self._held[frame] if frame in self._held else self.video.read(frame)
