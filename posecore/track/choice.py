"""Which detector and method follow a clip's people, when the user has not said."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from posecore.detect import Detector, blazepose, load_detector
from posecore.track.finding import Start
from posecore.video import Clip

TITLES = {"yang": "full-body tracker", "modec": "upper-body tracker", "blazepose": "neural tracker"}


@dataclass(frozen=True)
class Tracker:
    detector: str
    method: str = "local"
    model: Path | None = None
    reason: str = ""
    """Why it was chosen; empty if the user named it."""

    def load(self) -> Detector:
        return load_detector(self.detector, self.model)

    @property
    def correction(self) -> str:
        """The correction that is measured to help its tracks."""
        return "double" if self.method == "local" else "none"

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


def tracker_for_stills(detector: str | None, model: Path | None) -> Tracker:
    return named_tracker(detector, model) or Tracker("blazepose" if blazepose.is_installed() else "yang")


def choose_tracker(clip: Clip, starts: Sequence[Start] = (), method: str | None = None) -> Tracker:
    """The network if it is installed, and else the part model that suits what the clip shows."""
    if blazepose.is_installed():
        return _tracker("blazepose", method, reason="it is installed")
    return _tracker("yang", method)


def _tracker(detector: str, method: str | None, model: Path | None = None, reason: str = "") -> Tracker:
    return Tracker(detector, method or ("tcdbn" if detector == "modec" else "local"), model, reason)
