import numpy as np
import pytest

from posecore.features.view import View
from posecore.track.motion import Motion
from posecore.track.voting import Ballots, elect

PARENTS, POSE, STEP = np.array([-1, 0, 1]), np.array([[0.0, 0], [0, 20], [0, 40]]), np.array([3.0, 0])


def ballots(poses, linked=True):
    view = View(np.zeros(2), 4, 0, 2, 2)
    motion = Motion(view, np.full((4, 4, 2), STEP, np.float32)) if linked else None
    return [Ballots(np.array([xy]), np.full((1, 3), 0.8), 20.0, motion) for xy in poses]


def walking(frames):
    return POSE + np.arange(frames)[:, None, None] * STEP


@pytest.mark.parametrize("frames", [1, 9, 100, 101, 200, 237])
def test_poses_that_agree_with_the_flow_stay_across_stretches(frames):
    xy, chances = map(np.array, zip(*elect(PARENTS, ballots(walking(frames))), strict=True))
    np.testing.assert_allclose(xy, walking(frames), atol=1e-2)
    assert chances.min() >= 0.8 and np.ptp(chances) < 1e-3


@pytest.mark.parametrize("frame", [5, 89, 90, 100])
def test_a_stranded_part_is_outvoted(frame):
    poses = walking(150)
    poses[frame, 2] += 25
    xy = np.array([xy for xy, _ in elect(PARENTS, ballots(poses))])
    np.testing.assert_allclose(xy, walking(150), atol=0.1)


def test_no_vote_crosses_a_break():
    poses = walking(9)
    poses[4] += 25
    np.testing.assert_allclose([xy for xy, _ in elect(PARENTS, ballots(poses, linked=False))], poses, atol=1e-3)
