"""Dense optical flow on a person's view, to carry points to the neighbouring frames."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from posecore.features.view import BORDER, View

_CELL = 3
_SAME_SHOT = 3.0
"""Part sizes that a whole person can move in a frame."""


@dataclass(frozen=True, eq=False)
class Motion:
    view: View
    moves: np.ndarray
    """(height, width, 2) float32: how far each pixel of the view's picture moves, in the frame's pixels."""

    @classmethod
    def of_poses(
        cls, view: View, image: np.ndarray, other: np.ndarray, moves: np.ndarray, part_size: float
    ) -> Self | None:
        """Given the (parts, 2) moves that are expected. None if they are too far for one shot."""
        shift = np.median(moves, axis=0)
        return None if np.abs(shift).max() > _SAME_SHOT * part_size else cls.between(view, image, other, shift)

    @classmethod
    def between(cls, view: View, image: np.ndarray, other: np.ndarray, shift: np.ndarray) -> Self:
        """From `image` to `other`, in which the person as a whole is `shift` further on."""
        here, there = (
            cv2.cvtColor(window.picture(frame, _CELL), cv2.COLOR_RGB2GRAY)
            for window, frame in ((view, image), (replace(view, origin=view.origin + shift), other))
        )
        flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        flow.setFinestScale(0)
        moves = flow.calc(here, there, None)  # type: ignore[call-overload]
        return cls(view, moves * np.float32(view.spacing / _CELL) + shift.astype(np.float32))

    def carry(self, xy: np.ndarray) -> np.ndarray:
        """Where (..., 2) points are in the other frame. NaN stays NaN."""
        return xy + self._at(xy)

    def carry_back(self, xy: np.ndarray) -> np.ndarray:
        """The same from the other frame to the view's, which spares working out the flow that way."""
        return xy - self._at(xy - self._at(xy))

    def _at(self, xy: np.ndarray) -> np.ndarray:
        pixels = (self.view.to_places(np.nan_to_num(xy).reshape(1, -1, 2)) + BORDER + 0.5) * _CELL - 0.5
        moves = cv2.remap(self.moves, pixels.astype(np.float32), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return moves.reshape(xy.shape)
