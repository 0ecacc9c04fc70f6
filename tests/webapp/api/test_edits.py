import pytest

from tests.webapp.making import WRIST

LABEL = {"type": "label", "person": 1, "frame": 0, "points": [{"joint": 1, "x": 1, "y": 1}]}
RANGE = {"person": 1, "first": 0, "last": 9}


@pytest.mark.parametrize(
    ("operation", "message"),
    [
        ({"type": "paint"}, "'paint'"),
        (LABEL | {"frame": 140}, "numbered.mp4: it has no frame 140; its frames are 0 to 139"),
        (LABEL | {"frame": -1}, "frame"),
        (LABEL | {"frame": 10**15}, "frame"),
        (LABEL | {"person": 2}, "no person with id 2"),
        (LABEL | {"colour": "red"}, "colour"),
        (LABEL | {"points": []}, "points"),
        (LABEL | {"points": [{"joint": 99, "x": 1, "y": 1}]}, "no joint with id 99"),
        (LABEL | {"points": [{"joint": 1, "x": "NaN", "y": 1}]}, ".x"),
        (LABEL | {"points": [{"joint": 1, "x": 1}]}, "needs x and y"),
        (LABEL | {"points": [{"joint": 1, "state": 3}]}, "state"),
        ({"type": "accept", **RANGE, "first": 10}, "no frames 10 to 9"),
        ({"type": "accept", **RANGE, "layer": "corrected"}, "has no corrected layer"),
        ({"type": "merge", "person": 1, "other": 1}, "two different people"),
        ({"type": "add_person", "start": {"frame": 0, "box": [900, 0, 5, 5]}}, "outside the clip"),
        ({"type": "set_clip", "trim": [5, 140]}, "no frames 5 to 140"),
        ({"type": "set_clip", "name": "  "}, "name"),
        ({"type": "restore", "revision": 7}, "no revision 7"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(api, clip, operation, message):
    before = clip.state()
    assert message in api.refusal(f"{clip.path}/edits", operation=operation)
    assert clip.state() == before


@pytest.mark.parametrize(
    ("body", "status"), [(b"{", 400), (b"[]", 422), (b"\xff", 400), (b" " * 2**21, 413)], ids=range(4)
)
def test_a_bad_body_gets_a_message(api, clip, body, status):
    response = api.client.post(f"/api{clip.path}/edits", data=body, content_type="application/json")
    assert response.status_code == status and response.json["message"]


def test_an_edit_for_another_project_on_the_same_port_is_refused(api, clip):
    assert "another project" in api.refusal(f"{clip.path}/edits", operation=LABEL, media="0123")
    assert clip.history() == []


def test_an_edit_wakes_propagation_and_marks_where_to_continue(api, clip):
    clip.label(30, {WRIST: (1, 1)})
    assert api.woken == ["live"] and clip.state()["last_frame"] == 30


def test_history_comes_in_pages(api, clip):
    for frame in range(5):
        clip.label(frame, {WRIST: (1, 1)})
    page = api.get(f"{clip.path}/edits", before=clip.history()[1]["revision"], limit=2)["edits"]
    assert [edit["frame"] for edit in page] == [2, 1]


def test_a_clip_in_the_bin_has_no_page_until_it_is_brought_back(api, clip):
    clip.edit("set_clip", deleted=True)
    assert api.client.get(clip.path).status_code == 404
    clip.edit("undo")
    assert api.client.get(clip.path).status_code == 200


@pytest.mark.parametrize(
    "path", ["/clips/9", f"/clips/{10**30}", "/clips/1/frames/140.jpg", "/clips/1/poses?first=140", "/jobs/9", "/none"]
)
def test_what_is_not_there_gets_a_message(api, path):
    response = api.client.get(f"/api{path}")
    assert response.status_code == 404 and response.json["message"]


def test_a_picture_may_be_kept_only_under_its_own_media(api, clip):
    path = f"/api{clip.path}/frames/0.jpg"
    assert "immutable" in api.client.get(f"{path}?media={clip.state()['media']}").headers["Cache-Control"]
    assert api.client.get(f"{path}?media=other").headers["Cache-Control"] == "no-store"


def test_the_api_describes_itself(api):
    assert "/api/clips/{clip_id}/edits" in api.get("/openapi.json")["paths"]
