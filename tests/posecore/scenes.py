"""Drawn clips with known joints, for the detector, the tracker and the correction."""

from functools import cache

import numpy as np

from posecore.detect import load_detector
from posecore.poses import Track, torso_sizes
from posecore.sample import sample_clip
from posecore.track import track_people

detector = cache(load_detector)
sample = cache(sample_clip)


def pictures(frames=30):
    return list(sample(frames)[0].frames())


@cache
def _tracked(frames):
    return track_people(sample(frames)[0], detector())[0]


def tracked(frames=30):
    return _tracked(frames).copy()


def errors(track, truth):
    """(frames, joints) in torsos; infinite where the track has no joint."""
    apart = np.linalg.norm(track.as_skeleton(truth.skeleton).xy - truth.xy, axis=2)
    return np.nan_to_num(apart / torso_sizes(truth.skeleton, truth.xy)[:, None], nan=np.inf)


def pck(track, truth):
    return (errors(track, truth) <= 0.2).mean()


def moved(track, scale=1.0, shift=(0, 0)):
    track = track.copy()
    track.xy[:] = (track.xy + 0.5) * scale - 0.5 + shift
    return track


def keys_on(truth, frames):
    keys = Track.empty(truth.skeleton, len(truth))
    keys[list(frames)] = truth[list(frames)]
    return keys
