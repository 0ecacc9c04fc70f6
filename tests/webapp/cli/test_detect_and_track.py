import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from posecore.formats.coco import read_coco, write_coco
from posecore.poses import PoseSet
from posecore.sample import write_sample
from posecore.sample.drawing import room
from tests.posecore.scenes import keys_on, pck, pictures, sample
from webapp.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def write_labels(path, track):
    write_coco(PoseSet.from_tracks(track.skeleton, {7: track}, len(track), 480, 360), path)
    return path


def write_picture(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture[..., ::-1])


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    video = tmp_path_factory.mktemp("walk") / "walk.mp4"
    return video, write_sample(video, 24)


def test_help_imports_nothing_heavy():
    code = "import sys; from webapp.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "track" in loaded and not {"numpy", "flask", "sqlalchemy", "numba"} & set(loaded)


def test_detect_writes_a_scored_pose_for_each_still(tmp_path):
    write_picture(tmp_path / "in" / "a.PNG", pictures()[0])
    assert run("detect", tmp_path / "in", "-o", tmp_path / "out.json").exit_code == 0
    (pose,) = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert pose["part_size"] > 0 and len(pose["keypoint_scores"]) == 14
    assert pck(read_coco(tmp_path / "out.json").poses, sample(30)[1][[0]]) > 0.85


@pytest.mark.parametrize(
    "more", [[], ["--correct", "none", "--parts"], ["--correct", "single"], ["--box", "0,0,300,360"]]
)
def test_track_writes_every_frame(walk, tmp_path, more):
    video, truth = walk
    assert run("track", video, "-o", tmp_path / "out.json", *more).exit_code == 0
    track = read_coco(tmp_path / "out.json").tracks(24)[1]
    assert len(track.skeleton) == (26 if "--parts" in more else 14) and pck(track, truth) > 0.8


@pytest.mark.parametrize(("mode", "least"), [("none", 0.85), ("double", 0.95)])
def test_track_keeps_the_keyframes_and_their_id(walk, tmp_path, mode, least):
    video, truth = walk
    keys = write_labels(tmp_path / "keys.json", keys_on(truth, [0, 10, 20]))
    assert run("track", video, "--labels", keys, "--correct", mode, "-o", tmp_path / "out.json").exit_code == 0
    track = read_coco(tmp_path / "out.json").tracks(24)[7]
    np.testing.assert_allclose(track.xy[::10], truth.xy[::10], atol=0.01)
    assert pck(track, truth) > least


def test_a_bad_video_in_a_tree_is_named_and_stops_no_other(walk, tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "bad.mp4").write_text("not a video")
    (tmp_path / "in" / "sub" / "walk.mp4").write_bytes(walk[0].read_bytes())
    result = run("track", tmp_path / "in", "-o", tmp_path / "out", "--correct", "none")
    assert result.exit_code == 1 and "bad.mp4" in result.output
    assert [path.name for path in (tmp_path / "out").rglob("*.*")] == ["walk.json"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--box", "1,2,3"], "four numbers"),
        (["--box", "nan,2,3,4"], "finite"),
        (["--box", "900,2,3,4"], "outside its frames"),
        (["--box", "1,2,3,4", "--box-frame", "24"], "no frame 24"),
        (["--model", "missing.npz"], "missing.npz"),
        (["--people", "0"], "--people"),
    ],
)
def test_a_bad_option_is_one_line_and_no_file(walk, tmp_path, more, cause):
    result = run("track", walk[0], "-o", tmp_path / "out.json", *more)
    assert result.exit_code != 0 and cause in result.output.splitlines()[-1] and not list(tmp_path.iterdir())


def test_the_output_never_replaces_the_labels(walk, tmp_path):
    keys = write_labels(tmp_path / "keys.json", keys_on(walk[1], [0]))
    before = keys.read_bytes()
    assert "would replace" in run("track", walk[0], "--labels", keys, "-o", keys).output
    assert keys.read_bytes() == before


def test_a_model_trained_on_a_clip_tracks_its_later_frames(tmp_path):
    truth = write_sample(tmp_path / "walk.mp4", 36)
    labels = write_labels(tmp_path / "walk.json", keys_on(truth, range(26)))
    write_picture(tmp_path / "empty" / "room.png", room())
    model, out = tmp_path / "model.npz", tmp_path / "out.json"
    assert run("train", "yang", labels, "--negatives", tmp_path / "empty", "--steps", 100, "-o", model).exit_code == 0
    assert run("track", tmp_path / "walk.mp4", "--model", model, "--correct", "none", "-o", out).exit_code == 0
    assert pck(read_coco(out).tracks(36)[1][26:], truth[26:]) > 0.8


def test_training_on_too_few_labels_says_so(walk, tmp_path):
    labels = write_labels(tmp_path / "few.json", keys_on(walk[1], [0]))
    write_picture(tmp_path / "empty" / "room.png", room())
    result = run("train", "yang", labels, "--negatives", tmp_path / "empty", "-o", tmp_path / "model.npz")
    assert "few.json: training needs 20 labels" in result.output and not (tmp_path / "model.npz").exists()
