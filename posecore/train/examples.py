"""Labelled people as a part model's trainer sees them: mirrored, turned, resized and cut off at random."""

from dataclasses import dataclass

import cv2
import numpy as np

from posecore.detect.sides import has_sides, swap_orders, turned_away
from posecore.features.filter_bank import SIDE
from posecore.features.view import View
from posecore.skeleton import Skeleton

CELL = 4
TURN = np.radians(12)
CUT_OFF_SHARE = 0.2
BLURRED_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Person:
    image: np.ndarray
    xy: np.ndarray
    """(parts, 2), with the sides as labelled; NaN where unknown."""
    part_size: float
    own_sides: bool
    """False if the labels' sides are the observer's already, and so say nothing of which way the person faces."""


@dataclass(frozen=True, eq=False)
class Example:
    """One random look at a person."""

    image: np.ndarray
    xy: np.ndarray
    """(parts, 2), with the observer's sides."""
    swap: int
    """The row of `swap_orders` that gives the labelled sides back."""
    spacing: float
    angle: float

    def view(self, margin: float, zoom: float = 1.0) -> View:
        return View.around(self.xy, self.spacing / zoom, margin, self.angle)


def draw_example(parts: Skeleton, person: Person, random: np.random.Generator) -> Example:
    image, xy = person.image, person.xy
    if random.random() < 0.5:
        image, xy = cv2.flip(image, 1), [image.shape[1] - 1, 0] + xy[parts.mirror_order] * [-1, 1]
    if random.random() < CUT_OFF_SHARE:  # video often ends above the feet
        top, bottom = np.nanmin(xy[:, 1]), np.nanmax(xy[:, 1])
        image = image[: max(1, int(top + random.uniform(0.4, 0.9) * (bottom - top)))]
    if random.random() < BLURRED_SHARE:
        image = _blurred(image, person.part_size / SIDE, random)
    swap = int(turned_away(parts, xy[None])[0]) if has_sides(parts) else 0
    spacing = person.part_size / SIDE * 2 ** random.normal(0, 0.07)
    return Example(image, xy[swap_orders(parts)[swap]], swap, spacing, random.normal(0, TURN))


def draw_background(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The features of a random stretch of a picture without people."""
    size = np.array(image.shape[1::-1])
    spacing = CELL * 2 ** random.uniform(-0.5, 1.2)
    columns, rows = np.minimum(size / spacing + 2, 36).astype(int)
    origin = random.random(2) * (size - spacing * np.array([columns - 2, rows - 2])) - spacing / 2
    if random.random() < 0.5:
        image = cv2.flip(image, 1)
    if random.random() < BLURRED_SHARE:
        image = _blurred(image, spacing, random)
    return View(origin, spacing, 0.0, columns, rows).features(image, CELL)


def _blurred(image: np.ndarray, spacing: float, random: np.random.Generator) -> np.ndarray:
    """Video is softer than photographs, and people in it are often enlarged to meet the filters."""
    across, down = spacing * random.uniform(0.1, 0.4, 2)
    return cv2.GaussianBlur(image, (0, 0), across, sigmaY=down)
