"""Gradient descent for propagation's small networks."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from posecore.files import replacing
from posecore.propagate.network import Choice, Weights, vote

Arrays = dict[str, np.ndarray]


def new_layers(name: str, sizes: Sequence[int], rng: np.random.Generator) -> Arrays:
    """Starting weights for a stack of layers, whose last starts out near zero."""
    weights = {}
    for n, (inputs, outputs) in enumerate(pairwise(sizes)):
        gain = 0.2 if n == len(sizes) - 2 else 1.0
        weights[f"{name}{n}"] = rng.normal(0, gain / np.sqrt(inputs), (inputs, outputs)).astype(np.float32)
        weights[f"{name}{n}_bias"] = np.zeros(outputs, np.float32)
    return weights


def backward(weights: Weights, name: str, outputs: list[np.ndarray], slope: np.ndarray) -> tuple[Arrays, np.ndarray]:
    """From the loss's slope at a stack's last output: its slopes for the weights, and at the first layer's sum."""
    slopes = {}
    slope = slope.reshape(-1, slope.shape[-1]).astype(np.float32)
    for n in reversed(range(len(outputs) - 1)):
        inputs = outputs[n].reshape(len(slope), -1)
        slopes[f"{name}{n}"], slopes[f"{name}{n}_bias"] = inputs.T @ slope, np.ones(len(slope), np.float32) @ slope
        if n:
            slope = np.dot(slope, weights[f"{name}{n}"].T)
            slope *= inputs > 0
    return slopes, slope.reshape(outputs[1].shape)


def rows_of(choice: Choice, rows: np.ndarray | slice, kind: type = np.float32) -> Choice:
    return Choice(choice.places[rows], choice.clues[rows].astype(kind), choice.context[rows])


def joined(choices: Sequence[Choice]) -> Choice:
    return Choice(*(np.concatenate([getattr(one, name) for one in choices]) for name in ("places", "clues", "context")))


def new_voter(choice: Choice, context: int, hidden: Sequence[int], rng: np.random.Generator) -> Arrays:
    """Starting weights for `vote`, with the sizes of the context's hidden layer and of the candidates'."""
    _, kinds, clues = choice.clues.shape
    weights = new_layers("context", [choice.context.shape[1], context, hidden[0]], rng)
    weights |= new_layers("vote", [clues, *hidden, 1], rng)
    return weights | {"kinds": rng.normal(0, 0.3, (kinds, hidden[0])).astype(np.float32)}


def vote_slopes(weights: Weights, choice: Choice, logit_slopes: Callable[[np.ndarray], np.ndarray]) -> Arrays:
    """The slopes of a loss's mean over the rows, given how its slopes at the logits follow from the shares."""
    shares, context, votes = vote(weights, choice)
    slopes, first = backward(weights, "vote", votes, logit_slopes(shares)[..., None] / len(shares))
    return slopes | backward(weights, "context", context, first.sum(axis=1))[0] | {"kinds": first.sum(axis=0)}


def descend(weights: Arrays, slopes_at: Callable[[Arrays], Arrays], steps: int, rate: float, decay: float) -> Arrays:
    """AdamW, at a rate that warms up and then falls to nothing. Changes and returns `weights`."""
    means = {key: np.zeros_like(array) for key, array in weights.items()}
    squares = {key: np.zeros_like(array) for key, array in weights.items()}
    for step in range(1, steps + 1):
        pace = rate * min(step / 50, 1 - step / steps)
        for key, slope in slopes_at(weights).items():
            means[key] += 0.1 * (slope - means[key])
            squares[key] += max(0.01, 1 / step) * (slope**2 + 1e-16 - squares[key])
            weights[key] -= pace * (means[key] / np.sqrt(squares[key]) + decay * weights[key])
    return weights


def save_weights(networks: dict[str, Arrays], learnt_from: Sequence[str], path: Path) -> None:
    """Write the file that `load_weights` reads."""
    arrays = {f"{net}.{key}": array.astype(np.float16) for net, own in networks.items() for key, array in own.items()}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, learnt_from=np.array(learnt_from), **arrays)
