import json

import cv2
import numpy as np
import pytest

from posecore.detect import detect_people, load_detector
from posecore.detect.part_model import SHIPPED
from posecore.errors import InputError
from posecore.features.hog import hog
from posecore.sample.drawing import room
from posecore.video import open_clip, read_image
from tests.posecore.scenes import detector, moved, pck, pictures, sample


def test_the_authors_model_finds_what_their_code_finds(shared):
    authors, agreeing = load_detector("yang", shared / "models" / "PARSE_model.mat"), 0
    for wanted in json.loads((shared / "reference" / "parse_top_detections.json").read_text())["detections"]:
        (found,) = authors.search(read_image(shared / "reference" / wanted["image"]), 1)
        centres = np.reshape(wanted["boxes"], (-1, 2, 2)).mean(axis=1) - 1
        agreeing += abs(found.score - wanted["score"]) <= 0.02 and np.abs(found.xy - centres).max() < 1
    assert agreeing >= 18


def test_the_authors_upper_body_model_has_no_legs(shared):
    buffy = load_detector("yang", shared / "models" / "BUFFY_model.mat")
    pose = detect_people(buffy, pictures()[0][:200, :300]).as_skeleton(buffy.joints)
    assert pose.state.all() and "left_wrist" in pose.skeleton.joints and "left_knee" not in pose.skeleton.joints


def test_a_person_is_found_with_their_own_sides():
    pose = detect_people(detector(), pictures()[0])
    assert pck(pose, sample(30)[1][[0]]) > 0.85
    assert ((pose.score > 0) & (pose.score < 1)).all() and pose.part_size[0] > 10


@pytest.mark.parametrize("scale", [1.2, 0.5])
def test_a_large_picture_is_searched_down_to_its_person(scale):
    picture = cv2.resize(pictures()[0], None, None, scale, scale, cv2.INTER_AREA)
    picture = cv2.copyMakeBorder(picture, 0, 500 - len(picture), 0, 0, cv2.BORDER_REPLICATE)
    assert pck(detect_people(detector(), picture), moved(sample(30)[1][[0]], scale)) > 0.75


def test_the_quick_responses_are_nearly_the_exact_ones():
    features = hog(pictures()[0], 8, padding=2)
    exact, quick = (detector().responses(features, exact) for exact in (True, False))
    assert 0 < (quick - exact).std() < 0.2 * exact.std()


def test_a_large_and_a_small_person_are_both_found_in_a_large_picture():
    large, small = (cv2.resize(pictures()[0], None, None, scale, scale, cv2.INTER_AREA) for scale in (1.5, 0.6))
    small = cv2.copyMakeBorder(small, 0, len(large) - len(small), 0, 0, cv2.BORDER_REPLICATE)
    found, truth = detect_people(detector(), np.hstack([large, small]), None), sample(30)[1][[0]]
    found = found[np.argsort(found.xy[:, 0, 0])]
    assert len(found) == 2
    assert pck(found[[0]], moved(truth, 1.5)) > 0.75 and pck(found[[1]], moved(truth, 0.6, (large.shape[1], 0))) > 0.75


def test_everyone_is_found_once_and_nobody_in_an_empty_room():
    half = cv2.resize(pictures()[0], None, None, 0.6, 0.6, cv2.INTER_AREA)
    found = detect_people(detector(), np.hstack([half, half]), None)
    found = found[np.argsort(found.xy[:, 0, 0])]
    assert len(found) == 2
    assert all(pck(found[[n]], moved(sample(30)[1][[0]], 0.6, (288 * n, 0))) > 0.75 for n in (0, 1))
    assert len(detect_people(detector(), room()[::2, ::2], None)) == 0


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 7)])
def test_a_sliver_of_a_picture_has_nobody(shape):
    assert len(detect_people(detector(), np.zeros((*shape, 3), np.uint8), None)) == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.npz", b""), ("a.npz", b"text"), ("a.mat", b""), ("a.mat", b"x" * 300), ("a.npz", SHIPPED.read_bytes()[:9000])],
    ids=["empty npz", "text", "empty mat", "not a mat", "truncated"],
)
def test_a_file_that_is_no_model_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: not a part model"):
        load_detector("yang", tmp_path / name)


@pytest.mark.parametrize(
    ("key", "spoil", "cause"),
    [
        ("parents", lambda parents: parents + 30, "do not form a tree"),
        ("anchors", lambda anchors: anchors[:5], "do not fit"),
        ("springs", lambda springs: -springs, "do not pull"),
        ("format", lambda number: number + 1, "newer Posemend"),
    ],
)
def test_a_model_whose_arrays_are_wrong_never_reaches_the_kernels(tmp_path, key, spoil, cause):
    arrays = dict(np.load(SHIPPED))
    np.savez(tmp_path / "a.npz", **arrays | {key: spoil(arrays[key])})
    with pytest.raises(InputError, match=cause):
        load_detector("yang", tmp_path / "a.npz")


def test_a_striped_floor_is_nobody(shared):
    with open_clip(shared / "footage" / "intel_one-by-one-person-detection.mp4") as clip:
        assert [len(detect_people(detector(), clip.read(frame), None)) for frame in (0, 300)] == [0, 1]
