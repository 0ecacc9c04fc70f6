"""Colour dense SIFT, and the nearest visual word of each descriptor.

A descriptor is VLFeat's `dsift` with its flat window (`fast=True`) for the red, green and blue channels in turn:
4x4 spatial bins of 8 orientations each, scaled to length 1, capped at 0.2 and scaled again.
"""

from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import Literal

import cv2
import numpy as np
from numba import njit

from posecore.errors import InputError

Backend = Literal["builtin", "vlfeat"]

DIMS = 384
_BINS, _ORIENTATIONS = 4, 8
_CAP = np.float32(0.2)
_CEILING = np.float32(255 / 512)  # VLFeat keeps descriptors within a byte's range
_TINY = np.float32(1e-7)
_WINDOW_BINS = 2.0


@dataclass(frozen=True)
class SiftGrid:
    """The centre of `descriptors[row, column]` is at x = origin + column * step, y = origin + row * step."""

    descriptors: np.ndarray
    """(rows, columns, 384) float32. Each channel's 128 have a length of about 1, or 0 where the picture is flat."""
    origin: float
    step: int


def dense_sift(image: np.ndarray, step: int = 3, bin_size: int = 3, backend: Backend = "builtin") -> SiftGrid:
    """Describe an RGB uint8 image every `step` pixels. The grid is empty for an image of 3 bins or less a side."""
    descriptors = np.empty((*_grid_shape(image, step, bin_size), DIMS), np.float32)
    if descriptors.size and backend == "vlfeat":
        _describe_with_vlfeat(image, step, bin_size, descriptors)
    elif descriptors.size:
        pitch = gcd(step, bin_size)
        _describe(_histograms(image, bin_size, pitch), step // pitch, bin_size // pitch, _window(bin_size), descriptors)
    return SiftGrid(descriptors, 1.5 * bin_size, step)


def nearest_words(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For descriptors (..., dims) and words (k, dims): the index of the nearest word, as (...) int32."""
    flat = descriptors.reshape(-1, words.shape[1]).astype(np.float32, copy=False)
    closeness = flat @ np.ascontiguousarray(words.T, np.float32)
    closeness -= np.einsum("kd,kd->k", words, words).astype(np.float32) / 2
    return closeness.argmax(axis=1).astype(np.int32).reshape(descriptors.shape[:-1])


def _grid_shape(image: np.ndarray, step: int, bin_size: int) -> tuple[int, int]:
    rows, columns = (max(0, (side - 1 - (_BINS - 1) * bin_size) // step + 1) for side in image.shape[:2])
    return rows, columns


@cache
def _window(bin_size: int) -> np.ndarray:
    """(bins, bins * orientations): the mean of SIFT's Gaussian window over each spatial bin."""
    centres = bin_size * (np.arange(_BINS) - (_BINS - 1) / 2)
    offsets = np.arange(1 - bin_size, bin_size) - centres[:, None]
    means = np.exp(-0.5 * (offsets / (_WINDOW_BINS * bin_size)) ** 2).mean(axis=1)
    return np.outer(means, np.repeat(means, _ORIENTATIONS)).astype(np.float32)


def _histograms(image: np.ndarray, bin_size: int, pitch: int) -> np.ndarray:
    """(rows, 3, columns * 8): each channel's orientation histogram around every `pitch`th pixel."""
    dx, dy = (cv2.Sobel(image, cv2.CV_32F, x, 1 - x, ksize=1, borderType=cv2.BORDER_REPLICATE) for x in (1, 0))
    dx[:, [0, -1]] *= 2  # at the edge the difference spans one pixel and not two
    dy[[0, -1]] *= 2
    return _pool(*cv2.cartToPolar(dx, dy), bin_size, pitch)


@njit(cache=True, nogil=True, fastmath=True)
def _pool(magnitude: np.ndarray, angle: np.ndarray, bin_size: int, pitch: int) -> np.ndarray:
    """Share each gradient between two orientations, and sum under a triangle, repeating the picture's edge.

    Unsigned indices spare Numba its check for negative ones, which would keep the loops from being vectorised.
    """
    height, width, _ = magnitude.shape
    rows, columns, reach = (height - 1) // pitch + 1, (width - 1) // pitch + 1, bin_size - 1
    pooled = np.empty((rows, 3, columns * _ORIENTATIONS), np.float32)
    span = 2 * reach + 1
    lines = np.empty((span, width * 24), np.float32)  # a ring of the latest rows: 3 channels x 8 orientations a pixel
    summed = np.empty(width * 24, np.float32)
    cell = np.empty(24, np.float32)
    done = 0
    for row in range(rows):
        while done < min(height, row * pitch + bin_size):
            line, strengths, angles = lines[done % span], magnitude[done].ravel(), angle[done].ravel()
            line[:] = 0
            for at in range(width * 3):
                turn = angles[at] * np.float32(_ORIENTATIONS / (2 * np.pi))
                lower = np.uint64(turn)
                upper_part = (turn - np.float32(lower)) * strengths[at]
                line[np.uint64(8 * at) + (lower & np.uint64(7))] = strengths[at] - upper_part
                line[np.uint64(8 * at) + (lower + np.uint64(1) & np.uint64(7))] = upper_part
            done += 1
        summed[:] = 0
        for offset in range(-reach, bin_size):
            line = lines[min(max(row * pitch + offset, 0), height - 1) % span]
            weight = np.float32(bin_size - abs(offset))
            for at in range(width * 24):
                summed[at] += weight * line[at]
        for column in range(columns):
            cell[:] = 0
            for offset in range(-reach, bin_size):
                start = np.uint64(24 * min(max(column * pitch + offset, 0), width - 1))
                weight = np.float32(bin_size - abs(offset))
                for at in range(24):
                    cell[at] += weight * summed[start + np.uint64(at)]
            for channel in range(3):
                for at in range(8):
                    pooled[row, channel, np.uint64(8 * column + at)] = cell[8 * channel + at]
    return pooled


@njit(cache=True, nogil=True, fastmath=True)
def _describe(histograms: np.ndarray, stride: int, spacing: int, window: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with descriptors that are `stride` histograms apart and whose bins are `spacing` apart."""
    weights = window.ravel()
    raw = np.empty(128, np.float32)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            for channel in range(3):
                for down in range(_BINS):
                    for across in range(_BINS):
                        start = np.uint64(8 * (column * stride + across * spacing))
                        source = np.uint64(row * stride + down * spacing)
                        for at in range(8):
                            raw[32 * down + 8 * across + at] = histograms[source, channel, start + np.uint64(at)]
                energy = np.float32(0)
                for at in range(128):
                    raw[at] *= weights[at]
                    energy += raw[at] * raw[at]
                cap, energy = _CAP * np.sqrt(energy), np.float32(0)
                for at in range(128):
                    raw[at] = min(raw[at], cap)
                    energy += raw[at] * raw[at]
                scale = np.float32(1) / (np.sqrt(energy) + _TINY)
                for at in range(128):
                    out[row, column, 128 * channel + at] = min(raw[at] * scale, _CEILING)


def _describe_with_vlfeat(image: np.ndarray, step: int, bin_size: int, out: np.ndarray) -> None:
    try:
        from cyvlfeat.sift import dsift
    except ImportError as error:
        raise InputError(
            "the vlfeat SIFT backend needs cyvlfeat, which is built from source: install libvlfeat-dev, then run "
            "`pip install cython setuptools wheel` and `pip install --no-build-isolation cyvlfeat`"
        ) from error
    for channel, part in enumerate(np.split(out, 3, axis=2)):
        _, found = dsift(image[..., channel].astype(np.float32), step, bin_size, fast=True, float_descriptors=True)
        part[:] = found.reshape(part.shape) / 512
