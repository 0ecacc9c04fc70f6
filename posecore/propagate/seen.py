"""A pose network's track as evidence: where it saw each joint, and how that compares with the placed points."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from posecore.poses import Poses
from posecore.propagate.span import Span
from posecore.propagate.stage import as_points

_STEADY = 0.25
"""Torsos up to which the gap between a label and the network is a labeller's habit, and not the network's error."""
_NEAR, _ENOUGH = 0.4, 0.3
"""The network is heeded if that share of the placed points lie within so many torsos of its own."""
_GUESS = 0.2
"""A joint with less chance was not seen, and may just be the label that the network was aimed by."""


@dataclass(frozen=True)
class Seen:
    """Arrays are (frames, joints) of a span. A joint that was not seen lies on the span's curve, with no chance."""

    span: Span
    points: np.ndarray
    chance: np.ndarray

    @classmethod
    def of(cls, span: Span, poses: Poses | None) -> Self | None:
        """From a pose for each of the span's frames. None if they show someone else, or no such body."""
        if poses is None:
            return None
        points = as_points(poses.xy[:, span.joints] / span.torso)
        known = np.isfinite(points)
        apart = np.fmin(abs(points - span.line), abs(points[:, span.kin.twin] - span.line))
        chance = np.where(known, poses.score[:, span.joints], 0)
        if np.mean(((apart < _NEAR) & (chance > _GUESS))[span.pinned]) < _ENOUGH or not known[~span.pinned].any():
            return None
        return cls(span, np.where(known, points, span.curve).astype(np.complex64), chance.astype(np.float32))

    @cached_property
    def _offsets(self) -> np.ndarray:
        """(2, frames, joints) from the joint as seen, and from its twin, to the line. Only pinned ones mean much."""
        return self.span.line - np.array([self.points, self.points[:, self.span.kin.twin]])

    def places(self, estimate: np.ndarray, neighbours: np.ndarray) -> list[np.ndarray]:
        """Candidates: as seen, moved by the labels' offsets, as the twin, on the estimate's bone, and a step on."""
        span, points, parent = self.span, self.points, self.span.kin.parent
        own, twin = (span.between(offset / (1 + (abs(offset) / _STEADY) ** 4)) for offset in self._offsets)
        steady = points + own
        return [
            steady,
            points + span.between(self._offsets[0]),
            points[:, span.kin.twin] + twin,
            points,
            estimate[:, parent] + steady - steady[:, parent],
            steady + np.mean([span.on(estimate - steady, frames) for frames in neighbours], axis=0),
        ]

    def lengths(self, estimate: np.ndarray) -> list[np.ndarray]:
        """Distances that tell how far to trust the network on each joint."""
        span = self.span
        near, far = ([span.on(offset, end) for offset in self._offsets] for end in (span.near, span.far))
        apart = abs(self.points - estimate)
        whole = span.between(np.minimum(abs(self._offsets[0]), 1)).mean(axis=1, keepdims=True)
        return [*near, *far, near[0] - far[0], whole, apart[:, span.kin.parent], np.median(apart, 1, keepdims=True)]

    def chances(self) -> list[np.ndarray]:
        span, chance = self.span, self.chance
        ends = [span.on(chance, end) for end in (span.near, span.far)]
        return [chance, chance[:, span.kin.twin], *ends, chance.mean(axis=1, keepdims=True)]
