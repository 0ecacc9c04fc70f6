"""Giving a clip another skeleton."""

import numpy as np

from posecore.progress import no_progress
from posecore.skeleton import BODY14, COCO17
from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track
from webapp.jobs.live import settle

NECK, EYE, COCO_WRIST = BODY14.index("neck"), COCO17.index("left_eye"), COCO17.index("right_wrist")


def placed(clip):
    """The x of each joint that was placed on frame 0, by name."""
    shown, joints = clip.shown(), clip.state()["body"]["joints"]
    return {joint["name"]: shown.x[0, at] for at, joint in enumerate(joints) if shown.source[0, at] == "placed"}


def test_joints_match_by_name_and_the_others_keep_their_labels_for_their_return(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(0, {WRIST: (5, 5), NECK: (6, 6)})
    clip.on_frames("reject", 9, 9, layer="tracked", joints=[WRIST + 1])
    assert clip.edit("set_clip", skeleton="coco17")["caption"] == "Switch the skeleton to coco17"
    assert placed(clip) == {"right_wrist": 5} and clip.state()["skeleton"] == "coco17"
    assert clip.shown().xy[8, COCO_WRIST].tolist() == [1, WRIST] and not clip.shown().state[9, COCO_WRIST]
    clip.label(0, {EYE: (7, 7), COCO_WRIST: (8, 8)})
    clip.edit("set_clip", skeleton="upper7")
    clip.edit("set_clip", skeleton="body14")
    assert placed(clip) == {"right_wrist": 8, "neck": 6}
    clip.edit("undo")
    clip.edit("undo")
    assert placed(clip) == {"right_wrist": 8, "left_eye": 7}
    clip.edit("undo")
    clip.edit("undo")
    assert placed(clip) == {"right_wrist": 5, "neck": 6}


def test_an_undone_switch_gives_its_labels_to_no_other_skeletons_joints(api, clip):
    api.post("/skeletons", name="dog", joints=[{"name": f"toe {n}"} for n in range(30)])
    start = clip.label(0, {WRIST: (5, 5)})
    clip.edit("set_clip", skeleton="coco17")
    late = clip.labelling(0, {EYE: (7, 7)})
    clip.edit("restore", revision=start["revision"])
    assert clip.send(late)["caption"] == "Set a former joint on frame 0"
    clip.edit("set_clip", skeleton="dog")
    assert placed(clip) == {} and clip.state()["noun"] == "subject"
    assert clip.edit("add_person")["caption"] == "Add subject 2"
    clip.edit("set_clip", skeleton="coco17")
    assert placed(clip) == {"right_wrist": 5, "left_eye": 7}


def test_a_skeleton_can_be_changed_under_a_switched_clip_and_while_it_is_away(api, clip):
    hand = api.post("/skeletons", name="hand", joints=[{"name": "r wrist"}])["joints"]
    clip.label(0, {WRIST: (5, 5), 1: (4, 4)})
    clip.edit("set_clip", skeleton="hand")
    assert placed(clip) == {}
    clip.edit("undo")
    joints = [hand[0] | {"name": "Right Wrist"}]
    api.post("/skeletons", name="hand", replaces="hand", joints=joints)
    clip.edit("redo")
    assert placed(clip) == {"Right Wrist": 5}
    api.post("/skeletons", name="hand", replaces="hand", joints=[*joints, {"name": "thumb"}])
    clip.label(0, {1: (9, 9)})
    assert placed(clip) == {"Right Wrist": 5, "thumb": 9}
    clip.edit("set_clip", skeleton="body14")
    assert placed(clip) == {"right_wrist": 5, "right_knee": 4}


def test_counts_and_propagation_follow(api, clip):
    clip.label_from(flat_track(20), (0, 10))
    settle(api.project, clip.id, no_progress)
    clip.edit("set_clip", skeleton="coco17")
    assert clip.state()["reviewed"] == clip.state()["keyframes_done"] == 0
    settle(api.project, clip.id, no_progress)
    shown = clip.shown()
    assert shown.xy.shape == (NUMBERED_FRAMES, 17, 2) and shown.source[5, COCO_WRIST] == "propagated"
    assert np.isnan(shown.x[:, EYE]).all()
    clip.edit("undo")
    assert clip.state()["reviewed"] == clip.state()["keyframes_done"] == 2


def test_an_unknown_skeleton_is_refused(clip):
    operation = {"type": "set_clip", "skeleton": "cat"}
    assert "no such skeleton" in clip.api.refusal(f"{clip.path}/edits", operation=operation)


def test_a_dog_that_was_added_as_a_person_is_no_longer_tracked_or_called_one(api, clip):
    api.post("/skeletons", name="dog", joints=[{"name": "muzzle"}])
    api.post("/skeletons", name="cat", joints=[{"name": "nose"}, {"name": "TailTip"}])
    job = api.post(f"{clip.path}/track")
    clip.edit("set_clip", skeleton="cat")
    assert (clip.state()["noun"], clip.state()["jobs"]) == ("subject", [job])
    clip.edit("set_clip", skeleton="dog")
    assert not clip.state()["jobs"]
