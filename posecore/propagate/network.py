"""The small networks' arithmetic. Their weights are plain arrays, by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

Weights = Mapping[str, np.ndarray]
MODELS = Path(__file__).parents[1] / "models"


@dataclass(frozen=True)
class Choice:
    """A row for each point that is to be chosen."""

    places: np.ndarray
    """(rows, candidates); the first is the one to beat."""
    clues: np.ndarray
    """(rows, candidates, clues)."""
    context: np.ndarray
    """(rows, clues) about the row as a whole."""


@cache
def load_weights(path: Path) -> dict[str, dict[str, np.ndarray]]:
    """The networks in a file, whose arrays are named `network.array`."""
    networks: dict[str, dict[str, np.ndarray]] = {}
    with np.load(path) as arrays:
        for key, array in arrays.items():
            if key != "learnt_from":
                network, name = key.split(".")
                networks.setdefault(network, {})[name] = array.astype(np.float32)
    return networks


def learnt_from(path: Path) -> list[str]:
    """The data sets that a file's networks were trained on."""
    with np.load(path) as arrays:
        return list(arrays["learnt_from"].tolist())


def layers(weights: Weights, name: str, inputs: np.ndarray, extra: np.ndarray | None = None) -> list[np.ndarray]:
    """The input and every layer's output, for a stack of layers with ReLUs between. `extra` is added in the first."""
    outputs = [inputs]
    while (key := f"{name}{len(outputs) - 1}") in weights:
        last = outputs[-1]
        output = (last.reshape(-1, last.shape[-1]) @ weights[key]).reshape(*last.shape[:-1], -1)
        output += weights[f"{key}_bias"] + (0 if extra is None or len(outputs) > 1 else extra)
        if f"{name}{len(outputs)}" in weights:
            np.maximum(output, 0, out=output)
        outputs.append(output)
    return outputs


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def vote(weights: Weights, choice: Choice) -> tuple[np.ndarray, list[np.ndarray], list[np.ndarray]]:
    """Each candidate's share; and the layers of the context's network and of the candidates', for training."""
    context = layers(weights, "context", choice.context)
    votes = layers(weights, "vote", choice.clues, context[-1][:, None] + weights["kinds"])
    return softmax(votes[-1][..., 0]), context, votes
