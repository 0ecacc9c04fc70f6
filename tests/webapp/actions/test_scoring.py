import csv
import io

import numpy as np
import pytest

from posecore.metrics import REPORT_FILES
from posecore.progress import no_progress
from tests.webapp.making import WRIST, flat_track
from webapp.jobs import holding_out
from webapp.jobs.live import settle
from webapp.store.layers import save_layer
from webapp.store.runs import runs_of
from webapp.store.tables import Person

KEYS = [0, 10, 20, 30]
SETTINGS = {"mode": "single", "together": False}


def moved(track, by):
    track = track.copy()
    track.xy[..., 0] += by
    track.score[:], track.part_size[:] = 0.9, 24
    return track


def save(clip, layer, track, **made_from):
    save_layer(clip.api.project, clip.person, layer, track, settings=SETTINGS, made_from=made_from)


def hold_out(api):
    assert api.finish(api.post("/scores"))["status"] == "done"
    return api.get("/scores")


@pytest.fixture
def copying(monkeypatch):
    """A correction and a propagation that are perfect on the keyframes they are given, and hopeless elsewhere."""
    calls = {"corrected": [], "propagated": []}

    def learn(keys):
        track = keys.copy()
        track.xy[~keys.present], track.state[:], track.score[:] = -500, 2, 0.5
        return track

    def correct(video, clip, detector, tracked, keys, progress, **settings):
        assert settings == SETTINGS
        calls["corrected"].append(np.flatnonzero(keys.present).tolist())
        return learn(keys)

    def propagate(video, keys, frames, guide, **options):
        calls["propagated"].append((frames, keys.present.copy(), guide))
        return learn(keys)[frames.start : frames.stop]

    monkeypatch.setattr(holding_out, "corrected", correct)
    monkeypatch.setattr(holding_out, "propagate_frames", propagate)
    return calls


def test_without_labels_there_is_a_message_and_no_number(api, sample, truth):
    sample.put_layer("tracked", moved(truth, 3))
    report = api.get("/scores")
    assert "no labels" in report["message"]
    assert report["layers"] == report["tracks"] == {}
    assert api.client.get("/api/scores/summary.csv").status_code == 422
    assert "No layer is waiting" in api.refusal("/scores")


def test_layers_are_scored_with_the_trackers_box(api, sample, truth):
    sample.put_layer("tracked", moved(truth, 12))
    imported = moved(truth, 6)
    imported.part_size[:] = 1000
    sample.put_layer("imported", imported)
    sample.label_from(truth, KEYS)
    layers = api.get("/scores", clip=sample.id)["layers"]
    assert list(layers) == ["tracked", "imported"]
    assert layers["tracked"]["mean_iou"] == pytest.approx(12 / 36, abs=1e-4)
    assert layers["imported"]["mean_iou"] == pytest.approx(18 / 30, abs=1e-4)
    assert [pose["frame"] for pose in layers["tracked"]["iou_by_frame"]] == KEYS
    assert len(layers["tracked"]["by_region"]) == 7
    assert api.get("/scores", clip=1)["message"]


def test_a_layer_that_learnt_is_scored_only_on_keyframes_that_it_was_not_given(api, sample, truth, copying):
    sample.label_from(truth, KEYS)
    sample.put_layer("tracked", moved(truth, 3))
    save(sample, "corrected", moved(truth, 0), labels="digest")
    report = api.get("/scores")
    assert list(report["layers"]) == ["tracked"]
    assert report["tracks"]["sample.mp4"]["waiting"] == ["corrected", "propagated"]

    report = hold_out(api)
    assert report["tracks"]["sample.mp4"]["held_out"] == ["corrected", "propagated"]
    assert {layer: scores["pck"] for layer, scores in report["layers"].items()} == {
        "tracked": 100,
        "corrected": 0,
        "propagated": 0,
    }
    assert {scores["points"] for scores in report["layers"].values()} == {14 * len(KEYS)}
    assert copying["corrected"] == [[10, 20], [0, 20, 30], [0, 10, 30]]
    for frames, given, guide in copying["propagated"]:
        assert not given[frames].any()
        assert (guide.xy[frames] == -500).all(), "the guide must not have seen the hidden keyframe either"
    assert (sample.shown().source[5] == "corrected").all(), "a held-out run is never a current value"


def test_a_keyframe_is_not_filled_from_across_the_persons_absence(api, sample, truth, copying):
    sample.put_layer("tracked", moved(truth, 3))
    sample.label_from(truth, [0, 10, 40])
    sample.on_frames("presence", 20, 30, present=False)
    poses = hold_out(api)["layers"]["propagated"]["iou_by_frame"]
    given = [(frames.start, np.flatnonzero(keys).tolist()) for frames, keys, _ in copying["propagated"]]
    assert given == [(0, [10]), (10, [0])]
    assert poses[2]["iou"] == pytest.approx(21 / 27, abs=1e-4), "with no label left in its stay, it is the tracker's"


def test_a_correction_that_saw_no_label_is_scored_as_it_is(api, sample, truth):
    sample.put_layer("tracked", moved(truth, 12))
    sample.put_layer("corrected", moved(truth, 6))
    sample.label_from(truth, KEYS)
    assert list(api.get("/scores")["layers"]) == ["tracked", "corrected"]


@pytest.mark.parametrize("change", ["label", "track", "reject"])
def test_held_out_scores_go_out_of_date(api, sample, truth, copying, change):
    sample.put_layer("tracked", moved(truth, 3))
    sample.label_from(truth, KEYS)
    assert "propagated" in hold_out(api)["layers"]
    if change == "label":
        sample.label(10, {WRIST: (5, 5)})
    elif change == "track":
        sample.put_layer("tracked", moved(truth, 4))
    else:
        sample.on_frames("reject", 0, 40, layer="tracked")
    report = api.get("/scores")
    assert "propagated" not in report["layers"]
    assert report["tracks"]["sample.mp4"]["waiting"] == ["propagated"]


def test_one_keyframe_cannot_be_held_out(api, sample, truth):
    sample.put_layer("tracked", moved(truth, 3))
    sample.label_from(truth, [10])
    track = api.get("/scores")["tracks"]["sample.mp4"]
    assert (track["waiting"], track["too_few_keyframes"]) == ([], ["propagated"])


def test_the_keyframe_that_the_tracker_started_from_is_not_scored(api, sample, truth):
    sample.edit("set_clip", trim=[8, 21])
    sample.label_from(truth, [10, 20])
    assert api.finish(api.post(f"{sample.path}/track"))["status"] == "done"
    report = api.get("/scores")
    assert report["tracks"]["sample.mp4"]["started_from"] == [10]
    assert [pose["frame"] for pose in report["layers"]["tracked"]["iou_by_frame"]] == [20]


def test_labels_accepted_unmoved_are_counted_for_their_layer(api, sample, truth):
    sample.put_layer("tracked", moved(truth, 3))
    sample.put_layer("imported", moved(truth, 5))
    sample.on_frames("reject", 0, 69, layer="imported")
    sample.on_frames("accept", 10, 11)
    sample.label(10, {WRIST: truth.xy[10, WRIST]})
    layers = api.get("/scores")["layers"]
    assert (layers["tracked"]["unmoved"], layers["imported"]["unmoved"], layers["tracked"]["points"]) == (27, 0, 28)


def test_real_propagation_is_good_but_not_perfect_on_hidden_keyframes(api, sample, truth):
    sample.edit("set_clip", stride=3, trim=[0, 12])
    sample.label_from(truth, range(0, 13, 3))
    settle(api.project, sample.id, no_progress)
    with api.project.read() as session:
        assert "propagated" in runs_of(session, session.get_one(Person, sample.person))
    scores = hold_out(api)["layers"]["propagated"]
    assert scores["pck"] > 80
    assert scores["mean_iou"] < 0.99


def test_the_real_correction_is_run_again_without_each_keyframe(api, sample, truth):
    sample.edit("set_clip", stride=3, trim=[2, 7])
    sample.put_layer("tracked", moved(truth, 3))
    sample.label_from(truth, [3, 6])
    assert api.finish(api.post(f"{sample.path}/correct"))["status"] == "done"
    layers = hold_out(api)["layers"]
    for scores in layers["corrected"], layers["propagated"]:
        assert [pose["frame"] for pose in scores["iou_by_frame"]] == [3, 6]
        assert scores["pck"] > 80
        assert scores["mean_iou"] < 0.99


def test_the_project_names_each_person_of_each_clip_apart(api, clip, sample, truth):
    clip.edit("set_clip", name="=same")
    sample.edit("set_clip", name="=same")
    for each, person in (clip, None), (sample, None), (sample, sample.add_person()):
        each.put_layer("tracked", moved(truth, 3), person)
        each.label_from(truth, [0], person)
    answer = api.client.get("/api/scores/clips.csv")
    assert answer.headers["Content-Disposition"] == "attachment; filename=clips.csv"
    names = [row["clip"] for row in csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig")))]
    assert names == ["'=same (clip 1)", "'=same (clip 2), person 1", "'=same (clip 2), person 2"]
    assert api.client.get("/api/scores/other.csv").status_code == 404
    assert api.client.get("/api/scores?clip=99").status_code == 404


def test_the_projects_report_can_be_had_as_a_job(api, clip):
    clip.put_layer("tracked", flat_track(21))
    clip.label_from(flat_track(20), (0, 10, 20))
    holding_out = api.post("/scores")
    report = api.finish(api.post("/scores/report"))["result"]
    assert report == api.get("/scores") and report["labelled_points"] and report["job"] == holding_out
    assert api.get("/project")["jobs"] == [holding_out]


def test_a_report_jobs_files_are_those_of_its_result_and_are_not_scored_again(api, clip):
    clip.put_layer("tracked", flat_track(21))
    clip.label_from(flat_track(20), (0, 10, 20))
    job = api.finish(api.post("/scores/report"))
    names = [*(name for name in REPORT_FILES if name.endswith((".csv", ".json"))), "frames.png"]
    then = [api.client.get(f"/api/scores/{name}").data for name in names]
    clip.label_from(flat_track(40), [30])
    assert [api.client.get(f"/api/scores/{name}?job={job['id']}").data for name in names] == then
    now = api.client.get("/api/scores/summary.csv").data
    assert now not in then and api.client.get("/api/scores/summary.csv?job=999").data == now
