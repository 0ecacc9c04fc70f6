"""What every kind of clip offers."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Self, TypeVar

import numpy as np

DEFAULT_FPS = 30.0
_FRAMES_AHEAD = 4

Item = TypeVar("Item")


class Clip(ABC):
    """Upright full-size frames as (height, width, 3) RGB uint8, numbered from 0 in display order.

    Every frame is a new C-ordered array that the caller may change. A clip can be used from several threads at once.
    """

    width: int
    height: int
    fps: float
    """The mean rate."""
    times: np.ndarray
    """(frames,) when each frame is shown, in seconds after the first."""
    files: Sequence[str] = ()
    """The frames' file names, if the clip is made of pictures."""

    def __len__(self) -> int:
        return len(self.times)

    def read(self, index: int) -> np.ndarray:
        """One frame. Raises `IndexError` outside the clip."""
        if not 0 <= index < len(self):
            raise IndexError(f"there is no frame {index} in a clip of {len(self)} frames")
        with closing(self._decode(int(index), int(index) + 1)) as frames:
            return next(frames)

    def frames(self, start: int = 0, stop: int | None = None) -> Generator[np.ndarray, None, None]:
        """The frames of the slice `start:stop` in order, decoded a few ahead on another thread, in flat memory."""
        start, stop, _ = slice(start, stop).indices(len(self))
        if start < stop:
            yield from made_ahead(self._decode(start, stop))

    def picked(self, indices: Iterable[int]) -> Generator[np.ndarray, None, None]:
        """Some frames, decoded a few ahead. In rising order, no frame is decoded twice."""
        return made_ahead(self.read(index) for index in indices)

    @abstractmethod
    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        """The frames of a range that is inside the clip and not empty."""

    def close(self) -> None:  # noqa: B027 (most clips hold nothing)
        """Let go of open files and cached frames."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class MemoryClip(Clip):
    """Frames that are already in memory."""

    def __init__(self, frames: Sequence[np.ndarray] | np.ndarray, fps: float = DEFAULT_FPS) -> None:
        self._frames = frames
        self.height, self.width = frames[0].shape[:2]
        self.fps = fps
        self.times = np.arange(len(frames)) / fps

    def _decode(self, start: int, stop: int) -> Generator[np.ndarray, None, None]:
        for index in range(start, stop):
            yield self._frames[index].copy()


def made_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """Run a generator on a thread of its own, a few items ahead of the caller. Its errors arrive in their place."""
    worker = ThreadPoolExecutor(1, thread_name_prefix="decode")
    try:
        coming = deque(worker.submit(next, items, None) for _ in range(_FRAMES_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
        items.close()
