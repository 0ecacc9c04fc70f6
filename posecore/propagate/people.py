"""Propagating everyone in a pose file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from posecore.errors import InputError
from posecore.poses import ABSENT, PoseSet, Track
from posecore.progress import Progress, no_progress
from posecore.propagate.fill import propagate_track
from posecore.propagate.plan import Sources, implied_absence
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.video import Clip


def propagate_people(
    clip: Clip,
    labels: PoseSet,
    find_guide: Callable[[Track], Track | None] | None = None,
    *,
    complete_keyframes: bool = False,
    progress: Progress = no_progress,
    weights: Path = CHOOSER_MODEL,
) -> PoseSet:
    """Every frame of everyone in `labels`, under the same track ids. Raises `InputError` if they do not fit the clip.

    `find_guide` tracks the person whose keys it is given. It is called only for those with frames far from a keyframe.
    A keyframe comes back as it was given, unless `complete_keyframes` asks for the joints that it leaves out.
    """
    people = {number: keys for number, keys in labels.tracks(len(clip)).items() if keys.present.any()}
    if not people:
        raise InputError(f"{labels.name}: it holds no labelled joint to start from")
    tracks = {}
    for place, (number, keys) in enumerate(people.items()):

        def own_progress(done: int, total: int, place: int = place) -> None:
            progress(place * len(clip) + len(clip) * done // total, len(people) * len(clip))

        gone = implied_absence(keys)
        guide = find_guide(keys) if find_guide and Sources.of(keys, range(len(keys)), gone).remote.any() else None
        track = propagate_track(clip, keys, guide, gone=gone, progress=own_progress, weights=weights)
        unwanted = ~keys.state.any(axis=0) | (keys.present[:, None] & (keys.state == ABSENT) & (not complete_keyframes))
        track.xy[unwanted], track.state[unwanted], track.score[unwanted] = np.nan, ABSENT, 0
        tracks[number] = track
    return PoseSet.from_tracks(labels.skeleton, tracks, len(clip), clip.width, clip.height)
