import cv2
import numpy as np
import pytest

from posecore.video import encode_jpeg
from tests.posecore.video.making import number_in, numbered


def upload(api, files, name="clip", **settings):
    """Returns the import job, not yet run."""
    path = f"/uploads/{api.post('/uploads')['upload']}"
    for file, data in files.items():
        assert api.client.put(f"/api{path}", query_string={"name": file}, data=data).json == {"bytes": len(data)}
    return api.post(f"{path}/clip", name=name, **settings)


def number_on(api, clip_id, frame):
    jpeg = api.client.get(f"/api/clips/{clip_id}/frames/{frame}.jpg").data
    return number_in(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))


def leftovers(project):
    return list(project.folder.glob("uploads/*"))


@pytest.fixture
def video(project_template):
    return (project_template.parent / "numbered.mp4").read_bytes()


@pytest.mark.parametrize("name", ["a.b (1) [é].mp4", "../../up.mp4", ".hidden.mp4", "..", "é" * 250 + ".mp4"])
def test_a_video_of_any_name_becomes_a_clip_that_waits_for_tracking(api, project, video, name):
    clip_id = api.finish(upload(api, {name: video}, name, stride=5))["result"]["clip"]
    state = api.get(f"/clips/{clip_id}")
    assert (state["name"], state["frames"], state["stride"]) == (name, 140, 5)
    assert [job["kind"] for job in state["jobs"]] == ["track"]
    assert [number_on(api, clip_id, frame) for frame in (139, 0, 77, 76)] == [139, 0, 77, 76]
    assert not leftovers(project) and api.woken == ["files"]


def test_frames_are_ordered_by_their_numbers(api):
    job = upload(api, {f"{number}.jpg": encode_jpeg(numbered(number)) for number in (10, 2, 1)}, track=False)
    clip_id = api.finish(job)["result"]["clip"]
    assert [number_on(api, clip_id, frame) for frame in range(3)] == [1, 2, 10]
    assert api.get("/project")["jobs"] == []


@pytest.mark.parametrize("spoil", [lambda _: b"", lambda _: b"some text" * 50, lambda video: video[:20000]])
def test_a_bad_file_is_refused_by_name_and_the_project_is_unharmed(api, project, video, spoil):
    job = api.finish(upload(api, {"bad.mp4": spoil(video)}, "bad.mp4"))
    assert job["status"] == "failed" and job["error"].startswith("bad.mp4: ")
    assert len(api.get("/project")["clips"]) == len(list(project.folder.glob("media/*"))) == 2
    assert not leftovers(project)


def test_a_cancelled_import_leaves_nothing(api, project, video):
    job = upload(api, {"a.mp4": video})
    api.client.delete(f"/api/jobs/{job['id']}")
    assert api.finish(job)["status"] == "cancelled"
    assert len(api.get("/project")["clips"]) == 2 and not leftovers(project)


def test_bad_requests_are_refused(api):
    path = f"/uploads/{api.post('/uploads')['upload']}"
    assert api.refusal(f"{path}/clip", name="x") == "x: no file was uploaded"
    api.client.put(f"/api{path}?name=a.mp4", data=b"x")
    assert "no such skeleton" in api.refusal(f"{path}/clip", name="x", skeleton="cat")
    assert "stride" in api.refusal(f"{path}/clip", name="x", stride=0)
    api.client.delete(f"/api{path}")
    assert api.refusal(f"{path}/clip", name="x") == "There is no such upload"
    assert api.client.delete("/api/uploads/..").status_code == 404
