"""One stretch of frames, ready to be solved: its pictures, its pinned points and the curves through them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from posecore.poses import torso_sizes
from posecore.propagate.plan import nearest_marks
from posecore.propagate.stage import LARGEST_CROP, Crops, as_points, as_xy, cut_crops
from posecore.skeleton import Skeleton


@dataclass(frozen=True)
class Kin:
    """(joints,) each joint's relatives. One that it lacks is the joint itself."""

    parent: np.ndarray
    """The next joint towards the middle of the body."""
    child: np.ndarray
    twin: np.ndarray


@dataclass(frozen=True)
class Span:
    """Arrays are (frames, joints), for the joints that have a point in the span."""

    crops: Crops
    torso: float
    """The stage's unit, in picture pixels."""
    skeleton: Skeleton
    joints: np.ndarray
    """The joints' places in the skeleton."""
    kin: Kin
    before: np.ndarray
    """The frame of the joint's last point or, lacking one, of its next."""
    after: np.ndarray
    line: np.ndarray
    """Straight lines between the points, held still beyond them."""
    curve: np.ndarray

    @cached_property
    def frame(self) -> np.ndarray:
        return np.broadcast_to(np.arange(len(self.line))[:, None], self.line.shape)

    @cached_property
    def pinned(self) -> np.ndarray:
        return np.asarray(self.before == self.frame)

    @cached_property
    def loose(self) -> np.ndarray:
        """Where a joint has a point on one side only."""
        return (self.before == self.after) & ~self.pinned

    @cached_property
    def near(self) -> np.ndarray:
        """The frame of the joint's nearest point."""
        return np.where(self.frame - self.before <= self.after - self.frame, self.before, self.after)

    @cached_property
    def far(self) -> np.ndarray:
        """The frame of its point on the other side; of the same point, if it is loose."""
        return np.asarray(self.before + self.after - self.near)

    @cached_property
    def share(self) -> np.ndarray:
        """How much of the way from the near point to the far one lies behind: at most a half, and 0 if loose."""
        return (abs(self.frame - self.near) / np.maximum(self.after - self.before, 1) * ~self.loose).astype(np.float32)

    def on(self, values: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Each joint's values on other frames."""
        return np.asarray(values[frames, np.arange(len(self.joints))])

    def between(self, values: np.ndarray) -> np.ndarray:
        """Values drawn straight from the near point's frame to the far one's."""
        return np.asarray((1 - self.share) * self.on(values, self.near) + self.share * self.on(values, self.far))


def _ends(pinned: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    before, after = nearest_marks(pinned)
    return np.where(before < 0, after, before), np.where(after == len(pinned), before, after)


def interpolate(points: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Straight lines and a cubic curve through (rows, joints) points at `times`, which are NaN where not given."""
    before, after = _ends(np.isfinite(points))
    joints, last = np.arange(points.shape[1]), len(points) - 1
    earlier, later = before[np.maximum(before - 1, 0), joints], after[np.minimum(after + 1, last), joints]

    def slope(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        frames = times[second] - times[first]
        return (points[second, joints] - points[first, joints]) / np.maximum(frames, 1), frames

    inner, length = slope(before, after)
    share = (times[:, None] - times[before]) / np.maximum(length, 1)
    line = points[before, joints] + share * length * inner
    bends = []
    for outer, frames in slope(earlier, before), slope(after, later):
        # The slope of the parabola through three points, tempered where the outer one is very near.
        bends.append((outer - inner) * (frames > 0) * np.minimum(length / np.maximum(length + frames, 1), 0.6))
    curve = line + length * share * (1 - share) * ((1 - share) * bends[0] - share * bends[1])
    return line.astype(np.complex64), curve.astype(np.complex64)


def body_size(skeleton: Skeleton, poses: np.ndarray, picture: tuple[int, ...]) -> float:
    """The torso size of (rows, joints, 2) poses; a guess from the picture's size if they hold too few joints."""
    sizes = torso_sizes(skeleton, poses)
    enough = np.isfinite(poses[..., 0]).sum(axis=1) >= min(4, max(2, len(skeleton)))
    sizes = sizes[enough & (sizes > 0)]
    return max(float(np.mean(sizes)), 4.0) if sizes.size else max(min(picture) / 6, 4.0)


def _kin(skeleton: Skeleton, joints: np.ndarray, pose: np.ndarray) -> Kin:
    """Grow a tree from the best-connected joint: along bones where there are any, else to the nearest joint."""
    boned = np.zeros((len(skeleton), len(skeleton)), bool)
    for a, b in skeleton.bones:
        boned[a, b] = boned[b, a] = True
    boned = boned[np.ix_(joints, joints)]
    costs = abs(pose[:, None] - pose) + 1000 * ~boned
    own = np.arange(len(joints))
    root = int(np.argmax(boned.sum(axis=1) - 0.01 * abs(pose - pose.mean())))
    parent, child, reached = np.full(len(joints), root), own.copy(), own == root
    while not reached.all():
        joint = int(np.argmin(np.where(reached, np.inf, costs[own, parent])))
        reached[joint] = True
        if child[parent[joint]] == parent[joint]:
            child[parent[joint]] = joint
        parent[~reached & (costs[joint] < costs[own, parent])] = joint
    parent[root] = child[root]
    place = np.full(len(skeleton), -1)
    place[joints] = own
    twin = place[skeleton.mirror_order[joints]]
    return Kin(parent, child, np.where(twin < 0, own, twin))


def build_span(
    images: Iterable[np.ndarray], skeleton: Skeleton, xy: np.ndarray, times: np.ndarray, torso: float
) -> Span:
    """Crop the `images`, given (rows, joints, 2) points in picture pixels, NaN where there are none.

    The rows are at `times`: one before the span and one after it, to shape the curve, around a row per image.
    """
    joints = np.flatnonzero(np.isfinite(xy[1:-1, :, 0]).any(axis=0))
    points = as_points(xy[:, joints])
    before, after = _ends(np.isfinite(points[1:-1]))
    line, curve = (path[1:-1] for path in interpolate(points, times))
    # Beyond its points in the span a joint is held still, whatever lies outside the span.
    line, curve = (np.where(before == after, points[before + 1, np.arange(len(joints))], p) for p in (line, curve))
    torso = max(torso, float(np.ptp(as_xy(line), axis=1).max()) / (LARGEST_CROP - 1))
    line, curve = line / torso, curve / torso
    crops = cut_crops(images, line, torso, steer=np.mean(before[-1] == 0) > 0.5)
    return Span(crops, torso, skeleton, joints, _kin(skeleton, joints, line[0]), before, after, line, curve)
