import numpy as np
import pytest

from posecore.propagate import implied_absence, neighbouring_frames, stale_frames
from posecore.propagate.plan import remote_stretches
from posecore.sample import sample_track
from tests.posecore.propagate.making import take_away
from tests.posecore.scenes import keys_on

TRUTH = sample_track(200)


@pytest.mark.parametrize(
    ("frame", "frames"), [(20, range(11, 30)), (24, range(21, 30)), (10, range(20)), (30, range(21, 61))]
)
def test_an_edit_refreshes_the_spans_beside_it_first(frame, frames):
    assert neighbouring_frames(keys_on(TRUTH, [10, 20, 30]), frame) == frames


def test_an_edit_makes_two_spans_on_each_side_stale():
    assert stale_frames(keys_on(TRUTH, range(0, 200, 10)), 100) == range(81, 120)


def test_taking_away_the_last_point_makes_everything_stale():
    assert stale_frames(keys_on(TRUTH, []), 100, removed=[3]) == range(200)


def test_a_joint_is_absent_once_two_keyframes_in_a_row_leave_it_out():
    keys = keys_on(TRUTH, [0, 10, 20, 30, 40])
    take_away(keys, 10, 1)
    take_away(keys, [10, 20], 2)
    assert np.argwhere(implied_absence(keys)).tolist() == [[10, 2]]


def test_keyframes_with_a_few_fixes_say_nothing_of_the_other_joints():
    keys = keys_on(TRUTH, [0, 4, 6, 10])
    take_away(keys, [4, 6], slice(2, None))
    assert not implied_absence(keys).any()


@pytest.mark.parametrize(
    ("keyframes", "stretches"),
    [
        (range(0, 200, 60), []),
        ([0, 10, 20, 100, 110, 120, 160], [range(20, 101), range(160, 200)]),
        ([40, 110, 120, 170], [range(111)]),
    ],
)
def test_a_guide_is_needed_only_between_the_keyframes_around_far_frames(keyframes, stretches):
    keys = keys_on(TRUTH, keyframes)
    assert remote_stretches(keys, implied_absence(keys)) == stretches


def test_a_guide_does_not_start_from_a_single_fixed_joint():
    keys = keys_on(TRUTH, [0, 20, 30, 199])
    take_away(keys, 30, slice(1, None))
    assert remote_stretches(keys, implied_absence(keys)) == [range(20, 200)]
