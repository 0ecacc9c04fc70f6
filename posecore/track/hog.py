"""HOG interpolation (Neubauer, Winter and Yang, 3.3): each part goes to the window most like its last."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from posecore.detect import Sighting
from posecore.detect.tree import patches
from posecore.features.filter_bank import SIDE
from posecore.features.view import View

REACH = 3
"""Cells that a part may move in a frame."""
_CELL = 4
_SHIFTS = np.array(sorted(product(range(-REACH, REACH + 1), repeat=2), key=lambda shift: math.hypot(*shift)))


def match_parts(before: np.ndarray, image: np.ndarray, last: Sighting) -> Sighting:
    """The sighting on `image` whose parts' windows best match those on `before`, in steps of half a cell."""
    view = View.around(last.xy, last.part_size / SIDE, REACH + 1)
    places = view.to_places(last.xy).round().astype(int)
    wanted = patches(view.features(before, _CELL), places)
    windows = (places[:, None] + _SHIFTS).reshape(-1, 2)
    distances, moves = [], []
    for half in np.array(list(product((0, 0.5), repeat=2))):
        features = replace(view, origin=view.to_pixels(half)).features(image, _CELL)
        difference = patches(features, windows).reshape(len(places), len(_SHIFTS), -1) - wanted[:, None]
        distances.append(np.einsum("psf,psf->ps", difference, difference))
        moves.append((_SHIFTS + half) * view.spacing)
    return replace(last, xy=last.xy + np.concatenate(moves)[np.hstack(distances).argmin(axis=1)])
