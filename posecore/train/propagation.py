"""Trains the networks that choose among a joint's candidate places and say how sure they are.

python -m posecore.train.propagation SET [SET ...] [--puppets MOTIONS STILLS] [--blazepose MODEL] [-o WEIGHTS.npz]
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from posecore.detect import load_detector
from posecore.detect.base import sigmoid
from posecore.propagate.candidates import Estimate
from posecore.propagate.clues import gather
from posecore.propagate.network import Choice, layers
from posecore.propagate.solve import CHOOSER_MODEL, choose, next_estimate, with_network
from posecore.train.propagation_examples import Example, draw_examples, puppet_examples
from posecore.train.propagation_fitting import (
    Arrays,
    backward,
    descend,
    joined,
    new_layers,
    new_voter,
    rows_of,
    save_weights,
    vote_slopes,
)
from posecore.train.propagation_puppets import Puppets

ROUNDS = 2
STEPS, BATCH = 5000, 128
RIGHT = 0.2
"""A joint within this many torsos of its label is right."""


def _logit_slopes(errors: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The loss wants the weighted mean near the truth, soon giving up on a miss, and weight on near candidates."""
    error = (shares * errors).sum(axis=1, keepdims=True)
    pull = 2 * error / (abs(error) ** 2 + 0.12**2) / (1 + abs(error) ** 2)
    near = shares / (1 + abs(errors / 0.15) ** 2) ** 2
    slope = shares * (pull.conj() * (errors - error)).real + 0.15 * (shares - near / near.sum(axis=1, keepdims=True))
    return np.asarray(slope)


def fit_round(examples: Sequence[Example], choices: Sequence[Choice], steps: int) -> Arrays:
    """One round's weights, from each example's candidates."""
    rng = np.random.default_rng(0)
    choice = joined(choices)
    truth, tolerance, visible = (
        np.concatenate([getattr(example, name) for example in examples]) for name in ("truth", "tolerance", "visible")
    )
    groups = np.repeat([example.group for example in examples], [len(example.truth) for example in examples])
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    worth = np.isfinite(truth) * np.where(visible, 1, 0.3) / np.sqrt(sizes[group])

    def batches(odds: np.ndarray, size: int) -> Iterator[np.ndarray]:
        return iter(rng.choice(len(odds), (steps, size), p=odds / odds.sum()))

    weights = new_voter(choice, 64, [48, 24], rng)
    # Where all candidates agree there is little to learn.
    contested = batches(
        worth * np.minimum(np.median(abs(choice.places - choice.places[:, :1]), axis=1) + 0.01, 0.12), BATCH
    )

    def slopes_at(weights: Arrays) -> Arrays:
        rows = next(contested)
        errors = (choice.places[rows] - truth[rows, None]) / tolerance[rows, None]
        return vote_slopes(weights, rows_of(choice, rows), partial(_logit_slopes, errors))

    descend(weights, slopes_at, steps, rate=4e-3, decay=0.1)

    chosen = [choose(weights, rows_of(choice, slice(at, at + 512))) for at in range(0, len(truth), 512)]
    points, inputs = map(np.concatenate, zip(*chosen, strict=True))
    right = 1 / (1 + (abs(points - truth) / tolerance / RIGHT) ** 8)
    typical = batches(worth, 2 * BATCH)

    def doubt_slopes(weights: Arrays) -> Arrays:
        rows = next(typical)
        outputs = layers(weights, "doubt", inputs[rows])
        slope = sigmoid(outputs[-1]) - right[rows, None]
        return backward(weights, "doubt", outputs, slope / len(rows))[0]

    doubt = new_layers("doubt", [inputs.shape[1], 24, 1], rng)
    return weights | descend(doubt, doubt_slopes, steps // 2, rate=2e-3, decay=1.0)


def gather_all(examples: Sequence[Example], estimates: Sequence[Estimate]) -> list[Choice]:
    pairs = zip(examples, estimates, strict=True)
    return [rows_of(gather(example.evidence, estimate), slice(None), np.float16) for example, estimate in pairs]


def fit_chooser(examples: Sequence[Example], steps: int = STEPS) -> dict[str, Arrays]:
    """Each round learns from the estimates that the rounds before it leave."""
    estimates = [example.evidence.first_estimate() for example in examples]
    rounds = {}
    for number in range(1, ROUNDS + 1):
        choices = gather_all(examples, estimates)
        rounds[f"round{number}"] = weights = fit_round(examples, choices, steps)
        pairs = zip(examples, choices, strict=True)
        estimates = [next_estimate(weights, e.evidence.span, rows_of(choice, slice(None))) for e, choice in pairs]
    return rounds


def save_chooser(examples: Sequence[Example], path: Path, steps: int = STEPS) -> None:
    save_weights(fit_chooser(examples, steps), sorted({example.group for example in examples}), path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET", help="a folder of NAME.mp4 with NAME.json")
    parser.add_argument("--puppets", type=Path, nargs=2, metavar=("MOTIONS", "STILLS"), help="add films made of these")
    parser.add_argument(
        "--blazepose", type=Path, metavar="MODEL", help="train the twin that weighs this network's track"
    )
    parser.add_argument("-o", "--out", type=Path)
    arguments = parser.parse_args()
    if empty := [folder for folder in arguments.sets if not any(folder.glob("*.json"))]:
        parser.error(f"{empty[0]} holds no NAME.json")
    network = load_detector("blazepose", arguments.blazepose) if arguments.blazepose else None
    examples = [example for folder in sorted(arguments.sets) for example in draw_examples(folder, network)]
    if arguments.puppets:
        examples += puppet_examples(Puppets(*arguments.puppets), sighted=network is not None)
    save_chooser(examples, arguments.out or (with_network(CHOOSER_MODEL) if network else CHOOSER_MODEL))


if __name__ == "__main__":
    main()
