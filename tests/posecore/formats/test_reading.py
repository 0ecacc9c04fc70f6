"""Files as people really save them, and files that must be refused."""

import codecs
import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image

from posecore.errors import InputError
from posecore.formats import folders, markup, text
from posecore.formats.coco import read_coco
from posecore.formats.dataset import IMPORTED, PLACED, UNKNOWN, Hints
from posecore.formats.reading import read_labels
from tests.posecore.formats.making import data_set, points, read_text, written

TIDY = "frame,joint,x,y\n"
DLC = "scorer,me,me\nbodyparts,nose,nose\ncoords,x,y\n"
CVAT = '<annotations><image id="0" name="a.jpg"><skeleton label="s">{}</skeleton></image></annotations>'
ANY_TEXT = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines at the end": lambda text: text + "\n\n",
}
TABLES = ANY_TEXT | {
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg"),
    "tabs": lambda text: text.replace(",", "\t"),
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "a title": lambda text: "Poses, January\n\n" + text,
    "capitals": lambda text: (
        text.replace("clip,frame", "Clip,FRAME").replace("bodyparts", "BodyParts").replace(",x", ",X")
    ),
    "spaces": lambda text: text.replace(",", ", "),
    "quotes": lambda text: "".join(
        ",".join(f'"{cell}"' for cell in row.split(",")) + "\n" for row in text.splitlines()
    ),
}
SAVED = [(to, way) for to in ("csv", "dlc", "dlc-predictions") for way in TABLES]
SAVED += [(to, way) for to in ("coco", "cvat", "yolo") for way in ANY_TEXT]


@pytest.mark.parametrize(("to", "way"), SAVED)
def test_text_as_people_save_it_reads_like_clean_text(tmp_path, to, way):
    out = written(data_set(), to, tmp_path)
    clean = points(read_labels(out))
    for file in [out] if out.is_file() else out.rglob("*.*"):
        file.write_bytes(TABLES[way](file.read_text()).encode())
    assert points(read_labels(out)) == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a label file"),
        ("Dear all,\nhere it is", "not a label file"),
        ("{}", "no poses"),
        ("[]", "no poses"),
        ('{"images": [], "annotations": [], "categories": [{"keypoints": ["a"]}]}', "no poses"),
        ('{"version": 1.3, "people": []}', "no poses"),
        ('[{"data": {}, "annotations": [{"result": []}]}]', "no poses"),
        ('[{"data": {}, "annotations": [{"result": [{"type": "keypointlabels"}]}]}]', "task 1 has no 'original_width'"),
        ('{"people": [{"pose_keypoints_2d": [1, 2]}]}', "not laid out"),
        ('{"images": [', "not valid JSON at line 1"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep JSON"),
        (TIDY, "no poses"),
        (DLC + "a.png,,\n", "no poses"),
        (DLC + 'a.png,1,2\n"b.png,3,4\nc.png,5,6\n', "quote that is not closed"),
        (TIDY + "0,nose,1,five\n", "row 2 has 'five'"),
        (TIDY + "0,nose,1,5,2,5\n", "row 2 has more cells"),
        (TIDY + "0,nose,1,\n", "only one of x and y"),
        (TIDY + "0,nose,1,inf\n", "infinite"),
        (TIDY + "1.5,nose,1,2\n", "in place of a frame number"),
        (TIDY + "0,nose,1,2\n0,Nose,3,4\n", "rows 2 and 3"),
        ("frame;joint;x;y\n0;nose;1.234,5;2\n", "thousands separator"),
        (codecs.BOM_UTF16_LE + TIDY.encode("utf-16-le"), "UTF-8"),
        ((TIDY + "0,n\xe9z,1,2\n").encode("cp1252"), "UTF-8"),
        ("<annotations>", "not valid XML"),
        ("<html></html>", "not a CVAT file"),
        (CVAT.format(""), "no skeletons"),
        (CVAT.format('<points label="a" points="1;2"/>'), "points='1;2' in place of two numbers"),
        (CVAT.format('<points label="a" points="1,2,3"/><points label="b" points="4"/>'), "points='1,2,3'"),
        (CVAT.format('<points label="a" points="1,2"/><points label="b" points=""/>'), "points=''"),
        (CVAT.format('\n<points label="a" points="1,2" outside="yes"/>'), "line 2 has .* unknown value, 'yes'"),
        ('<!DOCTYPE a [<!ENTITY x "yy"><!ENTITY z "&x;&x;">]><annotations>&z;</annotations>', "DOCTYPE"),
        pytest.param("<annotations>" + "<a>" * 100_000, "nested over 50", id="deep XML"),
        (b"PK\x03\x04 cut off", "truncated or damaged"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as refused:
        read_text(tmp_path, content)
    assert str(refused.value).startswith(f"{tmp_path / 'labels'}: ")
    assert str(refused.value).count(str(tmp_path)) == 1
    assert "\n" not in str(refused.value)


@pytest.mark.parametrize("to", ["coco", "cvat", "csv", "dlc"])
def test_an_oversized_file_is_refused(tmp_path, monkeypatch, to):
    out = written(data_set(), to, tmp_path)
    monkeypatch.setattr(text, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        read_labels(out)


def test_a_huge_xml_tag_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(markup, "MAX_TAG_BYTES", 2**20)
    assert len(read_text(tmp_path, CVAT.format(" " * 2**22 + '<points label="a" points="1,2"/>')).poses) == 1
    with pytest.raises(InputError, match="a tag of over 1 MiB"):
        read_text(tmp_path, CVAT.format(f'<points label="{"a" * 2**22}" points="1,2"/>'))


def test_a_cvat_point_without_a_source_has_that_of_its_skeleton(tmp_path):
    joints = '<points label="a" points="1,2"/><points label="b" points=" 3, 4e1" source="auto"/>'
    data = read_text(tmp_path, CVAT.replace('label="s"', 'label="s" source="manual"').format(joints))
    assert (data.source.tolist(), data.poses.xy.tolist()) == ([[PLACED, IMPORTED]], [[[1, 2], [3, 40]]])


@pytest.mark.parametrize("to", ["coco", "cvat", "cvat-images", "csv", "dlc", "yolo"])
@pytest.mark.parametrize("bundle", [False, True])
def test_a_large_file_reports_its_progress(tmp_path, to, bundle):
    data, shares = data_set(frames=range(300 if to == "yolo" else 2100), people=[1]), []
    found = read_labels(written(data, to, tmp_path, bundle), progress=lambda done, total: shares.append(done / total))
    assert len(found.poses) == len(data.poses)
    assert len(set(shares)) > 1 and shares == sorted(shares) and 0.5 < shares[-1] <= 1


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, inside in files.items():
            archive.writestr(name, inside)
    return content.getvalue()


def test_a_zip_is_read_in_place_whatever_its_names(tmp_path):
    pose = TIDY + "0,nose,1,2\n"
    (tmp_path / "in").mkdir()
    files = {"../out.csv": pose, f"{tmp_path}/absolute.csv": pose, "__MACOSX/._a.csv": "junk", "inner.zip": zipped({})}
    assert len(read_text(tmp_path / "in", zipped(files)).poses) == 1
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["in", "labels"]


def test_a_zip_that_unpacks_too_large_or_too_deep_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_BYTES", 2**20)
    with pytest.raises(InputError, match="unpack to over the limit"):
        read_text(tmp_path, zipped({"a.csv": " " * 2**21}))
    with pytest.raises(InputError, match="20 deep"):
        read_text(tmp_path, zipped({"a/" * 30 + "a.csv": TIDY}))


def test_a_folder_whose_files_differ_in_joints_or_that_has_none_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    with pytest.raises(InputError, match="no label file"):
        read_labels(tmp_path)
    for joint in "ab":
        (tmp_path / f"{joint}.csv").write_text(TIDY + f"0,{joint},1,2\n")
    with pytest.raises(InputError, match=r"a\.csv and b\.csv have different joints"):
        read_labels(tmp_path)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"xy": np.zeros((1, 1, 2))}, "needs the arrays"),
        ({"xy": np.zeros((1, 2, 2)), "joints": ["a"]}, r"shape \(1, 1, 2\)"),
        ({"xy": np.zeros((1, 1, 2)), "joints": np.array(["a"], object)}, "allow_pickle"),
        ({"xy": np.zeros((1, 1, 2)), "joints": ["a"], "state": [[7]]}, "from 0 to 2"),
    ],
)
def test_bad_arrays_are_refused_and_never_unpickled(tmp_path, arrays, cause):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_labels(tmp_path / "a.npz")


def test_two_arrays_are_enough(tmp_path):
    np.savez(tmp_path / "a.npz", xy=[[[np.nan, np.nan]], [[3, 4]]], joints=["nose"])
    assert points(read_labels(tmp_path / "a.npz")) == {(1, 0, "nose"): (3, 4, 2)}


def test_an_hdf5_file_that_is_not_sleaps_or_claims_too_much_is_refused(tmp_path):
    pytest.importorskip("sleap_io")
    h5py = pytest.importorskip("h5py")
    for cause, name, rows in (
        ("DeepLabCut", "df_with_missing", 1),
        ("over the limit", "instances", 2**40),
        ("SLEAP file", "instances", 1),
    ):
        with h5py.File(tmp_path / "a.slp", "w") as file:
            file.create_dataset(name, (rows,), float, chunks=(1,))
        with pytest.raises(InputError, match=cause):
            read_labels(tmp_path / "a.slp")


def yolo(folder, line, config="kpt_shape: [2, 3]", **hints):
    if config:
        (folder / "data.yaml").write_text(config)
    return read_text(folder, f"0 0.5 0.5 0.2 0.2 {line}\n", "a.txt", Hints(**{"size": (100, 200)} | hints))


def test_a_yolo_line_is_read_as_its_shape_says(tmp_path):
    assert yolo(tmp_path, "0.1 0.2 1 0.4 0.5 2").poses.state.tolist() == [[1, 2]]
    two = yolo(tmp_path, "0.1 0.2 1 0.4 0 0", "kpt_shape: [3, 2]")
    np.testing.assert_array_equal(two.poses.xy, [[[10, 40], [100, 80], [np.nan, np.nan]]])
    tracked = yolo(tmp_path, "0.1 0.2 0.9 0.4 0.5 0.3 0.88 7", joints="nose,tail")
    assert (tracked.poses.score.tolist(), tracked.track_id[0], tracked.source[0, 0]) == ([[0.9, 0.3]], 7, IMPORTED)
    assert tracked.skeleton.joints == ("nose", "tail")


@pytest.mark.parametrize(
    ("line", "more", "cause"),
    [
        ("0.1 0.2 2 0.4 0.5 2", {"size": None}, "how large"),
        ("0.1 0.2 2 0.4 0.5 2", {"config": ""}, "which joints"),
        ("0.1 0.2 2", {}, "need 11"),
        ("0,1 0,2 2 0,4 0,5 2", {}, "'0,1' in place of a number"),
        ("10 20 2 40 50 2", {}, "in pixels"),
        ("0.1 0.2 2 0.4 0.5 2\n0 0.5 0.5 0.2 0.2", {}, "a line has 5 values"),
        ("0.1 0.2 2 0.4 0.5 2", {"config": "kpt_shape: [2, 3"}, "not valid YAML"),
        ("0.1 0.2 2 0.4 0.5 2", {"config": "kpt_shape: two"}, "not laid out"),
        pytest.param("0.1 0.2 2", {"config": "kpt_shape:\n" + "- " * 5000}, "nested too deeply", id="deep YAML"),
    ],
)
def test_an_unclear_yolo_set_is_not_guessed_at(tmp_path, line, more, cause):
    with pytest.raises(InputError, match=cause):
        yolo(tmp_path, line, **more)


def test_a_yolo_pictures_size_is_its_upright_one(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.JPG", exif=exif)
    assert yolo(tmp_path, "0.5 0.5 2 1 1 2").poses.xy.tolist() == [[[10, 20], [20, 40]]]


def test_deeplabcut_predictions_are_a_models_and_name_their_video(tmp_path):
    table = "scorer,m,m,m\nbodyparts,nose,nose,nose\ncoords,x,y,likelihood\n0,1,2,0.25\n1,-1,-1,-1\n"
    data = read_text(tmp_path, table, "walkDLC_resnet50_shuffle1.csv")
    assert (data.images[0].clip, data.poses.score.tolist(), data.source.tolist()) == ("walk", [[0.25]], [[IMPORTED]])


def test_a_results_list_needs_its_joints_named(tmp_path):
    results = json.dumps([{"image_id": "3.jpg", "keypoints": [1, 2, 0.5] * 17, "score": 2}])
    assert read_text(tmp_path, results).skeleton.joints[0] == "point_1"
    data = read_text(tmp_path, results, hints=Hints(joints="coco17"))
    assert (data.images[0].file_name, data.poses.score[0, 0], data.skeleton.name) == ("3.jpg", 0.5, "coco17")


def test_a_source_or_a_time_that_is_not_understood_spoils_no_other(tmp_path):
    raw = json.loads(written(data_set(machine=False), "coco", tmp_path).read_bytes())
    raw["annotations"][0]["keypoint_sources"][0] = "guessed"
    raw["images"][0]["time"], raw["images"][1]["time"] = np.nan, 2
    data = read_text(tmp_path, json.dumps(raw))
    assert data.source[0, :2].tolist() == [UNKNOWN, PLACED]
    assert [image.time for image in data.images[:2]] == [None, 2]


def test_labelme_says_which_shapes_it_skipped(tmp_path):
    shapes = [{"shape_type": kind, "label": "nose", "points": [[1, 2]]} for kind in ("point", "circle")]
    data = read_text(tmp_path, json.dumps({"shapes": shapes, "imagePath": "a.jpg", "imageWidth": 9, "imageHeight": 9}))
    assert (data.poses.xy.tolist(), data.notes) == ([[[1, 2]]], ("Shapes that are no points were skipped: 1.",))


def mark(name, x, **more):
    value = {"x": x, "y": 50, "keypointlabels": ["nose"]}
    return {"id": name, "type": "keypointlabels", "original_width": 200, "original_height": 100, "value": value} | more


def test_label_studio_people_go_by_parent_or_relation(tmp_path):
    boxes = [{"id": name, "type": "rectanglelabels"} for name in "AB"]
    relation = {"type": "relation", "from_id": "B", "to_id": "b"}
    done = [{"result": [*boxes, mark("a", 10, parentID="A"), mark("b", 20, image_rotation="0"), relation]}]
    tasks = [
        {"data": {"image": "/data/local-files/?d=x/a%20b.jpg"}, "annotations": [*done, {"was_cancelled": True}]},
        {"data": {"img": "2.jpg"}, "annotations": [], "predictions": [{"result": [mark("a", 30, score=0.5)]}]},
    ]
    data = read_text(tmp_path, json.dumps(tasks))
    assert [image.file_name for image in data.images] == ["a b.jpg", "2.jpg"]
    assert data.poses.xy[:, 0].tolist() == [[20, 50], [40, 50], [60, 50]]
    assert data.source[:, 0].tolist() == [PLACED, PLACED, IMPORTED]
    with pytest.raises(InputError, match="'nose' twice"):
        read_text(tmp_path, json.dumps([{"data": {}, "annotations": [{"result": [mark("a", 1), mark("b", 2)]}]}]))


def test_another_format_in_place_of_a_pose_file_is_sent_to_convert(tmp_path):
    with pytest.raises(InputError, match=r"not valid JSON.*`posemend convert`"):
        read_coco(written(data_set(), "cvat", tmp_path))
