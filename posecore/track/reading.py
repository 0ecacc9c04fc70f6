"""Reading a clip in either direction."""

from collections.abc import Generator
from contextlib import closing

import numpy as np

from posecore.video import Clip

_BACKWARD_BYTES = 200 * 2**20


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
