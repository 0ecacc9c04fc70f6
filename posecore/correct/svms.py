"""Linear SVMs on spatial pyramids of words: one for each part, and one for person or background."""

import warnings
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from sklearn.svm import LinearSVC

from posecore.correct.words import WORDS
from posecore.features.filter_bank import SIDE

DEPTH = 5
PENALTY = 0.1
"""The SVMs' C. It is low since tracked poses are often wrong, and what most of them share is what should be learnt."""
_TOLERANCE = 0.5


@cache
def _pyramid() -> sparse.csr_matrix:
    """Takes a window's 25 words, one-hot, to its histograms: those of a 1x1 grid, a 2x2 grid, and so on to 5x5."""
    levels = []
    for grid in range(1, DEPTH + 1):
        along = np.eye(grid)[(2 * np.arange(SIDE) + 1) * grid // (2 * SIDE)]
        cells = np.kron(along, along)
        levels.append(cells / cells.sum(axis=0) ** 0.25 / SIDE)
    return sparse.kron(np.hstack(levels), sparse.identity(WORDS), format="csr")


def windows_at(words: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(places, 25, kinds): the words of each place's window."""
    windows = sliding_window_view(words, (SIDE, SIDE, words.shape[2]))[places[:, 1], places[:, 0]]
    return windows.reshape(len(places), SIDE * SIDE, words.shape[2])


def histograms(windows: np.ndarray) -> sparse.csr_matrix:
    """The spatial pyramid of each window, as a row."""
    hot = (windows + WORDS * np.arange(SIDE * SIDE)[:, None]).reshape(len(windows), -1)
    starts = np.arange(len(hot) + 1) * hot.shape[1]
    return sparse.csr_matrix((np.ones(hot.size), hot.ravel(), starts), (len(hot), SIDE * SIDE * WORDS)) @ _pyramid()


@dataclass(frozen=True, eq=False)
class Svms:
    """A histogram is a sum over its window's words, so each SVM folds into a table of what each word adds where."""

    table: np.ndarray
    """(25, words, classes) float32."""
    offsets: np.ndarray
    """(classes,) float32."""

    @classmethod
    def train(cls, windows: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int) -> Self:
        """Each class against all the others. One that has no example, or no rival, scores -1 everywhere."""
        table, offsets = np.zeros((classes, SIDE * SIDE * WORDS)), np.full(classes, -1.0)
        if len(seen := np.unique(labels).astype(int)) > 1:
            svm = LinearSVC(C=PENALTY, tol=_TOLERANCE, dual=True, max_iter=30, random_state=0)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an early stop, or few examples
                svm.fit(histograms(windows), labels, weights)
            sign = np.array([-1, 1]) if len(seen) == 2 else np.ones(1)  # two classes share one SVM
            table[seen], offsets[seen] = sign[:, None] * (_pyramid() @ svm.coef_.T).T, sign * svm.intercept_
        return cls(
            np.ascontiguousarray(table.T, np.float32).reshape(SIDE * SIDE, WORDS, -1), offsets.astype(np.float32)
        )

    def scores(self, words: np.ndarray) -> np.ndarray:
        """(classes, rows, columns): the sliding window, for every class at once."""
        return np.ascontiguousarray(_slide(words, self.table, self.offsets).transpose(2, 0, 1))


@njit(cache=True, nogil=True, fastmath=True)
def _slide(words: np.ndarray, table: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    out = np.empty((words.shape[0] - SIDE + 1, words.shape[1] - SIDE + 1, len(offsets)), np.float32)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = out[y, x]
            for i in range(len(offsets)):
                total[i] = offsets[i]
            for position in range(SIDE * SIDE):
                here = words[y + position // SIDE, x + position % SIDE]
                edges, colour = table[position, np.uint64(here[0])], table[position, np.uint64(here[1])]
                for i in range(len(offsets)):
                    total[i] += edges[i] + colour[i]
    return out
