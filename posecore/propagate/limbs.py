"""What people's limbs look like: a small network that marks where a bone starts, runs and ends, by its direction."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from posecore.features.hog import hog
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


def windows(image: np.ndarray) -> np.ndarray:
    """(rows, columns, WINDOW, WINDOW, 12) from -1 to about 2: each cell's edge directions and its colour."""
    colours = cv2.cvtColor(
        cv2.resize(image, None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb
    )
    tones = np.clip((colours[1:-1, 1:-1] - np.float32(128)) / np.array([128, 24, 24], np.float32), -2, 2)
    cells = np.dstack([6 * hog(image, CELL)[..., 18:27] - 1.2, tones])
    return np.lib.stride_tricks.sliding_window_view(cells, (WINDOW, WINDOW, cells.shape[2]))[:, :, 0]


@njit(cache=True, nogil=True, fastmath=True, forceinline=True)
def _odds(maps: np.ndarray, frame: int, point: complex, mark: int, turn: float) -> float:
    """A mark's log odds at a point of the crop, between the cells and between the directions around."""
    x = min(max((point.real * TORSO - FIRST_CENTRE) / CELL, 0.0), maps.shape[2] - 1.001)
    y = min(max((point.imag * TORSO - FIRST_CENTRE) / CELL, 0.0), maps.shape[1] - 1.001)
    left, top, way, total = int(x), int(y), int(turn), 0.0
    for step, share in (0, 1 - turn + way), (1, turn - way):
        output = mark * DIRECTIONS + (way + step) % DIRECTIONS
        upper = (left + 1 - x) * maps[frame, top, left, output] + (x - left) * maps[frame, top, left + 1, output]
        lower = (left + 1 - x) * maps[frame, top + 1, left, output] + (x - left) * maps[
            frame, top + 1, left + 1, output
        ]
        total += share * ((top + 1 - y) * upper + (y - top) * lower)
    return total / _STEPS


@njit(cache=True, nogil=True, fastmath=True)
def _measure(
    maps: np.ndarray, bones: np.ndarray, others: np.ndarray, points: np.ndarray, estimate: np.ndarray
) -> np.ndarray:
    frames, joints, count = points.shape
    found = np.zeros((frames, joints, count, 4), np.float32)
    for frame, joint, below in np.ndindex(frames, joints, 2):
        if bones[below, joint] < 0:
            continue
        other, first = estimate[frame, others[below, joint]], bones[below, joint] * MARKS
        for n in range(count):
            point = points[frame, joint, n]
            bone = other - point if below else point - other
            turn = (np.arctan2(bone.imag, bone.real) / (2 * np.pi) + 1) * DIRECTIONS
            found[frame, joint, n, 2 * below] = _odds(maps, frame, point, first + 2 - 2 * below, turn)
            found[frame, joint, n, 2 * below + 1] = _odds(maps, frame, (point + other) / 2, first + 1, turn)
    return found


@dataclass(frozen=True)
class Limbs:
    maps: np.ndarray
    """(frames, rows, columns, outputs) int8."""
    bones: np.ndarray
    """(2, joints): which of `BONES` ends at each joint, and which starts there; -1 for none."""
    others: np.ndarray
    """(2, joints): the joints at those bones' other ends."""

    @classmethod
    def none(cls, span: Span) -> "Limbs":
        """Measures 0 everywhere."""
        return cls(np.zeros((0, 0, 0, 0), np.int8), *np.full((2, 2, len(span.joints)), -1))

    @classmethod
    def of(cls, span: Span) -> "Limbs":
        place = {span.skeleton.joints[joint]: n for n, joint in enumerate(span.joints)}
        bones, others = np.full((2, 2, len(place)), -1)
        for bone, ends in enumerate(BONES):
            for side in "left", "right":
                start, end = (place.get(f"{side}_{kind}", -1) for kind in ends)
                if min(start, end) >= 0:
                    bones[[0, 1], [end, start]], others[[0, 1], [end, start]] = bone, (start, end)
        frames, height, width, _ = span.crops.colour.shape
        rows, columns = (side // CELL - WINDOW - 1 for side in (height, width))
        maps = np.zeros((frames, rows, columns, len(BONES) * MARKS * DIRECTIONS), np.int8)
        for frame in np.flatnonzero((~span.pinned & (bones >= 0).any(axis=0)).any(axis=1)):
            inputs = windows(span.crops.colour[frame]).reshape(rows, columns, -1)
            odds = layers(load_weights(LIMB_MODEL)["limbs"], "layer", inputs)[-1]
            maps[frame] = np.clip((odds + 5) * _STEPS, -40, 127)
        return cls(maps, bones, others)

    def measure(self, span: Span, points: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        """(frames, joints, n, 4) for n places a joint: how much each looks like the end of the bone from the joint
        above, and that bone's middle like one; then the same for the start of the bone below. 0 without the bone."""
        origins = span.crops.origins[:, None]
        return _measure(self.maps, self.bones, self.others, points - origins[..., None], estimate - origins)
