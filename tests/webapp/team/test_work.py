import numpy as np
import pytest

from posecore.metrics.oks import sigmas
from tests.webapp.fixtures import on_both_databases
from tests.webapp.making import WRIST, ClipApi, flat_track
from tests.webapp.team.making import IDS
from webapp.store import models
from webapp.store.tables import ClipRow


@pytest.fixture
def own(reviewer, first):
    """The sample, as `first`, who has it."""
    return ClipApi(first, reviewer.assign(2, "first"))


@pytest.fixture
def blind(reviewer, second, own):
    return ClipApi(second, reviewer.assign(own.id, "second", blind=True))


def status(clip):
    return clip.state()["assignment"]["status"]


@on_both_databases
def test_a_clip_is_submitted_sent_back_and_approved(own, first, reviewer, truth):
    own.label_from(truth, [0, 10])
    assert "still working" in reviewer.refusal("/clips/2/approve")
    assert "only first" in reviewer.refusal("/clips/2/submit")
    first.post("/clips/2/submit")
    assert "say what to change" in reviewer.refusal("/clips/2/send-back")
    assert "no frame 70" in reviewer.refusal("/clips/2/send-back", comment={"frame": 70, "text": "Here"})
    reviewer.post("/clips/2/send-back", comment={"frame": 10, "text": "The wrist\nis too low"})
    (comment,) = own.state()["comments"]
    assert (comment["frame"], comment["author"], comment["text"]) == (10, "reviewer", "The wrist\nis too low")
    own.label(10, {WRIST: (5, 5)})
    assert status(own) == "sent_back"
    first.status("PATCH", f"/clips/2/comments/{comment['id']}", resolved=True)
    first.post("/clips/2/submit")
    approved = reviewer.post("/clips/2/approve")
    assert approved["assignment"]["changed_by"] == "reviewer" and approved["comments"][0]["resolved"]
    (person,) = (person for person in reviewer.get("/team")["people"] if person["clips"])
    assert (person["name"], person["keyframes_done"], person["keyframes"], person["reviewed"]) == ("first", 2, 8, 2)
    assert person["statuses"] == {"working": 0, "submitted": 0, "sent_back": 0, "approved": 1}


def test_a_late_edit_is_kept_and_takes_the_verdict_back(own, first, reviewer):
    first.post("/clips/2/submit")
    ClipApi(reviewer, 2).label(0, {WRIST: (1, 1)})
    reviewer.post("/clips/2/approve")
    own.edit("undo")  # they have nothing to undo
    assert status(own) == "approved"
    own.label(0, {WRIST: (2, 2)})
    assert status(own) == "working" and own.shown().x[0, WRIST] == 2


def test_a_reviewer_cannot_approve_their_own_work(reviewer, admin):
    reviewer.assign(1, "reviewer")
    reviewer.post("/clips/1/submit")
    assert "another reviewer" in reviewer.refusal("/clips/1/approve")
    assert admin.post("/clips/1/approve")["assignment"]["status"] == "approved"


def test_a_clip_passes_on_with_its_labels(own, first, second, reviewer):
    own.label(0, {WRIST: (2, 2)})
    reviewer.assign(2, "second")
    assert first.status("GET", "/clips/2/poses") == 403 and ClipApi(second, 2).shown().x[0, WRIST] == 2
    assert reviewer.status("DELETE", "/clips/2/assignment") == 200 and second.get("/project")["clips"] == []


def test_clips_are_assigned_all_or_none(reviewer, first):
    assert "no clip 9" in reviewer.refusal("/assignments", clips=[1, 9], user=IDS["first"])
    assert first.get("/project")["clips"] == []


def test_a_labeller_cannot_change_a_clips_settings_even_through_its_history(own, first, reviewer):
    start = own.label(0, {WRIST: (1, 1)})
    ClipApi(reviewer, 2).edit("set_clip", trim=[0, 30])
    own.label(0, {WRIST: (2, 2)})
    assert "only a reviewer" in first.refusal("/clips/2/edits", operation={"type": "set_clip", "deleted": True})
    own.edit("restore", revision=start["revision"])
    assert own.state()["trim"] == [0, 30] and own.shown().x[0, WRIST] == 1


def test_a_labeller_cannot_reach_into_another_clip_from_their_own(own, first, reviewer):
    other = ClipApi(reviewer, 1)
    edit = other.send(other.labelling(0, {WRIST: (1, 1)}), key="a known key")
    comment = reviewer.post("/clips/1/comments", frame=0, text="Private")
    assert "no person" in first.refusal("/clips/2/edits", operation=other.labelling(0, {WRIST: (2, 2)}))
    assert "no revision" in first.refusal("/clips/2/edits", operation={"type": "restore", "revision": edit["revision"]})
    assert "another clip" in first.refusal("/clips/2/edits", operation={"type": "undo"}, key="a known key")
    assert first.status("PATCH", f"/clips/2/comments/{comment['id']}", resolved=True) == 404


@on_both_databases
def test_nothing_of_the_first_labels_reaches_a_blind_pass(own, reviewer, second, truth):
    def seen(clip):
        paths = ["", "/poses?count=1024&layers=true", "/edits", "/frames/3.jpg"]
        whole = ["/project", "/review", "/team", f"/scores?clip={clip.id}"]
        answers = [second.client.get(f"/api{path}") for path in [*(clip.path + path for path in paths), *whole]]
        assert {answer.status_code for answer in answers} == {200}
        return [answer.data for answer in answers]

    own.put_layer("tracked", truth)
    own.label_from(truth, [0])
    own.edit("add_person", start={"frame": 0, "box": [5, 5, 20, 20]})
    own.on_frames("presence", 30, 40, present=False)
    reviewer.post("/clips/2/comments", frame=0, text="The wrist belongs at 5, 5")
    blind = ClipApi(second, reviewer.assign(2, "second", blind=True))
    state, before = blind.state(), seen(blind)
    (person,) = state["people"]
    assert (person["layers"], person["away"], state["comments"], blind.history()) == ({}, [], [], [])
    assert not blind.shown().state.any() and [job["kind"] for job in state["jobs"]] == ["track"]

    own.label_from(truth, [10, 20])
    own.put_layer("propagated", flat_track(7, len(truth)))
    assert seen(blind) == before


def test_a_blind_pass_stays_out_of_the_clip_and_of_the_data_set(own, blind, reviewer, truth):
    blind.label_from(truth, [0])
    assert not own.shown().state.any() and own.history() == []
    assert [clip["id"] for clip in reviewer.get("/project")["clips"]] == [1, 2]
    assert [clip["reviewed"] for clip in reviewer.get("/exports/choices")["clips"]] == [0, 0]
    assert reviewer.get("/scores")["tracks"] == {}


def test_whoever_has_seen_the_labels_has_no_part_in_a_blind_pass(own, blind, reviewer, admin):
    def refusal(clip, name, blind):
        return reviewer.refusal("/assignments", clips=[clip], user=IDS[name], blind=blind)

    assert "has seen" in refusal(2, "first", True)
    assert "only a labeller" in refusal(2, "reviewer", True)
    assert "must not see" in refusal(2, "second", False)
    assert "stays with" in refusal(blind.id, "first", False)
    assert "only second" in reviewer.refusal(f"{blind.path}/edits", operation=blind.labelling(0, {WRIST: (1, 1)}))
    assert not blind.shown().state.any()
    assert admin.status("PATCH", f"/users/{IDS['second']}", role="reviewer") == 422
    own.label(0, {WRIST: (1, 1)})
    reviewer.status("DELETE", "/clips/2/assignment")
    assert "has seen" in refusal(2, "first", True)
    assert reviewer.assign(2, "second", blind=True) == blind.id


def test_a_model_that_learnt_from_the_clip_does_not_track_its_blind_pass(project, own, blind):
    learnt = models.Learnt("a.npz", [], learnt_from=[own.id], held_out=[], poses=9, points=9, old_pck=0, new_pck=1)
    with project.write() as session:
        other, twin = session.get(ClipRow, 1), session.get(ClipRow, blind.id)
        models.set_learnt(session, twin.skeleton, "in_use", learnt)
        assert models.model_for(session, other) == learnt and models.model_for(session, twin) is None


def test_removing_a_blind_pass_leaves_its_clips_video(own, blind, admin, second):
    ClipApi(admin, blind.id).edit("set_clip", deleted=True)
    assert second.get("/project")["clips"] == []
    assert admin.finish(admin.client.delete("/api/bin").json)["status"] == "done"
    assert admin.status("GET", blind.path) == 404 and admin.status("GET", "/clips/2/frames/5.jpg") == 200


def test_agreement_is_the_oks_of_the_frames_that_both_reviewed(own, blind, reviewer, truth):
    path = f"{blind.path}/agreement"
    assert reviewer.get(path)["oks"] is None and reviewer.status("GET", "/clips/2/agreement") == 422
    moved = truth.copy()
    moved.xy[10] += [3, 4]
    own.label_from(truth, [0, 10, 20, 30])
    blind.label_from(moved, [0, 10, 40])
    blind.label(20, {WRIST: (1, 1)})
    expected = np.exp(-25 / (2 * np.ptp(truth.xy[10], axis=0).prod() * (2 * sigmas(truth.skeleton)) ** 2))
    found = reviewer.get(path)
    assert (found["poses"], found["unmoved"]) == (2, 0)
    assert found["oks"] == pytest.approx((1 + expected.mean()) / 2, abs=1e-3)
    assert [joint["oks"] for joint in found["joints"]] == pytest.approx((1 + expected) / 2, abs=1e-3)
    assert found["worst"][0]["frame"] == 10 and found["worst"][0]["people"] == [own.person, blind.person]


def test_agreement_says_when_both_only_accepted_the_machine(own, blind, reviewer, truth):
    for clip in (own, blind):
        clip.put_layer("tracked", truth)
        clip.on_frames("accept", 0, 1)
    found = reviewer.get(f"{blind.path}/agreement")
    assert (found["oks"], found["unmoved"]) == (1, 1)
