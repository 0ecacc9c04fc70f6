"""The one rule for a joint's current value, and the operations on points."""

import numpy as np

from posecore.poses import ABSENT, OCCLUDED, Track
from posecore.skeleton import BODY14, YANG26
from tests.webapp.making import ELBOW, LEFT_WRIST, NUMBERED_FRAMES, WRIST, flat_track


def test_a_stronger_layer_covers_a_weaker_and_a_label_covers_all(clip):
    for x, layer in enumerate(["tracked", "imported", "corrected", "propagated"], 1):
        clip.put_layer(layer, flat_track(x))
        assert (clip.shown().x == x).all() and (clip.shown().source == layer).all()
    clip.label(70, {WRIST: (9.123456, 8)}, state=OCCLUDED)
    shown = clip.shown()
    assert (shown.x[70, WRIST], shown.state[70, WRIST], shown.score[70, WRIST]) == (9.123456, OCCLUDED, 1)
    assert (shown.source == "placed").sum() == 1


def test_no_run_changes_a_placed_or_an_accepted_point(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(0, {WRIST: (9, 9)})
    clip.on_frames("accept", 0, 0)
    for layer in "tracked", "corrected", "propagated":
        clip.put_layer(layer, flat_track(2))
    shown = clip.shown()
    assert shown.x[0].tolist() == [9 if joint == WRIST else 1 for joint in range(14)]
    assert (shown.source[0, [WRIST, ELBOW]] == ["placed", "accepted"]).all()
    assert (shown.x[1:] == 2).all()


def test_tracking_again_drops_the_correction_of_the_old_track(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.put_layer("corrected", flat_track(2))
    clip.put_layer("tracked", flat_track(3))
    assert (clip.shown().x == 3).all()


def test_a_layer_in_the_detectors_skeleton_is_matched_by_name(clip):
    clip.put_layer("tracked", flat_track(1, skeleton=YANG26))
    assert clip.shown().xy[0, :, 1].tolist() == [YANG26.index(joint) for joint in BODY14.joints]


def test_a_rejected_value_lets_the_layer_below_show(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.put_layer("corrected", flat_track(2))
    clip.on_frames("reject", 60, 70, layer="corrected", joints=[WRIST + 1])
    assert np.argwhere(clip.shown().x == 1).tolist() == [[frame, WRIST] for frame in range(60, 71)]
    clip.on_frames("reject", 0, 65, layer="corrected", rejected=False)
    assert np.argwhere(clip.shown().x == 1).tolist() == [[frame, WRIST] for frame in range(66, 71)]


def test_accepting_a_layer_passes_over_labels_and_rejections(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.put_layer("corrected", flat_track(2))
    clip.put_layer("propagated", flat_track(3))
    clip.label(5, {WRIST: (9, 9)})
    clip.on_frames("reject", 5, 5, layer="corrected", joints=[ELBOW + 1])
    clip.on_frames("accept", 5, 5, layer="corrected")
    assert clip.shown().x[5].tolist() == [{WRIST: 9, ELBOW: 3}.get(joint, 2) for joint in range(14)]


def test_a_joint_marked_out_of_frame_hides_the_machines_until_it_is_cleared(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(5, {WRIST: (0, 0)}, state=ABSENT)
    assert clip.shown().state[5, WRIST] == ABSENT and np.isnan(clip.shown().x[5, WRIST])
    clip.on_frames("clear", 0, 9)
    assert (clip.shown().source == "tracked").all()


def test_swapping_a_range_turns_its_labels_or_without_any_the_machines_poses(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.on_frames("accept", 10, 10)
    clip.on_frames("swap", 5, 15)
    clip.on_frames("swap", 100, 101, joints=[WRIST + 1])
    heights = clip.shown().xy[..., 1]
    assert np.flatnonzero((heights != np.arange(14)).any(axis=1)).tolist() == [10, 100, 101]
    assert heights[10].tolist() == BODY14.mirror_order.tolist()
    assert heights[100, [WRIST, LEFT_WRIST, ELBOW]].tolist() == [LEFT_WRIST, WRIST, ELBOW]


def test_swapping_does_not_mark_unplaced_joints_as_out_of_frame(clip):
    clip.label(5, {WRIST: (9, 9)})
    clip.on_frames("swap", 5, 5)
    shown = clip.shown()
    assert np.flatnonzero(shown.state[5]).tolist() == [LEFT_WRIST]
    assert (shown.source[5] == "placed").sum() == 1


def test_trimming_hides_poses_and_widening_brings_them_back(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.on_frames("accept", 0, 0)
    clip.edit("set_clip", trim=[20, 99])
    assert np.flatnonzero(clip.shown().state.any(axis=1)).tolist() == list(range(20, 100))
    assert clip.state()["reviewed"] == 0
    clip.edit("set_clip", trim=[0, NUMBERED_FRAMES - 1])
    assert clip.shown().state.all() and clip.state()["reviewed"] == 1


def test_summaries_mark_each_frame_and_come_only_when_they_changed(clip):
    track = flat_track(1, score=0.5)
    track[[4]] = Track.empty(BODY14, 1)
    clip.put_layer("tracked", track)
    version = clip.state()["version"]
    clip.label(1, {WRIST: (9, 9)})
    clip.label(3, {WRIST: (9, 9)})
    clip.on_frames("accept", 2, 3)
    (block,) = clip.state(since=version)["people"][0]["summaries"]
    assert block["marks"][:6] == "123401"
    assert block["doubts"][:6] == [70, 65, 0, 0, 0, 70]
    assert clip.state()["doubt"] == 7 * (NUMBERED_FRAMES - 3) - 0.5
