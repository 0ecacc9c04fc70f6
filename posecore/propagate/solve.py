"""Finding every joint on every frame of a span."""

import numpy as np

from posecore.propagate.span import Span
from posecore.propagate.stage import TORSO


def solve_span(span: Span) -> tuple[np.ndarray, np.ndarray]:
    """(frames, joints, 2) places in stage pixels, and each one's chance of being right."""
    frames = np.arange(len(span.line))
    paths = []
    for step in 1, -1:
        path, order = span.line.copy(), frames[::step]
        for frame in order[1:]:
            moved = span.stage.carry(np.array([frame - step]), path[None, frame - step], step)[0]
            path[frame] = np.where(span.pinned[frame, :, None], path[frame], moved)
        paths.append(path)
    at = frames[:, None]
    share = np.where(
        span.after > span.before, (at - span.before) / np.maximum(span.after - span.before, 1), at < span.after
    )
    xy = paths[0] + share[..., None] * (paths[1] - paths[0])
    apart = np.linalg.norm(paths[0] - paths[1], axis=-1) / TORSO
    return xy, np.where(span.pinned, 1, 0.99 / (1 + apart**2))
