import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from posecore.formats.dataset import IMPORTED, PLACED, UNKNOWN, Picture, assemble, frame_picture
from posecore.skeleton import BODY14, COCO17, Skeleton
from tests.posecore.formats.making import SLP, written
from tests.webapp.making import ELBOW, WRIST, ClipApi, add_video, flat_track
from webapp.actions.import_request import ImportRequest
from webapp.actions.label_import import LabelImport
from webapp.cli import main
from webapp.store.tables import Job

SIZE = 128, 64


def poses(frames=(3, 70), x=(40,), source=PLACED, skeleton=BODY14, size=SIZE, clips=("walk",)):
    """Person N + 1 has joint J at (x[N], J)."""
    images = [frame_picture(clip, frame, size) for clip in clips for frame in frames]
    rows = [(place, who + 1) for place in range(len(images)) for who in range(len(x))]
    xy = [[(x[who - 1], joint) for joint in range(len(skeleton))] for _, who in rows]
    return assemble(
        skeleton, images, *np.transpose(rows), xy, source=source, score=np.where(source == IMPORTED, 0.5, 1)
    )


def stills(*names):
    return replace(poses(range(len(names))), images=[Picture(name, *SIZE) for name in names])


class Upload:
    def __init__(self, clip, path):
        self.api = clip.api
        upload = self.api.post("/uploads")["upload"]
        for file in path.rglob("*.*") if path.is_dir() else [path]:
            self.api.client.put(f"/api/uploads/{upload}", query_string={"name": file.name}, data=file.read_bytes())
        self.path = f"{clip.path}/imports/{upload}"

    def preview(self, **answers):
        return self.api.post(f"{self.path}/preview", **answers)

    def apply(self, **answers):
        return self.api.post(self.path, **answers)

    def asks(self, **answers):
        question = self.preview(**answers)["question"]
        assert question["message"] == self.api.refusal(self.path, **answers)
        return question["option"], question["choices"]


@pytest.fixture
def upload(clip, tmp_path_factory):
    return lambda data, to="coco", into=clip: Upload(into, written(data, to, tmp_path_factory.mktemp("labels")))


def frames_with(clip, source, person=None):
    return np.flatnonzero((clip.shown(person).source == source).any(axis=1)).tolist()


@pytest.mark.parametrize("to", ["coco", "yolo", "cvat", "dlc", SLP, "csv", "npz"])
def test_labels_arrive_on_their_frames_as_one_undo_step(clip, upload, to):
    sent = upload(poses(x=(40, 100)), to)
    preview = sent.preview(kind="labels")
    assert (preview["labels"], preview["frames"]) == (56, {"first": 3, "last": 70, "count": 2})
    assert [person["to"] for person in preview["people"]] == [1, "new"]
    assert (clip.history(), len(clip.people())) == ([], 1)

    assert sent.apply(kind="labels")["edit"] == clip.history()[0]
    for person, x in zip(clip.people(), (40, 100), strict=True):
        assert frames_with(clip, "placed", person) == [3, 70]
        np.testing.assert_allclose(clip.shown(person).xy[70], [(x, joint) for joint in range(14)], atol=0.01)
    assert clip.state()["reviewed"] == 4
    assert not list(clip.api.project.folder.glob("uploads/*"))
    clip.edit("undo")
    assert (len(clip.people()), clip.shown().state.any(), clip.state()["reviewed"]) == (1, False, 0)


def test_a_persons_point_is_replaced_only_when_asked_and_never_erased(clip, upload):
    clip.label(3, {WRIST: (41, 9), ELBOW: (41, 8), 0: (40, 0)})
    data = poses()
    data.poses.state[0, ELBOW], data.poses.xy[0, ELBOW] = 0, np.nan
    assert upload(data).apply()["conflicts"] == 1
    assert clip.shown().x[3, [WRIST, ELBOW, 1]].tolist() == [41, 41, 40]
    assert upload(data).apply()["edit"] is None
    upload(data).apply(overwrite=True)
    assert clip.shown().x[3, [WRIST, ELBOW]].tolist() == [40, 41]


def test_predictions_show_over_the_trackers_but_under_labels_and_can_be_undone(clip, upload):
    clip.put_layer("tracked", flat_track(41))
    clip.put_layer("corrected", flat_track(42))
    clip.label(3, {WRIST: (43, 9)})
    upload(poses(source=IMPORTED)).apply()
    upload(poses([70, 71], x=[39], source=IMPORTED)).apply()
    assert clip.shown().x[[3, 4, 70, 71], 0].tolist() == [40, 42, 39, 39]
    assert (clip.shown().x[3, WRIST], clip.shown().score[3, 0], len(clip.people())) == (43, 0.5, 1)
    clip.edit("undo")
    assert clip.shown().x[[3, 70, 71], 0].tolist() == [40, 40, 42]
    clip.edit("undo")
    assert frames_with(clip, "imported") == []
    clip.edit("redo")
    assert frames_with(clip, "imported") == [3, 70]
    clip.edit("restore", revision=clip.history()[-1]["revision"])
    assert clip.shown().x[[3, 70], 0].tolist() == [42, 42]


def test_a_file_that_marks_its_sources_is_taken_as_marked_and_one_that_does_not_is_asked_about(clip, upload):
    assert upload(poses(source=UNKNOWN)).asks() == ("kind", ["labels", "predictions"])
    assert upload(poses(source=np.array([[PLACED], [IMPORTED]]))).apply()["kind"] == "marked"
    assert (frames_with(clip, "placed"), frames_with(clip, "imported")) == ([3], [70])
    upload(poses([5], source=IMPORTED)).apply(kind="labels")
    assert frames_with(clip, "accepted") == [5]


def test_tracks_go_to_the_nearest_people_unless_the_user_chooses(clip, upload):
    clip.put_layer("tracked", flat_track(100))
    clip.put_layer("tracked", flat_track(41), clip.add_person())
    sent = upload(poses(x=(40, 70, 101)))
    assert [person["to"] for person in sent.preview()["people"]] == [2, "new", 1]
    chosen = {"1": "skip", "2": 1}
    assert [person["to"] for person in sent.preview(people=chosen)["people"]] == ["skip", 1, "new"]
    assert "cannot go to person 1" in clip.api.refusal(sent.path, people={"1": 1, "2": 1})
    assert "no track 9" in clip.api.refusal(sent.path, people={"9": 1})
    sent.apply(people=chosen)
    assert [clip.shown(person).x[3, 0] for person in clip.people()] == [70, 41, 101]


def test_joints_match_by_name_and_an_estimated_one_is_no_label(clip, upload):
    done = upload(poses(skeleton=COCO17)).apply()
    assert dict(done["joints"])["left_eye"] == ""
    assert "never a label: neck, head_top" in done["notes"][-2]
    assert "confirm its frames" in done["notes"][-1]
    assert clip.shown().xy[3, WRIST, 1] == COCO17.index("right_wrist")
    assert clip.shown().source[3, -2:].tolist() == ["imported", "imported"]


def test_joints_estimated_from_labels_are_not_scored_as_a_layer(api, clip, upload):
    clip.put_layer("tracked", flat_track(5))
    upload(poses(skeleton=COCO17)).apply()
    clip.on_frames("accept", 3, 3)
    assert list(api.get("/scores")["layers"]) == ["tracked"]


def test_labels_leave_an_earlier_models_poses_whole_to_be_scored(api, clip, upload):
    upload(poses(x=[40.5], source=IMPORTED, skeleton=COCO17)).apply()
    upload(poses(skeleton=COCO17)).apply()
    assert api.get("/scores")["layers"]["imported"]["pck"] == 100
    assert clip.shown().x[3, [WRIST, -2]].tolist() == [40, 40.5]


def test_joints_that_match_by_no_name_are_asked_about(clip, upload):
    sent = upload(poses(skeleton=Skeleton("other", ("RWrist", "RElbow"))))
    assert sent.asks() == ("joint_map", [])
    assert "mapped to it" in clip.api.refusal(sent.path, joint_map={"RWrist": "neck", "RElbow": "neck"})
    assert "no such joint" in clip.api.refusal(sent.path, joint_map={"RWrist": "tail"})
    sent.apply(joint_map={"RElbow": "right_elbow"})
    assert np.flatnonzero(clip.shown().state[3]).tolist() == [ELBOW]
    upload(poses([9])).apply(joint_map={"right_wrist": "right_elbow", "neck": ""})
    assert (clip.shown().xy[9, ELBOW, 1], clip.shown().state[9, WRIST]) == (WRIST, 0)


def test_openpose_frames_are_sent_as_many_files(clip, tmp_path):
    (folder := tmp_path / "openpose").mkdir()
    for frame in 2, 10:
        person = {"person_id": [-1], "pose_keypoints_2d": [value for at in range(25) for value in (50, at, 0.75)]}
        (folder / f"walk_{frame:012d}_keypoints.json").write_text(json.dumps({"version": 1.3, "people": [person]}))
    sent = Upload(clip, folder)
    assert sent.asks() == ("joints", ["body25", "body25b"])
    sent.apply(joints="body25")
    assert (frames_with(clip, "imported"), clip.shown().xy[10, WRIST, 1]) == ([2, 10], 4)


@pytest.mark.parametrize(("numbering", "frames"), [("from0", [2, 10]), ("from1", [1, 9]), ("order", [0, 1])])
def test_which_frames_stills_are_is_asked(clip, upload, numbering, frames):
    sent = upload(stills("a10.png", "a2.png"))
    assert sent.asks() == ("numbering", ["from0", "from1", "order"])
    sent.apply(numbering=numbering)
    assert frames_with(clip, "placed") == frames


def test_a_clip_of_pictures_knows_their_names(api, upload, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number in 1, 2, 3:
        Image.new("RGB", SIZE).save(folder / f"{number:06d}.jpg")
    pictures = ClipApi(api, add_video(api.project, folder).id)
    assert upload(poses([1]), into=pictures).asks() == ("numbering", ["frames", "files"])
    upload(stills("x/000003.jpg"), into=pictures).apply()
    assert frames_with(pictures, "placed") == [2]


def test_frames_outside_the_clip_are_skipped_with_a_note(clip, upload):
    sent = upload(poses([3, 500]))
    assert "frames 1003 to 1500" in clip.api.refusal(sent.path, offset=1000)
    assert "were skipped: 1" in sent.apply(offset=-1)["notes"][0]
    assert frames_with(clip, "placed") == [2]


def test_another_size_or_several_clips_are_asked_about(clip, upload):
    sent = upload(poses(size=(256, 128), clips=["a", "b"]))
    assert sent.asks() == ("source_clip", ["a", "b"])
    assert sent.asks(source_clip="b") == ("scale", ["yes", "no"])
    sent.apply(source_clip="b", scale="yes")
    assert clip.shown().xy[3, 0].tolist() == [19.75, -0.25]
    assert upload(poses(clips=["a", "Numbered.avi"])).preview()["question"] is None


def test_a_file_with_no_poses_changes_nothing(clip, tmp_path):
    (tmp_path / "empty.csv").write_text("frame,joint,x,y\n")
    assert clip.api.refusal(Upload(clip, tmp_path / "empty.csv").path) == "empty.csv: it has a header, but no poses"
    assert "no such upload" in clip.api.refusal(f"{clip.path}/imports/{'0' * 16}")
    assert clip.history() == []


def test_the_command_previews_asks_and_imports(project, clip, tmp_path):
    file = written(poses(source=UNKNOWN), "csv", tmp_path)

    def run(*options):
        return CliRunner().invoke(main, ["import", str(project.folder), str(file), *options]).output

    assert "--clip: 1 for numbered.mp4" in run()
    assert "(--as labels|predictions)" in run("--clip", "1")
    assert "New points: 28 labels" in run("--clip", "1", "--as", "labels", "--preview")
    assert "someone" in run("--clip", "1", "--person", "1=someone")
    assert clip.history() == []
    assert "Track 1 goes to person 1" in run("--clip", "numbered.mp4", "--as", "labels", "--person", "1=1")
    assert frames_with(clip, "placed") == [3, 70]


def test_as_jobs_they_give_the_same_answers_and_import_once(api, clip, upload):
    sent = upload(poses(x=(40, 80)))
    job = api.post(f"{sent.path}/preview?job=true")
    assert not api.get("/project")["jobs"] and api.finish(job)["result"] == sent.preview()
    api.client.delete(f"/api/jobs/{job['id']}")
    job = api.finish(api.post(f"{sent.path}?job=true", people={"1": "new"}))
    assert (job["result"]["labels"], job["result"]["edit"]) == (56, clip.history()[0])
    with api.project.write() as session:  # as if its worker had died just after the edit
        session.get_one(Job, job["id"]).status = "queued"
    assert api.finish(job)["result"]["edit"] == job["result"]["edit"] and len(clip.history()) == 1
    assert not list(api.project.folder.glob("uploads/*"))


def test_progress_rises_and_cancelling_takes_the_import_back(api, clip, tmp_path, monkeypatch):
    def cancel_half_way(done, total):
        shares.append(done / total)
        if shares[-1] > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr("webapp.actions.label_import.POSES_A_PART", 10)
    file, shares = written(poses(range(60)), "coco", tmp_path), []
    with pytest.raises(KeyboardInterrupt):
        LabelImport(api.project, clip.id, file, "labels", ImportRequest(), cancel_half_way).apply("model")
    assert len(shares) > 3 and shares == sorted(shares) and not clip.shown().state.any()
