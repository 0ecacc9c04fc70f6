"""Scoring a layer that learns from keyframes, without scoring it on what it learnt from."""

from collections.abc import Callable

import numpy as np

from posecore.poses import Track
from posecore.progress import Progress, no_progress


def held_out(keys: Track, predict: Callable[[Track], Track], folds: int = 5, progress: Progress = no_progress) -> Track:
    """A track that has, on each keyframe, what `predict` made of the keys without that one. Other frames are absent.

    Keyframes are dealt into the folds in turn, so both neighbours of a hidden keyframe are always given. The gap
    around it is still twice the usual one, which makes the score a cautious one. Fewer than two keyframes leave
    nothing to learn from, and give a track with no pose.
    """
    if folds < 2:
        raise ValueError("holding keyframes out takes at least two folds")
    keyframes = np.flatnonzero(keys.present)
    folds = min(folds, len(keyframes)) if len(keyframes) > 1 else 0
    result = Track.empty(keys.skeleton, len(keys))
    for fold in range(folds):
        hidden = keyframes[fold::folds]
        given = keys.copy()
        given[hidden] = Track.empty(keys.skeleton, len(hidden))
        result[hidden] = predict(given)[hidden].as_skeleton(keys.skeleton)
        progress(fold + 1, folds)
    return result
