"""Correcting near keyframes, for any skeleton: its own bones are the springs, and the SVMs the only evidence."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from posecore.correct.draft import Draft, nearest
from posecore.detect.parts import blended, parents_of, part_sizes, spanning_parts
from posecore.detect.tree import Tree, add_pull, best_placements
from posecore.features.view import View
from posecore.poses import VISIBLE, Track, torso_sizes
from posecore.skeleton import Skeleton, joint_weights
from posecore.track.voting import REACH

_SPRING = 0.06
_PULL = 0.5
_LABEL_WEIGHT, _GUESS_WEIGHT, _FOUND_WEIGHT, _SIGHTED_WEIGHT = 3.0, 0.3, 0.3, 1.0
_SMALLEST_PART = 8.0


@dataclass(frozen=True, eq=False)
class KeyedDraft(Draft):
    joint_parts: np.ndarray
    """(joints,) the part that each joint of the keyframes' skeleton is; -1 for one that is never labelled."""
    gaps: np.ndarray
    """(rows, parts) frames to the nearest label."""
    sightings: list[tuple[np.ndarray, np.ndarray]]
    """A pose network's (rows, parts, 2) places with their weights, if it tracked the person."""

    @classmethod
    def of(cls, keys: Track, tracked: Track, frames: np.ndarray, sighted: Track | None = None) -> Self:
        """Lines between the keyframes. Beyond their reach, the nearest one moves as the tracked body does."""
        used = np.flatnonzero(keys.state.any(axis=0))
        names = [keys.skeleton.joints[joint] for joint in used]
        index = {joint: place for place, joint in enumerate(used.tolist())}
        bones = tuple((index[a], index[b]) for a, b in keys.skeleton.bones if a in index and b in index)
        labelled = keys.xy[keys.present][:, used]
        parts, weights = spanning_parts(Skeleton(keys.skeleton.name, tuple(names), bones), labelled)
        xy = blended(weights, _guesses(keys.xy[:, used], _body_path(tracked))[frames])
        gaps, states = nearest_labels(keys)
        gaps, hidden = (
            np.stack([values[frames][:, used[row > 0]].max(axis=1) for row in weights], axis=1)
            for values in (gaps, states != VISIBLE)
        )
        sizes = part_sizes(parts, xy) if len(parts) > 1 else np.zeros(len(xy))
        sizes = np.fmax(np.fmin(sizes, torso_sizes(parts, xy) / 2), _SMALLEST_PART)
        joint_parts = np.where(keys.state.any(axis=0), joint_weights(parts, keys.skeleton).argmax(axis=1), -1)
        trust = np.where(hidden | (gaps > 2), 0, 0.4**gaps)
        sightings = []
        if sighted is not None:
            seen = blended(weights, sighted.xy[frames][:, used])
            sure = _SIGHTED_WEIGHT * (sighted.score[frames][:, used] @ weights.T) ** 3 * np.isfinite(seen[..., 0])
            sightings.append((np.where(np.isnan(seen), xy, seen), sure * (gaps > 0)))
        return cls(parents_of(parts), frames, xy, trust, gaussian_filter1d(sizes, REACH), joint_parts, gaps, sightings)

    def weights(self, row: int) -> np.ndarray:
        return np.where(self.gaps[row] == 0, _LABEL_WEIGHT, _GUESS_WEIGHT)

    def looks(
        self, row: int, image: np.ndarray, view: View, evidence: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        places, parts = view.to_places(self.xy[row]), len(self.parents)
        tree = Tree(
            self.parents,
            springs=np.tile(np.array([_SPRING, 0], np.float32), (parts, 1, 2)),
            anchors=(places - places[self.parents]).round().astype(np.int64)[:, None],
            biases=np.zeros((parts, 1, 1), np.float32),
        )
        scores = evidence[:, None].copy()
        add_pull(scores, places, np.full(parts, _PULL))
        found = view.to_pixels(best_placements(tree, scores)[1][0, :, :2])
        seen = [(xy[row], weights[row]) for xy, weights in self.sightings]
        return [(found, np.where(self.gaps[row] == 0, 0, _FOUND_WEIGHT)), *seen]


def nearest_labels(keys: Track) -> tuple[np.ndarray, np.ndarray]:
    """(frames, joints) twice: the frames to each joint's nearest label, and that label's state."""
    frames = np.arange(len(keys))
    gaps, states = np.full(keys.state.shape, np.inf), np.zeros_like(keys.state)
    for joint in np.flatnonzero(keys.state.any(axis=0)):
        at = np.flatnonzero(keys.state[:, joint])
        label = at[nearest(at, len(frames))]
        gaps[:, joint], states[:, joint] = np.abs(label - frames), keys.state[label, joint]
    return gaps, states


def _body_path(tracked: Track) -> np.ndarray:
    """(frames, 2) how far the tracked person as a whole has moved since the first frame."""
    steps = np.ma.median(np.ma.masked_invalid(np.diff(tracked.xy, axis=0, prepend=tracked.xy[:1])), axis=1)
    return np.cumsum(steps.filled(0), axis=0)


def _guesses(xy: np.ndarray, body: np.ndarray) -> np.ndarray:
    frames, guesses = np.arange(len(xy)), np.empty_like(xy)
    for joint, labels in enumerate(xy.transpose(1, 0, 2)):
        at = np.flatnonzero(np.isfinite(labels[:, 0]))
        bridged = np.r_[False, np.diff(at) <= 2 * REACH + 1, False][np.searchsorted(at, frames)]
        label = at[nearest(at, len(frames))]
        line = np.transpose([np.interp(frames, at, axis) for axis in labels[at].T])
        guesses[:, joint] = np.where(bridged[:, None], line, labels[label] + body - body[label])
    return guesses
