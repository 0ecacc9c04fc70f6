import pytest

from posecore.propagate import find_slips
from posecore.sample import sample_track
from posecore.skeleton import BODY14
from tests.posecore.propagate.making import take_away
from tests.posecore.scenes import keys_on

WRISTS = [BODY14.index("left_wrist"), BODY14.index("right_wrist")]


@pytest.fixture
def keys():
    return keys_on(sample_track(200), range(0, 200, 10))


def test_right_keyframes_of_walking_and_waving_are_not_flagged(keys):
    assert find_slips(keys) == []


def test_a_swapped_pair_is_named(keys):
    keys.xy[70, WRISTS] = keys.xy[70, WRISTS[::-1]]
    [slip] = find_slips(keys)
    assert (slip.frame, slip.kind, list(slip.joints)) == (70, "swapped", WRISTS)
    assert "left wrist and right wrist" in slip.message


def test_a_mirrored_pose_is_one_slip(keys):
    keys.xy[80] = keys.xy[80, BODY14.mirror_order]
    assert [(slip.frame, slip.kind) for slip in find_slips(keys)] == [(80, "swapped")]


def test_turning_round_is_no_slip(keys):
    keys.xy[80:] = keys.xy[80:, BODY14.mirror_order]
    assert find_slips(keys) == []


def test_a_stray_joint_makes_an_odd_bone(keys):
    keys.xy[40, WRISTS[0]] += (90, 40)
    [slip] = find_slips(keys)
    assert (slip.frame, slip.kind) == (40, "bone") and WRISTS[0] in slip.joints


def test_coming_closer_to_the_camera_is_no_slip(keys):
    for frame in range(len(keys)):
        keys.xy[frame] *= 1.01**frame
    assert find_slips(keys) == []


def test_too_little_to_go_on_flags_nothing(keys):
    assert find_slips(keys[:0]) == find_slips(keys[:1]) == find_slips(keys[:11]) == []
    take_away(keys, slice(None), slice(1, None))
    assert find_slips(keys) == []
