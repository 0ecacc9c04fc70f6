"""One person's sightings along a clip, and the choice of their own left and right."""

from collections.abc import Sequence

import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import Aimed, within_frame
from posecore.detect.sides import reorder, swap_orders
from posecore.poses import VISIBLE, Track
from posecore.track.looks import Backdrop, Looks

JUMP_COST = 1.0
TURN_COST = 1.0
"""Of changing which sides are swapped, in frames of the clearest evidence."""
DISAGREE_COST = 0.05


class Trail:
    """Holds the observer's sides until `track` is asked for."""

    def __init__(self, detector: Detector, frames: int) -> None:
        self.looks = Looks(detector.skeleton)
        self.backdrop: Backdrop | None = None
        self.poses = Track.empty(detector.skeleton, frames)
        self.bystanders: dict[int, Sequence[Sighting]] = {}
        self._detector, self._aimed = detector, isinstance(detector, Aimed)
        self._gains = np.zeros((frames, 2), np.float32)
        self._motion = np.zeros((frames, 2, *self.poses.xy.shape[1:]), np.float32)

    def has(self, frame: int) -> bool:
        return bool(self.poses.state[frame, 0])

    def sighting(self, frame: int) -> Sighting:
        return sighting_on(self.poses, frame)

    def put(self, frame: int, image: np.ndarray, sighting: Sighting) -> None:
        poses = self.poses
        poses.xy[frame], poses.score[frame], poses.state[frame] = sighting.xy, sighting.chances, VISIBLE
        poses.pose_score[frame], poses.part_size[frame] = sighting.score, sighting.part_size
        self.backdrop = self.backdrop or Backdrop(image, sighting.box)
        self._gains[frame] = 0
        if self._aimed:
            self._gains[frame] = self._detector.swap_gains(image, sighting)
        elif not self._gains[max(frame - 1, 0) : frame + 2].any():  # a look is dear, and neighbours say much the same
            self._gains[frame] = 2 * self._detector.swap_gains(image, sighting)

    def likeness(self, sighting: Sighting, colours: np.ndarray) -> float:
        """About 1 for this person as usual, and near 0 for anything else."""
        if self.backdrop and self.backdrop.shows(self.poses.skeleton, sighting, colours):
            return 0.0
        return self.looks.likeness(colours)

    def note_motion(self, origin: int, frame: int, expected: np.ndarray) -> None:
        """Where the picture's motion took the joints of `origin`, on the neighbouring `frame`."""
        self._motion[max(origin, frame), int(frame < origin)] = expected - self.poses.xy[origin]

    def erase(self, frames: list[int]) -> None:
        self.poses[frames] = Track.empty(self.poses.skeleton, 1)

    def track(self, width: int, height: int) -> Track:
        """With the person's own sides, and without the joints that are out of the frame."""
        return within_frame(self.whole_poses(), width, height)

    def whole_poses(self) -> Track:
        """With the person's own sides."""
        track = self.poses.copy()
        present = np.flatnonzero(track.present)
        orders = swap_orders(track.skeleton)[self._swaps(present)]
        track.xy[present], track.score[present] = (
            reorder(track.xy[present], orders),
            reorder(track.score[present], orders),
        )
        return track

    def _swaps(self, present: np.ndarray) -> np.ndarray:
        """Viterbi's choice of a row of `swap_orders` for each frame: as the head suggests, with few jumps and turns."""
        orders = swap_orders(self.poses.skeleton)
        swapped = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
        costs = -self._gains[present] @ swapped.T + DISAGREE_COST * (swapped[:, 0] != swapped[:, 1])
        if self._aimed:  # it sees a body as a whole, so it turns all of it round or none
            costs[:, 1:3] = np.inf
        change = np.arange(4)[:, None] ^ np.arange(4)
        xy, size = self.poses.xy, self.poses.part_size
        before = xy[present[:-1]] + self._motion[present[1:], 0]
        after = xy[present[1:]] + self._motion[present[1:], 1]
        jumps = np.stack([np.linalg.norm(after[:, order] - before, axis=2) for order in orders], axis=1)
        jumps = JUMP_COST * np.minimum(jumps / size[present[1:], None, None], 1).sum(axis=2) / 12
        jumps += TURN_COST * swapped.sum(axis=1) / 2
        jumps[np.diff(present) > 1] = 0
        came_from = np.zeros((len(present), 4), int)
        for row in range(1, len(present)):
            options = costs[row - 1] + jumps[row - 1, change]
            came_from[row] = options.argmin(axis=1)
            costs[row] += options.min(axis=1)
        swaps = costs.argmin(axis=1)
        for row in range(len(present) - 1, 0, -1):
            swaps[row - 1] = came_from[row, swaps[row]]
        return swaps


def sighting_on(track: Track, frame: int) -> Sighting:
    return Sighting(track.xy[frame].copy(), track.score[frame].copy(), track.pose_score[frame], track.part_size[frame])
