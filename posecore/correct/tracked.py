"""Correcting tracked poses: the detector looks again, guided by the clip's SVMs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from posecore.correct.draft import Draft, nearest
from posecore.detect import Detector
from posecore.detect.base import completed
from posecore.detect.parts import parents_of, part_sizes
from posecore.detect.sides import has_sides, reorder, swap_orders, turned_away
from posecore.features.view import View
from posecore.poses import Track

EVIDENCE_WEIGHT = 0.07
"""Of the SVMs against the detector. It is small, as they learnt from the detector's own errors too."""
_TURNS = np.radians([-20, 20, 0, -35, 35])
_STRETCHES = [(1.25, 1), (-1, 1), (1, 1.2), (-1.25, 1), (1, 1), (-1, 1.2)]
"""Looks take turns with these. Each makes other errors, which the vote then outweighs."""
_LOOKS = 2
_TRACKED_WEIGHT = 0.1
"""The tracked pose is the first candidate, so it needs few votes of its own."""
_LOOK_MARGIN = 6
_STEADY_FRAMES = 15


@dataclass(frozen=True, eq=False)
class TrackedDraft(Draft):
    detector: Detector
    observer_orders: np.ndarray
    """(rows, parts). The detector and the SVMs work in the observer's sides."""

    @classmethod
    def of(cls, detector: Detector, track: Track, frames: np.ndarray) -> Self:
        """For those frames of a track of the detector's skeleton, on all of which it is present."""
        parts, poses = detector.skeleton, track[frames]
        sizes = np.where(np.isnan(poses.part_size), part_sizes(parts, poses.xy), poses.part_size)
        sizes = np.log(np.nan_to_num(sizes).clip(4))
        steady = uniform_filter1d(sizes, _STEADY_FRAMES, mode="nearest")
        sizes = np.exp(steady.clip(sizes - 0.2, sizes + 0.2))
        xy = np.array([completed(parts, pose, size) for pose, size in zip(poses.xy, sizes, strict=True)])
        orders = swap_orders(parts)[turned_away(parts, xy) * has_sides(parts)]
        return cls(parents_of(parts), frames, xy, poses.score, sizes, detector, orders)

    def classes(self, row: int) -> np.ndarray:
        return self.observer_orders[row]

    def weights(self, row: int) -> np.ndarray:
        return _TRACKED_WEIGHT * self.trust[row]

    def looks(
        self, row: int, image: np.ndarray, view: View, evidence: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        found = []
        for turn in _LOOKS * self.frames[row] + np.arange(_LOOKS):
            look = self.view(row, _LOOK_MARGIN, _TURNS[turn % len(_TURNS)], _STRETCHES[turn % len(_STRETCHES)])
            sides = self.detector.skeleton.mirror_order if look.stretch[0] < 0 else np.arange(len(evidence))
            sighting = self.detector.guided(image, look, EVIDENCE_WEIGHT * view.resampled(evidence[sides], look))
            sighting = sighting.reordered(sides)
            order = nearest_sides(self.detector, sighting.xy[None], self.xy[[row]], self.part_size[[row]])[0]
            found.append((sighting.xy[order], sighting.chances[order]))
        return found


def nearest_sides(detector: Detector, xy: np.ndarray, wanted: np.ndarray, part_size: np.ndarray) -> np.ndarray:
    """(poses, parts) orders that give (poses, parts, 2) the sides of `wanted`, so that limbs do not alternate."""
    orders = swap_orders(detector.skeleton)[: 4 if has_sides(detector.skeleton) else 1]
    apart = np.linalg.norm(xy[:, orders] - wanted[:, None], axis=-1) / part_size[:, None, None]
    return orders[np.nansum(np.minimum(apart, 1.5), axis=-1).argmin(axis=1)]


def with_keys(detector: Detector, tracked: Track, keys: Track) -> Track:
    """The tracked poses with the keyframes laid over them, and with the sides of the nearest keyframe."""
    track, keys = tracked.copy(), keys.as_skeleton(tracked.skeleton)
    both = np.flatnonzero(track.present & keys.present)
    if both.size:
        orders = nearest_sides(detector, track.xy[both], keys.xy[both], np.nan_to_num(track.part_size[both], nan=1))
        orders = orders[nearest(both, len(track))]
        for values in track.xy, track.state, track.score:
            values[:] = reorder(values, orders)
    return track.with_labels(keys)
