"""What people's limbs look like: a small network that marks where a bone starts, runs and ends, by its direction."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from posecore.features.hog import UNSIGNED, hog
from posecore.propagate.network import MODELS, layers, load_weights
from posecore.propagate.span import Span
from posecore.propagate.stage import TORSO

LIMB_MODEL = MODELS / "propagation_limbs.npz"
BONES = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
MARKS, DIRECTIONS = 3, 8
"""The network has an output for each bone, for its start, middle and end, and for each direction."""
CELL, WINDOW = 4, 6
FIRST_CENTRE = CELL * (1 + WINDOW / 2) - 0.5
"""The pixel, across and down, at the middle of a crop's first window."""
_STEPS = 10
"""Log odds are kept as bytes, in this many steps to one."""
_AT_ONCE = 512
"""So many windows stay in the processor's cache."""


def cells(image: np.ndarray) -> np.ndarray:
    """(rows, columns, 12) from -1 to about 2: each cell's edge directions and its colour."""
    small = cv2.resize(image, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)[1:-1, 1:-1]
    tones = np.clip((colours - np.float32(128)) / np.array([128, 24, 24], np.float32), -2, 2)
    return np.dstack([6 * hog(image, CELL)[..., UNSIGNED] - 1.2, tones])


def windows(cells: np.ndarray) -> np.ndarray:
    """(..., rows, columns, WINDOW, WINDOW, 12): the network's inputs, as a view of one picture's cells or several."""
    return np.moveaxis(sliding_window_view(cells, (WINDOW, WINDOW), axis=(-3, -2)), -3, -1)


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _window_at(point: complex, rows: int, columns: int) -> tuple[int, int, float, float]:
    """The column and row of the window above and left of a point, and the shares of the next ones."""
    x, y = (point.real * TORSO - FIRST_CENTRE) / CELL, (point.imag * TORSO - FIRST_CENTRE) / CELL
    left, top = min(max(int(x), 0), columns - 2), min(max(int(y), 0), rows - 2)
    return left, top, min(max(x - left, 0.0), 1.0), min(max(y - top, 0.0), 1.0)


@njit(cache=True, nogil=True, fastmath=True)
def _mark_windows(wanted: np.ndarray, bones: np.ndarray, points: np.ndarray, others: np.ndarray) -> None:
    """Flag the windows that `_measure` reads."""
    for below, frame, joint in np.ndindex(bones.shape):
        if bones[below, frame, joint] >= 0:
            for point in points[frame, joint]:
                for place in point, np.complex64((point + others[below, frame, joint]) / 2):
                    left, top, _, _ = _window_at(place, wanted.shape[1], wanted.shape[2])
                    wanted[frame, top, left] = wanted[frame, top, left + 1] = True
                    wanted[frame, top + 1, left] = wanted[frame, top + 1, left + 1] = True


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _odds(maps: np.ndarray, frame: int, point: complex, mark: int, turn: float) -> float:
    """A mark's log odds at a point of the crop, between the cells and between the directions around."""
    left, top, u, v = _window_at(point, maps.shape[1], maps.shape[2])
    way, total = int(turn), 0.0
    for step, share in (0, 1 - turn + way), (1, turn - way):
        output = mark * DIRECTIONS + (way + step) % DIRECTIONS
        upper = (1 - u) * maps[frame, top, left, output] + u * maps[frame, top, left + 1, output]
        lower = (1 - u) * maps[frame, top + 1, left, output] + u * maps[frame, top + 1, left + 1, output]
        total += share * ((1 - v) * upper + v * lower)
    return total / _STEPS


@njit(cache=True, nogil=True, fastmath=True)
def _measure(maps: np.ndarray, bones: np.ndarray, points: np.ndarray, others: np.ndarray) -> np.ndarray:
    found = np.zeros((*points.shape, 4), np.float32)
    for below, frame, joint in np.ndindex(bones.shape):
        if bones[below, frame, joint] < 0:
            continue
        other, first = others[below, frame, joint], bones[below, frame, joint] * MARKS
        for n, point in enumerate(points[frame, joint]):
            bone = other - point if below else point - other
            turn = (np.arctan2(bone.imag, bone.real) / (2 * np.pi) + 1) * DIRECTIONS
            found[frame, joint, n, 2 * below] = _odds(maps, frame, point, first + 2 - 2 * below, turn)
            found[frame, joint, n, 2 * below + 1] = _odds(maps, frame, (point + other) / 2, first + 1, turn)
    return found


@dataclass(frozen=True)
class Limbs:
    """The network runs on a window only when a place in it is first measured, which most never are."""

    windows: np.ndarray
    known: np.ndarray
    """(frames, rows, columns): the windows that it has run on."""
    maps: np.ndarray
    """(frames, rows, columns, outputs) int8."""
    bones: np.ndarray
    """(2, joints): which of `BONES` ends at each joint, and which starts there; -1 for none."""
    others: np.ndarray
    """(2, joints): the joints at those bones' other ends."""

    @classmethod
    def none(cls, span: Span) -> "Limbs":
        """Measures 0 everywhere."""
        bones, others = np.full((2, 2, len(span.joints)), -1)
        return cls(np.zeros(0), np.zeros((0, 0, 0), bool), np.zeros((0, 0, 0, 0), np.int8), bones, others)

    @classmethod
    def of(cls, span: Span) -> "Limbs":
        place = {span.skeleton.joints[joint]: n for n, joint in enumerate(span.joints)}
        bones, others = np.full((2, 2, len(place)), -1)
        for bone, ends in enumerate(BONES):
            for side in "left", "right":
                start, end = (place.get(f"{side}_{kind}", -1) for kind in ends)
                if min(start, end) >= 0:
                    bones[[0, 1], [end, start]], others[[0, 1], [end, start]] = bone, (start, end)
        if (bones < 0).all():
            return cls.none(span)
        inputs = windows(np.array([cells(crop) for crop in span.crops.colour]))
        shape = inputs.shape[:3]
        maps = np.zeros((*shape, len(BONES) * MARKS * DIRECTIONS), np.int8)
        return cls(inputs, np.zeros(shape, bool), maps, bones, others)

    def measure(self, span: Span, points: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        """(frames, joints, n, 4) for n places a joint: how much each looks like the end of the bone from the joint
        above, and that bone's middle like one; then the same for the start of the bone below. 0 without the bone,
        and where the joint is pinned."""
        origins = span.crops.origins[:, None]
        others = np.array([estimate[:, joints] - origins for joints in self.others])
        asked = np.where(span.pinned, -1, self.bones[:, None]), points - origins[..., None], others
        wanted = np.zeros_like(self.known)
        _mark_windows(wanted, *asked)
        new = np.flatnonzero(wanted & ~self.known)
        for start in range(0, len(new), _AT_ONCE):
            at = np.unravel_index(new[start : start + _AT_ONCE], wanted.shape)
            odds = layers(load_weights(LIMB_MODEL)["limbs"], "layer", self.windows[at].reshape(len(at[0]), -1))[-1]
            self.maps[at], self.known[at] = np.clip((odds + 5) * _STEPS, -40, 127), True
        return _measure(self.maps, *asked)
