"""No request makes the server read a path or open a URL that the caller names.

Each names a folder and a listener that the test sets up. The kernel reports every open there, FFmpeg's and HDF5's too.
"""

import ctypes
import io
import json
import os
import select
import shutil
import socket
import stat
import sys
import zipfile
from contextlib import suppress
from urllib.parse import quote

import av
import numpy as np
import pytest
from PIL import Image

from posecore.skeleton import BODY14
from tests.webapp.team.busy import LABELS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
_IN_ALL_EVENTS = 0xFFF


class Bait:
    def __init__(self, folder, video):
        folder.mkdir()
        self.folder, self.video, self.text = folder, folder / "private.mp4", folder / "private.json"
        self.picture = folder / "5.jpg"
        shutil.copy(video, self.video)
        self.text.write_text(LABELS)
        Image.new("RGB", (128, 64)).save(self.picture)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/private.mp4"
        libc = ctypes.CDLL(None)
        self.watch = libc.inotify_init()
        assert libc.inotify_add_watch(self.watch, bytes(folder), _IN_ALL_EVENTS) > 0

    def touched(self):
        ready, _, _ = select.select([self.watch, self.listener], [], [], 0)
        return {"listener" if one is self.listener else "folder" for one in ready}

    def names_for(self, path):
        """The ways to name one of its files."""
        return [str(path), f"file://{path}", "../" * 20 + str(path)[1:], self.url]


@pytest.fixture
def bait(tmp_path, project_template, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    made = Bait(tmp_path / "private", project_template.parent / "numbered.mp4")
    with made.listener:
        yield made
    os.close(made.watch)


def upload(api, files):
    name = api.post("/uploads")["upload"]
    for file, content in files.items():
        assert api.client.put(f"/api/uploads/{name}", query_string={"name": file}, data=content).status_code == 200
    return name


def add_clip(api, files):
    return api.finish(api.post(f"/uploads/{upload(api, files)}/clip", name="clip", track=False))


def import_labels(api, files):
    return api.client.post(f"/api/clips/1/imports/{upload(api, files)}", json={"kind": "labels"})


def zipped(files, links=()):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if name in links else stat.S_IFREG) << 16
            archive.writestr(entry, data)
    return content.getvalue()


PLAYLISTS = {
    "m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    "ffconcat": "ffconcat version 1.0\nfile '{}'\n",
    "mpd": '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period>'
    '<AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{}</BaseURL></Representation>'
    "</AdaptationSet></Period></MPD>",
    "pls": "[playlist]\nFile1={}\n",
    "avs": 'FFVideoSource("{}")',
    "svg": '<svg xmlns="http://www.w3.org/2000/svg"><image href="{}"/></svg>',
}
VIDEO_STARTS = [
    b"",
    b"\0\0\0\x08free\0\0\0\x08moov",
    b"RIFF\0\0\0\0AVI LIST",
    b"\x1a\x45\xdf\xa3\x80\0",
    b"GIF89a\x01\0\x01\0\0\0\0\n",
]


def test_the_bait_notices_an_ffmpeg_that_follows_a_playlist(bait, tmp_path):
    (playlist := tmp_path / "list.m3u8").write_text(PLAYLISTS["m3u8"].format(bait.video))
    assert not bait.touched()
    with suppress(av.FFmpegError):
        av.open(str(playlist)).close()
    with socket.create_connection(bait.listener.getsockname()):
        assert bait.touched() == {"folder", "listener"}


@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_is_refused_whatever_it_is_called_or_starts_like(api, bait, kind):
    for target in bait.names_for(bait.video):
        playlist = PLAYLISTS[kind].format(target).encode()
        uploads = [{f"list.{kind}": playlist}, {"1.jpg": playlist, "2.jpg": playlist}]
        uploads += [{"frames.zip": zipped({"1.jpg": playlist, f"2.{kind}": playlist})}]
        uploads += [{"walk.mp4": start + playlist} for start in VIDEO_STARTS]
        assert {add_clip(api, files)["status"] for files in uploads} == {"failed"}
    assert not bait.touched()


def test_a_movie_that_keeps_its_frames_in_another_file_is_not_followed(api, bait, project_template):
    def box(kind, content):
        return (8 + len(content)).to_bytes(4) + kind + content

    def with_reference(boxes, reference):
        if not boxes:
            return b""
        size, kind = int.from_bytes(boxes[:4]), boxes[4:8]
        content = bytes(size - 8) if kind == b"mdat" else boxes[8:size]
        if kind in (b"moov", b"trak", b"mdia", b"minf", b"dinf"):
            content = with_reference(content, reference)
        elif kind == b"dref":
            content = (1).to_bytes(8) + reference
        return box(kind, content) + with_reference(boxes[size:], reference)

    path = bytes(bait.video) + b"\0" * (len(bytes(bait.video)) % 2)
    levels = (len(bait.video.parts) + 20).to_bytes(2), (len(bait.video.parts) - 1).to_bytes(2)
    alias = bytes(4 + 130) + b"".join(levels) + bytes(16) + b"\0\2" + len(path).to_bytes(2) + path + b"\xff\xff\0\0"
    movie = (project_template.parent / "numbered.mp4").read_bytes()
    for reference in (box(b"alis", alias), box(b"url ", bytes(4) + bait.url.encode() + b"\0")):
        assert add_clip(api, {"walk.mov": with_reference(movie, reference)})["status"] == "failed"
    assert not bait.touched()


def test_a_zips_links_and_names_lead_nowhere(api, bait, project):
    climbing = "../" * 20 + str(bait.folder)[1:]
    for target, name in ((bait.picture, "1.jpg"), (bait.text, "labels.json")):
        for files in ({name: str(target)}, {f"{climbing}/{name}": "?"}, {f"{bait.folder}/{name}": "?"}):
            content = {"files.zip": zipped(files, links=[name])}
            assert add_clip(api, content)["status"] == "failed"
            assert import_labels(api, content).status_code == 422
    assert not bait.touched()


def test_the_files_that_label_files_name_are_not_opened(api, bait):
    columns = [(joint, axis) for joint in BODY14.joints for axis in "xy"]
    header = [["scorer", *["a"] * len(columns)], *map(list, zip(("bodyparts", "coords"), *columns, strict=True))]
    for target in bait.names_for(bait.picture):
        coco = json.loads(LABELS)
        coco["images"][0] |= {"file_name": target, "coco_url": target}
        assert import_labels(api, {"labels.json": json.dumps(coco)}).status_code == 200
        folder = target.rpartition("/")[0]
        yolo = f"path: {folder}\ntrain: {folder}\nval: {target}\ndownload: {target}\nkpt_shape: [14, 2]\n"
        for files in (
            {"data.yaml": yolo},
            {"data.yaml": yolo, "5.txt": "0 .5 .5 .2 .2" + " .5 .5" * 14},
            {"config.yaml": f"bodyparts: [neck]\nproject_path: {folder}\nvideo_sets:\n  {target}: {{}}\n"},
            {"CollectedData_a.csv": "\n".join(map(",".join, [*header, [target, *["9"] * len(columns)]]))},
            {"shapes.json": json.dumps({"shapes": [{"label": "neck", "points": [[1, 2]]}], "imagePath": target})},
            {"cvat.xml": f'<!DOCTYPE a [<!ENTITY e SYSTEM "{target}">]><annotations>&e;</annotations>'},
            {"cvat.xml": f'<!DOCTYPE annotations SYSTEM "{target}"><annotations/>'},
        ):
            for sent in (files, {"labels.zip": zipped(files)}):
                assert import_labels(api, sent).status_code in (200, 422)
    assert not bait.touched()


def test_a_sleap_files_videos_and_links_are_not_opened(api, bait, tmp_path):
    sio, h5py = pytest.importorskip("sleap_io"), pytest.importorskip("h5py")
    skeleton, path = sio.Skeleton(list(BODY14.joints)), tmp_path / "labels.slp"
    frame = sio.LabeledFrame(sio.Video("a.mp4"), 5, [sio.Instance.from_numpy(np.ones((14, 2)), skeleton)])

    def refusal(change):
        sio.save_slp(sio.Labels([frame]), str(path))
        with h5py.File(path, "r+") as file:
            change(file)
        return import_labels(api, {"labels.slp": path.read_bytes()}).json.get("message")

    for target in bait.names_for(bait.video):

        def name_the_video(file, target=target):
            video = {"filename": target, "backend": {"filename": target}}
            del file["videos_json"]
            file["videos_json"] = [np.bytes_(json.dumps(video | {"source_video": video}))]

        assert refusal(name_the_video) is None
    assert "links to other" in refusal(lambda file: file.update(more=h5py.ExternalLink(str(bait.text), "/")))
    assert "links to other" in refusal(lambda file: file.create_dataset("more", 8, "u1", external=str(bait.text)))
    assert not bait.touched()


def test_names_in_a_request_are_never_paths(api, bait, clip, project):
    clip.label(0, dict.fromkeys(range(len(BODY14)), (1, 2)))
    for target in [*bait.names_for(bait.text), *bait.names_for(bait.folder), "..", f"concat:{bait.video}"]:
        for spelled in (target, quote(target, safe=""), target.replace("/", "\\")):
            for method, route in (
                ("GET", "/static/{}"),
                ("GET", "/api/scores/{}"),
                ("PUT", "/api/uploads/{}?name=a"),
                ("DELETE", "/api/uploads/{}"),
                ("POST", "/api/clips/1/relink/{}"),
                ("POST", "/api/clips/1/imports/{}"),
            ):
                answer = api.client.open(route.format(spelled), method=method, json={}, follow_redirects=True)
                assert answer.status_code in (404, 405), (route, spelled)
        assert add_clip(api, {target: b"no video"})["status"] == "failed"
        assert api.refusal("/clips/1/track", detector=target) and api.refusal("/models/preference", detector=target)
        assert api.refusal("/exports", skeleton=target)
        api.client.post(f"/api/clips/1/imports/{upload(api, {'a.json': LABELS})}/preview", json={"joints": target})
        clip.edit("set_clip", name=target)
        job = api.finish(api.post("/exports", format="yolo"))
        with zipfile.ZipFile(project.export(job["id"])) as export:
            assert not [name for name in export.namelist() if name.startswith("/") or ".." in name.split("/")]
    assert not bait.touched()
