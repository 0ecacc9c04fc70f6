import numpy as np
import pytest

from posecore.skeleton import BODY14, COCO17, PRESETS, UPPER7, YANG26, Skeleton, joint_weights, plain_name


@pytest.mark.parametrize("spelling", ["Left Wrist", "leftWrist", "left-wrist", " LEFT__WRIST "])
def test_joints_match_however_they_are_spelt(spelling):
    assert plain_name(spelling) == "left_wrist"
    assert BODY14.index(spelling) == BODY14.joints.index("left_wrist")


@pytest.mark.parametrize(("skeleton", "joints"), [(BODY14, 14), (YANG26, 26), (UPPER7, 7), (COCO17, 17)])
def test_a_preset_is_connected_and_its_bones_mirror_each_other(skeleton, joints):
    assert PRESETS[skeleton.name] is skeleton
    assert len(set(skeleton.joints)) == joints
    reached = {0}
    for _ in skeleton.joints:
        reached |= {end for bone in skeleton.bones if reached & set(bone) for end in bone}
    assert len(reached) == joints
    bones = {frozenset(bone) for bone in skeleton.bones}
    assert {frozenset(skeleton.mirror_order[list(bone)]) for bone in bones} == bones


def test_coco17_mirrors_as_the_published_flip_index_does():
    assert COCO17.mirror_order.tolist() == [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]


def test_sides_are_read_from_whole_words_of_names():
    skeleton = Skeleton("horse", ("Hoof R", "tail", "hoof_l", "bright_spot", "bleft_spot", "left_ear"))
    assert skeleton.mirror_pairs == ((2, 0),)


def test_yangs_parts_fall_into_the_papers_seven_regions():
    sizes = {region: len(joints) for region, joints in YANG26.regions.items()}
    limbs = {"arm": 5, "torso": 3, "leg": 4}
    assert sizes == {"head": 2} | {f"{side} {limb}": n for side in ("left", "right") for limb, n in limbs.items()}


def test_all_of_yangs_parts_follow_from_body14():
    weights = joint_weights(BODY14, YANG26)
    assert np.allclose(weights.sum(axis=1), 1)
    thigh = weights[YANG26.index("left_thigh")]
    assert {BODY14.joints[j]: thigh[j] for j in np.flatnonzero(thigh)} == {"left_hip": 0.5, "left_knee": 0.5}


def test_a_joint_that_cannot_be_derived_has_no_weights():
    known = dict(zip(COCO17.joints, joint_weights(UPPER7, COCO17).any(axis=1), strict=True))
    assert {joint for joint in known if known[joint]} == set(UPPER7.joints)
