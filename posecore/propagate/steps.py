"""Following joints a frame at a time: a small network weighs the moves that the flow and the body suggest.

The flow at a joint alone is lost once something crosses it. The flow around it, along its bones and at its relatives
seldom all are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from posecore.propagate.looks import MEASURES, Looks, compare, samples_at
from posecore.propagate.network import MODELS, Choice
from posecore.propagate.span import Span
from posecore.propagate.stage import Stage, flow_step

STEP_MODEL = MODELS / "propagation_steps.npz"
_AROUND = np.r_[0, 0.1 * np.exp(2j * np.pi * np.arange(6) / 6), 0.22 * np.exp(2j * np.pi * np.arange(8) / 8)]
_RELATIVE, _SHARE = np.array([0, 0, 1, 1, 0, 1, 2]), np.array([0.3, 0.55, 0.3, 0.55, 1, 1, 1])
"""The flow is also read at these shares of the way to the parent (0), the child (1) and the twin (2)."""
_LEVERS = 3
"""The first of those moves are scaled up, as if the bone turned about the relative."""
_READ = len(_AROUND) + len(_SHARE)
_MOVES, _CLUES, _CONTEXT = _READ + 9, 17 + MEASURES, 12 + MEASURES


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _length(vector: complex) -> float:
    return float(np.sqrt(vector.real**2 + vector.imag**2))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _squashed(vector: complex, half: float) -> float:
    return 3 * _length(vector) / (_length(vector) + half) - 1


@njit(cache=True, nogil=True)
def _median(values: np.ndarray) -> float:
    """For a few values. Numba's own takes seconds to compile."""
    low = high = values[0]
    for value in values:
        below = level = 0
        for other in values:
            below, level = below + (other < value), level + (other == value)
        low = value if below <= (len(values) - 1) // 2 < below + level else low
        high = value if below <= len(values) // 2 < below + level else high
    return float(low + high) / 2


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _read_flow(
    flows: np.ndarray, origins: np.ndarray, frame: int, step: int, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's move, and by how much the way back misses."""
    moves, errors = np.empty_like(points), np.empty_like(points)
    for n, point in enumerate(points):
        moves[n] = flow_step(flows, origins, frame, step, point) - point
        errors[n] = flow_step(flows, origins, frame + step, -step, point + moves[n]) - point
    return moves, errors


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _suggest(
    joint: int, kin: np.ndarray, points: np.ndarray, own: np.ndarray, last: np.ndarray, bones: np.ndarray,
    wholes: np.ndarray, moves: np.ndarray,
) -> None:  # fmt: skip
    """Complete a joint's `moves`, which begin with those that were read from the flow.

    `own` is the flow at every joint, and `wholes` has the moves of the background, of the body, and its last.
    """
    for n in range(_LEVERS):
        pivot = own[kin[_RELATIVE[n]]]
        moves[len(_AROUND) + n] = pivot + (moves[len(_AROUND) + n] - pivot) / (1 - _SHARE[n])
    moves[_READ], moves[_READ + 1], moves[_READ + 2] = last[joint], wholes[0], wholes[1]
    moves[_READ + 3] = wholes[1] + last[joint] - wholes[2]
    moves[_READ + 4] = own[kin[0]] + last[joint] - last[kin[0]]
    for n in range(3):  # halfway back to the bones' lengths, and to the twin's side
        bone = points[joint] + own[joint] - points[kin[n]] - own[kin[n]]
        wanted = bone * (_length(bones[n]) / (_length(bone) + 1e-6)) if n < 2 else bones[n]
        moves[_READ + 5 + n] = own[joint] + 0.5 * (wanted - bone)
    moves[_READ + 8] = own[kin[0]] + 0.4 * (bones[0] + points[kin[0]] - points[joint])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gather(
    flows: np.ndarray, origins: np.ndarray, maps: np.ndarray, odds: np.ndarray, frame: int, step: int,
    kin: np.ndarray, keys: np.ndarray, bones: np.ndarray, age: np.ndarray, points: np.ndarray, last: np.ndarray,
    camera: complex,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    """The arrays of a `Choice`. `keys` and `bones` are each joint's on the point that it left `age` frames ago."""
    moves, sources = np.empty((len(points), _MOVES), np.complex64), np.empty(_MOVES, np.complex64)
    clues, context = np.zeros((len(points), _MOVES, _CLUES), np.float32), np.empty((len(points), _CONTEXT), np.float32)
    own, to = _read_flow(flows, origins, frame, step, points)[0], frame + step
    last = last.copy()
    for joint in range(len(points)):
        last[joint] = last[joint] if age[joint] else own[joint]
    body = complex(_median(own.real), _median(own.imag))
    wholes = np.array([camera, body, complex(_median(last.real), _median(last.imag))])
    for joint, point in enumerate(points):
        parent, child, twin = kin[joint]
        up = points[parent] - point
        sources[:] = point
        for n, offset in enumerate(_AROUND):
            sources[n] += offset * (up * (1 / _length(up)) if _length(up) > 1e-4 else 1)
        for n, share in enumerate(_SHARE):
            sources[len(_AROUND) + n] += share * (points[kin[joint, _RELATIVE[n]]] - point)
        read, errors = _read_flow(flows, origins, frame, step, sources[:_READ])
        for n, move in enumerate(read):  # assigning a slice takes seconds to compile
            moves[joint, n] = move
        _suggest(joint, kin[joint], points, own, last, bones[joint], wholes, moves[joint])

        above = points[parent] - origins[frame]
        now = samples_at(maps[frame], point - origins[frame], above)
        left = compare(maps[frame], sources - origins[frame], above, now, keys[joint], odds[joint])
        above = points[parent] + own[parent] - origins[to]
        met = compare(maps[to], point + moves[joint] - origins[to], above, now, keys[joint], odds[joint])
        others = np.array([last[joint], camera, body, own[joint], own[parent], own[child], own[twin]])
        for n, move in enumerate(moves[joint]):
            clue, crowd = clues[joint, n], np.float32(0)
            clue[0] = _squashed(errors[n], 0.04) if n < _READ else 0
            clue[1] = _squashed(flow_step(flows, origins, to, -step, point + move) - point, 0.04)
            for k, other in enumerate(others):
                clue[2 + k] = _squashed(move - other, 0.06)
            for k, relative in enumerate(kin[joint]):
                stretch = _length(point + move - points[relative] - own[relative]) - _length(bones[joint, k])
                clue[9 + k] = 2 * stretch / (abs(stretch) + 0.15)
            for k in range(_MOVES):
                apart = moves[joint, k] - move
                crowd += np.float32(1) / (np.float32(1) + np.float32(1000) * (apart.real**2 + apart.imag**2))
            clue[12], clue[13] = 4 * crowd / _MOVES - 2, 2 * left[n, 0] - 1
            for k, measure in enumerate((3, 6, 8)):
                clue[14 + k] = 2.5 * (left[n, measure] - left[0, measure])
            for k in range(MEASURES):
                clue[17 + k] = 3 * (met[n, k] - met[0, k])
        about, first = context[joint], clues[joint, 0]
        about[0], about[1], about[2], about[3] = first[0], first[2], first[3], np.log(1 + age[joint]) - 1
        about[4], about[5] = _squashed(body - camera, 0.06), _squashed(last[joint] - camera, 0.06)
        about[6], about[7] = _squashed(bones[joint, 0], 0.4), _squashed(bones[joint, 2], 0.4)
        about[8], about[9], about[10], about[11] = (
            parent == joint,
            child == joint,
            twin == joint,
            kin[child, 1] == child,
        )
        for k in range(MEASURES):
            about[12 + k] = met[0, k] - 1
    return moves, clues, context


@dataclass(frozen=True)
class Steps:
    """A span's joints, as they are on the frames where they are pinned."""

    span: Span
    stage: Stage
    looks: Looks
    kin: np.ndarray
    """(joints, 3): parent, child and twin."""
    keys: np.ndarray
    bones: np.ndarray
    """(frames, joints, 3) from each of those relatives."""

    @classmethod
    def of(cls, span: Span, stage: Stage, looks: Looks) -> Self:
        kin = np.c_[span.kin.parent, span.kin.child, span.kin.twin]
        keys = looks.samples(span, span.line, span.kin.parent)
        return cls(span, stage, looks, kin, keys, span.line[..., None] - span.line[:, kin])

    def choice(self, frame: int, step: int, points: np.ndarray, last: np.ndarray) -> Choice:
        """Each joint's possible moves, one frame ahead (1) or back (-1), from `points`. Its `last` move led there."""
        span, stage, looks = self.span, self.stage, self.looks
        source = (span.before if step > 0 else span.after)[frame]
        pictures = stage.flows, stage.origins, looks.maps, looks.odds
        left = span.on(self.keys, source), span.on(self.bones, source), abs(frame - source)
        camera = complex(looks.camera[frame + step] - looks.camera[frame])
        return Choice(*_gather(*pictures, frame, step, self.kin, *left, points, last, camera))
