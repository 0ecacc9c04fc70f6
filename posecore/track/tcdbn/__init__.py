"""Chang, Ke, Qi, Wen and Lyu's T-CDBN: an upper body's arms, followed online through the transitions of their modes."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from posecore.detect import MOST_PEOPLE, Detector, Sighting
from posecore.poses import Track
from posecore.progress import Progress
from posecore.track.finding import Start
from posecore.track.reading import frames_from
from posecore.track.tcdbn.online import OnlineTracker, with_modes
from posecore.track.tcdbn.settings import Settings
from posecore.video import Clip

__all__ = ["OnlineTracker", "Settings", "track_by_tcdbn"]


def track_by_tcdbn(
    clip: Clip,
    detector: Detector,
    starts: Sequence[Start],
    people: int | None,
    progress: Progress,
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
) -> list[Track]:
    """A frame's poses depend on no later frame, unless a start lies on one: from there, time also runs backwards."""
    with_modes(detector)
    tracks = [Track.empty(detector.skeleton, len(clip)) for _ in starts]
    lead_in = max((start.frame for start in starts), default=0)
    traced = defaultdict[int, list[Sighting]](list)  # where picked people are before their starts
    done, most = 0, people or MOST_PEOPLE
    for first, direction in ((lead_in, -1), (0, 1))[not lead_in :]:
        trackers: dict[int, OnlineTracker] = {}
        with closing(frames_from(clip, first, direction)) as frames:
            for frame, image in frames:
                for person in (person for person, start in enumerate(starts) if start.frame == frame):
                    trackers[person] = OnlineTracker(detector, settings, starts[person], np.inf)
                # One tracker at a time looks out for somebody new.
                if direction > 0 and len(tracks) < most and (len(tracks) == len(starts) or tracks[-1].present.any()):
                    trackers[len(tracks)] = OnlineTracker(detector, settings, None, np.inf)
                    tracks.append(Track.empty(detector.skeleton, len(clip)))
                for person, tracker in trackers.items():
                    others = [one.body for one in trackers.values() if one.body and one is not tracker]
                    if pose := tracker.step(
                        image, direction * float(clip.times[frame]), others + traced.get(frame, [])
                    ):
                        tracks[person][[frame]] = pose
                for person, tracker in trackers.items() if direction < 0 else ():
                    if tracker.body and frame < starts[person].frame:
                        traced[frame].append(tracker.body)
                progress(done := done + 1, len(clip) + lead_in + bool(lead_in))
    return [track for person, track in enumerate(tracks) if person < len(starts) or track.present.any()]
