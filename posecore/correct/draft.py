"""The poses that a correction starts from, and the views in which it looks for better ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from posecore.features.filter_bank import SIDE
from posecore.features.view import View
from posecore.track.voting import FOR_PART_MODELS, Rules

MARGIN = 7
"""Cells around the pose in which a part may be moved."""
_MOST_CELLS = 100
_SWAY = 2


@dataclass(frozen=True, eq=False)
class Draft(ABC):
    """A row for each frame that is to be corrected."""

    parents: np.ndarray
    """(parts,), each before its children."""
    frames: np.ndarray
    """(rows,) rising."""
    xy: np.ndarray
    """(rows, parts, 2), with no part missing."""
    trust: np.ndarray
    """(rows, parts): 1 for a person's label, less for a guess, and 0 for a place that is only searched from."""
    part_size: np.ndarray
    """(rows,)."""

    def view(self, row: int, margin: int = MARGIN, angle: float = 0, stretch: tuple[float, float] = (1, 1)) -> View:
        """It holds the neighbouring frames' poses too, so that one frame's wrong limb does not hide the right one."""
        near = slice(*np.searchsorted(self.frames, self.frames[row] + [-_SWAY, _SWAY + 1]))
        size, middle = self.part_size[row], self.xy[row].mean(axis=0)
        same_spot = np.abs(self.xy[near].mean(axis=1) - middle).max(axis=1) < 3 * size
        points = self.xy[near][same_spot].reshape(-1, 2)
        spacing = max(size / SIDE, np.ptp(points, axis=0).max() / _MOST_CELLS)
        return View.around(points, spacing, margin, angle, stretch)

    @property
    def rules(self) -> Rules:
        return FOR_PART_MODELS

    def classes(self, row: int) -> np.ndarray:
        """The order that takes a row's parts to the SVMs' classes, and back."""
        return np.arange(len(self.parents))

    @abstractmethod
    def weights(self, row: int) -> np.ndarray:
        """(parts,) of the row's own pose in the vote."""

    @abstractmethod
    def looks(
        self, row: int, image: np.ndarray, view: View, evidence: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Further poses (parts, 2) with weights (parts,), given the SVMs' (classes, rows, columns) evidence."""


def nearest(at: np.ndarray, frames: int) -> np.ndarray:
    """For each of a clip's frames, the index of the nearest of some rising frame numbers."""
    return np.searchsorted((at[1:] + at[:-1]) / 2, np.arange(frames))
