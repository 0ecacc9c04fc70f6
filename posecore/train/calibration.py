"""What a part model's scores mean, and which way its people face: fitted to what the model itself finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from posecore.detect.facing import Facing, facing_features
from posecore.detect.sides import has_sides, swap_orders
from posecore.detect.tree import best_placements, own_scores
from posecore.detect.yang import YangDetector
from posecore.features.filter_bank import SIDE
from posecore.poses import torso_sizes
from posecore.threads import all_cores
from posecore.train.examples import CELL, Person, draw_background, draw_example

HIT = 0.2
"""A part is right within this many torsos of its label."""
FALSE_ALARMS = 0.01
"""The share of stretches of background, each about a person's size, that pass the threshold."""
_FACING_SHARES = np.array([1, 1, 1, 3])
"""Of the variance, for the head's edges, skin and brightness, and for the body."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The model's answer to one random look at a person."""

    own_scores: np.ndarray
    hits: np.ndarray
    """(4, parts) whether each part is right under each row of `swap_orders`, against the sides as labelled."""
    labelled: np.ndarray
    facing: list[np.ndarray]


def run_trials(
    detector: YangDetector, people: Sequence[Person], count: int, random: np.random.Generator
) -> list[Trial]:
    parts, model = detector.skeleton, detector.model
    orders, sided = swap_orders(parts), has_sides(parts)

    def trial(person: Person, random: np.random.Generator) -> Trial:
        example = draw_example(parts, person, random)
        view = example.view(margin=5)
        features = view.features(example.image, CELL)
        (placement,) = best_placements(model.tree, detector.responses(features))[1]
        xy, truth = view.to_pixels(placement[:, :2]), example.xy[orders[example.swap]]
        return Trial(
            own_scores(*model.tree, model.filters, features, placement),
            hits=np.linalg.norm(xy[orders] - truth, axis=2) <= HIT * torso_sizes(parts, truth),
            labelled=np.isfinite(truth[:, 0]),
            facing=facing_features(example.image, parts, xy, SIDE * view.spacing) if sided else [],
        )

    with all_cores() as pool:
        return list(pool.map(trial, [people[i % len(people)] for i in range(count)], random.spawn(count)))


def fit_facing(detector: YangDetector, trials: Sequence[Trial]) -> Facing:
    """Regress what a swap would have gained. Unlike a front-or-back label, that is 0 where it does not matter."""
    orders = swap_orders(detector.skeleton)
    hits = np.array([trial.hits for trial in trials], float)
    swapped = np.maximum((orders[1:3] != orders[0]).sum(axis=1), 1)
    gains = (hits[:, 1:3] - hits[:, :1]).sum(axis=2) / swapped
    features = np.array([np.concatenate(trial.facing, dtype=np.float32) for trial in trials])
    sizes = [len(block) for block in trials[0].facing]
    variances = np.add.reduceat(features[::8].var(axis=0), np.cumsum(sizes) - sizes)
    scale = np.repeat(np.sqrt(_FACING_SHARES / (variances + 1e-9)), sizes)
    features *= scale
    ridge = Ridge(alpha=len(trials) / 500, solver="lsqr", copy_X=False).fit(features, gains.astype(np.float32))
    return Facing((ridge.coef_ * scale).astype(np.float32), ridge.intercept_)


def fit_confidence(detector: YangDetector, trials: Sequence[Trial]) -> np.ndarray:
    """(parts, 3) logistic weights on a part's own score and the pose's: is it right, with the sides that fit best?"""
    orders = swap_orders(detector.skeleton)
    own = np.array([trial.own_scores for trial in trials])
    best = [trial.hits.sum(axis=1).argmax() for trial in trials]
    right = np.array([trial.hits[swap][orders[swap]] for trial, swap in zip(trials, best, strict=True)])
    labelled = np.array([trial.labelled[orders[swap]] for trial, swap in zip(trials, best, strict=True)])
    return np.array(
        [
            logistic(np.c_[own[:, part], own.sum(axis=1)][known], right[known, part])
            for part, known in enumerate(labelled.T)
        ]
    )


def logistic(clues: np.ndarray, right: np.ndarray) -> np.ndarray:
    # One case of each outcome is added, since a small set may have only one kind.
    typical = np.tile(clues.sum(axis=0) / max(len(clues), 1), (2, 1))
    fit = LogisticRegression(C=3).fit(np.r_[clues, typical], np.r_[right, False, True])
    return np.r_[fit.coef_[0], fit.intercept_]


def fit_threshold(
    detector: YangDetector, backgrounds: Sequence[np.ndarray], count: int, random: np.random.Generator
) -> float:
    with all_cores() as pool:
        scores = list(pool.map(partial(_background_score, detector, backgrounds), random.spawn(count)))
    return float(np.quantile(scores, 1 - FALSE_ALARMS))


def _background_score(detector: YangDetector, backgrounds: Sequence[np.ndarray], random: np.random.Generator) -> float:
    features = draw_background(backgrounds[int(random.integers(len(backgrounds)))], random)
    return float(best_placements(detector.model.tree, detector.responses(features))[0][0])
