"""Scoring a layer that learns from keyframes, without scoring it on what it learnt from."""

import numpy as np

FOLDS = 3


def hidden_in_turn(labelled: np.ndarray, stride: int) -> list[np.ndarray]:
    """Deal the frames of the mask `labelled` into folds: masks of what to hide, and then to predict from the rest.

    Keyframes are dealt in turn, so both neighbours of a hidden one are given. The gap around it is twice the usual
    one, which makes the score cautious. Labels within a stride's window are hidden together, since the frame next
    door would give the answer away. With fewer than two such windows there is no fold.
    """
    frames = np.flatnonzero(labelled)
    windows, place = np.unique((frames + stride // 2) // stride, return_inverse=True)
    if len(windows) < 2:
        return []
    fold = np.full(len(labelled), -1)
    fold[frames] = place % FOLDS
    return [fold == number for number in range(min(FOLDS, len(windows)))]
