"""Other tools' own files, against the counts that plain parsers find in them."""

import numpy as np
import pytest

from posecore.errors import InputError
from posecore.formats.dataset import Hints
from posecore.formats.reading import read_labels
from posecore.formats.unnamed import which_joints
from posecore.poses import OCCLUDED
from tests.posecore.formats.making import written

DLC = "dlc/sleap/labeled-data/video"
# images, poses, joints, points, occluded points
COUNTS = {
    "coco/mmpose_test_coco.json": (4, 14, 17, 181, 17),
    "coco/mmpose_jhmdb_sub1.json": (3, 3, 15, 45, 0),
    "coco/mmpose_crowdpose.json": (2, 5, 14, 47, 17),
    "coco/xanylabeling_coco_keypoints.json": (3, 6, 17, 70, 0),
    "coco/datumaro_person_keypoints_val.json": (1, 2, 3, 6, 0),
    "posetrack/003418_mpii_test.json": (1, 1, 17, 11, 0),
    "posetrack/009473_mpii_test.json": (1, 2, 17, 29, 0),
    "posetrack/012834_mpii_test.json": (1, 11, 17, 142, 0),
    "posetrack/test_posetrack18_val.json": (3, 14, 17, 182, 0),
    "cvat/docs_images_skeleton.xml": (1, 1, 3, 3, 0),
    "cvat/docs_video_skeleton.xml": (3, 3, 3, 9, 0),
    "yolo-pose/datumaro_yolov8_pose": (1, 1, 3, 3, 0),
    "yolo-pose/datumaro_yolov8_pose_two_values_per_point/data.yaml": (1, 1, 3, 3, 0),
    "yolo-pose/xanylabeling": (1, 1, 17, 16, 0),
    "yolo-pose/xanylabeling/human-pose.json": (1, 1, 16, 16, 0),
    **dict.fromkeys([f"{DLC}/dlc_testdata.csv", f"{DLC}/dlc_testdata_v2.csv"], (4, 3, 3, 8, 0)),
    **dict.fromkeys([f"{DLC}/madlc_testdata.csv", f"{DLC}/madlc_testdata_v2.csv"], (4, 5, 3, 13, 0)),
    **dict.fromkeys([f"{DLC}/maudlc_testdata.csv", f"{DLC}/maudlc_testdata_v2.csv"], (4, 7, 5, 17, 0)),
    **dict.fromkeys([f"{DLC}/CollectedData_LM.csv", "dlc/sleap/madlc_230_config.yaml"], (4, 7, 5, 17, 0)),
    "dlc/reaching/CollectedData_Mackenzie.csv": (55, 55, 5, 233, 0),
    "dlc/openfield": (116, 116, 4, 464, 0),
    "sleap/dance.mp4.labels.slp": (450, 453, 17, 7564 + 48, 0),
    "sleap/clip.2node.slp": (1500, 3000, 2, 6000, 0),
    "sleap/clip.predictions.slp": (1500, 2948, 2, 5754, 0),
    "sleap/minimal_instance.slp": (1, 2, 2, 4, 0),
    "openpose/pose2sim_cam1": (10, 20, 25, 470, 0),
    "openpose/pose2sim_multi": (10, 28, 25, 630, 0),
    "label-studio/data_keypoints.json": (1, 1, 17, 3, 0),
}


@pytest.fixture
def read(shared):
    def read(name, **hints):
        if name.endswith(".slp"):
            pytest.importorskip("sleap_io")
        return read_labels(shared / "formats" / name, Hints(**hints))

    return read


def counts(data):
    state = data.poses.state
    return len(data.images), len(data.poses), len(data.skeleton), (state > 0).sum(), (state == OCCLUDED).sum()


@pytest.mark.parametrize("name", COUNTS)
def test_each_gives_its_counts_and_keeps_them_as_coco(read, tmp_path, name):
    data = read(name, joints="BODY_25B" if name.startswith("openpose") else None)
    assert counts(data) == counts(read_labels(written(data, "coco", tmp_path))) == COUNTS[name]


@pytest.mark.parametrize("to", ["yolo", "cvat", "dlc", "csv", "npz"])
@pytest.mark.parametrize(
    "name", ["coco/mmpose_test_coco.json", "coco/mmpose_jhmdb_sub1.json", f"{DLC}/maudlc_testdata.csv"]
)
def test_no_point_is_lost_in_another_format(read, tmp_path, name, to):
    data = read(name, size=(100, 100))
    back = read_labels(written(data, to, tmp_path))
    size = np.array([(image.width, image.height) for image in data.images])[data.image_index, None]
    off_the_picture = (data.poses.xy > size).any(axis=2).sum() if to == "yolo" else 0
    assert counts(back)[3] == COUNTS[name][3] - off_the_picture


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("yolo-pose/datumaro_yolov8_pose/labels/train/1.txt", (1.5, 2)),
        ("yolo-pose/datumaro_yolov8_pose_two_values_per_point", (1.5, 2)),
        ("yolo-pose/xanylabeling/human-pose.txt", (263, 299)),
        ("label-studio", (139.2, 68.4)),
        (f"{DLC}/dlc_testdata.csv", (0, 1)),
    ],
)
def test_the_first_point_is_in_pixels(read, name, place):
    np.testing.assert_allclose(read(name).poses.xy[0, 0], place, atol=0.05)


def test_cvat_poses_that_are_outside_are_not_read(read):
    assert [image.frame_id for image in read("cvat/docs_video_skeleton.xml").images] == [0, 6, 13]
    with pytest.raises(InputError, match="no skeletons"):
        read("cvat/datumaro_video_no_skeleton.xml")


def test_openpose_joints_are_asked_for_and_never_guessed(read):
    data = read("openpose/pose2sim_cam1")
    assert (counts(data), data.skeleton.joints[-1]) == (COUNTS["openpose/pose2sim_cam1"], "point_25")
    assert which_joints(data.name, data.skeleton).choices == ["body25", "body25b"]


def test_openpose_people_are_followed_by_place_and_not_by_their_order(read):
    data = read("openpose/pose2sim_multi", joints="body25b")
    necks = data.poses.xy[:, data.skeleton.index("neck"), 0]
    assert all(
        np.nanmax(necks[data.track_id == who]) - np.nanmin(necks[data.track_id == who]) < 60 for who in (1, 2, 3)
    )


def test_a_prediction_that_a_person_replaced_can_be_left_out(read):
    data = read("sleap/dance.mp4.labels.slp", skip_replaced=True)
    assert (len(data.poses), (~data.by_machine.any(axis=1)).sum()) == (450, 3)
