"""An aimed detector's second pass: it looks at every frame, aimed from both sides in time, and the frames vote."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from posecore.detect.base import CLEAR, Aimed, Sighting
from posecore.detect.consensus import sided_as
from posecore.detect.parts import parents_of
from posecore.features.view import View
from posecore.poses import Track
from posecore.progress import Progress
from posecore.threads import all_cores
from posecore.track.motion import Motion
from posecore.track.reading import map_frames
from posecore.track.trail import sighting_on
from posecore.track.voting import REACH, Ballots, Rules, elect
from posecore.video import Clip

RULES = Rules(nearness=np.exp(-np.abs(np.arange(-REACH, REACH + 1)) / 4), bandwidth=0.33, sharpness=3, calibration=1.4)
_LOOKS = 3
_ENOUGH = CLEAR + 0.2
"""By how much a look's score must pass the threshold for its frame to get no other."""
_GUESS = 0.3
"""How much of its chances a pose keeps on a frame on which it was not seen."""
_ASTRAY = 1.5
"""Part sizes from the expected pose, for nearly all joints, at which a look has found something else."""
_FLOW_MARGIN, _FLOW_CELLS, _FLOW_CELLS_A_PART = 1, 40, 4


def glance_through(
    clip: Clip,
    detector: Aimed,
    expected: Track,
    others: Callable[[int], Sequence[Sighting]],
    seen: np.ndarray,
    unsure: np.ndarray,
    progress: Progress,
) -> Track:
    """A better track than `expected`, whose poses are whole, and the detector's own on the frames that were `seen`.

    The person stays on an `unsure` frame only if they are seen there. `others` gives the people around them on a frame.
    """
    track, frames = expected.copy(), np.flatnonzero(expected.present)
    glancer = _Glancer(detector, expected, others, np.isin(np.arange(len(clip)), seen), track.pose_score)
    with all_cores() as pool, closing(map_frames(clip, frames, glancer.ballots, pool)) as ballots:
        for done, pose in enumerate(elect(parents_of(track.skeleton), ballots, RULES)):
            track.xy[frames[done]], track.score[frames[done]] = pose
            progress(done + 1, len(frames))
    track.score.clip(0, 0.99, out=track.score)
    track[unsure & ~(track.pose_score > detector.threshold)] = Track.empty(track.skeleton, 1)
    return track


@dataclass(frozen=True, eq=False)
class _Glancer:
    detector: Aimed
    expected: Track
    others: Callable[[int], Sequence[Sighting]]
    seen: np.ndarray
    scores: np.ndarray
    """(frames,) into which each frame's best score is put."""

    def ballots(self, frame: int, image: np.ndarray, following: np.ndarray | None) -> Ballots:
        expected, clear = sighting_on(self.expected, frame), self.detector.threshold + _ENOUGH
        looks = [expected] if self.seen[frame] else []
        aim, others = expected, self.others(frame)
        while len(looks) < _LOOKS and not (looks and looks[-1].score > clear):
            look = self.detector.glance(image, aim, frame + 3 * len(looks), others)
            look = sided_as(self.detector.skeleton, look, expected)
            astray = np.quantile(np.linalg.norm(look.xy - expected.xy, axis=1), 0.25) > _ASTRAY * expected.part_size
            looks.append(replace(look, chances=_GUESS * look.chances, score=min(look.score, -1)) if astray else look)
            aim = expected if astray else look
        self.scores[frame] = max(look.score for look in looks)
        looks.sort(key=lambda look: -look.score)
        guess = replace(expected, chances=_GUESS * expected.chances)
        looks += [replace(looks[0], chances=0 * guess.chances)] * (_LOOKS - len(looks)) + [guess]
        xy, chances = np.array([look.xy for look in looks]), np.array([look.chances for look in looks])
        return Ballots(xy, chances, expected.part_size, self._motion(frame, image, following))

    def _motion(self, frame: int, image: np.ndarray, following: np.ndarray | None) -> Motion | None:
        if following is None:
            return None
        xy, size = self.expected.xy[frame], self.expected.part_size[frame]
        view = View.around(xy, max(size / _FLOW_CELLS_A_PART, np.ptp(xy, axis=0).max() / _FLOW_CELLS), _FLOW_MARGIN)
        return Motion.of_poses(view, image, following, self.expected.xy[frame + 1] - xy, size)
