"""BlazePose's two networks, in the picture's pixels: one finds people by their heads, and one places their joints.

The scaling, the anchors and the outputs' layout are those of MediaPipe's `pose_landmark_cpu` graph.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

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
_WINDOW = np.arange(-3, 4)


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
    """(64, 64, landmarks) log odds over the crop."""

    def peaks_near(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The heat's centre in a window around each of (..., landmarks, 2) places, and its highest chance there."""
        cells = np.floor(self.crop.to_shares(xy) * _HEAT_SIDE + 0.5).astype(int)
        x, y = cells[..., 0, None, None] + _WINDOW, cells[..., 1, None, None] + _WINDOW[:, None]
        inside = (x >= 0) & (x < _HEAT_SIDE) & (y >= 0) & (y < _HEAT_SIDE)
        odds = self.heat[y % _HEAT_SIDE, x % _HEAT_SIDE, np.arange(len(LANDMARKS))[:, None, None]]
        chances = sigmoid(odds) * inside + 1e-9
        centres = np.stack([(chances * axis).sum(axis=(-2, -1)) for axis in (x, y)], axis=-1)
        centres /= chances.sum(axis=(-2, -1))[..., None]
        return self.crop.to_pixels(centres / _HEAT_SIDE), chances.max(axis=(-2, -1))


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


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
        values, odds = self._people.run(window.picture(image, _PEOPLE_SIDE, cv2.BORDER_CONSTANT), -1)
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

    def look(self, image: np.ndarray, crop: Crop) -> Look:
        values, presence, heat = self._landmarks.run(crop.picture(image, _LANDMARK_SIDE, cv2.BORDER_REPLICATE), 0)
        order = _MIRROR if crop.mirrored else slice(len(LANDMARKS))
        values = values.reshape(-1, 5)[order]
        regressed = crop.to_pixels(values[:, :2] / _LANDMARK_SIDE)
        return Look(crop, float(presence[0]), regressed, values[:, 3], heat[..., order])


_MIRROR = LANDMARKS.mirror_order
