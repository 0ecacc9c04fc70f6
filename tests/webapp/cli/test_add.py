import pytest
from click.testing import CliRunner

from tests.posecore.video.making import write_video
from tests.webapp.making import Api
from webapp.cli import main
from webapp.store.project import Project


@pytest.mark.parametrize("link", [False, True])
def test_a_tree_of_videos_is_added_and_a_bad_one_is_named(tmp_path, link):
    (tree := tmp_path / "videos" / "day 1").mkdir(parents=True)
    write_video(tree / "b.mp4", 5)
    (tree / "a.mp4").write_bytes(b"")
    (tree / "notes.txt").write_text("not a video")
    arguments = ["add", str(tmp_path / "made"), str(tree.parent), "--stride", "2", *["--link"] * link]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1 and "Error: a.mp4: " in result.stderr
    assert "Added b.mp4 as clip 1: 5 frames of 128x64" in result.stdout
    with Project(tmp_path / "made") as project:
        listed = Api(project).get("/project")
    assert [(clip["name"], clip["stride"]) for clip in listed["clips"]] == [("b.mp4", 2)]
    assert [job["kind"] for job in listed["jobs"]] == ["track"]
    assert any(project.folder.glob("media/*/source")) != link


def test_hidden_folders_of_a_tree_are_passed_over_but_the_tree_may_be_one(tmp_path):
    (hidden := tmp_path / ".videos" / ".Trash").mkdir(parents=True)
    write_video(hidden / "binned.mp4", 5)
    write_video(hidden.parent / "kept.mp4", 5)
    assert CliRunner().invoke(main, ["add", str(tmp_path / "made"), str(hidden.parent)]).exit_code == 0
    with Project(tmp_path / "made") as project:
        assert [clip["name"] for clip in Api(project).get("/project")["clips"]] == ["kept.mp4"]
