import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from posecore.detect import blazepose
from posecore.errors import InputError
from posecore.sample import sample_clip
from posecore.skeleton import BODY14
from posecore.train.own_clips import MOST_HELD_OUT, Contest, to_hold_out
from tests.posecore.video.making import write_video
from tests.webapp.making import Api, ClipApi, add_video
from webapp.cli import main
from webapp.store.project import Project

FRAMES, STEPS = 22, 60
CREATURE = {
    "name": "creature",
    "joints": [{"name": f"spot {joint}"} for joint in range(len(BODY14))],
    "bones": BODY14.bones,
}


def add_walk(api, folder, first, skeleton):
    """A stretch of the drawn walk, and its true joints."""
    video, truth = sample_clip(first + FRAMES)
    path = write_video(folder / f"walk{first}.mp4", list(video.frames(first)), size=(480, 360))
    return ClipApi(api, add_video(api.project, path, skeleton=skeleton).id), truth[first:]


def review(api, folder, skeleton):
    """Two clips, of which the second, with three reviewed frames, will be held out."""
    for first, frames in (0, range(FRAMES)), (10, [0, 4, 8]):
        clip, truth = add_walk(api, folder, first, skeleton)
        clip.label_from(truth, frames)


def subject(api, name):
    return next(one for one in api.get("/models")["skeletons"] if one["name"] == name)


@pytest.fixture(scope="module")
def taught_template(tmp_path_factory):
    """A project of a creature that no shipped detector knows, after learning."""
    folder = tmp_path_factory.mktemp("taught")
    with Project(folder / "project", create=True) as project:
        api = Api(project)
        api.post("/skeletons", **CREATURE)
        review(api, folder, "creature")
        job = api.finish(api.post("/models/learn", skeleton="creature", steps=STEPS))
        assert job["status"] == "done", job["error"]
    return folder / "project"


@pytest.fixture
def taught(taught_template, tmp_path):
    with Project(shutil.copytree(taught_template, tmp_path / "moved")) as project:
        yield Api(project)


def test_the_report_is_of_a_clip_that_was_held_out(taught):
    latest = subject(taught, "creature")["latest"]
    assert (latest["learnt_from"], latest["held_out"], latest["poses"], latest["points"]) == ([1], [2], FRAMES, 3 * 14)
    assert latest["old_pck"] == 0 and latest["new_pck"] > 70


def test_a_better_model_tracks_the_next_clips_once_it_is_taken_up(taught, tmp_path):
    clip, truth = add_walk(taught, tmp_path, 20, "creature")
    assert not clip.state()["detectable"] and subject(taught, "creature")["in_use"] is None
    taught.post("/models/use", skeleton="creature", learnt=True)
    assert taught.finish(taught.post(f"{clip.path}/track"))["status"] == "done"
    taught.work("correct")
    layers = clip.state()["people"][0]["layers"]
    assert layers["tracked"]["settings"]["tracker"] == "the model learnt from this project" and "corrected" in layers
    assert np.median(np.linalg.norm(clip.shown().xy - truth.xy, axis=2)) < 8
    assert not ClipApi(taught, 1).state()["detectable"], "it learnt from this clip"
    taught.post("/models/use", skeleton="creature", learnt=False)
    assert not clip.state()["detectable"]


def test_a_model_that_is_no_better_is_not_offered_and_the_old_one_stays(taught):
    used = taught.post("/models/use", skeleton="creature", learnt=True)["skeletons"][0]["in_use"]
    result = taught.finish(taught.post("/models/learn", skeleton="creature", steps=STEPS))["result"]
    assert result["file"] is None and result["old_pck"] == used["new_pck"] == result["new_pck"]
    assert "no learnt model that beat" in taught.refusal("/models/use", skeleton="creature", learnt=True)
    assert subject(taught, "creature")["in_use"] == used
    assert [path.name for path in taught.project.folder.glob("models/*")] == [used["file"]]


def test_renaming_a_joint_retires_the_model(taught):
    taught.post("/models/use", skeleton="creature", learnt=True)
    joints = ClipApi(taught, 2).state()["body"]["joints"]
    taught.post(
        "/skeletons", **CREATURE | {"joints": [joints[0] | {"name": "tail"}, *joints[1:]], "replaces": "creature"}
    )
    assert subject(taught, "creature")["in_use"] is None and not ClipApi(taught, 2).state()["detectable"]


def test_the_command_compares_a_person_with_the_shipped_tracker(api, project, tmp_path):
    review(api, tmp_path, "body14")
    result = CliRunner().invoke(main, ["learn", str(project.folder), "--steps", "10", "--use"])
    assert result.exit_code == 0, result.output
    body = subject(api, "body14")
    assert body["latest"]["old_pck"] > 30 and f"{body['latest']['old_pck']} before" in result.output
    assert body["in_use"] == (body["latest"] if body["latest"]["file"] else None)


def test_too_few_reviewed_frames_are_explained(api, sample, clip, truth):
    sample.label_from(truth, [0, 10])
    assert "two clips or more" in api.finish(api.post("/models/learn", skeleton="body14"))["error"]
    clip.label(0, {joint: (5 * joint, joint) for joint in range(14)})
    assert "needs 20 reviewed poses" in api.finish(api.post("/models/learn", skeleton="body14"))["error"]


@pytest.mark.parametrize(
    ("gained", "lost", "same", "won"),
    [(30, 5, 100, True), (2, 0, 40, False), (30, 20, 100, False), (30, 5, 5000, False), (5, 30, 100, False)],
)
def test_a_lead_must_be_neither_slight_nor_luck(gained, lost, same, won):
    old, new = (np.repeat(hits, [gained, lost, same]) for hits in ([False, True, True], [True, False, True]))
    assert Contest(None, old, new).won == won


@given(st.integers(2, 300), st.data())
def test_some_clips_are_held_out_and_some_are_left(clips, data):
    unseen = sorted(data.draw(st.sets(st.integers(0, clips - 1), min_size=1)))
    held_out = to_hold_out(unseen, clips)
    assert len(set(held_out)) == len(held_out) and set(held_out) <= set(unseen)
    assert 1 <= len(held_out) <= min(MOST_HELD_OUT, clips - 1)


def test_the_preferred_detector_tracks_unless_another_is_named(api, sample):
    def tracked_with(**body):
        assert api.finish(api.post(f"{sample.path}/track", **body))["status"] == "done"
        settings = sample.state()["people"][0]["layers"]["tracked"]["settings"]
        return settings["detector"], settings["method"]

    sample.edit("set_clip", trim=[0, 5])
    assert "no detector called yolo" in api.refusal("/models/preference", detector="yolo")
    assert "no detector called yolo" in api.refusal(f"{sample.path}/track", detector="yolo")
    assert tracked_with() == ("yang", "local")
    assert api.post("/models/preference", detector="modec")["detector"] == "modec"
    assert tracked_with() == ("modec", "tcdbn")
    assert tracked_with(detector="yang", method="hog") == ("yang", "hog")


def test_a_failed_download_is_shown_with_its_cause(api, monkeypatch):
    def offline(progress):
        raise InputError("there is no network")

    monkeypatch.setattr(blazepose, "download", offline)
    api.finish(api.post("/models/blazepose"))
    assert [job["error"] for job in api.get("/models")["jobs"]] == ["there is no network"]
