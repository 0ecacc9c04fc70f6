import cv2
import numpy as np
import pytest

from posecore.skeleton import UPPER7
from tests.posecore.scenes import pictures, sample
from webapp.jobs import previews


def send(api, live, picture):
    data = picture if isinstance(picture, bytes) else cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
    return api.client.post(f"/api/live/{live}/frames", data=data, content_type="image/jpeg")


def test_frames_give_poses_in_the_skeleton_and_a_bad_one_does_no_harm(api):
    live = api.post("/live", skeleton="upper7")["live"]
    assert "whole JPEG" in send(api, live, b"no picture").json["message"]
    assert "at most 1920 pixels" in send(api, live, np.zeros((8, 2000, 3), np.uint8)).json["message"]
    answer = send(api, live, pictures()[0]).json
    assert list(answer["joints"]) == list(UPPER7.joints) and "tracker" in answer["tracker"]
    assert np.linalg.norm(answer["joints"]["nose"][:2] - sample(30)[1].as_skeleton(UPPER7).xy[0, 0]) < 20
    assert api.client.delete(f"/api/live/{live}").status_code == 200
    assert "has stopped" in send(api, live, pictures()[0]).json["message"]
    assert send(api, "other", pictures()[0]).status_code == 404


def test_a_skeleton_without_a_tracker_is_refused(api):
    api.post("/skeletons", name="fly", joints=[{"name": "wing"}, {"name": "thorax"}])
    assert "No tracker knows the joints of fly" in api.refusal("/live", skeleton="fly")


def test_each_viewer_has_one_preview_of_their_own_and_their_number_is_limited(monkeypatch):
    monkeypatch.setattr(previews, "MOST_AT_ONCE", 1)
    open_ones = previews.Previews()
    first = open_ones.get(open_ones.start("a", None, UPPER7), "a")
    with pytest.raises(previews.InputError, match="at most 1 people"):
        open_ones.start("b", None, UPPER7)
    second = open_ones.start("a", None, UPPER7)
    assert not first.alive and open_ones.get(second, "b") is None
    open_ones.get(second, "a").stop()
