"""Laying layers of predictions over one clip's labels, and deciding which labelled points count."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from posecore.errors import InputError
from posecore.metrics.matching import answers, answers_by_id, is_one_clip, on_images_of
from posecore.metrics.oks import Detections, detections
from posecore.poses import VISIBLE, Image, Poses, PoseSet, Track, torso_sizes
from posecore.skeleton import BODY14, Skeleton, joint_weights, plain_name

BOX_SHARE_OF_TORSO = 0.4
_SAME_POINT = 0.01
"""Pixels: what writing a coordinate with two decimals can change it by."""
_ARMS, _LEGS = ("shoulder", "elbow", "wrist"), ("hip", "knee", "ankle")


@dataclass(frozen=True, eq=False)
class PairedLayer:
    offset: np.ndarray
    """(labels, joints, 2) from the label to the prediction; infinite where there is no prediction."""
    detections: Detections
    unmoved: int = 0


@dataclass(frozen=True, eq=False)
class Paired:
    """A clip's (or a set of stills') labelled poses, each with every layer's answer to it."""

    name: str
    skeleton: Skeleton
    images: list[Image]
    """(labels,)"""
    track_id: np.ndarray
    """(labels,)"""
    torso: np.ndarray
    """(labels,) in pixels."""
    box_size: np.ndarray
    """(labels,) the side of the part boxes, the same for every layer."""
    scored: np.ndarray
    """(labels, joints) bool: the points that count, the same for every layer."""
    handed_back: int
    """How many more would count, had a layer not just repeated them."""
    layers: dict[str, PairedLayer]


def limb_joints(skeleton: Skeleton) -> np.ndarray:
    """(joints,) bool: those of PCK. On a person, the limbs' (only the arms' if there are no knees); else all."""
    if skeleton.index("left_wrist") is None:
        return np.ones(len(skeleton), bool)
    kinds = _ARMS if skeleton.index("left_knee") is None else _ARMS + _LEGS
    return np.array([plain_name(joint).endswith(kinds) for joint in skeleton.joints])


def pair_sets(name: str, truth: PoseSet, layers: Mapping[str, PoseSet], count_copies: bool = False) -> Paired:
    """Pair pose files. Labels that a layer only hands back are not scored, unless `count_copies` is set."""

    def copies(layer: str, guess: Poses, same: np.ndarray) -> np.ndarray:
        both = (guess.state > 0) & (truth.poses.state > 0)
        whole_pose = (same == both).all(axis=1, keepdims=True)
        return same & (whole_pose | _marked_as_given(guess, [layers[layer].poses])) & (not count_copies)

    return _pair(name, truth, layers, answers, copies, {})


def pair_tracks(
    name: str,
    truth: Mapping[int, Track],
    layers: Mapping[str, Mapping[int, Track]],
    unmoved: Mapping[str, int] | None = None,
) -> Paired:
    """Pair a clip's tracks by id. A layer that learns from labels must come from `hidden_in_turn`.

    Labels that were accepted from a layer as they stood are scored, and `unmoved` is reported beside the scores.
    """
    frames = np.unique(np.concatenate([np.zeros(0, int), *(np.flatnonzero(t.present) for t in truth.values())]))
    skeleton = next((track.skeleton for track in truth.values()), BODY14)
    images = [Image(f"{frame:06d}.jpg", 0, 0, frame) for frame in frames.tolist()]

    def where_labelled(tracks: Mapping[int, Track], called: str) -> PoseSet:
        rows = {person: np.flatnonzero(truth[person].present) for person in tracks if person in truth}
        own = next((track.skeleton for track in tracks.values()), skeleton)
        poses = Poses.join(own, [tracks[person][at].as_skeleton(own) for person, at in rows.items()])
        places = np.searchsorted(frames, np.concatenate([np.zeros(0, int), *rows.values()]))
        people = np.repeat(np.array(list(rows), int), [len(at) for at in rows.values()])
        order = np.argsort(places, kind="stable")
        return PoseSet(images, poses[order], places[order], people[order], called)

    def copies(layer: str, guess: Poses, same: np.ndarray) -> np.ndarray:
        return same & _marked_as_given(guess, list(layers[layer].values()))

    sets = {layer: where_labelled(tracks, f"The layer {layer!r}") for layer, tracks in layers.items()}
    return _pair(name, where_labelled(truth, name), sets, answers_by_id, copies, unmoved or {})


def _marked_as_given(guess: Poses, layer: list[Poses]) -> np.ndarray:
    """A layer that grades its points gives full marks only to those that it was told."""
    return (guess.score == 1) & any(((poses.score < 1) & (poses.state > 0)).any() for poses in layer)


def _pair(
    name: str,
    truth: PoseSet,
    layers: Mapping[str, PoseSet],
    match: Callable[[PoseSet, PoseSet], np.ndarray],
    copies: Callable[[str, Poses, np.ndarray], np.ndarray],
    unmoved: Mapping[str, int],
) -> Paired:
    skeleton, labels = truth.skeleton, truth.poses
    joints = _joints_to_score(truth, layers)
    moved = {layer: on_images_of(truth, poses) for layer, poses in layers.items()}
    nobody = Poses.empty(skeleton, 1)  # the last row, which is where the answer -1 points
    guesses = {layer: Poses.join(skeleton, [s.poses, nobody])[match(truth, s)] for layer, s in moved.items()}
    offsets = {layer: np.nan_to_num(guess.xy - labels.xy, nan=np.inf) for layer, guess in guesses.items()}
    copied = np.zeros(labels.state.shape, bool)
    for layer, offset in offsets.items():
        copied |= copies(layer, guesses[layer], (np.abs(offset) <= _SAME_POINT).all(axis=2))

    torso = torso_sizes(skeleton, labels.xy)
    torso = _filled(np.where(torso > 0, torso, np.nan), truth.track_id)
    part_size = next((guess.part_size for guess in guesses.values() if (guess.part_size > 0).any()), torso * np.nan)
    part_size = _filled(part_size, truth.track_id) if is_one_clip(truth.images) else part_size
    scorable = (labels.state == VISIBLE) & joints & (torso > 0)[:, None]

    # A frame without labels was not looked at, whereas a listed still without labels has nobody in it.
    images = np.full(len(truth.images), not is_one_clip(truth.images))
    images[truth.image_index] = True
    images[truth.image_index[copied.any(axis=1)]] = False
    return Paired(
        name,
        skeleton,
        [truth.images[place] for place in truth.image_index],
        truth.track_id,
        torso,
        np.where(part_size > 0, part_size, BOX_SHARE_OF_TORSO * torso),
        scorable & ~copied,
        int((scorable & copied).sum()),
        {
            layer: PairedLayer(offsets[layer], detections(truth, poses, images, joints), unmoved.get(layer, 0))
            for layer, poses in moved.items()
        },
    )


def _joints_to_score(truth: PoseSet, layers: Mapping[str, PoseSet]) -> np.ndarray:
    """The limb joints, and any other that every layer's skeleton has or can derive."""
    shared = np.ones(len(truth.skeleton), bool)
    for layer in layers.values():
        known = joint_weights(layer.skeleton, truth.skeleton).any(axis=1)
        if len(truth.poses) and not known.any():
            raise InputError(f"{layer.name}: none of its joints has the name of a joint in {truth.name}")
        shared &= known
    return shared | limb_joints(truth.skeleton)


def _filled(sizes: np.ndarray, track_id: np.ndarray) -> np.ndarray:
    """Sizes with each gap given the median of that person's others, if there are any."""
    sizes, known = sizes.copy(), ~np.isnan(sizes)
    for person in np.intersect1d(track_id[known], track_id[~known]):
        sizes[~known & (track_id == person)] = np.median(sizes[known & (track_id == person)])
    return sizes
