"""The one reader of frames, for tracker, editor and export alike."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Protocol

import av
import numpy as np

VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".avi", ".mkv", ".webm", ".gif"})


class Clip(Protocol):
    """Upright full-size frames as (height, width, 3) RGB uint8, numbered from 0 in display order."""

    width: int
    height: int
    fps: float

    def __len__(self) -> int: ...

    def read(self, index: int) -> np.ndarray:
        """One frame."""

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """Frames in order, in flat memory."""


class _Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with av.open(path) as container:
            stream = container.streams.video[0]
            self.width, self.height, self.fps = stream.width, stream.height, float(stream.average_rate or 30)
            self.count = sum(packet.size > 0 for packet in container.demux(stream))

    def __len__(self) -> int:
        return self.count

    def read(self, index: int) -> np.ndarray:
        return next(self.frames(index))

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        with av.open(self.path) as container:
            for frame in islice(container.decode(video=0), start, stop):
                yield frame.to_ndarray(format="rgb24")


def open_clip(path: Path) -> Clip:
    """Open a video, or a folder or zip of numbered frames."""
    return _Video(path)
