"""T-CDBN's two learnt modules, in a form that fits the modes of any detector."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from posecore.detect.modec.body import arm_shapes
from posecore.model_files import model_file, read_npz
from posecore.track.tcdbn.settings import MOST_TOP_MODES

SHIPPED = Path(__file__).parents[2] / "models" / "tcdbn.npz"
FORMAT = 1
RATE = 30.0
"""Frames a second at which the votes' lags are counted."""
CLUES = 3
_SPARE_VOTE = 1.0
"""Given to every transition, so that none is impossible."""


@dataclass(frozen=True, eq=False)
class Dynamics:
    shapes: np.ndarray
    """(shapes, 4) typical `arm_shapes` in torso widths. They are much finer than a detector's modes."""
    votes: np.ndarray
    """(lags, shapes, shapes): how often one shape was followed by another, from 1 frame later on."""
    softmax: np.ndarray
    """(10, 3): the q-th model's weights on the `state_clues`."""

    def covering(self, mode_poses: np.ndarray, count: int) -> np.ndarray:
        """So many of the modes, chosen one by one to lie nearest to what arms do."""
        distances, frequency = self._distances(mode_poses), self.votes.sum(axis=(0, 2))
        nearest, chosen = np.full(len(self.shapes), np.inf), list[int]()
        while len(chosen) < min(count, len(mode_poses)):
            costs = frequency @ np.minimum(nearest[:, None], distances)
            costs[chosen] = np.inf
            chosen.append(int(costs.argmin()))
            nearest = np.minimum(nearest, distances[:, chosen[-1]])
        return np.sort(chosen)

    def transitions(self, mode_poses: np.ndarray, weights: np.ndarray, fps: float) -> np.ndarray:
        """(modes, modes) of equations 13 and 14: the votes of a window with those `weights`, log-smoothed, by rows."""
        lags = np.clip(np.round(np.arange(1, len(weights) + 1) * RATE / fps).astype(int), 1, len(self.votes))
        member = np.eye(len(mode_poses))[self._distances(mode_poses).argmin(axis=1)]
        votes = member.T @ np.tensordot(weights / weights[0], self.votes[lags - 1], 1) @ member
        smoothed = np.log1p(votes + _SPARE_VOTE)
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def state_to_mode(self, clues: np.ndarray, top_modes: int) -> np.ndarray:
        """Algorithm 2: (..., offered) probabilities from (..., offered, 3) clues, as the mean of Q softmax models."""
        logits = clues @ self.softmax[:top_modes].T
        odds = np.exp(logits - logits.max(axis=-2, keepdims=True))
        return (odds / odds.sum(axis=-2, keepdims=True)).mean(axis=-1)

    def save(self, file: BinaryIO) -> None:
        np.savez_compressed(file, format=FORMAT, shapes=self.shapes, votes=self.votes, softmax=self.softmax)

    def _distances(self, mode_poses: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.shapes[:, None] - arm_shapes(mode_poses), axis=2)


def state_clues(before: np.ndarray, sizes_before: np.ndarray, arms: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(before, now, 3) for two sets of (arms, 3, 2): pose distance in part sizes, octaves of scale, and elbow angle."""
    distance = np.sqrt(np.square(arms - before[:, None]).sum(axis=(2, 3))) / sizes_before[:, None]
    bend = np.abs(np.angle(_elbows(arms) * _elbows(before)[:, None].conj()))
    return np.stack([distance, np.abs(np.log2(sizes / sizes_before[:, None])), bend], axis=2)


def _elbows(arms: np.ndarray) -> np.ndarray:
    """Complex numbers whose angle is the turn from the upper arm to the forearm."""
    upper, lower = (np.diff(arms, axis=1) @ [1, 1j]).T
    return lower * upper.conj()


def load_dynamics(path: Path | None = None) -> Dynamics:
    """The shipped dynamics, or a file that `posemend train tcdbn` wrote."""
    with model_file(path or SHIPPED, "a file of T-CDBN's dynamics") as file:
        arrays = read_npz(file, FORMAT)
        shapes, votes, softmax = (arrays[name].astype(np.float32) for name in ("shapes", "votes", "softmax"))
        wanted = (len(shapes), 4), (len(shapes), len(shapes)), (MOST_TOP_MODES, CLUES)
        if (shapes.shape, votes.shape[1:], softmax.shape) != wanted or not votes.size:
            raise ValueError("its arrays do not fit each other")
        if not all(np.isfinite(array).all() for array in (shapes, votes, softmax)) or votes.min() < 0:
            raise ValueError("its weights are not finite, or its votes are negative")
    return Dynamics(shapes, votes, softmax)
