"""Reading a clip in either direction, and working on its frames on all cores."""

from collections import deque
from collections.abc import Callable, Generator, Mapping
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
    clip: Clip, frames: np.ndarray, work: Callable[[int, Mapping[int, np.ndarray]], Result], pool: Executor
) -> Generator[Result, None, None]:
    """`work(frame, pictures)` for rising frames, in order. It sees the frame, and its neighbours among them."""
    coming: deque[Future[Result]] = deque()
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1) if frames.size else ():
        with closing(clip.frames(run[0], run[-1] + 1)) as images:
            near = {run[0]: next(images)}
            for frame, following in zip(run, chain(images, [None]), strict=True):
                near = {at: near[at] for at in (frame - 1, frame) if at in near}
                if following is not None:
                    near[frame + 1] = following
                coming.append(pool.submit(work, frame, near))
                if len(coming) > _UNDER_WAY:
                    yield coming.popleft().result()
    while coming:
        yield coming.popleft().result()
