"""Input over the stated limits, sent to a real server whose processes have little memory."""

import io
import json
import shutil
import struct
import tempfile
import zipfile
import zlib
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from posecore.video.limits import MAX_FRAMES
from tests.posecore.video.making import write_video
from tests.webapp.serving import Server

MIB = 2**20
MEMORY_CAP = 700 * MIB


@pytest.fixture(scope="module")
def server(project_template, tmp_path_factory):
    if not shutil.which("prlimit"):
        pytest.skip("needs prlimit")
    folder = shutil.copytree(project_template, tmp_path_factory.mktemp("capped") / "project")
    # Each BLAS thread reserves memory, which would tie the cap to the number of cores.
    with Server(folder, through=["env", "OPENBLAS_NUM_THREADS=1", "prlimit", f"--data={MEMORY_CAP}"]) as running:
        yield running


def post(server, path, body):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST", f"/api{path}", body)
        response = connection.getresponse()
        return response.status, json.load(response).get("message")


def gif(side, frames):
    picture = b"!\xf9\x04\0\x04\0\0\0," + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\x02\x02\x44\x01\0"
    return b"GIF89a" + struct.pack("<2H3B", side, side, 0x80, 0, 0) + bytes(6) + picture * frames + b";"


def long_movie(frames):
    """A few bytes claim that many frames."""
    with tempfile.TemporaryDirectory() as folder:
        movie = bytearray(write_video(Path(folder, "a.mp4"), 1).read_bytes())
    for box, place in ((b"stsz", 12), (b"stts", 12), (b"stsc", 16)):
        struct.pack_into(">I", movie, movie.index(box) + place, frames)
    return bytes(movie)


def png(side):
    """Its header claims that size."""
    chunks = [(b"IHDR", struct.pack(">2I5B", side, side, 8, 2, 0, 0, 0)), (b"IDAT", zlib.compress(bytes(MIB)))]
    packed = (len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4) for kind, data in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(packed)


def zipped(name, content, claimed_size=None):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.filelist[0].file_size = claimed_size or len(content)
    return file.getvalue()


def crowded_zip(entries):
    """One empty file, listed that many times."""
    single = zipped("1.jpg", b"")
    start, end = single.index(b"PK\1\2"), single.index(b"PK\5\6")
    listing = single[start:end] * entries
    return (
        single[:start] + listing + b"PK\5\6" + struct.pack("<4H2IH", 0, 0, 2**16 - 1, 2**16 - 1, len(listing), start, 0)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(lambda: gif(9000, 1), "64 megapixels", id="a video's picture"),
        pytest.param(lambda: gif(65_000, 1), "megapixels", id="the largest picture that a video can claim"),
        pytest.param(lambda: gif(1, MAX_FRAMES + 1), "1,000,000 frames", id="a video's frames"),
        pytest.param(lambda: long_movie(60_000_000), "1,000,000 frames", id="the frames that a video claims"),
        pytest.param(lambda: zipped("1.png", png(9000)), "64 megapixels", id="a still's picture"),
        pytest.param(lambda: zipped("1.png", png(10**6)), "64 megapixels", id="a vast still"),
        pytest.param(lambda: zipped("1.png", bytes(MIB), 2**31), "256 MiB", id="a still's bytes"),
        pytest.param(lambda: crowded_zip(2_100_000), "2,000,000 files", id="a zip's entries"),
    ],
)
def test_a_clip_over_a_limit_is_refused_by_that_limit(server, content, message):
    job = server.call(f"/uploads/{server.upload('clip', content())}/clip", {"name": "clip"})
    assert message in server.job(job, "failed", "done")["error"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", lambda: b"[" * MIB, "nested too deeply"),
        ("a.xml", lambda: b"<annotations>" * MIB, "nested over 50"),
        ("a.yaml", lambda: b"kpt_shape: " + b"[" * 10_000, "nested"),
        ("a.zip", lambda: zipped("a.json", bytes(MIB), 2**31), "1024 MiB"),
        ("a.zip", lambda: zipped("a/" * 30 + "a.json", b"{}"), "20 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_so_is_a_label_file(server, name, content, message):
    status, said = post(server, f"/clips/1/imports/{server.upload(name, content())}", "{}")
    assert status == 422 and message in said


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param("[" * MIB, 400, id="nested lists"),
        pytest.param('{"operation":' * 1000 + "1" + "}" * 1000, 422, id="nested as deep as is parsed"),
        pytest.param(json.dumps({"operation": {"type": "label", "points": [{}] * 200_000}}), 422, id="many points"),
        pytest.param(json.dumps(dict.fromkeys(map(str, range(70_000)), 0)), 422, id="many fields"),
    ],
)
def test_so_is_a_body(server, body, status):
    got, message = post(server, "/clips/1/edits", body)
    assert got == status and len(message) < 500


def test_the_cap_leaves_room_for_ordinary_work(server, project_template):
    upload = server.upload("clip", (project_template.parent / "numbered.mp4").read_bytes())
    assert server.job(server.call(f"/uploads/{upload}/clip", {"name": "clip", "track": False}), "failed", "done")[
        "result"
    ]
