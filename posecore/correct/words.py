"""A clip's own visual vocabulary, and the map of words that every window of a frame is read from."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from posecore.features.filter_bank import SIDE
from posecore.features.sift import Backend, dense_sift, nearest_words

CELL = 4
"""Pixels between places in a view's picture."""
SIFT_WORDS = 100
COLOUR_WORDS = 32
"""SIFT sees each channel's edges and not its level, so plain colour gets words of its own."""
WORDS = SIFT_WORDS + COLOUR_WORDS
_BIN = 2
_LAB_WEIGHTS = np.array([0.4, 1, 1], np.float32)  # light changes more than colour does
_LEARNT_FROM = 2500


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Of each place of a view and the two rings around them, so that the window of place (x, y) starts at (x, y)."""

    sift: np.ndarray
    """(rows + 4, columns + 4, 384)."""
    colour: np.ndarray
    """(rows + 4, columns + 4, 3)."""

    @classmethod
    def of(cls, picture: np.ndarray, backend: Backend) -> Self:
        colour = cv2.resize(picture[CELL:-CELL, CELL:-CELL], None, None, 1 / CELL, 1 / CELL, cv2.INTER_AREA)
        sift = dense_sift(picture[_BIN:-_BIN, _BIN:-_BIN], CELL, _BIN, backend).descriptors
        return cls(sift, cv2.cvtColor(colour, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    sift: np.ndarray
    colour: np.ndarray

    @classmethod
    def learn(cls, frames: Sequence[Descriptors], windows: Sequence[np.ndarray], random: np.random.Generator) -> Self:
        """K-means of the descriptors inside each frame's (windows, 2) places."""
        share = -(-_LEARNT_FROM // len(frames))
        sift, colour = [], []
        for frame, places in zip(frames, windows, strict=True):
            x, y = (random.choice(places, share) + random.integers(SIDE, size=(share, 2))).T
            sift.append(frame.sift[y, x])
            colour.append(frame.colour[y, x])
        return cls(_centres(np.concatenate(sift), SIFT_WORDS), _centres(np.concatenate(colour), COLOUR_WORDS))

    def words(self, frame: Descriptors) -> np.ndarray:
        """(rows + 4, columns + 4, 2): each descriptor's SIFT word, and its colour word, numbered after those."""
        return np.dstack([nearest_words(frame.sift, self.sift), SIFT_WORDS + nearest_words(frame.colour, self.colour)])


def _centres(points: np.ndarray, count: int) -> np.ndarray:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a flat picture has few distinct ones
        return KMeans(count, init="random", n_init=1, max_iter=4, random_state=0).fit(points).cluster_centers_
