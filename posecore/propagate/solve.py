"""Finding every joint on every frame of a span, by rounds of proposing places and choosing among them."""

from pathlib import Path

import numpy as np

from posecore.detect.base import sigmoid
from posecore.poses import Poses
from posecore.propagate.candidates import Estimate, Evidence, pin
from posecore.propagate.clues import gather
from posecore.propagate.network import MODELS, Choice, Weights, layers, load_weights, vote
from posecore.propagate.span import Span

CHOOSER_MODEL = MODELS / "propagation.npz"
_RADII = np.array([0.03, 0.06, 0.12, 0.25, 0.5], np.float32)


def doubt_inputs(choice: Choice, shares: np.ndarray, points: np.ndarray) -> np.ndarray:
    """What a chosen place's chance is judged by: the context, the winners' clues, and how much they disagree."""
    apart = abs(choice.places - points[:, None])[..., None]
    spread = 4 * apart / (apart + _RADII) - 1
    pooled = [(shares[:, None] @ values)[:, 0] for values in (choice.clues, spread)]
    return np.hstack([choice.context, *pooled, spread[:, 0]])


def choose(weights: Weights, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place, and the inputs for judging it."""
    shares = vote(weights, choice)[0]
    points = (shares * choice.places).sum(axis=1)
    return points, doubt_inputs(choice, shares, points)


def next_estimate(weights: Weights, span: Span, choice: Choice) -> Estimate:
    points, chance = span.line.copy(), np.ones(span.line.shape)
    points[~span.pinned], inputs = choose(weights, choice)
    chance[~span.pinned] = sigmoid(layers(weights, "doubt", inputs)[-1][:, 0])
    return pin(span, points, chance)


def with_network(chooser: Path) -> Path:
    """The file, beside a chooser's, of its twin that also weighs what a pose network saw."""
    return chooser.with_stem(f"{chooser.stem}_seen")


def solve_span(span: Span, chooser: Path, sighted: Poses | None = None) -> Estimate:
    """Places on the stage, with their chances of being right."""
    evidence = Evidence.of(span, sighted)
    rounds = load_weights(with_network(chooser) if evidence.seen else chooser)
    estimate = evidence.first_estimate()
    for weights in rounds.values():
        estimate = next_estimate(weights, span, gather(evidence, estimate))
    return estimate
