"""Where a person's time is best spent, from each joint's chance of being right."""

from dataclasses import dataclass

import numpy as np

from posecore.poses import ABSENT, Poses, Track

DOUBTFUL = 0.8
"""A joint whose score is under this should stand out."""
_HELP = 0.75 ** np.abs(np.arange(-6, 7))
"""The share of a joint's doubt that a fix removes, on the frames around it."""


@dataclass(frozen=True)
class Suggestion:
    """A frame worth checking."""

    frame: int
    gain: float
    """How many wrong joints fixing it is expected to remove, here and on the frames around."""
    joints: tuple[int, ...]
    """Its doubtful joints, the least sure first."""
    rate: float
    """The gain for each unit of work: one to open the frame, and one for each drag that it should need."""


def _doubt(poses: Poses) -> np.ndarray:
    return np.where(poses.state == ABSENT, 0, 1 - poses.score)


def frame_doubt(poses: Poses) -> np.ndarray:
    """(frames,) how many joints of each frame are expected to be wrong."""
    return np.asarray(_doubt(poses).sum(axis=1))


def expected_wrong(poses: Poses) -> float:
    """How many joints are expected to be wrong in all."""
    return float(_doubt(poses).sum())


def review_queue(track: Track, limit: int = 20) -> list[Suggestion]:
    """The frames whose fixes repay their work best, in order. `track` holds current values, a person's with score 1.

    A fix changes the frames around it, so no two suggestions are close together in one span.
    """
    doubt = _doubt(track)
    reach = len(_HELP) // 2
    padded = np.pad(doubt, ((reach, reach), (0, 0)))
    gains = doubt.sum(axis=1)
    for step in 1, -1:
        open_so_far = doubt > 0
        for distance in range(1, reach + 1):
            beside = padded[reach + step * distance :][: len(doubt)]
            open_so_far = open_so_far & (beside > 0)  # a fix does not reach past a person's point
            # A neighbour is mended only if the joint is wrong on both frames.
            gains = gains + _HELP[reach + distance] * (np.minimum(beside, doubt) * open_so_far).sum(axis=1)
    rates, span = gains / (1 + doubt.sum(axis=1)), np.cumsum(~doubt.any(axis=1))
    queue: list[Suggestion] = []
    while len(queue) < limit and rates.any():
        frame = int(rates.argmax())
        joints = [int(j) for j in np.argsort(-doubt[frame], kind="stable") if doubt[frame, j] > 1 - DOUBTFUL]
        queue.append(Suggestion(frame, float(gains[frame]), tuple(joints), float(rates[frame])))
        near = slice(max(frame - 2 * reach, 0), frame + 2 * reach + 1)
        rates[near] *= span[near] != span[frame]
    return queue
