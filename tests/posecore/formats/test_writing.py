import csv
import json
import zipfile
from collections import Counter
from contextlib import nullcontext

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from posecore.errors import InputError
from posecore.formats.catalogue import FORMATS
from posecore.formats.reading import read_labels
from posecore.formats.splits import split_clips
from posecore.formats.writing import Settings, write_bundle
from posecore.skeleton import BODY14, COCO17, UPPER7, Skeleton
from posecore.video import MemoryClip
from tests.posecore.formats.making import data_set, points, written

TINY = MemoryClip([np.zeros((16, 16, 3), np.uint8)] * 17)
NAMES = ["../../up.mp4", "/root", "C:\\x", "CON", "..", "a\nb", "é", "ü"]


def video(name):
    return nullcontext(TINY)


@given(st.lists(st.integers(1, 1000), min_size=3, max_size=30), st.integers(0, 99))
def test_every_split_gets_a_clip_and_the_order_given_does_not_matter(sizes, seed):
    poses = {f"clip{number}": size for number, size in enumerate(sizes)}
    found = split_clips(poses, [8, 1, 1], seed)
    assert set(found.values()) == {"train", "val", "test"}
    assert found == split_clips(dict(reversed(poses.items())), [8, 1, 1], seed)


def test_splits_follow_their_shares_and_their_seed():
    poses = {f"clip{number}": 50 for number in range(20)}
    assert Counter(split_clips(poses, [70, 20, 10], 0).values()) == {"train": 14, "val": 4, "test": 2}
    assert split_clips(poses, [70, 20, 10], 0) != split_clips(poses, [70, 20, 10], 1)
    with pytest.raises(InputError, match="never cut"):
        split_clips({"only": 100}, [80, 20], 0)


@pytest.mark.parametrize("to", ["coco", "yolo"])
def test_no_clip_is_in_two_splits_and_the_manifest_says_where_each_is(tmp_path, to):
    data = data_set(clips=list("abcde"))
    out = written(data, to, tmp_path, True, split=[3, 1, 1], seed=5, video=video, images=True)
    manifest = json.loads((out / "manifest.json").read_bytes())
    assert (manifest["split"], manifest["seed"], manifest["poses"]) == ([3, 1, 1], 5, len(data.poses))
    assert sum(sum(clip["points"].values()) for clip in manifest["clips"]) == (data.poses.state > 0).sum()
    for split in "train", "val", "test":
        clips = {clip["name"] for clip in manifest["clips"] if clip["split"] == split}
        if to == "coco":
            images = read_labels(out / split / "annotations.json").images
            assert {image.clip for image in images} == clips
            assert all((out / split / image.file_name).is_file() for image in images)
        else:
            pictures = sorted((out / yaml.safe_load((out / "data.yaml").read_text())[split]).iterdir())
            assert [file.stem for file in pictures] == sorted(file.stem for file in (out / "labels" / split).iterdir())
            assert {file.name[0] for file in pictures} == clips


@pytest.mark.parametrize("to", [to for to in FORMATS if to != "slp"])
def test_a_clips_name_never_leads_out_of_the_folder_or_onto_another_file(tmp_path, to):
    data = data_set(clips=NAMES, frames=[0])
    write_bundle([data], tmp_path / "out.zip", Settings(to, images=True, video=video))
    names = zipfile.ZipFile(tmp_path / "out.zip").namelist()
    assert len({name.lower() for name in names}) == len(names)
    assert all(part.isascii() and part[0].isalnum() and part.lower() != "con" for n in names for part in n.split("/"))
    assert sum(name.endswith((".jpg", ".mp4")) for name in names) == len(NAMES)


@pytest.mark.parametrize("to", ["csv", "dlc", "dlc-path", "dlc-predictions"])
def test_no_name_becomes_a_formula(tmp_path, to):
    data = data_set(skeleton=Skeleton("s", ("=1+1", "+a", "-b", "@c", "a,=d")), clips=["=cmd|x"])
    with written(data, to, tmp_path).open(newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(tuple("=+-@"))]


@pytest.mark.parametrize("name", ["out", "out.zip"])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_an_interrupted_export_leaves_nothing(tmp_path, name, share):
    def interrupt(done, total):
        if done >= share * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_bundle([data_set()], tmp_path / name, Settings(images=True, video=video), interrupt)
    assert not list(tmp_path.iterdir())


def test_a_folder_that_holds_anything_is_not_written_into(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "mine").write_text("")
    with pytest.raises(InputError, match="exists already"):
        written(data_set(), "coco", tmp_path, bundle=True)


def test_each_skeleton_gets_a_folder(tmp_path):
    write_bundle([data_set(), data_set(skeleton=UPPER7, clips=["talk"])], tmp_path / "out", Settings())
    assert [read_labels(tmp_path / "out" / name).skeleton for name in ("body14", "upper7")] == [BODY14, UPPER7]


def test_joints_map_by_name_and_none_is_made_up():
    data = data_set()
    mapped = data.on_skeleton(COCO17)
    assert points(mapped) == {key: point for key, point in points(data).items() if key[2] not in ("neck", "head_top")}
    assert "neck, head_top" in mapped.notes[0]
    assert "nose, left_eye" in mapped.notes[1]


def test_a_name_that_is_no_unicode_is_an_error_and_leaves_nothing(tmp_path):
    for to in "coco", "csv", "cvat", "yolo":
        with pytest.raises(InputError, match="not valid Unicode"):
            written(data_set(clips=["\ud800"]), to, tmp_path)
    assert not list(tmp_path.iterdir())
