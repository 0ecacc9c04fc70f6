import os
import socket
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from posecore.errors import InputError
from posecore.video import live
from posecore.video.live import is_live, live_frames, newest_of
from tests.posecore.video.making import number_in, numbered, write_video


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.delenv("http_proxy", raising=False)


@pytest.fixture
def served(tmp_path):
    """The address of a server of `tmp_path`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_slow_reader_gets_the_newest_frame_and_the_others_are_not_converted():
    first_taken, all_sent, converted = threading.Event(), threading.Event(), []

    def arrivals():
        for number in range(50):
            yield number / 10, partial(converted.append, number)
            assert first_taken.wait(60)
        all_sent.set()

    frames = newest_of(arrivals())
    assert next(frames).number == 0
    first_taken.set()
    assert all_sent.wait(60)
    assert [(frame.number, frame.time) for frame in frames] == [(49, 4.9)] and converted == [0, 49]


def test_a_failure_comes_after_the_frames_before_it():
    def arrivals():
        yield 0.0, lambda: "picture"
        raise InputError("gone")

    frames = newest_of(arrivals())
    assert next(frames).image == "picture"
    with pytest.raises(InputError, match="gone"):
        next(frames)


def test_a_streams_frames_keep_their_numbers_and_times(tmp_path, served):
    write_video(tmp_path / "a.ts", 20)
    frames = list(live_frames(f"{served}/a.ts"))
    assert frames[-1].number == 19
    assert all(number_in(one.image) == one.number and one.time == pytest.approx(one.number / 25) for one in frames)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_is_live(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = write_video(tmp_path / "a.ts", 8).read_bytes()
    threading.Thread(target=pipe.write_bytes, args=(data,), daemon=True).start()
    assert is_live(str(pipe)) and number_in(list(live_frames(str(pipe)))[-1].image) == 7


def test_files_are_not_live():
    assert all(map(is_live, ["-", "camera:0", "/dev/video2", "rtsp://127.0.0.1/a"]))
    assert not any(map(is_live, ["0", "camera.mp4", "C://clips/a.mp4", "clips/camera:0"]))


def test_failures_name_the_cause_but_no_password(tmp_path, served):
    (tmp_path / "page.html").write_text("<p>Not a video</p>")
    for path, cause in ("gone.ts", "404"), ("page.html", "Invalid data"):
        with pytest.raises(InputError, match=cause) as failure:
            next(live_frames(served.replace("//", "//me:secret@") + f"/{path}?key=secret"))
        assert "secret" not in str(failure.value) and path in str(failure.value)


def test_a_silent_stream_is_given_up(monkeypatch):
    monkeypatch.setattr(live, "SILENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="sent nothing"):
        next(live_frames(f"tcp://127.0.0.1:{silent.getsockname()[1]}"))


class Camera:
    """Stands in for `cv2.VideoCapture`, with a camera at index 3."""

    released = threading.Event()

    def __init__(self, index):
        self.index = index

    def isOpened(self):
        return self.index == 3

    def read(self):
        return True, np.ascontiguousarray((numbered(5) * [1, 1, 0]).astype(np.uint8)[..., ::-1])

    def release(self):
        self.released.set()


def test_a_camera_gives_rgb_and_is_handed_back(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", Camera)
    with closing(live_frames("camera:3")) as frames:
        image = next(frames).image
    assert image[..., 0].any() and not image[..., 2].any() and Camera.released.wait(60)
    with pytest.raises(InputError, match="camera:4: the camera cannot be opened"):
        next(live_frames("camera:4"))
