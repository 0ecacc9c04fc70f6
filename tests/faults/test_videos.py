"""A linked video that is moved, deleted or replaced."""

import shutil

import pytest
from click.testing import CliRunner
from servers import Refusal, Server

from posecore.video import stored
from tests.posecore.video.making import numbered, write_video
from tests.webapp.making import WRIST, ClipApi
from webapp.cli import main


def posemend(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def video(project_template, tmp_path):
    return shutil.copy(project_template.parent / "numbered.mp4", tmp_path / "walk.mp4")


@pytest.fixture
def linked(api, project, video):
    assert posemend("add", project.folder, video, "--link", "--no-track").exit_code == 0
    return ClipApi(api, 3)


@pytest.fixture
def other(tmp_path):
    """As long and as large, with other pictures."""
    write_video(tmp_path / "other.mp4", [numbered(139 - number) for number in range(140)])
    return tmp_path / "other.mp4"


def test_a_moved_video_is_named_and_relinked_while_served(project, linked, clip, video, other, tmp_path):
    frame = f"{linked.path}/frames/5.jpg"
    with Server(project.folder) as server:
        picture = server.call(frame)
        (tmp_path / "elsewhere/deep").mkdir(parents=True)
        moved = video.rename(tmp_path / "elsewhere/deep/renamed.mp4")
        with pytest.raises(Refusal, match=r"422: walk.mp4: it is no longer at .*; relink it"):
            server.call(frame)
        server.call(f"{linked.path}/edits", {"operation": linked.labelling(0, {WRIST: (1, 2)})})
        assert server.call(f"{clip.path}/frames/5.jpg") == picture
        export = server.call("/exports", {"clips": [linked.id], "frames": "all"})
        assert "no longer at" in server.job(export, "failed", "done")["error"]
        assert "walk.mp4: it is no longer at" in posemend("relink", project.folder).stderr

        shutil.copy(other, video)
        with pytest.raises(Refusal, match="has changed since it was added"):
            server.call(frame)
        refused = posemend("relink", project.folder, other)
        assert refused.exit_code == 1 and "only the very same file counts" in refused.stderr

        assert posemend("relink", project.folder, tmp_path / "elsewhere").stdout == f"Relinked walk.mp4 to {moved}\n"
        assert server.call(frame) == picture
        assert server.job(export, "failed", "done")["error"] is None
    assert posemend("relink", project.folder).stdout == "No video is missing\n"
    assert linked.shown().xy[0, WRIST].tolist() == [1, 2]


def relink_by_upload(clip, contents):
    upload = clip.api.post("/uploads")["upload"]
    clip.api.client.put(f"/api/uploads/{upload}?name=any.mp4", data=contents)
    return clip.api.finish(clip.api.post(f"{clip.path}/relink/{upload}"))


def test_the_page_gives_a_deleted_video_back_by_uploading_it(api, project, linked, video, other):
    contents = video.read_bytes()
    video.unlink()
    assert "this is not the video" in relink_by_upload(linked, other.read_bytes())["error"]
    assert "no longer at" in api.get(f"{linked.path}/video")["trouble"]
    assert relink_by_upload(linked, contents)["status"] == "done"
    assert api.get(f"{linked.path}/video") == {"trouble": None}
    assert api.get("/project")["jobs"] == [] and not any(project.folder.glob("uploads/*"))


def test_a_video_that_differs_between_the_samples_is_not_taken(project, video, tmp_path, monkeypatch):
    monkeypatch.setattr(stored, "_HASHED_BYTES", 16)
    posemend("add", project.folder, video, "--link", "--no-track")
    altered = bytearray(video.read_bytes())
    altered[len(altered) // 3] ^= 1
    (twin := tmp_path / "twin.mp4").write_bytes(altered)
    assert stored.fingerprint(twin, "") == stored.fingerprint(video, "")
    video.unlink()
    assert "this is not the video" in posemend("relink", project.folder, twin).stderr


def test_a_damaged_copy_in_the_project_is_replaced_by_a_copy(api, project, clip, video):
    (project.media(clip.state()["media"]) / stored.ORIGINAL).write_bytes(b"damaged")
    assert posemend("relink", project.folder, video).exit_code == 0
    video.unlink()
    assert api.get(f"{clip.path}/video") == {"trouble": None}
