"""How much a place in a picture looks like a joint did on its keyframes."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from posecore.propagate.pixels import packed
from posecore.propagate.span import Span
from posecore.propagate.stage import TORSO, Stage, middle

_PATCH = np.r_[0, 0.055 * np.exp(2j * np.pi * np.arange(6) / 6), 0.14 * np.exp(2j * np.pi * np.arange(10) / 10)]
_CORE = 7
"""The patch's first points lie on the joint; the rest are around it."""
_ALONG, _ACROSS = np.tile([0.15, 0.35, 0.55, 0.75], 3), np.repeat([-0.05j, 0, 0.05j], 4)
_SAMPLES = len(_PATCH) + len(_ALONG)
MEASURES = 10
"""Unlikeness of core, ring and bone to the near keyframe; the same to the far one; then, for the core and for the
bone, how typical of the joint the colours are; and for both, how new the pixels are."""


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _read(maps: np.ndarray, frame: int, point: complex, other: complex, pixels: np.ndarray) -> None:
    """Sample a patch turned with the bone from `point` to `other`, and a strip along that bone."""
    bone = other - point
    length = np.sqrt(bone.real**2 + bone.imag**2)
    turn = bone * (1 / length) if length > 1e-4 else 1 + 0j
    for n in range(_SAMPLES):
        k = n - len(_PATCH)
        place = point + (turn * _PATCH[n] if k < 0 else bone * _ALONG[k] + turn * _ACROSS[k])
        x = min(max(int(place.real * TORSO + 0.5), 0), maps.shape[2] - 1)
        y = min(max(int(place.imag * TORSO + 0.5), 0), maps.shape[1] - 1)
        pixels[n] = maps[frame, y, x]


@njit(cache=True, nogil=True, inline="always")
def _colour_bin(pixel: int) -> int:
    return (pixel >> 5 & 7) | (pixel >> 9 & 0x78) | (pixel >> 13 & 0x780)


@njit(cache=True, nogil=True, fastmath=True)
def _measure(
    maps: np.ndarray, points: np.ndarray, others: np.ndarray, keys: np.ndarray, ends: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    frames, joints, count = points.shape
    found = np.zeros((frames, joints, count, MEASURES), np.float32)
    pixels = np.empty(_SAMPLES, np.int32)
    for frame in range(frames):
        for joint in range(joints):
            if ends[0, frame, joint] == frame:
                continue
            near, far = keys[ends[0, frame, joint], joint], keys[ends[1, frame, joint], joint]
            for n in range(count):
                _read(maps, frame, points[frame, joint, n], others[frame, joint], pixels)
                for part, (start, stop) in enumerate(((0, _CORE), (_CORE, len(_PATCH)), (len(_PATCH), _SAMPLES))):
                    to_near, to_far, typical, new = 0, 0, 0.0, 0
                    for k in range(start, stop):
                        pixel = pixels[k]
                        for shift in (0, 8, 16):
                            to_near += abs((pixel >> shift & 255) - (near[k] >> shift & 255))
                            to_far += abs((pixel >> shift & 255) - (far[k] >> shift & 255))
                        typical += odds[joint, _colour_bin(pixel)]
                        new += pixel >> 24 & 255
                    each = 1 / (stop - start)
                    found[frame, joint, n, part] = np.sqrt(to_near * each / 50)
                    found[frame, joint, n, 3 + part] = np.sqrt(to_far * each / 50)
                    if part != 1:
                        found[frame, joint, n, 6 + part // 2] = typical * each
                        found[frame, joint, n, 8 + part // 2] = np.sqrt(new * each / 30)
    return found


@njit(cache=True, nogil=True)
def _read_all(maps: np.ndarray, points: np.ndarray, others: np.ndarray) -> np.ndarray:
    pixels = np.empty((*points.shape, _SAMPLES), np.int32)
    for frame in range(len(points)):
        for joint in range(points.shape[1]):
            _read(maps, frame, points[frame, joint], others[frame, joint], pixels[frame, joint])
    return pixels


@njit(cache=True, nogil=True)
def _colour_shares(pixels: np.ndarray) -> np.ndarray:
    shares = np.zeros((16, 16, 8), np.float32)
    for pixel in pixels.flat:
        shares.reshape(-1)[_colour_bin(pixel)] += 1 / pixels.size
    return shares


def _palette(pixels: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(_colour_shares(np.ascontiguousarray(pixels)), (3, 3), 0.5).ravel()


@dataclass(frozen=True)
class Looks:
    maps: np.ndarray
    """(frames, height, width) int32, a byte each for brightness, two colour differences, and newness."""
    odds: np.ndarray
    """(joints, colour bins) the log odds that a colour belongs to the joint's limb."""
    camera: np.ndarray
    """(frames,) how far the background has moved since the first frame."""

    @classmethod
    def of(cls, span: Span, stage: Stage) -> "Looks":
        ahead = stage.flows[0]
        rim = np.hstack([ahead[:, 1, ::2], ahead[:, -2, ::2], ahead[:, ::2, 1], ahead[:, ::2, -2]])
        drift = np.r_[0, np.cumsum(middle(rim))[:-1]]
        keyframes = np.flatnonzero(span.pinned.any(axis=1))[[0, -1]]
        maps = stage.shaded.copy()
        for frame, image in enumerate(stage.shaded):
            changes = [_change(image, stage.shaded[key], drift[frame] - drift[key]) for key in keyframes]
            maps[frame, ..., 3] = cv2.min(*changes)
        maps = packed(maps)
        inside = span.line - stage.origins[:, None]
        pixels = _read_all(maps, inside, inside[:, span.kin.parent])
        on_limb = np.r_[:_CORE, :_CORE, len(_PATCH) + np.flatnonzero(_ALONG < 0.4)]
        own = [_palette(pixels[span.pinned[:, joint], joint][:, on_limb]) for joint in range(len(span.joints))]
        odds = np.log((np.array(own) + 0.003) / (_palette(maps[keyframes, ::2, ::2]) + 0.003)) / 2
        return cls(maps, odds, (drift / TORSO + stage.origins - stage.origins[0]).astype(np.complex64))

    def measure(self, span: Span, points: np.ndarray, estimate: np.ndarray, relative: np.ndarray) -> np.ndarray:
        """(frames, joints, n, MEASURES) for n places a joint, each with a bone to the `relative` joint's estimate."""
        origins = span.crops.origins[:, None]
        others = np.ascontiguousarray(estimate[:, relative] - origins)
        keys = _read_all(self.maps, estimate - origins, others)
        return _measure(
            self.maps, points - origins[..., None], others, keys, np.array([span.near, span.far]), self.odds
        )


def _change(image: np.ndarray, key: np.ndarray, shift: complex) -> np.ndarray:
    """How much each pixel differs from the same piece of the scene on a keyframe."""
    matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
    moved = cv2.warpAffine(key, matrix, image.shape[1::-1], dst=image.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.transform(cv2.absdiff(image, moved), np.array([[1.0, 1, 1, 0]]))
