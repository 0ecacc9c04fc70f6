from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.errors import InputError
from posecore.poses import ABSENT, OCCLUDED, Image, Poses, PoseSet, torso_sizes
from posecore.sample import sample_track
from posecore.skeleton import BODY14, YANG26, Skeleton


def test_a_copy_and_its_original_are_independent():
    track = sample_track(3)
    track.copy().xy[:] = 0
    assert np.array_equal(track.xy, sample_track(3).xy)


def test_joints_move_to_another_skeleton_by_name_and_come_back():
    track = sample_track(4)
    assert np.array_equal(track.as_skeleton(YANG26).as_skeleton(BODY14).xy, track.xy)
    backwards = Skeleton("backwards", BODY14.joints[::-1])
    assert np.array_equal(track.as_skeleton(backwards).xy, track.xy[:, ::-1])


def test_a_derived_joint_is_as_weak_as_its_weakest_end():
    track, knee = sample_track(2), BODY14.index("left_knee")
    track.state[:, knee], track.score[:, knee] = (OCCLUDED, ABSENT), (0.3, 0)
    track.xy[1, knee] = np.nan
    parts, thigh = track.as_skeleton(YANG26), YANG26.index("left_thigh")
    assert parts.state[:, thigh].tolist() == [OCCLUDED, ABSENT]
    assert parts.score[:, thigh].tolist() == [0.3, 0]
    assert np.array_equal(np.isnan(parts.xy[..., 0]), parts.state == ABSENT)


def test_the_torso_is_its_diagonal_or_else_a_share_of_the_pose():
    xy = np.full((3, len(BODY14), 2), np.nan)
    xy[0, [BODY14.index("left_shoulder"), BODY14.index("right_hip")]] = (0, 0), (30, 40)
    xy[1, [BODY14.index("neck"), BODY14.index("left_ankle")]] = (0, 0), (10, 200)
    assert np.array_equal(torso_sizes(BODY14, xy), [50, 80, np.nan], equal_nan=True)


@given(st.dictionaries(st.integers(1, 50), st.sets(st.integers(0, 7), min_size=1), max_size=3))
def test_tracks_with_gaps_survive_a_pose_set(presence):
    tracks = {}
    for track_id, frames in presence.items():
        tracks[track_id] = Poses.empty(BODY14, 8)
        tracks[track_id][sorted(frames)] = sample_track(8)[sorted(frames)]
        tracks[track_id].xy[:] += track_id
    back = PoseSet.from_tracks(BODY14, tracks, 8, 480, 360).tracks(8)
    assert back.keys() == tracks.keys()
    assert all(np.array_equal(back[key].xy, tracks[key].xy, equal_nan=True) for key in tracks)


@pytest.mark.parametrize(
    ("change", "frames", "cause"),
    [
        ({}, 1, "a pose on frame 1, but the clip's last frame is 0"),
        ({"image_index": np.array([1, 1])}, 2, "frame 1 has several poses"),
        ({"images": [Image("a.jpg", 9, 9)] * 2}, 2, "stills"),
    ],
)
def test_poses_that_fit_no_clip_are_refused(change, frames, cause):
    poses = replace(PoseSet.from_tracks(BODY14, {1: sample_track(2)}, 2, 480, 360), name="keys.json", **change)
    with pytest.raises(InputError, match=f"keys.json: .*{cause}"):
        poses.tracks(frames)
