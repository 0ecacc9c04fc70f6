"""Searching a half body: its features at one level, the cascade's guess at its mode, and each mode's best pose."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from posecore.detect.modec.body import PART_SIZE, Torso
from posecore.detect.modec.chains import best_chains
from posecore.detect.modec.model import CHAIN, COARSE_SHAPE, ModecModel
from posecore.features.filter_bank import SIDE, FilterBank
from posecore.features.hog import CHANNELS, OUTSIDE, UNSIGNED, hog, mirrored
from posecore.features.view import View, cut_out

_REACH = np.array([[-1.3, -1.8], [2.4, 2.7]])
"""Where a half body's parts may lie, in torso widths outwards and down from the torso's top."""
_SHOULDERS = np.array([[-0.1, -0.55], [1.2, 0.4]])
_COARSE_CHANNELS = np.r_[UNSIGNED, OUTSIDE]
_FEWEST_PLACES = 3
"""On either side of the torso's top, so that a coarse filter always fits."""
_CASCADE_PIXELS, _CASCADE_CORNER, _CASCADE_SIZE = 200 / 5.6, np.array([-34, -50]), (134, 150)


@dataclass(frozen=True, eq=False)
class Half:
    """One side of a body at one level, mirrored if need be so that its arm is on the right."""

    view: View
    features: np.ndarray
    coarse_features: np.ndarray
    window: np.ndarray
    """The places that the shoulder may take."""

    @cached_property
    def coarse_patches(self) -> np.ndarray:
        """(places, 810)."""
        return sliding_window_view(self.coarse_features, COARSE_SHAPE).reshape(-1, np.prod(COARSE_SHAPE))

    def no_bonus(self) -> np.ndarray:
        return np.zeros((CHAIN, self.view.rows, self.view.columns), np.float32)


def halves_of(image: np.ndarray, torso: Torso, zoom: float, cell: int) -> list[Half]:
    """The half on the picture's right, and the other. They share their features."""
    step = zoom * PART_SIZE / SIDE
    fine, coarse = _both_sides(image, torso, step, cell), _both_sides(image, torso, 2 * step, cell)
    window = (_SHOULDERS / step + fine[0][0].to_places(torso.top)).round().astype(np.int64).ravel()
    return [
        Half(view, features, rough.take(_COARSE_CHANNELS, axis=2), window)
        for (view, features), (_, rough) in zip(fine, coarse, strict=True)
    ]


def _both_sides(image: np.ndarray, torso: Torso, step: float, cell: int) -> list[tuple[View, np.ndarray]]:
    (inward, up), (outward, down) = np.maximum(np.abs(_REACH / step).round().astype(int), _FEWEST_PLACES).tolist()
    origins = [torso.top - step * np.array([inward, up]) @ torso.axes(side) for side in range(2)]
    right = View(origins[0], step * torso.width, torso.angle, inward + outward + 1, up + down + 1)
    whole = replace(right, origin=right.to_pixels(np.array([inward - outward, 0])), columns=2 * outward + 1)
    features, columns = whole.features(image, cell), right.columns + SIDE - 1
    return [
        (right, np.ascontiguousarray(features[:, -columns:])),
        (replace(right, origin=origins[1], stretch=(-1, 1)), mirrored(features[:, :columns])),
    ]


def cascade_features(image: np.ndarray, torso: Torso, side: int) -> np.ndarray:
    """The unsigned HOG of the outer two thirds of the authors' crop, and a constant."""
    axes = torso.axes(side) / _CASCADE_PIXELS
    picture = cut_out(image, np.column_stack([axes.T, torso.top + _CASCADE_CORNER @ axes]), *_CASCADE_SIZE)
    return np.append(hog(picture / np.float32(255), 8)[..., UNSIGNED], np.float32(1))


class Fits(NamedTuple):
    """The best placement of each of some modes."""

    scores: np.ndarray
    places: np.ndarray
    """(modes, 7, 2)."""
    coarse_places: np.ndarray
    """(modes,) rows of `Half.coarse_patches`."""


class HalfSearch:
    def __init__(self, model: ModecModel) -> None:
        self.model = model
        self.offsets = np.trunc(model.offsets + np.copysign(0.5, model.offsets)).astype(np.int64)
        self._bank = FilterBank(model.filters.reshape(-1, SIDE, SIDE, CHANNELS))

    def responses(self, half: Half, modes: np.ndarray) -> np.ndarray:
        """(modes, 7, rows, columns)."""
        flat = self._bank.responses(half.features, (CHAIN * modes[:, None] + np.arange(CHAIN)).ravel())
        return flat.reshape(len(modes), CHAIN, *flat.shape[1:])

    def fits(self, half: Half, modes: np.ndarray, responses: np.ndarray, bonus: np.ndarray) -> Fits:
        """With `bonus` (7, rows, columns) float32 added to the responses."""
        model = self.model
        scores, places = best_chains(responses, bonus, model.springs[modes], self.offsets[modes], half.window)
        coarse = half.coarse_patches @ model.coarse[modes].reshape(len(modes), -1).T
        return Fits(scores + coarse.max(axis=0) + model.biases[modes], places, coarse.argmax(axis=0))
