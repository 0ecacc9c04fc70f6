"""A window on a picture at any scale and angle, measured in HOG cells."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numba import njit

from posecore.features.filter_bank import SIDE
from posecore.features.hog import OUTSIDE, hog

BORDER = SIDE // 2 + 1
"""Places that a view's picture has beyond its own: half a part's window, and the ring that HOG drops."""
_FINEST_STEP = 0.8
"""A picture is halved while that leaves this many of its pixels to one of the cut-out's."""


def cut_out(
    image: np.ndarray, to_image: np.ndarray, width: int, height: int, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """Resample part of a picture. `to_image` is the 2x3 affine map from the cut-out's pixels to the picture's."""
    halvings = int(math.log2(max(min(math.hypot(*to_image[:, 0]) / _FINEST_STEP, *image.shape[:2]), 1)))
    if halvings:  # bilinear sampling alone would alias, and halving is the only averaging that OpenCV vectorises
        corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]]) @ to_image.T
        size, factor = np.array(image.shape[1::-1]), 2**halvings
        low = np.clip(corners.min(axis=0).astype(int) - factor, 0, size - factor)
        blocks = (np.clip(corners.max(axis=0).astype(int) + 2 * factor, low + factor, size) - low) // factor
        image = image[low[1] : low[1] + blocks[1] * factor, low[0] : low[0] + blocks[0] * factor]
        for _ in range(halvings):
            image = cv2.resize(image, None, None, 0.5, 0.5, cv2.INTER_AREA)
        to_image = np.column_stack([to_image[:, :2], to_image[:, 2] - low - (factor - 1) / 2]) / factor
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, (width, height), flags=flags, borderMode=border)


@dataclass(frozen=True, eq=False)
class View:
    """A grid of places at which a part's centre may lie."""

    origin: np.ndarray
    """The pixel of place (0, 0)."""
    spacing: float
    """Pixels between places."""
    angle: float
    """Radians, clockwise on screen, from the picture's x axis to the grid's."""
    columns: int
    rows: int
    stretch: tuple[float, float] = (1, 1)
    """Of the spacing, along a row and down a column. A negative one mirrors the view."""

    @classmethod
    def around(
        cls, xy: np.ndarray, spacing: float, margin: float, angle: float = 0.0, stretch: tuple[float, float] = (1, 1)
    ) -> Self:
        """The view that holds the points, with `margin` places to spare on each side."""
        unit = cls(np.zeros(2), spacing, angle, 0, 0, stretch)
        places = unit.to_places(xy)
        low, high = np.nanmin(places, axis=0), np.nanmax(places, axis=0)
        columns, rows = np.ceil(high - low + 2 * margin).astype(int) + 1
        origin = unit.to_pixels((low + high - [columns - 1, rows - 1]) / 2)
        return cls(origin, spacing, angle, int(columns), int(rows), stretch)

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows: the step in pixels to the next column, and to the next row."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.spacing * np.array([[cos, sin], [-sin, cos]]) * np.array(self.stretch)[:, None]

    def to_pixels(self, places: np.ndarray) -> np.ndarray:
        return places @ self.axes + self.origin

    def to_places(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.origin) @ self.axes.T / np.square(self.axes).sum(axis=1)

    def resampled(self, maps: np.ndarray, target: "View") -> np.ndarray:
        """(maps, rows, columns) on this view's places, as they lie on another's."""
        grid = np.dstack(np.meshgrid(np.arange(target.columns), np.arange(target.rows)))
        x, y = self.to_places(target.to_pixels(grid)).round().astype(int).transpose(2, 0, 1)
        return maps[:, y.clip(0, self.rows - 1), x.clip(0, self.columns - 1)]

    def picture(self, image: np.ndarray, cell: int) -> np.ndarray:
        """The view's pixels, `cell` to a place, with `BORDER` more places all round."""
        first_pixel = self.to_pixels(np.full(2, 0.5 / cell - 0.5 - BORDER))
        width, height = (cell * (places + 2 * BORDER) for places in (self.columns, self.rows))
        return cut_out(image, np.column_stack([self.axes.T / cell, first_pixel]), width, height)

    def features(self, image: np.ndarray, cell: int) -> np.ndarray:
        """The HOG map on which a filter bank responds once for each place. Cells beyond the picture say so."""
        features = hog(self.picture(image, cell), cell)
        _mark_outside(features, self.to_pixels(np.full(2, 1.0 - BORDER)), self.axes, *image.shape[:2])
        return features


@njit(cache=True, nogil=True)
def _mark_outside(features: np.ndarray, first: np.ndarray, axes: np.ndarray, height: int, width: int) -> None:
    rim = np.hypot(axes[0, 0], axes[0, 1])  # the pyramid has no features in a picture's outermost cells either
    for row in range(features.shape[0]):
        for column in range(features.shape[1]):
            x = first[0] + column * axes[0, 0] + row * axes[1, 0]
            y = first[1] + column * axes[0, 1] + row * axes[1, 1]
            if not (rim <= x <= width - 1 - rim and rim <= y <= height - 1 - rim):
                for channel in range(features.shape[2]):
                    features[row, column, channel] = channel == OUTSIDE
