"""What the structured SVMs' stochastic solvers share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Whitening:
    """HOG's channels are strongly correlated, so steps are taken on whitened features."""

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, sample: np.ndarray) -> Self:
        variances, directions = np.linalg.eigh(np.cov(sample.T))
        matrix = directions / np.sqrt(variances + variances.mean()) @ directions.T
        return cls(sample.mean(axis=0), matrix.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return (rows.reshape(-1, len(self.mean)) @ self.matrix).reshape(rows.shape)


class Adam:
    """Changes `weights` in place, with the SVM's penalty on their norm as decay."""

    def __init__(self, weights: dict[str, np.ndarray], rates: Mapping[str, float], decay: Mapping[str, float]) -> None:
        self._weights, self._rates, self._decay = weights, rates, decay
        self._moments = {name: np.zeros((2, *weight.shape), np.float32) for name, weight in weights.items()}

    def step(self, ascent: Mapping[str, np.ndarray], step: int, all_steps: int) -> None:
        """The step size falls to nothing at `all_steps`."""
        for name, direction in ascent.items():
            (mean, square), weight = self._moments[name], self._weights[name]
            mean += 0.3 * (direction - mean)
            square += max(0.01, 1 / (step + 1)) * (direction**2 - square)
            rate = self._rates[name] * (1 - step / all_steps)
            weight += rate * (mean / (np.sqrt(square) + 1e-3) - self._decay[name] * weight)
