"""Following one person through frames as they come, with no look at later ones."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import SURE, as_poses, prominence
from posecore.detect.sides import swap_orders
from posecore.poses import Poses
from posecore.threads import serial_blas
from posecore.track.choice import Tracker, choose_tracker
from posecore.track.finding import Start, find_start, look_around, sizes_at
from posecore.track.pursuit import KNOWN_AGAIN, Pursuit
from posecore.track.trail import Trail, within_frame
from posecore.video import MemoryClip
from posecore.video.live import LiveFrame

CHOOSE_EVERY = 2.0
"""Seconds between looks at which tracker suits the picture, as someone at a desk may stand back."""
SEARCH_EVERY = 0.2
WAIT_FOR_RETURN = 2.0
"""Seconds for which only someone who looks like the lost person is taken up."""
_SIDE_MEMORY = 0.8


class _Stepper(Protocol):
    def step(self, image: np.ndarray, time: float, /) -> Poses | None: ...


class LiveTracker:
    """Give `step` each frame in turn. With no `tracker`, it chooses one from what it sees, and keeps an eye on that."""

    def __init__(self, tracker: Tracker | None = None, start: Start | None = None, method: str | None = None) -> None:
        self._chooses, self._start, self._method = tracker is None, start, method
        self._use(tracker or Tracker("yang"), start)
        self._chosen_at, self._rival = -np.inf, ""
        self._last: Poses | None = None

    def step(self, image: np.ndarray, time: float) -> Poses | None:
        """One row of the detector's skeleton, with the person's own sides. None if nobody is there."""
        with serial_blas():
            if self._start:
                self._start.check(MemoryClip([image]), "The live picture")
            if self._chooses and time - self._chosen_at >= (SEARCH_EVERY if self._last is None else CHOOSE_EVERY):
                self._choose(image, time)
            self._last, self._start = self._stepper.step(image, time), None
        return self._last

    def _choose(self, image: np.ndarray, time: float) -> None:
        start = self._start if self._last is None else replace(Start.from_keys(self._last), pose=None)
        chosen, self._chosen_at = choose_tracker(MemoryClip([image]), [start] if start else [], self._method), time
        confirmed = self._last is None or chosen.detector == self._rival
        if chosen.detector == self.tracker.detector:
            self.tracker = chosen
        elif confirmed:
            self._use(chosen, start)
        self._rival = chosen.detector

    def _use(self, tracker: Tracker, start: Start | None) -> None:
        self.tracker, self.detector = tracker, tracker.load()
        self._stepper: _Stepper
        if tracker.method == "tcdbn":
            from posecore.track.tcdbn import OnlineTracker, Settings

            self._stepper = OnlineTracker(self.detector, Settings(**tracker.settings), start)
        else:
            self._stepper = _Local(self.detector, start)


@dataclass(frozen=True, eq=False)
class LivePose:
    frame: LiveFrame
    pose: Poses | None
    tracker: Tracker
    detector: Detector


def track_live(
    frames: Iterable[LiveFrame], tracker: Tracker | None = None, start: Start | None = None, method: str | None = None
) -> Generator[LivePose, None, None]:
    """The pose of each frame, given before the next is asked for. `start.box` is on the first."""
    live = LiveTracker(tracker, start, method)
    for frame in frames:
        yield LivePose(frame, live.step(frame.image, frame.time), live.tracker, live.detector)


def named_joints(pose: Poses | None) -> dict[str, list[float]]:
    """[x, y, chance] of the joints that are in view."""
    if pose is None:
        return {}
    rows = np.c_[pose.xy[0].round(2), pose.score[0].round(3)].tolist()
    return {name: row for name, row, state in zip(pose.skeleton.joints, rows, pose.state[0], strict=True) if state}


class _Local:
    """The local search, forwards only. Its trail has one frame, the present."""

    def __init__(self, detector: Detector, start: Start | None) -> None:
        self._detector, self._start = detector, start
        self._pursuit: Pursuit | None = None
        self._seen_at = self._searched_at = -np.inf
        self._gains = np.zeros(2)

    def step(self, image: np.ndarray, time: float) -> Poses | None:
        if self._start:
            self._take_up(image, find_start(self._detector, image, self._start))
            self._start = None
        elif self._pursuit and self._pursuit.follower:
            self._pursuit.advance(0, image, ())
        elif time - self._searched_at >= SEARCH_EVERY:
            self._searched_at = time
            self._search(image, time)
        if not (self._pursuit and self._pursuit.follower):
            return None
        self._seen_at, sighting = time, self._pursuit.follower.sighting
        self._gains = _SIDE_MEMORY * self._gains + self._detector.swap_gains(image, sighting)
        skeleton = self._detector.skeleton
        own_sides = sighting.reordered(swap_orders(skeleton)[(self._gains > 0) @ [1, 2]])
        pose = within_frame(as_poses(skeleton, [own_sides]), *image.shape[1::-1])
        return pose if pose.present[0] else None

    def _search(self, image: np.ndarray, time: float) -> None:
        found = look_around(self._detector, image, np.r_[sizes_at(image, 0), sizes_at(image, 1)], 4)
        found.sort(key=lambda one: -prominence(image, one))
        if (lost := self._pursuit) and time - self._seen_at < WAIT_FOR_RETURN:
            likely = (one for one in found if one.score > self._detector.threshold)
            if again := next((one for one in likely if lost.likeness(image, one) > KNOWN_AGAIN), None):
                lost.take_up(0, image, again)
        elif new := next((one for one in found if one.score > self._detector.threshold + SURE), None):
            self._take_up(image, new)

    def _take_up(self, image: np.ndarray, sighting: Sighting) -> None:
        trail = Trail(self._detector, 1)
        trail.put(0, image, sighting)
        self._pursuit, self._gains = Pursuit(self._detector, trail, 0, direction=0, persists=True), np.zeros(2)
        self._pursuit.take_up(0, image, sighting)
