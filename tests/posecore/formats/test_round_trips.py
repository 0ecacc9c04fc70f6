import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posecore.formats import posetrack
from posecore.formats.dataset import IMPORTED, PLACED, Picture, number_in_name
from posecore.formats.reading import read_labels
from posecore.poses import ABSENT, VISIBLE
from posecore.skeleton import Skeleton, plain_name
from tests.posecore.formats.making import SLP, data_set, written

FORMATS = ["coco", "posetrack", "yolo", "cvat", "cvat-images", "dlc", "dlc-path", "dlc-predictions", SLP, "csv", "npz"]
WITH_OCCLUSION = {"coco", "yolo", "cvat", "cvat-images", "csv", "npz"}
WITH_SCORES = {"coco", "posetrack", "dlc-predictions", "slp", "csv", "npz"}
ODD = [
    "=1+1",
    "@x",
    "-y",
    "'=z",
    "no",
    "007",
    "a,b;c",
    'say "hi"',
    "<b>&amp;",
    "../../up",
    "C:\\x",
    "con",
    "左手 é",
    "null",
]

names = st.sampled_from(ODD) | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=8)


def rows_of(data):
    """In the order of frames, and on each by the last joint's place, which no format changes."""
    frames = [number_in_name(image.file_name) if image.frame_id is None else image.frame_id for image in data.images]
    frames = np.array(frames)[data.image_index]
    order = np.lexsort((data.poses.xy[:, -1, 1].round(2), data.poses.xy[:, -1, 0].round(2), frames))
    return frames[order], data.rows(order)


@pytest.mark.parametrize("to", FORMATS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 99),
    joints=st.lists(names, min_size=1, max_size=12, unique_by=plain_name),
    clip=names,
    people=st.lists(st.integers(1, 40), min_size=1, max_size=3, unique=True),
    frames=st.lists(st.integers(0, 300), min_size=1, max_size=5, unique=True).map(sorted),
    bundle=st.booleans(),
)
def test_what_is_written_is_read_back(tmp_path_factory, to, seed, joints, clip, people, frames, bundle):
    bones = tuple((0, end) for end in range(1, len(joints)))
    skeleton = posetrack.SKELETON if to == "posetrack" else Skeleton("=thing", tuple(joints), bones)
    data = data_set(seed, skeleton, [clip], people, frames)
    back = read_labels(written(data, to, tmp_path_factory.mktemp(to), bundle))
    assert back.skeleton.joints == skeleton.joints
    if not to.startswith(("dlc", "yolo", "csv")):
        assert back.skeleton.bones == skeleton.bones
    (frames, data), (back_frames, back) = rows_of(data), rows_of(back)
    there = data.poses.state != ABSENT
    np.testing.assert_array_equal(back_frames, frames)
    np.testing.assert_allclose(back.poses.xy, data.poses.xy, rtol=0, atol=0.001 if to == "yolo" else 0)
    np.testing.assert_array_equal(back.poses.state, data.poses.state if to in WITH_OCCLUSION else VISIBLE * there)
    if to != "yolo" and not (to.startswith("dlc") and len(people) == 1):
        np.testing.assert_array_equal(back.track_id, data.track_id)
    if to in WITH_SCORES:
        np.testing.assert_allclose(back.poses.score, data.poses.score)
    if to in ("coco", "posetrack", "csv", "npz"):
        np.testing.assert_array_equal(back.source[there], data.source[there])
        assert {(image.clip, image.time) for image in back.images} == {(i.clip, i.time) for i in data.images}
    if to == "cvat-images":
        np.testing.assert_array_equal(back.by_machine, data.by_machine)
    if to == "slp":
        np.testing.assert_array_equal(back.source[:, -1], np.where(data.by_machine.any(axis=1), IMPORTED, PLACED))


@pytest.mark.parametrize("to", [to for to in FORMATS if to != "dlc-predictions"])
def test_stills_with_people_who_have_no_id_stay_apart(tmp_path, to):
    data = data_set(skeleton=posetrack.SKELETON)
    data.track_id[:] = 0
    data.images[:] = [Picture(f"pics/shot {place}.png", 640 + place, 480) for place in range(len(data.images))]
    back = read_labels(written(data, to, tmp_path))
    np.testing.assert_allclose(rows_of(back)[1].poses.xy, rows_of(data)[1].poses.xy, atol=0.001)


@pytest.mark.parametrize("to", FORMATS)
def test_several_clips_stay_apart_in_a_zip_or_folder(tmp_path, to):
    data = data_set(skeleton=posetrack.SKELETON, clips=["a.mp4", "a.mov", "A.mp4"])
    back = read_labels(written(data, to, tmp_path, bundle=True))
    assert sorted(len(part.poses) for part in back.by_clip().values()) == sorted(
        len(part.poses) for part in data.by_clip().values()
    )


@pytest.mark.parametrize("to", [to for to in FORMATS if to != "dlc-predictions"])
def test_a_folder_of_stills_with_nobody_in_them_does_no_harm(tmp_path, to):
    data = data_set(skeleton=posetrack.SKELETON)
    data.images.append(Picture("empty/room.png", 640, 480, clip="empty"))
    assert len(read_labels(written(data, to, tmp_path, bundle=True)).poses) == len(data.poses)
