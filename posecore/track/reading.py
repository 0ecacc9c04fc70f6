"""Reading a clip in either direction, and working on its frames on all cores."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future
from contextlib import closing
from itertools import chain
from typing import TypeVar

import numpy as np

from posecore.video import Clip

_BACKWARD_BYTES = 200 * 2**20
_UNDER_WAY = 12

Result = TypeVar("Result")


def frames_from(clip: Clip, first: int, direction: int) -> Generator[tuple[int, np.ndarray], None, None]:
    """(number, picture) from `first` to the clip's end or start. Backwards, it decodes growing batches."""
    if direction > 0:
        with closing(clip.frames(first)) as images:
            yield from enumerate(images, first)
        return
    stop, batch, most = first + 1, 32, max(4, _BACKWARD_BYTES // (3 * clip.width * clip.height))
    while stop > 0:
        start = max(stop - min(batch, most), 0)
        batched = list(clip.frames(start, stop))
        while batched:
            yield start + len(batched) - 1, batched.pop()
        stop, batch = start, 2 * batch


def map_frames(
    clip: Clip, frames: np.ndarray, work: Callable[[int, np.ndarray, np.ndarray | None], Result], pool: Executor
) -> Generator[Result, None, None]:
    """`work(frame, its picture, the next one)` for rising frames, in order. The next is None if it is not wanted."""
    coming: deque[Future[Result]] = deque()
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1) if frames.size else ():
        with closing(clip.frames(run[0], run[-1] + 1)) as images:
            image = next(images)
            for frame, following in zip(run, chain(images, [None]), strict=True):
                coming.append(pool.submit(work, frame, image, following))
                image = image if following is None else following
                if len(coming) > _UNDER_WAY:
                    yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()
