"""Other people's readers, and the formats' own rules, judge what we write."""

import json
from contextlib import nullcontext
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from posecore.formats import posetrack
from posecore.formats.dataset import assemble, frame_picture
from posecore.formats.reading import read_labels
from posecore.poses import ABSENT, OCCLUDED, VISIBLE
from posecore.skeleton import BODY14, COCO17
from posecore.video import MemoryClip, open_clip
from tests.posecore.formats.making import SIZE, data_set, points, written

GREY = MemoryClip([np.full((SIZE[1], SIZE[0], 3), 10 * frame, np.uint8) for frame in range(17)], 25)
WITH_FRAMES = {"bundle": True, "images": True, "video": lambda name: nullcontext(GREY)}


@pytest.mark.parametrize("to", ["coco", "posetrack"])
def test_pycocotools_scores_an_export_perfectly_against_itself(tmp_path, to):
    coco, cocoeval = (pytest.importorskip(f"pycocotools.{name}") for name in ("coco", "cocoeval"))
    data = data_set(skeleton=COCO17 if to == "coco" else posetrack.SKELETON, clips=["a", "b"])
    truth = coco.COCO(str(written(data, to, tmp_path)))
    scoring = cocoeval.COCOeval(truth, truth.loadRes([dict(pose) for pose in truth.anns.values()]), "keypoints")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert min(truth.anns) == 1 <= min(truth.imgs)
    assert truth.cats[1]["keypoints"] == list(data.skeleton.joints)
    assert (np.array(truth.cats[1]["skeleton"]) - 1).tolist() == [list(bone) for bone in data.skeleton.bones]
    found = np.reshape([pose["keypoints"] for pose in truth.anns.values()], (-1, 17, 3))
    np.testing.assert_array_equal(found[..., :2], np.nan_to_num(data.poses.xy))
    np.testing.assert_array_equal(found[..., 2], data.poses.state if to == "coco" else data.poses.state > 0)


def test_posetrack_has_its_own_joints_and_counts_people_from_0(tmp_path):
    data = data_set()
    raw = json.loads(written(data, "posetrack", tmp_path).read_bytes())
    assert raw["categories"][0]["keypoints"][:3] == ["nose", "head_bottom", "head_top"]
    assert {pose["track_id"] for pose in raw["annotations"]} == {0, 2}
    assert raw["images"][3]["id"] == raw["images"][3]["frame_id"] == 10000010007
    found = np.reshape([pose["keypoints"] for pose in raw["annotations"]], (-1, 17, 3))
    np.testing.assert_array_equal(found[:, 1, :2], np.nan_to_num(data.poses.xy[:, BODY14.index("neck")]))
    assert not found[:, 0].any(), "a nose that nobody labelled is not made up"


def test_supervision_reads_yolo(tmp_path):
    supervision = pytest.importorskip("supervision")
    data = data_set()
    out = written(data, "yolo", tmp_path, **WITH_FRAMES)
    found = supervision.KeyPointsDataset.from_yolo(f"{out}/images/train", f"{out}/labels/train", f"{out}/data.yaml")
    assert found.classes == ["person"]
    by_name = sorted(found, key=lambda item: item[0])
    assert [round(picture.mean() / 10) for _, picture, _ in by_name] == [image.frame_id for image in data.images]
    xy, there = np.concatenate([poses.xy for _, _, poses in by_name]), data.poses.state != ABSENT
    np.testing.assert_allclose(xy[there], data.poses.xy[there], atol=0.01)


def test_yolo_values_stay_inside_the_picture_and_flip_idx_mirrors(tmp_path):
    data = data_set(people=[1], frames=[0])
    data.poses.state[0, :4] = VISIBLE, VISIBLE, OCCLUDED, ABSENT
    data.poses.xy[0, :4] = (-30, 5), (650, 5), (-0.3, 480), (np.nan, np.nan)
    out = written(data, "yolo", tmp_path)
    cells = (out / "labels/train/000000.txt").read_text().split()
    assert (cells[5:11], cells[14:17], list(map(float, cells[11:14]))) == (["0"] * 6, ["0"] * 3, [0, 1, 1])
    centre, size = np.array(cells[1:5], float).reshape(2, 2)
    assert (centre - size / 2 >= -1e-6).all() and (centre + size / 2 <= 1 + 1e-6).all()
    config = yaml.safe_load((out / "data.yaml").read_text())
    assert (config["kpt_shape"], config["train"], config["val"]) == ([14, 3], "images/train", "images/train")
    assert config["flip_idx"] == [5, 4, 3, 2, 1, 0, 11, 10, 9, 8, 7, 6, 12, 13]
    assert "path" not in config
    assert "off the picture are written as absent: 2" in (out / "manifest.json").read_text()


@pytest.mark.parametrize("people", [[1], [1, 3]])
@pytest.mark.parametrize("to", ["dlc", "dlc-path", "dlc-predictions"])
def test_pandas_reads_deeplabcuts_layout(tmp_path, to, people):
    pandas = pytest.importorskip("pandas")
    data = data_set(people=people)
    levels = ["scorer", *["individuals"] * (len(people) > 1), "bodyparts", "coords"]
    index = [0, 1, 2] if to == "dlc" else 0
    table = pandas.read_csv(written(data, to, tmp_path), header=list(range(len(levels))), index_col=index)
    assert table.columns.names == levels
    for (frame, person, joint), (x, y, _) in points(data).items():
        name = "labeled-data", "walk", f"img{frame:06d}.jpg"
        row = {"dlc": name, "dlc-path": "/".join(name), "dlc-predictions": frame}[to]
        column = "posemend", *[f"person{person}"] * (len(people) > 1), joint
        assert (table.at[row, (*column, "x")], table.at[row, (*column, "y")]) == (x, y)
    assert table.xs("x", axis=1, level="coords").count().sum() == len(points(data))
    assert len(table) == (17 if to == "dlc-predictions" else 5)


@pytest.mark.parametrize("people", [[1], [1, 3]])
@pytest.mark.parametrize("to", ["dlc", "dlc-path"])
def test_sleap_io_opens_a_deeplabcut_export_as_a_project(tmp_path, to, people):
    sleap_io = pytest.importorskip("sleap_io")
    data = data_set(clips=["a.mp4", "b.mp4"], people=people)
    out = written(data, to, tmp_path, **WITH_FRAMES)
    labels = sleap_io.load_dlc_project(out / "config.yaml")
    assert (len(labels.videos), len(labels.skeleton.edges)) == (2, len(BODY14.bones))
    order = [labels.skeleton.index(joint) for joint in BODY14.joints]
    np.testing.assert_array_equal([each.numpy()[order] for frame in labels for each in frame], data.poses.xy)
    config = yaml.safe_load((out / "config.yaml").read_text())
    assert list(config["video_sets"]) == ["videos/a.mp4", "videos/b.mp4"]
    assert config.get("individuals", ["person1"]) == [f"person{number}" for number in people]
    assert config["multianimalbodyparts" if config["multianimalproject"] else "bodyparts"] == list(BODY14.joints)


def test_deeplabcut_rows_name_the_folder_that_their_file_is_in(tmp_path):
    out = written(data_set(clips=["a.mp4", "a.mov"]), "dlc", tmp_path, bundle=True)
    folders = {file.parent.name: set(read_labels(file).clips()) for file in out.rglob("*.csv")}
    assert folders == {"a": {"a"}, "a_2": {"a_2"}}


def test_pandas_reads_the_tidy_csv_and_numpy_the_arrays(tmp_path):
    data = data_set()
    table = pytest.importorskip("pandas").read_csv(written(data, "csv", tmp_path / "csv"))
    assert list(table) == ["clip", "frame", "time", "person", "joint", "x", "y", "state", "score", "source"]
    assert len(table) == data.poses.state.size, "every joint has a state on every frame"
    rows = table[table.state > 0].itertuples()
    assert {(row.frame, row.person, row.joint): (row.x, row.y, row.state) for row in rows} == points(data)
    with np.load(written(data, "npz", tmp_path / "npz")) as arrays:
        np.testing.assert_array_equal(arrays["xy"], data.poses.xy)
        assert arrays["source_names"][arrays["source"]].ravel().tolist() == table.source.tolist()


@pytest.mark.parametrize("with_frames", [False, True])
def test_sleap_io_reads_slp(tmp_path, monkeypatch, with_frames):
    sleap_io = pytest.importorskip("sleap_io")
    data = data_set(clips=["walk.mp4"])
    monkeypatch.chdir(written(data, "slp", tmp_path, **(WITH_FRAMES | {"images": with_frames})))
    labels = sleap_io.load_slp("labels.slp")
    assert (labels.skeleton.node_names, labels.skeleton.edge_inds) == (list(BODY14.joints), list(BODY14.bones))
    assert len(labels.skeleton.symmetries) == 6
    frames = [round(frame.image.mean() / 10) if with_frames else frame.frame_idx for frame in labels]
    assert frames == [0, 1, 2, 7, 12]
    instances = [instance for frame in labels for instance in frame]
    np.testing.assert_array_equal([instance.numpy() for instance in instances], data.poses.xy)
    assert [instance.track.name for instance in instances] == [f"person{who}" for who in data.track_id]
    assert [type(each) is sleap_io.Instance for each in instances] == (~data.by_machine.any(axis=1)).tolist()


def test_slp_tables_are_those_that_sleap_io_would_write(tmp_path):
    sleap_io, h5py = pytest.importorskip("sleap_io"), pytest.importorskip("h5py")
    out = written(data_set(clips=["walk.mp4", "run.mp4"]), "slp", tmp_path)
    sleap_io.save_slp(sleap_io.load_slp(str(out), open_videos=False), str(tmp_path / "again.slp"))
    with h5py.File(out) as ours, h5py.File(tmp_path / "again.slp") as theirs:
        for table in "frames", "instances", "points", "pred_points":
            assert len(ours[table]) and ours[table].dtype == theirs[table].dtype
            for column in theirs[table].dtype.names:
                np.testing.assert_array_equal(ours[table][column], theirs[table][column], f"{column} of {table}")


def test_cvat_shows_each_pose_on_its_frame_and_on_no_other(tmp_path):
    """CVAT's importer keeps only points that are keyframes, and shows each until the next."""
    data = data_set()
    root = ElementTree.parse(written(data, "cvat", tmp_path)).getroot()
    shown = {}
    for track in root.iter("track"):
        by_frame, held = {int(pose.get("frame")): pose for pose in track}, {}
        for frame in range(int(root.findtext("meta/task/size"))):
            held |= {point.get("label"): point for point in by_frame.get(frame, ()) if point.get("keyframe") == "1"}
            for joint, point in held.items():
                x, y = map(float, point.get("points").split(","))
                if point.attrib["outside"] == "0":
                    shown[frame, int(track.get("id")) + 1, joint] = x, y, VISIBLE - int(point.attrib["occluded"])
    assert shown == points(data)
    assert {pose.get("keyframe") for pose in root.iter("skeleton")} == {"1"}
    labels = {label.findtext("name"): label for label in root.iter("label")}
    assert [name for name, label in labels.items() if label.findtext("parent") == "person"] == list(BODY14.joints)
    assert len(ElementTree.fromstring(f"<svg>{labels['person'].findtext('svg')}</svg>")) == 14 + len(BODY14.bones)


def test_cvat_frames_that_are_no_keyframes_are_read_too(tmp_path):
    data = data_set()
    path = written(data, "cvat", tmp_path)
    path.write_text(path.read_text().replace('keyframe="1"', 'keyframe="0"'))
    assert points(read_labels(path)) == points(data)


def test_the_video_has_every_frame_with_its_poses_in_their_sides_colours(tmp_path):
    skeleton = replace(BODY14, joints=("left_wrist", "right_wrist"), bones=())
    data = assemble(skeleton, [frame_picture("walk", 2, (801, 601))], [0], [1], [[100, 50], [700, 300]])
    clip = MemoryClip([np.zeros((601, 801, 3), np.uint8)] * 4, 30000 / 1001)
    with open_clip(written(data, "mp4", tmp_path, video=lambda name: nullcontext(clip))) as video:
        assert (len(video), video.width, video.height, round(video.fps, 2)) == (4, 802, 602, 29.97)
        assert [frame.max() > 60 for frame in video.frames()] == [False, False, True, False]
        np.testing.assert_allclose(video.read(2)[[50, 300], [100, 700]], [(230, 159, 0), (86, 180, 233)], atol=25)
