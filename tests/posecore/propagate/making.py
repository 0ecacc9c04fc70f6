"""Clips and keyframes for propagation's tests."""

from functools import cache

import cv2
import numpy as np

from posecore.poses import ABSENT, VISIBLE, Track
from posecore.sample import sample_clip
from posecore.skeleton import Skeleton
from posecore.video import MemoryClip


@cache
def _sample():
    clip, truth = sample_clip(96)
    return list(clip.frames()), truth


def sample(start=0, stop=96):
    """The drawn person walks until frame 56, and then waves."""
    pictures, truth = _sample()
    return MemoryClip(pictures[start:stop]), truth[start:stop].copy()


def take_away(keys, frames, joints):
    keys.xy[frames, joints], keys.state[frames, joints], keys.score[frames, joints] = np.nan, ABSENT, 0


def texture(height, width, seed):
    noise = np.random.default_rng(seed).integers(0, 256, (height // 4, width // 4, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def gliding(corners, skeleton=None):
    """A patterned square of 48 pixels at each of the top-left `corners`, in frames of 200x120, and points on it."""
    skeleton = skeleton or Skeleton("square", ("a", "b", "c", "d"))
    pictures, square, scene = [], texture(48, 48, 1), texture(120, 200, 2) // 3
    for x, y in corners:
        matrix = np.array([[1.0, 0, x], [0, 1, y]])
        pictures.append(cv2.warpAffine(square, matrix, (200, 120), dst=scene.copy(), borderMode=cv2.BORDER_TRANSPARENT))
    truth = Track.empty(skeleton, len(pictures))
    truth.xy[:] = np.array(corners)[:, None] + np.array([(6, 6), (42, 42), (42, 6), (6, 42)])[: len(skeleton)]
    truth.state[:], truth.score[:] = VISIBLE, 1
    return MemoryClip(pictures), truth
