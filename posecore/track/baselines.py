"""The two trackers that the local search is measured against."""

from collections.abc import Sequence

import numpy as np

from posecore.detect import MOST_PEOPLE, Detector
from posecore.poses import Track
from posecore.progress import Progress
from posecore.track.finding import Start, first_sightings
from posecore.track.hog import match_parts
from posecore.track.pursuit import SCORE_SLACK
from posecore.track.reading import frames_from
from posecore.track.trail import Trail
from posecore.video import Clip

_SPARE_PEOPLE = 4


def track_by_full_search(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Track]:
    """Search all of every frame. One person is its best pose; picked or several people are the nearest ones."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and the default method needs none of it

    alone = people == 1 and not starts
    last = [] if alone else [one for _, _, one in first_sightings(clip, detector, starts, people, progress)]
    trails = [Trail(detector, len(clip)) for _ in range(1 if alone else len(last))]
    for frame, image in enumerate(clip.frames() if trails else ()):
        found = detector.search(image, 1 if alone else min(len(last) + _SPARE_PEOPLE, MOST_PEOPLE))
        found = [one for one in found if one.score > detector.threshold - SCORE_SLACK]
        last = last or found
        apart = np.array([[np.abs(one.box - other.box).sum() for other in found] for one in last])
        for person, choice in zip(*linear_sum_assignment(apart.reshape(len(last), len(found))), strict=True):
            trails[person].put(frame, image, found[choice])
            last[person] = found[choice]
        progress(frame + 1, len(clip))
    return [trail.track(clip.width, clip.height) for trail in trails if trail.poses.present.any()]


def track_by_hog(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Track]:
    """Detect each person once, and match their parts from there to both ends of the clip."""
    tracks, firsts = list[Track](), first_sightings(clip, detector, starts, people, progress)
    for first, picture, sighting in firsts:
        trail = Trail(detector, len(clip))
        for direction in 1, -1:
            before, last = picture, sighting
            for frame, image in frames_from(clip, first, direction):
                before, last = image, match_parts(before, image, last)
                trail.put(frame, image, last)
                done = frame - first if direction > 0 else len(clip) - frame
                progress(len(tracks) * len(clip) + done, len(firsts) * len(clip))
        tracks.append(trail.track(clip.width, clip.height))
    return tracks
