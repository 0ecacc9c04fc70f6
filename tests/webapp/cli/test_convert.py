import json

import pytest
from click.testing import CliRunner

from posecore.formats.coco import read_coco
from posecore.formats.reading import read_labels
from posecore.video import open_clip, read_image
from tests.posecore.formats.making import data_set, points, written
from tests.posecore.video.making import number_in, write_video
from webapp.cli import main

DATA = data_set()


@pytest.fixture(autouse=True)
def labels(tmp_path, monkeypatch):
    """`in.csv`, in the folder where the command runs."""
    monkeypatch.chdir(tmp_path)
    written(DATA, "csv", tmp_path).rename("in.csv")


def convert(line):
    return CliRunner().invoke(main, ["convert", *line.split()])


def test_the_default_is_one_coco_file(tmp_path):
    result = convert("in.csv -o new/out.json")
    assert f"Read tidy CSV. Wrote {len(DATA.poses)} poses with {len(points(DATA))} points" in result.output
    assert points(read_coco(tmp_path / "new/out.json")) == points(DATA)


def test_yolo_needs_no_pictures_there_or_back(tmp_path):
    assert convert("in.csv -o yolo.zip --to yolo --size 640x480").exit_code == 0
    assert "Note: Left out" in convert("yolo.zip -o out.json --skeleton coco17").stderr
    back = read_coco(tmp_path / "out.json")
    assert (back.skeleton.name, [image.frame_id for image in back.images]) == ("coco17", [0, 1, 2, 7, 12])


def test_joints_without_names_are_numbered_and_never_guessed_or_mirrored(tmp_path):
    (tmp_path / "a_0.json").write_text(json.dumps({"people": [{"pose_keypoints_2d": [5, 6, 0.5] * 25}]}))
    assert "give --joints body25|body25b" in convert("a_0.json -o numbered --to yolo --size 9x9").stderr
    assert "flip_idx" not in (tmp_path / "numbered/data.yaml").read_text()
    assert "which they are (--joints body25|body25b)" in convert("a_0.json -o out.json --skeleton coco17").output
    assert convert("a_0.json -o named --to yolo --size 9x9 --joints BODY_25").exit_code == 0
    assert "flip_idx: [0, 1, 5, 6, 7, 2, 3, 4, 8," in (tmp_path / "named/data.yaml").read_text()


def test_a_video_gives_the_frames_or_is_drawn_on(tmp_path):
    write_video(tmp_path / "walk.mp4", 13)
    assert convert("in.csv -o set --video walk.mp4").exit_code == 0
    images = read_labels(tmp_path / "set").images
    assert [number_in(read_image(tmp_path / "set" / image.file_name)) for image in images] == [0, 1, 2, 7, 12]
    assert convert("in.csv -o drawn.mp4 --to mp4 --video walk.mp4").exit_code == 0
    assert len(open_clip(tmp_path / "drawn.mp4")) == 13
    write_video(tmp_path / "short.mp4", 5)
    assert "it has frame 12" in convert("in.csv -o other --video short.mp4").output


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("gone.json -o out.json", "gone.json: no such file"),
        ("in.csv -o in.csv --to dlc", "would replace this input"),
        ("in.csv -o out.xml", "choose another with --to"),
        ("in.csv -o out --to yolo", "is not known (--size WIDTHxHEIGHT)"),
        ("in.csv -o out.mp4 --to mp4", "--video"),
        ("in.csv -o out.json --split 80,20", "a folder or a .zip"),
        ("in.csv -o out --split 80,20", "never cut"),
        ("in.csv -o out.json --skeleton cat", "no such skeleton"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(tmp_path, line, cause):
    result = convert(line)
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert cause in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
