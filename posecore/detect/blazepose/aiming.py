"""Choosing crops: around a pose, and over a box in which nobody is known yet."""

import math
from itertools import product

import numpy as np

from posecore.detect.blazepose.networks import Crop
from posecore.detect.blazepose.readout import LIMB_JOINTS, PARTS, rows

PARTS_A_CROP = 10.0
"""A crop's side in part sizes. A standing person's part is then 0.4 torso, as the part model's is."""
LIMBS = rows(PARTS, *LIMB_JOINTS)
_HIPS, _SHOULDERS = rows(PARTS, "hip"), rows(PARTS, "shoulder")
TRUNK = _HIPS + _SHOULDERS
_TILE_STEP = 0.6


def crop_around(xy: np.ndarray) -> Crop:
    """The crop that the landmark network was trained on: about the hips, with the shoulders straight above them."""
    hips = xy[_HIPS].mean(axis=0)
    up = xy[_SHOULDERS].mean(axis=0) - hips
    spine = math.hypot(*up)
    radius = max(1.1 * np.linalg.norm(xy[LIMBS] - hips, axis=1).max(), 1.7 * spine)
    return Crop.of_circle(hips, hips + radius * (up / spine if spine else np.array([0, -1])))


def upright_around(xy: np.ndarray) -> Crop:
    low, high = xy.min(axis=0), xy.max(axis=0)
    return Crop((low + high) / 2, 1.45 * max(*(high - low), 1))


def tiles(box: np.ndarray, side: float) -> list[Crop]:
    """Upright overlapping squares that cover a box of left, top, right and bottom."""
    middle, spare = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2] - side, 0)
    counts = np.ceil(spare / (_TILE_STEP * side) - 0.2).astype(int) + 1
    shifts = [np.linspace(-0.5, 0.5, count) * (count > 1) for count in counts]
    return [Crop(middle + spare * shift, side) for shift in product(*shifts)]


def same_aim(a: Crop, b: Crop) -> bool:
    near = math.dist(a.centre, b.centre) < 0.07 * a.side
    return near and abs(math.log(a.side / b.side)) < 0.25 and math.cos(a.angle - b.angle) > 0.9
