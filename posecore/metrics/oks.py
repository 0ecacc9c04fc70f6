"""COCO's average precision over object keypoint similarity (OKS), for people of all sizes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from posecore.formats.dataset import Dataset, extents
from posecore.metrics.matching import confidence, rows_by_image
from posecore.poses import PoseSet
from posecore.skeleton import Skeleton, plain_name

THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_MOST_POSES_AN_IMAGE = 20
# COCO's measured spread of annotators, by kind of joint. Joints that COCO lacks take the shoulder's.
_SIGMAS = {"nose": 0.026, "eye": 0.025, "ear": 0.035, "shoulder": 0.079, "elbow": 0.072, "wrist": 0.062}
_SIGMAS |= {"hip": 0.107, "knee": 0.087, "ankle": 0.089}


@dataclass(frozen=True)
class Detections:
    """The predicted poses of some images, judged at each threshold."""

    score: np.ndarray
    """(poses,)"""
    hit: np.ndarray
    """(poses, thresholds) bool."""
    ignored: np.ndarray
    """(poses, thresholds) bool: the pose is on a crowd, or on a person without labelled joints."""
    people: int
    """How many there were to find."""


def sigmas(skeleton: Skeleton) -> np.ndarray:
    return np.array([_SIGMAS.get(plain_name(joint).split("_")[-1], _SIGMAS["shoulder"]) for joint in skeleton.joints])


def detections(truth: PoseSet, layer: PoseSet, images: np.ndarray, joints: np.ndarray) -> Detections:
    """Judge a layer that has the labels' images and skeleton. `images` and `joints` are masks of those that count."""
    xy, box = truth.poses.xy, extents(truth.poses)
    area, crowd = box[:, 2:].clip(min=1).prod(axis=1), np.zeros(len(xy), bool)
    if isinstance(truth, Dataset):
        area = np.where(np.isnan(truth.area), area, truth.area)
        box, crowd = np.where(np.isnan(truth.box), box, truth.box), truth.crowd
    xy, guessed = xy[:, joints], layer.poses.xy[:, joints]
    unwanted = crowd | np.isnan(xy).all(axis=(1, 2))
    spread = 2 * (2 * sigmas(truth.skeleton)[joints]) ** 2 * (area[:, None] + np.spacing(1))

    score, labels_on = confidence(layer.poses), rows_by_image(truth)
    alike = defaultdict(list)  # images with as many labels and poses are judged together
    for image, rows in rows_by_image(layer).items():
        if images[image]:
            ranked = sorted(rows, key=lambda row: -score[row])[:_MOST_POSES_AN_IMAGE]
            alike[len(ranked), len(labels_on.get(image, ()))].append((ranked, labels_on.get(image, [])))
    judged = np.zeros(len(score), bool)
    hit, ignored = np.zeros((2, len(score), len(THRESHOLDS)), bool)
    for (_, people), group in alike.items():
        guesses, labels = (np.array(side, int) for side in zip(*group, strict=True))
        judged[guesses] = True
        free = np.ones((len(group), len(THRESHOLDS), people), bool)
        for guess in guesses.T if people else ():
            similarity = _similarity(guessed[guess], xy[labels], box[labels], spread[labels])
            hit[guess], ignored[guess] = _claim(similarity, free, unwanted[labels], crowd[labels])
    order = np.flatnonzero(judged)[np.argsort(layer.image_index[judged], kind="stable")]
    return Detections(score[order], hit[order], ignored[order], int((images[truth.image_index] & ~unwanted).sum()))


def _similarity(guess: np.ndarray, labels: np.ndarray, box: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """(images, people) OKS of each image's guess. A person without joints is met anywhere near their box."""
    guess, corner, size = guess[:, None], box[..., None, :2], box[..., None, 2:]
    labelled = ~np.isnan(labels[..., 0])
    jointless = ~labelled.any(axis=2, keepdims=True)
    offset = np.where(jointless[..., None], guess - np.clip(guess, corner - size, corner + 2 * size), guess - labels)
    return np.nansum(np.exp(-(offset**2).sum(axis=3) / spread), axis=2) / (labelled | jointless).sum(axis=2)


def _claim(
    similarity: np.ndarray, free: np.ndarray, unwanted: np.ndarray, crowd: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each image's guess the most similar free person, a wanted one before any other, at each threshold."""
    eligible = free & (similarity[:, None] >= THRESHOLDS[:, None])
    merit = np.where(eligible, (similarity + 2 * ~unwanted)[:, None], -1)
    chosen = merit.shape[2] - 1 - merit[..., ::-1].argmax(axis=2)  # among equals, COCO takes the last
    found = eligible.any(axis=2)
    image, threshold = np.nonzero(found)
    free[image, threshold, chosen[found]] = crowd[image, chosen[found]]
    excused = np.take_along_axis(unwanted, chosen, axis=1)
    return found & ~excused, found & excused


def average_precision(parts: Sequence[Detections]) -> np.ndarray | None:
    """(thresholds,) AP over all the parts together, or None if there was nobody to find."""
    if not (people := sum(part.people for part in parts)):
        return None
    order = np.argsort(-np.concatenate([part.score for part in parts]), kind="stable")
    hit, ignored = (np.concatenate([getattr(part, name) for part in parts])[order] for name in ("hit", "ignored"))
    precisions = []
    for hits, skipped in zip(hit.T, ignored.T, strict=True):
        found = np.cumsum(hits[~skipped])
        best_from_here = np.maximum.accumulate((found / np.arange(1, len(found) + 1))[::-1])[::-1]
        precisions.append(np.append(best_from_here, 0)[np.searchsorted(found / people, _RECALLS)].mean())
    return np.array(precisions)
