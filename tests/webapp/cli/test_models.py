"""Getting the network's weights. Every download here is from a server of the test's own, on the loopback address."""

import hashlib
import io
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from posecore.detect import blazepose
from posecore.detect.blazepose import weights as keeping
from posecore.errors import InputError
from webapp.cli import main

pytestmark = pytest.mark.usefixtures("own_cache")


def models(*arguments):
    return CliRunner().invoke(main, ["models", *map(str, arguments)])


def bundle(people, landmarks):
    """Laid out as Google's are, with two bytes of padding in front."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("pose_detector.tflite", people)
        archive.writestr("pose_landmarks_detector.tflite", landmarks)
    return b"\0\0" + file.getvalue()


@pytest.fixture(scope="module")
def both(blazepose_weights):
    return [(blazepose_weights / name).read_bytes() for name in ("pose_detection.tflite", "pose_landmark_full.tflite")]


@pytest.fixture
def serve(monkeypatch):
    """Gives the address of a server that answers with this body, status and promised length."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    answer = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(answer["status"])
            if answer["length"] is not None:
                self.send_header("Content-Length", str(answer["length"]))
            self.end_headers()
            self.wfile.write(answer["body"])

        def log_message(self, *arguments):
            """Keep quiet."""

    def address(body, status=200, length=-1):
        answer.update(body=body, status=status, length=len(body) if length == -1 else length)
        return f"http://127.0.0.1:{server.server_port}/pose.task"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *arguments: None  # a client that gives up
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield address
        server.shutdown()


def test_a_download_is_listed_loaded_and_removed(both, serve, own_cache):
    assert not blazepose.is_installed() and "posemend models add blazepose" in models("list").output
    assert models("add", "blazepose", "--url", serve(bundle(*both))).exit_code == 0
    assert blazepose.is_installed() and f"ready, in {own_cache}" in models("list").output
    assert blazepose.load().joints.name == "body14"
    assert "was removed" in models("remove", "blazepose").output and not list(own_cache.iterdir())
    assert "was not there" in models("remove", "blazepose").output


def test_progress_counts_bytes_and_can_cancel(both, serve, own_cache):
    body, told = bundle(*both), []

    def cancel(done, total):
        told.append((done, total))
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        blazepose.download(cancel, serve(body))
    assert len(told) > 10 and told == sorted(told) and {total for _, total in told} == {len(body)}
    assert not own_cache.exists()


def test_a_bad_download_says_why_and_leaves_the_cache_as_it_was(both, blazepose_weights, serve, own_cache, monkeypatch):
    kept, good = blazepose.add(blazepose_weights).read_bytes(), bundle(*both)
    for answer, cause in [
        ((b"gone", 404), "download failed .Not Found.*models add blazepose FILE"),
        ((b"<html>Sign in to this network</html>",), "not a whole .task bundle"),
        ((good[:5000], 200, len(good)), "broke off after 5000"),
        ((good[:5000], 200, None), "not a whole .task bundle"),
        ((good[:9000] + b"x" * 50 + good[9050:],), "damaged"),
        ((bundle(*both[::-1]),), "not BlazePose's"),
        ((bundle(both[0], both[1][:100_000]),), "damaged"),
        ((bundle(b"", b""),), "damaged"),
        ((b"x", 200, 2**40), "over 64 MB"),
    ]:
        with pytest.raises(InputError, match=cause):
            blazepose.download(url=serve(*answer))
    monkeypatch.setattr(keeping, "LARGEST", 2**20)
    with pytest.raises(InputError, match="over 1 MB"):
        blazepose.download(url=serve(good, 200, None))
    assert [file.read_bytes() for file in own_cache.iterdir()] == [kept]


def test_a_known_address_must_give_its_known_bundle(both, serve, monkeypatch):
    good = bundle(*both)
    monkeypatch.setitem(keeping.SHA256, serve(good), hashlib.sha256(good).hexdigest())
    with pytest.raises(InputError, match="checksum"):
        blazepose.download(url=serve(good[2:]))
    assert blazepose.download(url=serve(good)).is_file()


def test_an_offline_machine_adds_a_bundle_or_a_folder(both, blazepose_weights, tmp_path):
    (tmp_path / "pose [1].task").write_bytes(bundle(*both))
    for source in blazepose_weights, tmp_path / "pose [1].task":
        assert models("add", "blazepose", source).exit_code == 0
        assert keeping.read_weights(blazepose.cached_bundle(), "") == tuple(both) and blazepose.remove()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("none.task", "no such file"), ("", "neither pose_detection.tflite"), ("hand.task", "no pose_detector.tflite")],
)
def test_a_wrong_file_is_named_in_one_line(blazepose_weights, tmp_path, name, cause):
    with zipfile.ZipFile(tmp_path / "hand.task", "w") as archive:
        archive.writestr("hand_detector.tflite", b"")
    result = models("add", "blazepose", tmp_path / name)
    (line,) = result.output.splitlines()
    assert result.exit_code == 1 and cause in line and str(tmp_path / name) in line


def test_missing_and_damaged_weights_say_what_to_do(blazepose_weights, own_cache):
    with pytest.raises(InputError, match=r"run `posemend models add blazepose`, or fetch https://"):
        blazepose.load()
    blazepose.add(blazepose_weights).write_bytes(b"PK")
    with pytest.raises(InputError, match="models add blazepose` again"):
        blazepose.load()


def test_without_the_extra_nothing_is_fetched_and_the_message_names_it(serve, monkeypatch):
    monkeypatch.setattr(keeping, "find_spec", lambda name: None)
    for attempt in blazepose.load, lambda: blazepose.download(url=serve(b"")):
        with pytest.raises(InputError, match=r"pip install '\.\[neural\]'"):
            attempt()
    assert ".[neural]" in models("list").output and not blazepose.is_installed()


def test_asking_imports_no_runtime_and_loading_prints_nothing(blazepose_weights):
    code = (
        "import sys, pathlib; from posecore.detect import blazepose; blazepose.is_installed();"
        "assert 'ai_edge_litert' not in sys.modules; blazepose.load(pathlib.Path(sys.argv[1]))"
    )
    done = subprocess.run([sys.executable, "-c", code, blazepose_weights], capture_output=True, check=True)
    assert done.stdout == done.stderr == b""
