"""Which way a person faces, read from the head (a face, or the back of a head) and the outline of each part."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from posecore.detect.sides import HEAD
from posecore.detect.tree import patches
from posecore.features.filter_bank import SIDE
from posecore.features.hog import OUTSIDE, hog
from posecore.features.view import View, cut_out
from posecore.skeleton import YANG26, Skeleton, joint_weights

_SIDE = 32
_PART_SIZES = 1.7
_SIGNED = 18
_GRID = (8, 8)
_SKIN, _SKIN_SPREAD = (
    np.array([150, 112], np.float32),
    np.float32(16),
)  # Cr and Cb, which vary little with a skin's darkness


class Facing(NamedTuple):
    weights: np.ndarray
    """(2, features)."""
    offsets: np.ndarray
    """(2,)."""

    def swap_gains(self, image: np.ndarray, skeleton: Skeleton, xy: np.ndarray, part_size: float) -> np.ndarray:
        """For the upper and the lower body: the share of joints that a swap of the observer's sides would put right."""
        return self.weights @ np.concatenate(facing_features(image, skeleton, xy, part_size)) + self.offsets


def facing_features(image: np.ndarray, skeleton: Skeleton, xy: np.ndarray, part_size: float) -> list[np.ndarray]:
    """The head's features, then each of Yang's parts' signed gradients; zeros for those that the skeleton lacks."""
    to_head, to_parts = _blends(skeleton)
    known = to_parts.any(axis=1)
    view = View.around(np.r_[xy, to_parts[known] @ xy], part_size / SIDE, margin=0.5)  # a head's top may be derived
    body = np.zeros((len(YANG26), SIDE * SIDE, _SIGNED), np.float32)
    places = view.to_places(to_parts[known] @ xy).round().astype(int)
    body[known] = patches(view.features(image, 4)[..., :_SIGNED], places).reshape(-1, *body.shape[1:])
    return [*_head_features(image, to_head @ xy, part_size), body.ravel()]


@cache
def _blends(skeleton: Skeleton) -> tuple[np.ndarray, np.ndarray]:
    return joint_weights(skeleton, HEAD), joint_weights(skeleton, YANG26)


def _head_features(image: np.ndarray, head: np.ndarray, part_size: float) -> list[np.ndarray]:
    """The edges, skin and brightness of a head turned upright. `head` is the neck's and the head top's (x, y)."""
    down = head[0] - head[1] + [0, 1e-6]
    x, y = down / np.hypot(*down) * _PART_SIZES * part_size / _SIDE
    axes = np.array([[y, x], [-x, y]])
    picture = cut_out(image, np.c_[axes, head.mean(axis=0) - axes @ np.full(2, (_SIDE - 1) / 2)], _SIDE, _SIDE)
    colours = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb), _GRID, interpolation=cv2.INTER_AREA).reshape(-1, 3)
    skin = np.exp(-np.square((colours[:, 1:] - _SKIN) / _SKIN_SPREAD).sum(axis=1))
    brightness = colours[:, 0] - colours[:, 0].mean()
    return [hog(picture, 4)[..., :OUTSIDE].ravel(), skin, brightness / (brightness.std() + 10)]
