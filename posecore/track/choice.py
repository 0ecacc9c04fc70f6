"""Which detector and method follow a clip's people, when the user has not said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from posecore.detect import Detector, blazepose, load_detector
from posecore.poses import Track
from posecore.progress import Progress
from posecore.skeleton import BODY14, Skeleton
from posecore.track import Start, track_people
from posecore.track.framing import judge_framing
from posecore.video import Clip

TITLES = {"yang": "full-body tracker", "modec": "upper-body tracker", "blazepose": "neural tracker"}


@dataclass(frozen=True)
class Tracker:
    detector: str
    method: str = "local"
    model: Path | None = None
    reason: str = ""
    """Why it was chosen; empty if the user named it."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Those of `tcdbn.Settings` that differ from the usual."""

    def load(self) -> Detector:
        return load_detector(self.detector, self.model)

    def track(
        self, clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
    ) -> list[Track]:
        """`track_people` with this method. `detector` is what `load` gave."""
        return track_people(
            clip, detector, method=self.method, starts=starts, people=people, progress=progress, **self.settings
        )

    def skeleton(self, detector: Detector, parts: bool = False) -> Skeleton:
        """The joints to write. A choice that the user did not make must not change which they get."""
        return detector.skeleton if parts else BODY14 if self.reason else detector.joints

    def correction(self, keyed: bool) -> str:
        """The correction that is measured to help its tracks. All but Yang's gain only from keyframes."""
        helps = self.method == "local" and (keyed or self.detector == "yang")
        return "double" if helps else "none"

    def __str__(self) -> str:
        title = TITLES.get(self.detector, f"{self.detector} tracker")
        return f"the {title}, as {self.reason}" if self.reason else f"the {title}"


def named_tracker(detector: str | None, model: Path | None, method: str | None = None) -> Tracker | None:
    """What these settings ask for, or None if they leave the detector open."""
    if detector is None and method == "tcdbn":
        detector = "modec"
    elif detector is None and model is not None:
        detector = "blazepose" if model.is_dir() or model.suffix.lower() == ".task" else "yang"
    return _tracker(detector, method, model) if detector else None


def installed_tracker(method: str | None = None) -> Tracker | None:
    """The network, which is the best for any view of a person, if it is there."""
    return _tracker("blazepose", method, reason="it is installed") if blazepose.is_installed() else None


def choose_tracker(clip: Clip, starts: Sequence[Start] = (), method: str | None = None) -> Tracker:
    """The network if it is installed, and else the part model that suits what the clip shows."""
    if network := installed_tracker(method):
        return network
    if method is not None:
        return _tracker("yang", method, reason="a method is named")
    upper_body, reason = judge_framing(clip, starts)
    return _tracker("modec" if upper_body else "yang", None, reason=reason)


def _tracker(detector: str, method: str | None, model: Path | None = None, reason: str = "") -> Tracker:
    return Tracker(detector, method or ("tcdbn" if detector == "modec" else "local"), model, reason)
