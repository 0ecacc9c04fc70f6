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
_TURNED, _STRETCHED = np.r_[_PATCH, _ACROSS].astype(np.complex64), np.r_[0 * _PATCH.real, _ALONG].astype(np.float32)
"""Each sample's offset that turns with the bone, and its share of the bone."""
_SAMPLES = len(_TURNED)
_F, _U = np.float32, np.uint32  # Numba would widen to 64 bits, and test for negative indices, which stops vectorising
MEASURES = 10
"""Unlikeness of core, ring and bone to the near keyframe; the same to the far one; then, for the core and for the
bone, how typical of the joint the colours are; and for both, how new the pixels are."""


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _read(image: np.ndarray, points: np.ndarray, other: complex) -> np.ndarray:
    """(samples, points): a patch turned with the bone from each point to `other`, and a strip along that bone."""
    height, width = image.shape
    x, y, bone_x, bone_y, cos, sin = np.empty((6, len(points)), np.float32)
    for n, point in enumerate(points):
        bone = (other - point) * _F(TORSO)
        length = np.sqrt(bone.real**2 + bone.imag**2)
        x[n], y[n], bone_x[n], bone_y[n] = point.real * TORSO + 0.5, point.imag * TORSO + 0.5, bone.real, bone.imag
        cos[n], sin[n] = (bone.real / length, bone.imag / length) if length > 4e-3 else (_F(1), _F(0))
    pixels = np.empty((_SAMPLES, len(points)), np.int32)
    for k in range(_SAMPLES):
        along, aside, share = _F(_TURNED[k].real * TORSO), _F(_TURNED[k].imag * TORSO), _STRETCHED[k]
        for n in range(len(points)):
            across = min(max(x[n] + share * bone_x[n] + along * cos[n] - aside * sin[n], _F(0)), _F(width - 1))
            down = min(max(y[n] + share * bone_y[n] + along * sin[n] + aside * cos[n], _F(0)), _F(height - 1))
            pixels[k, n] = np.int32(down) * np.int32(width) + np.int32(across)
        for n in range(len(points)):
            pixels[k, n] = image.flat[min(_U(pixels[k, n]), _U(image.size - 1))]
    return pixels


@njit(cache=True, nogil=True, inline="always")
def _colour_bin(pixel: int) -> np.uint32:
    return _U((pixel >> 5 & 7) | (pixel >> 9 & 0x78) | (pixel >> 13 & 0x780))


@njit(cache=True, nogil=True, forceinline=True)
def _unlike(pixel: int, other: int) -> np.int32:
    total = np.int32(0)
    for shift in (0, 8, 16):
        total = np.int32(total + abs(np.int32((pixel >> shift & 255) - (other >> shift & 255))))
    return total


@njit(cache=True, nogil=True, fastmath=True)
def compare(
    image: np.ndarray, points: np.ndarray, other: complex, near: np.ndarray, far: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    """(points, MEASURES) against two sets of samples, for bones from the points to `other`."""
    pixels, count = _read(image, points, other), len(points)
    found = np.empty((count, MEASURES), np.float32)
    for part, (start, stop) in enumerate(((0, _CORE), (_CORE, len(_PATCH)), (len(_PATCH), _SAMPLES))):
        sums, typical = np.zeros((3, count), np.int32), np.zeros(count, np.float32)
        for k in range(start, stop):
            first, second = near[k], far[k]
            for n in range(count):
                sums[0, n] += _unlike(pixels[k, n], first)
                sums[1, n] += _unlike(pixels[k, n], second)
                sums[2, n] += pixels[k, n] >> 24 & 255
            for n in range(count if part != 1 else 0):
                typical[n] += odds[_colour_bin(pixels[k, n])]
        each = 1 / (stop - start)
        for n in range(count):
            found[n, part] = np.sqrt(_F(sums[0, n]) * _F(each / 50))
            found[n, 3 + part] = np.sqrt(_F(sums[1, n]) * _F(each / 50))
            if part != 1:
                found[n, 6 + part // 2] = typical[n] * _F(each)
                found[n, 8 + part // 2] = np.sqrt(_F(sums[2, n]) * _F(each / 30))
    return found


@njit(cache=True, nogil=True)
def _measure(
    maps: np.ndarray, points: np.ndarray, others: np.ndarray, keys: np.ndarray, ends: np.ndarray, odds: np.ndarray
) -> np.ndarray:
    found = np.zeros((*points.shape, MEASURES), np.float32)
    for frame, joint in np.ndindex(others.shape):
        if ends[0, frame, joint] != frame:
            near, far = keys[ends[0, frame, joint], joint], keys[ends[1, frame, joint], joint]
            own = compare(maps[frame], points[frame, joint], others[frame, joint], near, far, odds[joint])
            for n, k in np.ndindex(own.shape):  # assigning a slice takes seconds to compile
                found[frame, joint, n, k] = own[n, k]
    return found


@njit(cache=True, nogil=True)
def samples_at(image: np.ndarray, point: complex, other: complex) -> np.ndarray:
    """What `compare` compares with, for one bone."""
    return _read(image, np.full(1, point, np.complex64), other).ravel()


@njit(cache=True, nogil=True)
def _read_all(maps: np.ndarray, points: np.ndarray, others: np.ndarray) -> np.ndarray:
    pixels = np.empty((*points.shape, _SAMPLES), np.int32)
    for frame, joint in np.ndindex(points.shape):
        for k, pixel in enumerate(samples_at(maps[frame], points[frame, joint], others[frame, joint])):
            pixels[frame, joint, k] = pixel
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
        keyframes = np.unique(np.flatnonzero(span.pinned.any(axis=1))[[0, -1]])
        maps = stage.shaded.copy()
        for frame in np.flatnonzero(~span.pinned.all(axis=1)):
            changes = [_change(stage.shaded[frame], stage.shaded[key], drift[frame] - drift[key]) for key in keyframes]
            maps[frame, ..., 3] = cv2.min(changes[0], changes[-1])
        maps = packed(maps)
        inside = span.line - stage.origins[:, None]
        pixels = _read_all(maps, inside, np.ascontiguousarray(inside[:, span.kin.parent]))
        on_limb = np.r_[:_CORE, :_CORE, len(_PATCH) + np.flatnonzero(_ALONG < 0.4)]
        own = [_palette(pixels[span.pinned[:, joint], joint][:, on_limb]) for joint in range(len(span.joints))]
        odds = np.log((np.array(own) + 0.003) / (_palette(maps[keyframes, ::2, ::2]) + 0.003)) / 2
        return cls(maps, odds, (drift / TORSO + stage.origins - stage.origins[0]).astype(np.complex64))

    def samples(self, span: Span, points: np.ndarray, relative: np.ndarray) -> np.ndarray:
        """(frames, joints, samples) pixels around the points, and along their bones to the `relative` joints."""
        inside = points - span.crops.origins[:, None]
        return _read_all(self.maps, inside, np.ascontiguousarray(inside[:, relative]))

    def measure(self, span: Span, points: np.ndarray, estimate: np.ndarray, relative: np.ndarray) -> np.ndarray:
        """(frames, joints, n, MEASURES) for n places a joint, each with a bone to the `relative` joint's estimate."""
        origins = span.crops.origins[:, None]
        others = np.ascontiguousarray(estimate[:, relative] - origins)
        keys, ends = self.samples(span, estimate, relative), np.array([span.near, span.far])
        return _measure(self.maps, points - origins[..., None], others, keys, ends, self.odds)


def _change(image: np.ndarray, key: np.ndarray, shift: complex) -> np.ndarray:
    """How much each pixel differs from the same piece of the scene on a keyframe."""
    matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]])
    moved = cv2.warpAffine(key, matrix, image.shape[1::-1], dst=image.copy(), borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.transform(cv2.absdiff(image, moved), np.array([[1.0, 1, 1, 0]]))
