"""BlazePose's two networks, in the picture's pixels: one finds people by their heads, and one places their joints.

The scaling, the anchors and the outputs' layout are those of MediaPipe's `pose_landmark_cpu` graph.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from numba import njit

from posecore.detect.base import sigmoid
from posecore.detect.blazepose.runtime import Model
from posecore.detect.blazepose.weights import Weights
from posecore.errors import InputError
from posecore.features.view import cut_out
from posecore.skeleton import Skeleton

LANDMARKS = Skeleton(
    "blazepose landmarks",
    (
        "nose",
        *(f"{side}_{part}" for side in ("left", "right") for part in ("eye_inner", "eye", "eye_outer")),
        *(
            f"{side}_{part}"
            for part in "ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index".split()  # noqa: SIM905
            for side in ("left", "right")
        ),
        "centre",
        "rim",
    ),
)
"""The last two are the middle of the hips, and the top of a circle about it that holds the body."""
MARGIN = 1.25
"""A crop's side, in diameters of that circle."""
_PEOPLE_SIDE, _LANDMARK_SIDE, _HEAT_SIDE = 224, 256, 64
_ANCHORS = np.concatenate(
    [
        np.repeat((np.indices((_PEOPLE_SIDE // stride,) * 2)[::-1].reshape(2, -1).T + 0.5) * stride, count, axis=0)
        for stride, count in ((8, 2), (16, 2), (32, 6))
    ]
)
_SAME_HEAD = 0.3
_DIM = 110
_ORDERS = np.arange(len(LANDMARKS)), LANDMARKS.mirror_order
_WINDOW = 3
"""Cells on each side of a peak that count towards its middle."""
_PULL = 12
"""The log odds that a peak loses by lying a crop's side from the regressed place."""


@dataclass(frozen=True, eq=False)
class Crop:
    """A square of the picture, at any angle."""

    centre: np.ndarray
    side: float
    angle: float = 0.0
    """Radians clockwise on screen, from the picture's up to the crop's."""
    mirrored: bool = False

    @classmethod
    def of_circle(cls, centre: np.ndarray, rim: np.ndarray) -> Self:
        x, y = rim - centre
        return cls(centre, 2 * MARGIN * max(math.hypot(x, y), 1), math.atan2(x, -y))

    def varied(self, zoom: float = 1, turn: float = 0, mirror: bool = False) -> Self:
        return replace(self, side=self.side * zoom, angle=self.angle + turn, mirrored=self.mirrored != mirror)

    @property
    def axes(self) -> np.ndarray:
        """Rows: the crop's top edge and its left edge, in pixels."""
        cos, sin, way = math.cos(self.angle), math.sin(self.angle), -1 if self.mirrored else 1
        return self.side * np.array([[way * cos, way * sin], [-sin, cos]])

    def to_pixels(self, shares: np.ndarray) -> np.ndarray:
        """From (..., 2) shares of the crop's width and height."""
        return (shares - 0.5) @ self.axes + self.centre

    def to_shares(self, xy: np.ndarray) -> np.ndarray:
        return (xy - self.centre) @ self.axes.T / self.side**2 + 0.5

    def picture(self, image: np.ndarray, pixels: int, border: int) -> np.ndarray:
        first_pixel = self.to_pixels(np.full(2, 0.5 / pixels))
        return cut_out(image, np.c_[self.axes.T / pixels, first_pixel], pixels, pixels, border)


Retouch = Callable[[Crop, np.ndarray], np.ndarray]
"""Changes a crop's picture before the network sees it."""


@dataclass(frozen=True, eq=False)
class Look:
    """What the landmark network saw in a crop. Sides are the person's own, also where the crop was mirrored."""

    crop: Crop
    presence: float
    """The network's chance that there is a person."""
    regressed: np.ndarray
    """(landmarks, 2)."""
    visibility: np.ndarray
    """(landmarks,) log odds of not being hidden."""
    heat: np.ndarray
    """(64, 64, 39) log odds over the crop, with its own sides."""

    def peaks(self) -> tuple[np.ndarray, np.ndarray]:
        """The middle of each heatmap's best peak, and its height as a chance.

        MediaPipe only refines the regressed place. The heatmaps are right more often, so here it just breaks ties.
        """
        middles, heights = _peaks(self.heat, self.crop.to_shares(self.regressed)[self._order])
        return self.crop.to_pixels(middles[self._order]), heights[self._order]

    @property
    def _order(self) -> np.ndarray:
        return _ORDERS[self.crop.mirrored]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _peaks(heat: np.ndarray, regressed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In shares of the crop."""
    side, count = len(heat), len(regressed)
    best, flat = np.full(count, -1e30, np.float32), np.zeros(count, np.int32)
    across, down = (side * regressed[:, 0]).astype(np.float32), (side * regressed[:, 1]).astype(np.float32)
    for cell in range(side * side):
        odds, left, top = heat[cell // side, cell % side], np.float32(cell % side), np.float32(cell // side)
        for n in range(count):  # no branch, so that it runs on whole vectors
            x, y = left - across[n], top - down[n]
            pulled = odds[n] - np.float32(_PULL / side) * np.sqrt(x * x + y * y)
            flat[n], best[n] = np.int32(cell) if pulled > best[n] else flat[n], max(pulled, best[n])
    cells = np.stack((flat % side, flat // side), axis=1)
    middles, heights = np.zeros((count, 2)), np.zeros(count)
    for n in range(count):
        total = 0.0
        for row in range(max(cells[n, 1] - _WINDOW, 0), min(cells[n, 1] + _WINDOW + 1, side)):
            for column in range(max(cells[n, 0] - _WINDOW, 0), min(cells[n, 0] + _WINDOW + 1, side)):
                chance = 0.5 + 0.5 * math.tanh(heat[row, column, n] / 2)
                weight = chance**2 + 1e-12
                middles[n, 0] += weight * column / side
                middles[n, 1] += weight * row / side
                heights[n], total = max(heights[n], chance), total + weight
        middles[n, 0], middles[n, 1] = middles[n, 0] / total, middles[n, 1] / total
    return middles, heights


def _lit(picture: np.ndarray) -> np.ndarray:
    """A dark picture is brightened, as the networks see little in one."""
    side = len(picture)
    levels = np.sort(picture[side // 5 : -side // 5 : 8, side // 3 : -side // 3 : 8], axis=None)
    if (bright := int(levels[9 * len(levels) // 10]) + 1) >= _DIM:
        return picture
    power = max(math.log(_DIM / 255) / math.log(bright / 255), 0.45)
    return cv2.LUT(picture, (255 * np.linspace(0, 1, 256) ** power).astype(np.uint8))


class Networks:
    def __init__(self, weights: Weights, name: str) -> None:
        try:
            self._people = Model(weights.people, _PEOPLE_SIDE, [(len(_ANCHORS), 12), (len(_ANCHORS), 1)])
            self._landmarks = Model(weights.landmarks, _LANDMARK_SIDE, [(195,), (1,), (_HEAT_SIDE, _HEAT_SIDE, 39)])
        except ValueError as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{name}: its models are damaged, or are not BlazePose's ({cause})") from error

    def people(self, image: np.ndarray, window: Crop, least: float) -> list[tuple[float, Crop]]:
        """The chance and the crop of each person whose head is in the window, likeliest first, down to `least`."""
        values, odds = self._people.run(_lit(window.picture(image, _PEOPLE_SIDE, cv2.BORDER_CONSTANT)), -1)
        chances, found = sigmoid(odds[:, 0]), []
        left = np.argsort(-chances)[: np.count_nonzero(chances > least)]
        middles, halves = values[:, :2] + _ANCHORS, np.abs(values[:, 2:4]) / 2
        while left.size:
            low, high = middles[left] - halves[left], middles[left] + halves[left]
            shared = np.maximum(np.minimum(high, high[0]) - np.maximum(low, low[0]), 0).prod(axis=1)
            areas = (high - low).prod(axis=1)
            same = shared >= _SAME_HEAD * (areas + areas[0] - shared)
            circles = values[left[same], 4:8].reshape(-1, 2, 2) + _ANCHORS[left[same], None]
            circle = window.to_pixels(np.average(circles, axis=0, weights=chances[left[same]]) / _PEOPLE_SIDE)
            found.append((float(chances[left[0]]), Crop.of_circle(*circle)))
            left = left[1:][~same[1:]]
        return found

    def look(self, image: np.ndarray, crop: Crop, retouch: Retouch | None = None) -> Look:
        picture = crop.picture(image, _LANDMARK_SIDE, cv2.BORDER_REPLICATE)
        values, presence, heat = self._landmarks.run(_lit(retouch(crop, picture) if retouch else picture), 0)
        values = values.reshape(-1, 5)[_ORDERS[crop.mirrored]]
        return Look(crop, float(presence[0]), crop.to_pixels(values[:, :2] / _LANDMARK_SIDE), values[:, 3], heat)
