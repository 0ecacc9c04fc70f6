"""A stretch of a clip as a clip of its own."""

from collections.abc import Generator

import numpy as np

from posecore.poses import Track
from posecore.video.clip import Clip


class Excerpt(Clip):
    """Some frames of a video, numbered from 0."""

    def __init__(self, video: Clip, kept: range) -> None:
        self._video, self._kept = video, kept
        self.width, self.height, self.fps = video.width, video.height, video.fps
        self.times = video.times[kept.start : kept.stop] - video.times[kept.start]

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        return self._video._decode(self._kept.start + start, self._kept.start + stop)

    def padded(self, track: Track) -> Track:
        """A track of this excerpt as one of the whole video."""
        whole = Track.empty(track.skeleton, len(self._video))
        whole[self._kept.start : self._kept.stop] = track
        return whole
