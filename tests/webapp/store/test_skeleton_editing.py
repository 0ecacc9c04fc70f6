import numpy as np
import pytest

from tests.webapp.making import WRIST, flat_track
from webapp.store import skeleton_editing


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


@pytest.mark.parametrize("killed", [False, True])
def test_its_clips_are_recounted_in_turns_and_also_after_a_kill(project, clip, sample, monkeypatch, killed):
    def between():
        seen.append([each.state()["reviewed"] for each in (clip, sample)])
        sample.label(1, {WRIST: (9, 9)})
        assert not killed

    for each in clip, sample:
        each.label_from(flat_track(5), [0])
    seen, joints = [], [*clip.state()["body"]["joints"], {"name": "ball"}]
    monkeypatch.setattr(project, "give_way", between)
    answer = clip.api.client.post("/api/skeletons", json={"name": "body14", "replaces": "body14", "joints": joints})
    assert answer.status_code == (500 if killed else 200) and sorted(seen[0]) == [0, 1]
    monkeypatch.setattr(project, "give_way", lambda: None)
    if killed:
        skeleton_editing.finish_changes(project)
    assert clip.state()["reviewed"] == sample.state()["reviewed"] == 0 and sample.shown().x[1, WRIST] == 9
