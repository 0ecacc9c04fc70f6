import numpy as np
import pytest

from tests.webapp.making import WRIST, flat_track


def change(clip, joints):
    return clip.api.post("/skeletons", name="body14", replaces="body14", joints=joints)


def test_renaming_reordering_and_adding_keep_labels_and_layers(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(0, {WRIST: (9, 9)})
    before, joints = clip.shown(), clip.state()["body"]["joints"]
    joints[WRIST]["name"] = "racket hand"
    change(clip, [{"name": "ball"}, *joints[::-1]])
    after = clip.shown()
    assert (after.xy[:, :0:-1] == before.xy).all()
    assert not after.state[:, 0].any()


def test_a_removed_joints_labels_go_to_no_other_and_return_with_its_name(clip):
    clip.label(0, {13: (9, 9)})
    *rest, removed = clip.state()["body"]["joints"]
    change(clip, [*rest, {"name": "tail"}])
    assert not clip.shown().state.any()
    change(clip, [{"name": removed["name"]}, *rest])
    assert np.argwhere(clip.shown().state).tolist() == [[0, 0]]


def test_mirror_pairs_follow_the_names(api):
    joints = [{"name": name} for name in ("right_paw", "nose", "Left Paw")]
    made = api.post("/skeletons", name="dog", joints=joints, bones=[[0, 1], [1, 0], [1, 2]])
    assert made["mirror_pairs"] == [[2, 0]] and len(made["bones"]) == 2
    assert made | {"clips": 0} in api.get("/project")["skeletons"]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"name": "coco17"}, "of that name already"),
        ({"joints": [{"name": "left paw"}, {"name": "Left_Paw"}]}, "two joints called left paw"),
        ({"joints": []}, "joints"),
        ({"joints": [{"name": " "}]}, "name"),
        ({"joints": [{"name": f"j{n}"} for n in range(201)]}, "at most 200"),
        ({"bones": [[0, 2]]}, "a bone must join two"),
        ({"bones": [[1, 1]]}, "a bone must join two"),
        ({"replaces": "cat"}, "no such skeleton"),
        ({"replaces": "body14", "joints": [{"name": "a", "id": 1}, {"name": "b", "id": 1}]}, "same id"),
    ],
)
def test_a_bad_skeleton_is_refused(api, definition, message):
    before = api.get("/project")
    good = {"name": "dog", "joints": [{"name": "nose"}, {"name": "tail"}]}
    assert message in api.refusal("/skeletons", **good | definition)
    assert api.get("/project") == before
