"""Which predicted pose answers which labelled one."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from posecore.errors import InputError
from posecore.poses import Image, Poses, PoseSet, torso_sizes


def confidence(poses: Poses) -> np.ndarray:
    """(rows,) what poses are ranked by."""
    return np.where(np.isnan(poses.pose_score), poses.score.mean(axis=1), poses.pose_score)


def is_one_clip(images: Sequence[Image]) -> bool:
    frames = {image.frame_id for image in images}
    return None not in frames and len(frames) == len(images)


def on_images_of(truth: PoseSet, layer: PoseSet) -> PoseSet:
    """The layer's poses on the labelled images, with those images and the labels' skeleton."""
    theirs, ours = _image_keys(layer, truth)
    places = {key: place for place, key in enumerate(ours)}
    moved = np.array([places.get(key, -1) for key in theirs], int)
    if len(theirs) and len(ours) and moved.max() < 0 and not (is_one_clip(truth.images) and is_one_clip(layer.images)):
        raise InputError(f"{layer.name}: none of its images is in {truth.name}")
    for image, place in zip(layer.images, moved, strict=True):
        label = truth.images[place] if place >= 0 else image
        if image.width and label.width and (image.width, image.height) != (label.width, label.height):
            raise InputError(
                f"{layer.name}: {image.file_name!r} is {image.width}x{image.height}, "
                f"but {label.width}x{label.height} in {truth.name}"
            )
    rows = np.flatnonzero((moved[layer.image_index] >= 0) & layer.poses.present)
    poses = layer.poses[rows]
    poses = replace(poses, pose_score=confidence(poses)).as_skeleton(truth.skeleton)
    return PoseSet(truth.images, poses, moved[layer.image_index[rows]], layer.track_id[rows], layer.name)


def _image_keys(*sets: PoseSet) -> Sequence[Sequence[Hashable]]:
    """Frames go by number; stills by file name, without its folders unless those are needed to tell them apart."""
    if all(is_one_clip(each.images) for each in sets):
        return [[image.frame_id for image in each.images] for each in sets]
    paths = [[image.file_name.replace("\\", "/") for image in each.images] for each in sets]
    names = [[path.rpartition("/")[2] for path in each] for each in paths]
    if all(len(set(each)) == len(each) for each in names):
        return names
    for each, its_paths in zip(sets, paths, strict=True):
        if len(set(its_paths)) < len(its_paths):
            raise InputError(f"{each.name}: several of its images have the same file name, so they cannot be matched")
    return paths


def answers_by_id(truth: PoseSet, layer: PoseSet, ids: dict[int, int] | None = None) -> np.ndarray:
    """For each label, the row of the best pose on its image that has its track id (or `ids` of it); -1 for none."""
    order = np.argsort(confidence(layer.poses)[::-1], kind="stable")
    order = len(order) - 1 - order  # the best comes last, and among equals the first in the file
    keys = zip(layer.image_index[order].tolist(), layer.track_id[order].tolist(), strict=True)
    best = dict(zip(keys, order.tolist(), strict=True))
    wanted = [person if ids is None else ids.get(person, -1) for person in truth.track_id.tolist()]
    return np.array([best.get(key, -1) for key in zip(truth.image_index.tolist(), wanted, strict=True)], int)


def answers(truth: PoseSet, layer: PoseSet) -> np.ndarray:
    """For each label, the row of the layer's pose for that person; -1 for none.

    In a clip, a labelled person is one predicted track throughout, so a swap of identity counts as an error.
    """
    if not (is_one_clip(truth.images) and truth.track_id.all() and layer.track_id.all()):
        return _answers_by_image(truth, layer)
    people, tracks = np.unique(truth.track_id).tolist(), np.unique(layer.track_id).tolist()
    if len(people) == 1 and people[0] in tracks:
        return answers_by_id(truth, layer)
    labels, guesses = _pairs_on_an_image(truth, layer)
    fit = 1e-9 * np.equal.outer(people, tracks)
    cells = np.searchsorted(people, truth.track_id[labels]), np.searchsorted(tracks, layer.track_id[guesses])
    np.add.at(fit, cells, _closeness(truth.poses[labels], layer.poses[guesses]))
    return answers_by_id(truth, layer, {people[row]: tracks[column] for row, column in _best_pairs(fit)})


def _answers_by_image(truth: PoseSet, layer: PoseSet) -> np.ndarray:
    """An image's only label gets the surest pose, so that guessing often earns nothing. Several share all poses."""
    found = np.full(len(truth.poses), -1)
    guesses_on, sureness = rows_by_image(layer), confidence(layer.poses)
    for image, labels in rows_by_image(truth).items():
        if not (guesses := guesses_on.get(image)):
            continue
        if len(labels) == 1:
            found[labels] = guesses[sureness[guesses].argmax()]
            continue
        fit = _closeness(truth.poses[np.repeat(labels, len(guesses))], layer.poses[np.tile(guesses, len(labels))])
        for row, column in _best_pairs(fit.reshape(len(labels), len(guesses))):
            found[labels[row]] = guesses[column]
    return found


def rows_by_image(poses: PoseSet) -> dict[int, list[int]]:
    rows = defaultdict(list)
    for row, image in enumerate(poses.image_index.tolist()):
        rows[image].append(row)
    return dict(rows)


def _pairs_on_an_image(truth: PoseSet, layer: PoseSet) -> np.ndarray:
    guesses_on = rows_by_image(layer)
    pairs = [(row, guess) for row, at in enumerate(truth.image_index.tolist()) for guess in guesses_on.get(at, ())]
    return np.array(pairs, int).reshape(-1, 2).T


def _closeness(labels: Poses, guesses: Poses) -> np.ndarray:
    """(rows,) the sum over joints of a weight that falls from 1 with distance, to a half at half a torso."""
    sizes = np.fmax(torso_sizes(labels.skeleton, labels.xy), 1)
    distance = np.linalg.norm(labels.xy - guesses.xy, axis=2) / sizes[:, None]
    return np.nansum(1 / (1 + (2 * distance) ** 2), axis=1)


def _best_pairs(fit: np.ndarray) -> list[tuple[int, int]]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and most clips have one person

    return list(zip(*linear_sum_assignment(fit, maximize=True), strict=True))
