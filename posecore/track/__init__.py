"""Following people through a clip."""

from collections.abc import Callable, Sequence
from typing import Any

from posecore.detect import Detector
from posecore.poses import Track
from posecore.progress import Progress, no_progress
from posecore.threads import serial_blas
from posecore.track.baselines import track_by_full_search, track_by_hog
from posecore.track.finding import Start
from posecore.track.local import track_locally
from posecore.video import Clip

__all__ = ["METHODS", "Start", "track_people"]


def _track_by_tcdbn(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress, **settings: Any
) -> list[Track]:
    from posecore.track.tcdbn import Settings, track_by_tcdbn  # the other methods need none of MODEC

    return track_by_tcdbn(clip, detector, starts, people, progress, Settings(**settings))


METHODS: dict[str, Callable[..., list[Track]]] = {
    "local": track_locally,
    "full": track_by_full_search,
    "hog": track_by_hog,
    "tcdbn": _track_by_tcdbn,
}


def track_people(
    clip: Clip,
    detector: Detector,
    *,
    method: str = "local",
    starts: Sequence[Start] = (),
    people: int | None = 1,
    progress: Progress = no_progress,
    **settings: Any,
) -> list[Track]:
    """A track for each start, in order, then for others up to `people` in all (None: everyone), by prominence.

    Tracks have the detector's skeleton and the person's own sides. With nobody in the clip, the list is empty.
    `settings` are the fields of `tcdbn.Settings`, for that method.
    """
    for start in starts:
        start.check(clip)
    with serial_blas():
        return METHODS[method](clip, detector, starts, people and max(people, len(starts)), progress, **settings)
