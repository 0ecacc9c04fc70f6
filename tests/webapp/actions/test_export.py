import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

from posecore.formats.catalogue import FORMATS
from posecore.formats.dataset import SOURCES
from posecore.formats.reading import read_labels
from posecore.video import read_image
from tests.posecore.video.making import number_in
from tests.webapp.making import ELBOW, WRIST, flat_track
from webapp.actions.export import export_project
from webapp.actions.export_request import ExportRequest
from webapp.cli import main
from webapp.jobs import live


@pytest.fixture(autouse=True)
def no_propagation(monkeypatch):
    """The clips that were asked to settle. Their values stay those that the test put there."""
    settled = []
    monkeypatch.setattr(live, "settle", lambda project, clip_id, progress: settled.append(clip_id))
    return settled


@pytest.fixture
def worked(clip):
    """Frame 10 is fixed, 70 accepted, 20 partly labelled; frames from 130 on have no pose."""
    clip.put_layer("tracked", flat_track(5))
    clip.put_layer("corrected", flat_track(6.1234))
    clip.on_frames("reject", 0, 139, layer="corrected", joints=[ELBOW + 1])
    clip.on_frames("presence", 130, 139, present=False)
    for frame in 10, 20:
        clip.label(frame, {WRIST: (33.25, 7)}, state=1)
    for frame in 10, 70:
        clip.on_frames("accept", frame, frame)
    return clip


@pytest.fixture
def export(api, tmp_path):
    def run(**settings):
        job = api.finish(api.post("/exports", **settings))
        assert job["status"] == "done", job["error"]
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        zipfile.ZipFile(io.BytesIO(api.client.get(f"/api/exports/{job['id']}.zip").data)).extractall(tmp_path / "out")
        return tmp_path / "out"

    return run


def test_a_download_is_named_after_its_clip_and_format(api, worked):
    worked.edit("set_clip", name='my "dog".mp4')
    job = api.finish(api.post("/exports", format="csv", clips=[worked.id], images=False))
    disposition = api.client.get(f"/api/exports/{job['id']}.zip").headers["Content-Disposition"]
    assert disposition == f"attachment; filename=posemend-my_dog-csv-{job['id']}.zip"


def frames_of(data):
    return [data.images[place].frame_id for place in data.image_index]


@pytest.mark.parametrize(("which", "frames"), [("human", [10]), (None, [10, 70]), ("all", list(range(130)))])
def test_an_export_holds_what_the_screen_shows_and_what_was_counted(api, worked, export, which, frames, no_propagation):
    data, shown = read_labels(export(images=False, **({"frames": which} if which else {}))), worked.shown()
    assert frames_of(data) == frames
    assert api.get("/exports/choices", clip=worked.id)["clips"][0][which or "reviewed"] == len(frames)
    np.testing.assert_array_equal(data.poses.xy, shown.xy[frames])
    np.testing.assert_array_equal(data.poses.state, shown.state[frames])
    np.testing.assert_array_equal(np.array(SOURCES)[data.source], shown.source[frames])
    assert [image.time for image in data.images] == [frame / 25 for frame in frames]
    assert no_propagation == ([1] if which == "all" else [])


@pytest.mark.parametrize("to", [to for to in FORMATS if to != "mp4"])
def test_every_format_comes_with_the_very_frames_that_were_labelled(worked, export, to):
    if to == "slp":
        pytest.importorskip("sleap_io")
    out = export(format=to)
    assert [number_in(read_image(file)) for file in sorted(out.rglob("*.jpg"))] == [10, 70]
    data = read_labels(out)
    np.testing.assert_allclose(
        data.poses.xy[:, data.skeleton.index("right_wrist")], [(33.25, 7), (6.12, WRIST)], atol=0.001
    )
    if to not in ("cvat", "dlc-predictions", "csv"):  # these number the frames, and name no picture
        assert all(any(out.rglob(image.file_name)) for image in data.images)


def test_a_video_is_drawn_for_each_clip(worked, export):
    assert sorted(file.name for file in export(format="mp4").iterdir()) == ["manifest.json", "numbered.mp4"]


def test_clips_with_one_name_are_kept_apart_mapped_and_split(worked, sample, truth, export):
    sample.label_from(truth, [3])
    for each in worked, sample:
        each.edit("set_clip", name="../a.b [1].mp4")
    out = export(skeleton="coco17", split=[1, 1], seed=3)
    manifest = json.loads((out / "manifest.json").read_bytes())
    assert {clip["split"] for clip in manifest["clips"]} == {"train", "val"}
    assert (manifest["frames"], manifest["skeleton"], manifest["poses"]) == ("reviewed", "coco17", 3)
    assert list(manifest["revisions"].values()) == [each.history()[0]["revision"] for each in (worked, sample)]
    for clip in manifest["clips"]:
        data = read_labels(out / clip["split"])
        assert (data.skeleton.name, len(data.poses)) == ("coco17", clip["poses"])
    assert len(read_labels(export(clips=[sample.id])).poses) == 1


def test_someone_who_is_left_out_of_an_exported_frame_is_reported(api, worked):
    worked.put_layer("tracked", flat_track(50), worked.add_person())
    notes = api.finish(api.post("/exports", images=False))["result"]["notes"]
    assert notes == ["numbered.mp4: frames that also show someone whose pose is left out: 2."]


def test_edits_made_during_an_export_get_through_and_are_not_in_it(project, worked, sample, truth, tmp_path):
    sample.label_from(truth, [3])

    def edit(done, total):
        worked.label(10, {WRIST: (done, 1)})
        sample.on_frames("clear", 3, 3)

    export_project(project, ExportRequest(), tmp_path / "out", edit)
    data = read_labels(tmp_path / "out")
    assert (frames_of(data), data.poses.xy[0, WRIST].tolist()) == ([10, 70, 3], [33.25, 7])
    assert worked.shown().xy[10, WRIST, 1] == 1


def test_labels_can_be_exported_when_their_video_is_gone(api, worked, export):
    shutil.rmtree(api.project.media(worked.state()["media"]))
    assert frames_of(read_labels(export(images=False))) == [10, 70]
    job = api.finish(api.post("/exports"))
    assert "missing or damaged" in job["error"]
    assert not api.project.export(job["id"]).exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"format": "pdf"}, "choose one of coco"),
        ({"clips": [9]}, "no clip 9"),
        ({"skeleton": "cat"}, "no such skeleton"),
        ({"split": [8, 1, 1]}, "never cut"),
        ({"split": [0, 1]}, "that of train"),
    ],
)
def test_what_cannot_work_is_refused_before_it_starts(api, settings, cause):
    assert cause in api.refusal("/exports", **settings)


def test_nothing_to_export_is_an_error_and_no_file(api):
    job = api.finish(api.post("/exports"))
    assert "no pose to export" in job["error"]
    assert api.client.get(f"/api/exports/{job['id']}.zip").status_code == 404


def test_the_command_counts_and_exports(project, worked, tmp_path):
    def run(*options):
        return CliRunner().invoke(main, ["export", str(project.folder), *options])

    assert run("--count").output.splitlines()[1].split() == ["1", "1", "2", "130", "numbered.mp4"]
    options = "--clip", "numbered.mp4", "--to", "yolo", "--frames", "human", "--no-images"
    assert "Wrote 1 pose on 1 frame " in run("-o", str(tmp_path / "out"), *options).output
    assert frames_of(read_labels(tmp_path / "out")) == [10]
    assert "no clip with that name" in run("-o", str(tmp_path / "other"), "--clip", "run").output
