"""Propagating everyone in a pose file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from posecore.detect.base import Aimed, Detector
from posecore.errors import InputError
from posecore.poses import ABSENT, PoseSet, Track
from posecore.progress import Progress, between, no_progress
from posecore.propagate.fill import propagate_track
from posecore.propagate.plan import Sources, implied_absence
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.track import Start, track_people
from posecore.track.offsets import with_offsets
from posecore.video import Clip

_LEAST_FOR_NETWORK = 4
"""Labelled joints that a pose network must know. An animal has a neck too."""


def follow_keys(
    clip: Clip, detector: Detector, keys: Track, method: str = "local", progress: Progress = no_progress
) -> Track | None:
    """The detector's track of the labelled person, on their skeleton; None if it does not know such a body."""
    labelled = np.array(keys.skeleton.joints)[keys.state.any(axis=0)]
    known = sum(detector.joints.index(joint) is not None for joint in labelled.tolist())
    if known < (_LEAST_FOR_NETWORK if isinstance(detector, Aimed) else 1):
        return None
    found = track_people(clip, detector, method=method, starts=[Start.from_keys(keys, every=True)], progress=progress)
    return found[0].as_skeleton(keys.skeleton) if found else None


def propagate_people(
    clip: Clip,
    labels: PoseSet,
    find_guide: Callable[[Track], Track | None] | None = None,
    *,
    network: Aimed | None = None,
    complete_keyframes: bool = False,
    progress: Progress = no_progress,
    weights: Path = CHOOSER_MODEL,
) -> PoseSet:
    """Every frame of everyone in `labels`, under the same track ids. Raises `InputError` if they do not fit the clip.

    `find_guide` tracks the person whose keys it is given. It is called only for those with frames far from a keyframe.
    A `network` follows everyone; its track is evidence on all frames, and the guide too.
    A keyframe comes back as it was given, unless `complete_keyframes` asks for the joints that it leaves out.
    """
    people = {number: keys for number, keys in labels.tracks(len(clip)).items() if keys.present.any()}
    if not people:
        raise InputError(f"{labels.name}: it holds no labelled joint to start from")
    tracks = {}
    for place, (number, keys) in enumerate(people.items()):
        own = between(progress, place / len(people), (place + 1) / len(people))
        gone = implied_absence(keys)
        sighted = follow_keys(clip, network, keys, progress=between(own, 0, 0.6)) if network else None
        filling = own if sighted is None else between(own, 0.6, 1)
        guide = None if sighted is None else with_offsets(sighted, keys)
        if guide is None and find_guide and Sources.of(keys, range(len(keys)), gone).remote.any():
            guide = find_guide(keys)
        track = propagate_track(clip, keys, guide, gone=gone, sighted=sighted, progress=filling, weights=weights)
        unwanted = ~keys.state.any(axis=0) | (keys.present[:, None] & (keys.state == ABSENT) & (not complete_keyframes))
        track.xy[unwanted], track.state[unwanted], track.score[unwanted] = np.nan, ABSENT, 0
        tracks[number] = track
    return PoseSet.from_tracks(labels.skeleton, tracks, len(clip), clip.width, clip.height)
