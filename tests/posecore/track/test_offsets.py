import numpy as np

from posecore.poses import Track
from posecore.skeleton import UPPER7
from posecore.track.offsets import with_offsets
from tests.posecore.scenes import errors, keys_on, sample

TRACKED = sample(30)[1]


def high_hips(track):
    track = track.copy()
    track.xy[:, 2:4] += 0.2 * (track.xy[:, 8:10] - track.xy[:, 2:4])
    return track


def test_the_offset_turns_and_grows_with_the_body():
    tracked = TRACKED.copy()
    tracked.xy[20:] = 2 * tracked.xy[20:, :, ::-1] * [1, -1]
    labels = high_hips(tracked)
    assert errors(tracked, labels)[20:].max() > 0.17
    assert errors(with_offsets(tracked, keys_on(labels, [0, 5, 10, 15])), labels).max() < 0.04


def test_a_keyframe_on_which_the_detector_failed_teaches_little():
    tracked = TRACKED.copy()
    tracked.xy[10, 6] += 200
    assert errors(with_offsets(tracked, keys_on(TRACKED, [0, 10, 20])), TRACKED)[11:].max() < 0.01


def test_frames_without_the_person_and_skeletons_without_hips_are_no_obstacle():
    tracked, keys = TRACKED.copy(), keys_on(TRACKED, [0, 10, 20]).as_skeleton(UPPER7)
    tracked[slice(8, 12)] = Track.empty(tracked.skeleton, 1)
    found = with_offsets(tracked, keys)
    assert found.skeleton == UPPER7 and np.allclose(found.xy, tracked.as_skeleton(UPPER7).xy, equal_nan=True)
    assert not with_offsets(Track.empty(tracked.skeleton, 30), keys).present.any()
