"""Following one person through frames as they come, with no look at later ones."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from posecore.detect import Detector
from posecore.poses import Poses
from posecore.threads import serial_blas
from posecore.track.choice import Tracker, choose_tracker
from posecore.track.finding import Start
from posecore.track.tcdbn import OnlineTracker, Settings
from posecore.track.tcdbn.hold import Hold
from posecore.track.tcdbn.online import LOYAL_FOR, pose_in_view
from posecore.video import MemoryClip
from posecore.video.live import LiveFrame

CHOOSE_EVERY = 2.0
"""Seconds between looks at which tracker suits the picture, as someone at a desk may stand back."""
CHOOSE_FOR_NOBODY_EVERY = 1.0
_SIDE_MEMORY = 0.9


class _Stepper(Protocol):
    def step(self, image: np.ndarray, time: float, /) -> Poses | None: ...


class LiveTracker:
    """Give `step` each frame in turn. With no `tracker`, it chooses one from what it sees, and keeps an eye on that."""

    tracker: Tracker
    """When it chooses, this and the detector are there from the first step on."""
    detector: Detector
    _stepper: _Stepper

    def __init__(self, tracker: Tracker | None = None, start: Start | None = None, method: str | None = None) -> None:
        self._chooses, self._start, self._method = tracker is None, start, method
        self._chosen_at, self._rival = -np.inf, ""
        if tracker:
            self._use(tracker, start)
        self._last: Poses | None = None

    def step(self, image: np.ndarray, time: float) -> Poses | None:
        """One row of the detector's skeleton, with the person's own sides. None if nobody is there."""
        with serial_blas():
            if self._start:
                self._start.check(MemoryClip([image]), "The live picture")
            wait = CHOOSE_FOR_NOBODY_EVERY if self._last is None else CHOOSE_EVERY
            if self._chooses and time - self._chosen_at >= wait:
                self._choose(image, time)
            self._last, self._start = self._stepper.step(image, time), None
        return self._last

    def _choose(self, image: np.ndarray, time: float) -> None:
        start = self._start if self._last is None else replace(Start.from_keys(self._last), pose=None)
        chosen = choose_tracker(MemoryClip([image]), [start] if start else [], self._method)
        confirmed = self._last is None or chosen.detector == self._rival
        if self._rival and chosen.detector == self.tracker.detector:
            self.tracker = chosen
        elif confirmed:
            self._use(chosen, start)
        self._chosen_at, self._rival = time, chosen.detector

    def _use(self, tracker: Tracker, start: Start | None) -> None:
        self.tracker, self.detector = tracker, tracker.load()
        if tracker.method == "tcdbn":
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
    """The local search, forwards only."""

    def __init__(self, detector: Detector, start: Start | None) -> None:
        self._detector, self._hold, self._gains = detector, Hold(detector, start, LOYAL_FOR), np.zeros(2)

    def step(self, image: np.ndarray, time: float) -> Poses | None:
        if (sighting := self._hold.step(image, time, ())) is None:
            return None
        memory = 0 if self._hold.fresh else _SIDE_MEMORY
        self._gains = memory * self._gains + self._detector.swap_gains(image, sighting)
        return pose_in_view(self._detector.skeleton, sighting, int((self._gains > 0) @ [1, 2]), image)
