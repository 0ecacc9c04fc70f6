"""Trains the network that moves each joint from frame to frame, on films of puppets.

python -m posecore.train.propagation_steps MOTIONS.npz STILLS.json [-o WEIGHTS.npz]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from posecore.propagate.looks import Looks
from posecore.propagate.network import Choice, Weights
from posecore.propagate.paths import step_along
from posecore.propagate.span import body_size, build_span
from posecore.propagate.stage import Stage, as_points
from posecore.propagate.steps import STEP_MODEL, Steps
from posecore.train.propagation_fitting import Arrays, descend, joined, new_voter, rows_of, save_weights, vote_slopes
from posecore.train.propagation_puppets import TORSO, Puppets

FILMS, FRAMES, BATCH = 700, 11, 192
_RETURN, _LOST = 0.3, 0.45
"""A step should also make up this share of the error so far, unless that is over so many torsos."""


def draw_film(puppets: Puppets, rng: np.random.Generator) -> tuple[Steps, np.ndarray]:
    """A film with its first frame labelled a little off, and the (frames, joints) true places."""
    pictures, track = puppets.film(FRAMES, rng)
    slip = TORSO * rng.choice([0.01, 0.03, 0.05]) * rng.normal(size=track.xy.shape[1:])
    xy = np.full((FRAMES + 2, *slip.shape), np.nan)
    xy[1] = track.xy[0] + slip
    size = body_size(track.skeleton, xy[1:2], pictures[0].shape[:2])
    span = build_span(pictures, track.skeleton, xy, np.arange(len(xy)), size)
    stage, spent = Stage.of(span.crops), np.empty(0, np.uint8)
    steps = Steps.of(span, replace(stage, grey=spent, shaded=spent), Looks.of(span, stage))
    return steps, as_points((track.xy + slip / 2)[:, span.joints] / span.torso)  # half of it is the labeller's habit


def _lessons(steps: Steps, truth: np.ndarray, weights: Weights) -> Iterator[tuple[Choice, np.ndarray]]:
    """The choices that these weights run into, and the moves wanted."""
    for frame, start, choice, _, _ in step_along(steps, weights, 1):
        error = truth[frame] - start
        near = abs(error) < _LOST
        yield rows_of(choice, near, np.float16), (truth[frame + 1] - truth[frame] + _RETURN * error)[near]


def _fit(lessons: list[tuple[Choice, np.ndarray]], steps: int, rng: np.random.Generator) -> Arrays:
    choice, wanted = joined([choice for choice, _ in lessons]), np.concatenate([moves for _, moves in lessons])
    contested = np.minimum(abs(choice.places - choice.places[:, :1]).mean(axis=1) + 0.005, 0.06, dtype=float)
    batches = iter(rng.choice(len(wanted), (steps, BATCH), p=contested / contested.sum()))

    def slopes_at(weights: Arrays) -> Arrays:
        rows = next(batches)
        errors = choice.places[rows] - wanted[rows, None]

        def logit_slopes(shares: np.ndarray) -> np.ndarray:
            error = (shares * errors).sum(axis=1, keepdims=True)
            pull = error / np.hypot(abs(error), 0.05) / 0.05 / (1 + abs(error / 0.3) ** 2)
            return np.asarray(shares * (pull.conj() * (errors - error)).real)

        return vote_slopes(weights, rows_of(choice, rows), logit_slopes)

    return descend(new_voter(choice, 32, [32, 16], rng), slopes_at, steps, rate=4e-3, decay=0.1)


def fit_steps(puppets: Puppets, films: int = FILMS, steps: int = 6000) -> Arrays:
    """Each pass learns from where the pass before it strays."""
    rng = np.random.default_rng(0)
    examples = [draw_film(puppets, rng) for _ in range(films)]
    first, pose = examples[0][0], examples[0][0].span.line[0]
    weights = new_voter(first.choice(0, 1, pose, pose), 32, [32, 16], rng)
    for length in steps // 6, steps // 4, steps:
        weights = _fit([lesson for example in examples for lesson in _lessons(*example, weights)], length, rng)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("motions", type=Path, help="arrays `poses` (frames, joints, 3), `lengths` and `joints`")
    parser.add_argument("stills", type=Path, metavar="SET.json", help="labels of the pictures in SET/")
    parser.add_argument("-o", "--out", type=Path, default=STEP_MODEL)
    arguments = parser.parse_args()
    weights = fit_steps(Puppets(arguments.motions, arguments.stills))
    save_weights({"steps": weights}, [arguments.motions.stem, arguments.stills.stem], arguments.out)


if __name__ == "__main__":
    main()
