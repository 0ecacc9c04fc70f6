"""Training a part model from pose files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from posecore.detect.part_model import PartModel
from posecore.detect.sides import has_sides
from posecore.detect.yang import YangDetector
from posecore.progress import Progress, no_progress
from posecore.train.calibration import fit_confidence, fit_facing, fit_threshold, run_trials
from posecore.train.examples import CELL
from posecore.train.material import Material
from posecore.train.structured_svm import StructuredSvm

ENLARGE_TO = 256
HELD_OUT_UNTIL = 0.8
"""For this share of the steps every tenth picture is kept back, so that scores are calibrated on unseen ones."""

Item = TypeVar("Item")


def train_part_model(material: Material, steps: int, seed: int = 0, progress: Progress = no_progress) -> PartModel:
    random = np.random.default_rng(seed)
    people, unseen_people = _split(material.people)
    backgrounds, unseen_backgrounds = _split(material.backgrounds)
    svm = StructuredSvm(material.parts, people, min(3000, 10 * steps), random)
    trials = min(steps, 3000)

    def model() -> PartModel:
        filters, tree = svm.model()
        uncalibrated = np.zeros((len(material.parts), 3))
        return PartModel(material.parts, material.joints, filters, tree, CELL, 0.0, uncalibrated, None, ENLARGE_TO)

    pause = int(HELD_OUT_UNTIL * steps)
    svm.learn(people, backgrounds, range(pause), steps, random, progress)
    detector = YangDetector(model())
    confidence = fit_confidence(detector, run_trials(detector, unseen_people, trials, random))
    threshold = fit_threshold(detector, unseen_backgrounds, trials, random)

    svm.learn(material.people, material.backgrounds, range(pause, steps), steps, random, progress)
    detector, facing = YangDetector(model()), None
    if has_sides(material.parts) and (sided := [person for person in material.people if person.own_sides]):
        facing = fit_facing(detector, run_trials(detector, sided, 4 * trials, random))
    return replace(detector.model, confidence=confidence, threshold=threshold, facing=facing)


def _split(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Nine tenths and one tenth. A single item has to serve in both."""
    return [item for index, item in enumerate(items) if index % 10] or list(items), list(items[::10])
