"""The detectors that there are: ours, and those that other packages add."""

from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from posecore.detect.base import Detector
from posecore.errors import InputError

BUILT_IN = ("yang", "modec", "blazepose")
ENTRY_POINTS = "posemend.detectors"
"""Each names a function like the `load` of our own detectors' modules."""


def detector_names() -> list[str]:
    return [*BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names - set(BUILT_IN))]


def check_name(name: str) -> None:
    if name not in detector_names():
        raise InputError(f"there is no detector called {name}; choose one of {', '.join(detector_names())}")


def load_detector(name: str = "yang", model: Path | None = None) -> Detector:
    """The detector of that name, with its usual weights unless `model` names others."""
    if name in BUILT_IN:
        return import_module(f"posecore.detect.{name}").load(model)
    check_name(name)
    added = entry_points(group=ENTRY_POINTS)[name]
    try:
        return added.load()(model)
    except ImportError as error:
        raise InputError(f"{name}: the detector's package cannot be loaded ({error})") from error
