"""Propagating everyone in a pose file."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from posecore.detect.base import Aimed, Detector
from posecore.errors import InputError
from posecore.poses import ABSENT, PoseSet, Track
from posecore.progress import Progress, between, no_progress, share
from posecore.propagate.fill import propagate_track
from posecore.propagate.plan import implied_absence, remote_stretches
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.track import Start, track_people
from posecore.track.offsets import with_offsets
from posecore.video import Clip
from posecore.video.excerpt import Excerpt

FindGuide = Callable[[Clip, Track, Progress], Track | None]
"""Tracks, through a clip, the person whose keys it is given."""

_FOLLOWING_SHARE = 0.6
_LEAST_FOR_NETWORK = 4
"""Labelled joints that a pose network must know. An animal has a neck too."""


def follow_keys(
    clip: Clip, detector: Detector, people: Sequence[Track], method: str = "local", progress: Progress = no_progress
) -> list[Track | None]:
    """The detector's track of each labelled person, on their skeleton; None for a body that it does not know.

    They are followed together, so that each keeps off the others.
    """

    def is_known(keys: Track) -> bool:
        labelled = np.array(keys.skeleton.joints)[keys.state.any(axis=0)].tolist()
        known = sum(detector.joints.index(joint) is not None for joint in labelled)
        return known >= (_LEAST_FOR_NETWORK if isinstance(detector, Aimed) else 1)

    known = list(filter(is_known, people))
    starts = [Start.from_keys(keys, every=True) for keys in known]
    tracks = track_people(clip, detector, method=method, starts=starts, progress=progress) if known else []
    found = dict(zip(known, tracks, strict=False))
    return [found[keys].as_skeleton(keys.skeleton) if keys in found else None for keys in people]


def _guide_along(
    stretches: Sequence[range], clip: Clip, keys: Track, find_guide: FindGuide, progress: Progress
) -> Track:
    guide, frames, done = Track.empty(keys.skeleton, len(keys)), sum(map(len, stretches)), 0
    for stretch in stretches:
        rows, part = (
            slice(stretch.start, stretch.stop),
            between(progress, done / frames, (done + len(stretch)) / frames),
        )
        if (found := find_guide(Excerpt(clip, stretch), keys[rows], part)) is not None:
            guide[rows] = found
        done += len(stretch)
    return guide


def propagate_people(
    clip: Clip,
    labels: PoseSet,
    find_guide: FindGuide | None = None,
    *,
    network: Aimed | None = None,
    complete_keyframes: bool = False,
    progress: Progress = no_progress,
    weights: Path = CHOOSER_MODEL,
) -> PoseSet:
    """Every frame of everyone in `labels`, under the same track ids. Raises `InputError` if they do not fit the clip.

    `find_guide` is called on each stretch of the clip that has frames far from a person's keyframes.
    A `network` follows everyone; its track is evidence on all frames, and the guide too.
    A keyframe comes back as it was given, unless `complete_keyframes` asks for the joints that it leaves out.
    """
    people = {number: keys for number, keys in labels.tracks(len(clip)).items() if keys.present.any()}
    if not people:
        raise InputError(f"{labels.name}: it holds no labelled joint to start from")
    tracks, everyone = {}, list(people.values())
    sightings: list[Track | None] = [None] * len(people)
    if network:
        sightings = follow_keys(clip, network, everyone, progress=between(progress, 0, _FOLLOWING_SHARE))
        progress = between(progress, _FOLLOWING_SHARE, 1)
    for index, ((number, keys), sighted) in enumerate(zip(people.items(), sightings, strict=True)):
        gone, filling = implied_absence(keys), share(progress, index, len(people))
        guide = None if sighted is None else with_offsets(sighted, keys)
        if guide is None and find_guide and (stretches := remote_stretches(keys, gone)):
            following = _FOLLOWING_SHARE * sum(map(len, stretches)) / len(keys)
            guide = _guide_along(stretches, clip, keys, find_guide, between(filling, 0, following))
            filling = between(filling, following, 1)
        track = propagate_track(clip, keys, guide, gone=gone, sighted=sighted, progress=filling, weights=weights)
        unwanted = ~keys.state.any(axis=0) | (keys.present[:, None] & (keys.state == ABSENT) & (not complete_keyframes))
        track.xy[unwanted], track.state[unwanted], track.score[unwanted] = np.nan, ABSENT, 0
        tracks[number] = track
    return PoseSet.from_tracks(labels.skeleton, tracks, len(clip), clip.width, clip.height)
