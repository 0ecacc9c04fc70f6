"""Carrying a person's points from one frame to the next, by Lucas and Kanade's method."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from posecore.features.view import cut_out

_SIDE = 176
_PART_PIXELS = 16
_WINDOW = (11, 11)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A small grey picture around a person, of one size whatever theirs."""

    grey: np.ndarray
    origin: np.ndarray
    scale: float

    @classmethod
    def around(cls, image: np.ndarray, xy: np.ndarray, part_size: float) -> Self:
        scale = part_size / _PART_PIXELS
        origin = (xy.min(axis=0) + xy.max(axis=0) - scale * _SIDE) / 2
        picture = cut_out(image, np.array([[scale, 0, origin[0]], [0, scale, origin[1]]]), _SIDE, _SIDE)
        return cls(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), origin, scale)

    def carry(self, xy: np.ndarray, to: "Glimpse") -> tuple[np.ndarray, np.ndarray]:
        """Where the (points, 2) are in the other glimpse, and how well each matched there, from 0 to 1."""
        start, guess = (((xy - one.origin) / one.scale).astype(np.float32) for one in (self, to))
        end, found, error = cv2.calcOpticalFlowPyrLK(
            self.grey, to.grey, start, guess, None, None, _WINDOW, 2, _STOP, cv2.OPTFLOW_USE_INITIAL_FLOW
        )
        moves = end * to.scale + to.origin - xy
        good = (found[:, 0] > 0) & (np.abs(moves).max(axis=1) < 1.5 * _PART_PIXELS * self.scale)
        if not good.all():
            moves[~good] = np.median(moves[good], axis=0) if good.any() else 0
        return xy + moves, np.where(good, 1 / (1 + np.square(error[:, 0].clip(0, 255) / 15)), 0)
