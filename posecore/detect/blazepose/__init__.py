"""Google's BlazePose on LiteRT. Nothing heavy is imported until `load`."""

from posecore.detect.blazepose.weights import (
    GOOGLES_URL,
    add,
    cached_bundle,
    download,
    has_runtime,
    is_installed,
    remove,
)

__all__ = ["GOOGLES_URL", "add", "cached_bundle", "download", "has_runtime", "is_installed", "remove"]
