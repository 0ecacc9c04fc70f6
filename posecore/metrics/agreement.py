"""How closely two people's labels of one clip agree, by object keypoint similarity (OKS)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from posecore.metrics.oks import sigmas
from posecore.poses import Poses


@dataclass(frozen=True)
class Agreement:
    """A row for each pair of poses."""

    frame: np.ndarray
    """(pairs,)"""
    people: np.ndarray
    """(pairs, 2) their places in the two lists of tracks."""
    similarity: np.ndarray
    """(pairs, joints) from 0 to 1: 0 for a joint that only one of the two has, NaN for one that neither has."""
    unpaired: int
    """Poses without a partner, on frames that both labelled."""

    @property
    def oks(self) -> np.ndarray:
        return np.asarray(np.nanmean(self.similarity, axis=1))


def agreement(first: Sequence[Poses], second: Sequence[Poses]) -> Agreement:
    """Compare two sets of tracks with one skeleton and length, neither of them empty.

    Neither set is the truth, so a pair's area is the mean of its two boxes'. The two may have numbered their people
    differently, so on each frame poses are paired for the greatest total OKS.
    """
    spread = 2 * (2 * sigmas(first[0].skeleton)) ** 2
    present = [np.array([track.present for track in tracks]) for tracks in (first, second)]
    frames, people, similarities, unpaired = [], [], [], 0
    for frame in np.flatnonzero(present[0].any(axis=0) & present[1].any(axis=0)):
        ours, theirs = (np.flatnonzero(there[:, frame]).tolist() for there in present)
        a, b = np.array([first[i].xy[frame] for i in ours]), np.array([second[i].xy[frame] for i in theirs])
        similarity = _similarity(a[:, None], b[None], spread)
        for i, j in zip(*linear_sum_assignment(np.nanmean(similarity, axis=2), maximize=True), strict=True):
            frames.append(frame)
            people.append((ours[i], theirs[j]))
            similarities.append(similarity[i, j])
        unpaired += abs(len(ours) - len(theirs))
    rows = np.array(similarities).reshape(-1, len(spread))
    return Agreement(np.array(frames, int), np.array(people, int).reshape(-1, 2), rows, unpaired)


def _similarity(a: np.ndarray, b: np.ndarray, spread: np.ndarray) -> np.ndarray:
    area = (_box_area(a) + _box_area(b)) / 2
    near = np.exp(-((a - b) ** 2).sum(axis=-1) / (spread * area[..., None]))
    return np.where(np.isnan(a[..., 0]) != np.isnan(b[..., 0]), 0, near)


def _box_area(xy: np.ndarray) -> np.ndarray:
    return np.asarray((np.fmax.reduce(xy, axis=-2) - np.fmin.reduce(xy, axis=-2)).clip(min=1).prod(axis=-1))
