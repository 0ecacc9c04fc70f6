"""Google's BlazePose on LiteRT, which is not imported until `load`."""

from pathlib import Path
from typing import TYPE_CHECKING

from posecore.detect.blazepose.weights import (
    GOOGLES_URL,
    OFFLINE_ADVICE,
    add,
    cached_bundle,
    download,
    has_runtime,
    is_installed,
    read_weights,
    remove,
    require_runtime,
)
from posecore.errors import InputError

if TYPE_CHECKING:
    from posecore.detect.blazepose.detector import BlazePoseDetector

__all__ = ["GOOGLES_URL", "add", "cached_bundle", "download", "has_runtime", "is_installed", "load", "remove"]


def load(model: Path | None = None) -> "BlazePoseDetector":
    """From a .task bundle or a folder of the two models; with None, from the user's cache. It never downloads."""
    require_runtime()
    if model is None and not cached_bundle().is_file():
        raise InputError(f"blazepose has no weights yet: run `posemend models add blazepose`, or {OFFLINE_ADVICE}")
    from posecore.detect.blazepose.detector import BlazePoseDetector
    from posecore.detect.blazepose.networks import Networks
    from posecore.detect.blazepose.readout import Readout

    path = model or cached_bundle()
    try:
        return BlazePoseDetector(Networks(read_weights(path, str(path)), str(path)), Readout.load())
    except InputError as error:
        raise error if model else InputError(f"{error}; run `posemend models add blazepose` again") from None
