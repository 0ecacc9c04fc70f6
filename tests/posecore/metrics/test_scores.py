import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from posecore.errors import InputError
from posecore.metrics import REPORT_FILES, hidden_in_turn, pair_sets, pair_tracks, report_file, score
from posecore.metrics.report import OVERLAPS, PCP_TAUS, box_iou
from posecore.poses import OCCLUDED, Poses, PoseSet
from posecore.sample import sample_track
from posecore.skeleton import BODY14, YANG26, Skeleton

FRAMES = 20
TRUTH = sample_track(FRAMES)


def shifted(track, by, part_size=np.nan):
    moved = track.copy()
    moved.xy[:] += by
    moved.part_size[:] = part_size
    return moved


def noisy(pixels, part_size=np.nan):
    return shifted(TRUTH, np.random.default_rng(0).normal(0, pixels, TRUTH.xy.shape), part_size)


def scores_of(truth=TRUTH, **layers):
    return score([pair_tracks("clip", {1: truth}, {name: {1: track} for name, track in layers.items()})])


def as_file(**tracks):
    by_id = {int(name[1:]): track for name, track in tracks.items()}
    return PoseSet.from_tracks(next(iter(by_id.values())).skeleton, by_id, FRAMES, 480, 360)


@given(st.integers(-12, 12), st.integers(-12, 12))
def test_iou_is_that_of_the_boxes_pixels(dx, dy):
    label, guess = np.zeros((2, 40, 40), bool)
    label[15:25, 15:25] = guess[15 + dy : 25 + dy, 15 + dx : 25 + dx] = True
    assert box_iou(np.array([dx, dy]), np.array(10)) == pytest.approx((label & guess).sum() / (label | guess).sum())


def test_the_pcp_curve_is_equation_16():
    guess, at = noisy(12), BODY14.index
    layer = scores_of(guess=guess).layers["guess"]

    def pcp(joint, tau):
        close = 0
        for label, found in zip(TRUTH.xy, guess.xy, strict=True):
            ends = [("left_shoulder", "right_hip"), ("right_shoulder", "left_hip")]
            diagonal = sum(np.linalg.norm(label[at(a)] - label[at(b)]) for a, b in ends) / 2
            close += np.linalg.norm(found[at(joint)] - label[at(joint)]) / (diagonal / 100) <= tau
        return 100 / FRAMES * close

    joints = ["left_elbow", "right_elbow", "left_wrist", "right_wrist"]
    curves = {joint: [pcp(joint, tau) for tau in PCP_TAUS] for joint in joints}
    for joint in joints:
        assert layer.pcp_curve_by_joint[joint] == pytest.approx(curves[joint])
    assert layer.pcp_curve == pytest.approx(np.mean(list(curves.values()), axis=0))
    assert layer.pcp == pytest.approx(layer.pcp_curve[20])
    assert layer.pcp_area == pytest.approx(np.trapezoid(layer.pcp_curve) / 50, abs=0.3)


def test_ap_is_the_share_of_frames_in_which_a_part_overlaps_enough():
    guess = shifted(TRUTH, 1, part_size=20)
    guess.xy[:5, BODY14.index("left_wrist")] += 50
    layer = scores_of(guess=guess).layers["guess"]
    assert layer.ap_by_clip_and_joint["clip"] == dict.fromkeys(BODY14.joints, 1) | {"left_wrist": 0.75}
    assert layer.ap == pytest.approx(13.75 / 14)
    near = 19 * 19 / (2 * 400 - 19 * 19)
    assert layer.by_region["left arm"].mean_iou == pytest.approx(near * 2.75 / 3)
    assert [pose["iou"] for pose in layer.iou_by_frame] == pytest.approx([near * 13 / 14] * 5 + [near] * 15)
    assert len(layer.by_region) == 7


def test_the_ap_area_is_the_area_under_its_curve():
    layer = scores_of(guess=noisy(5)).layers["guess"]
    assert 0.3 < layer.ap_area < 0.9
    assert layer.ap_area == pytest.approx(np.trapezoid(layer.ap_curve, OVERLAPS), abs=0.005)
    assert layer.ap == pytest.approx(layer.ap_curve[25])


def test_a_long_clip_has_no_more_say_in_ap_than_a_short_one():
    good = pair_tracks("long", {1: TRUTH}, {"guess": {1: shifted(TRUTH, 0.5)}})
    bad = pair_tracks("short", {1: TRUTH[:2]}, {"guess": {1: shifted(TRUTH[:2], 300)}})
    layer = score([good, bad]).layers["guess"]
    assert (layer.ap, layer.pck) == pytest.approx((0.5, 100 * 20 / 22))


def test_a_layer_gains_nothing_by_larger_boxes():
    layers = scores_of(tracked=noisy(6, part_size=20), other=noisy(6, part_size=200), boxless=noisy(6)).layers
    assert layers["tracked"].mean_iou == layers["other"].mean_iou == layers["boxless"].mean_iou
    assert layers["tracked"].mean_iou < scores_of(boxless=noisy(6)).layers["boxless"].mean_iou


def test_a_missing_pose_is_a_miss_and_an_occluded_label_is_not_scored():
    truth, guess = TRUTH.copy(), shifted(TRUTH, 1)
    truth.state[:, BODY14.index("left_knee")] = OCCLUDED
    guess[:5] = Poses.empty(BODY14, 5)
    report = scores_of(truth, guess=guess)
    assert (report.labelled_points, report.layers["guess"].pck) == (13 * FRAMES, 75)


def test_joints_are_matched_by_name():
    backwards = noisy(9).as_skeleton(Skeleton("backwards", BODY14.joints[::-1]))
    layers = scores_of(plain=noisy(9), backwards=backwards, parts=noisy(9).as_skeleton(YANG26)).layers
    assert layers["plain"].by_joint == layers["backwards"].by_joint == layers["parts"].by_joint


def test_people_are_matched_once_for_a_clip_so_a_swap_of_identity_is_an_error():
    left, right = TRUTH, shifted(TRUTH, (200, 0))
    truth = as_file(t1=left, t2=right)
    first, second = shifted(right, 1), shifted(left, 1)
    assert score([pair_sets("clip", truth, {"a": as_file(t1=first, t2=second)})]).layers["a"].pck == 100
    first[15:], second[15:] = second[15:].copy(), first[15:].copy()
    assert score([pair_sets("clip", truth, {"a": as_file(t1=first, t2=second)})]).layers["a"].pck == 75


def test_keyframes_that_a_file_hands_back_are_not_scored():
    guess = shifted(TRUTH, 100)
    guess[::10] = TRUTH[::10]
    report = score([pair_sets("clip", as_file(t1=TRUTH), {"filled": as_file(t1=guess)})])
    assert (report.handed_back, report.layers["filled"].pck) == (2 * 14, 0)
    counted = score([pair_sets("clip", as_file(t1=TRUTH), {"filled": as_file(t1=guess)}, count_copies=True)])
    assert counted.layers["filled"].pck == 10


def test_predictions_for_another_picture_size_are_refused():
    guess = as_file(t1=TRUTH)
    guess = replace(guess, images=[replace(image, width=960) for image in guess.images])
    with pytest.raises(InputError, match="960x360, but 480x360"):
        pair_sets("clip", as_file(t1=TRUTH), {"a": guess})


def test_without_labels_there_is_a_message_and_no_number():
    report = scores_of(Poses.empty(BODY14, FRAMES), guess=TRUTH)
    assert report.layers == {}
    assert "no labels" in report.message


@given(st.sets(st.integers(0, 99), max_size=60), st.integers(1, 20))
def test_each_label_is_hidden_once_and_never_all_together(frames, stride):
    labelled = np.isin(np.arange(100), list(frames))
    if folds := hidden_in_turn(labelled, stride):
        assert np.array_equal(np.sum(folds, axis=0), labelled)
        assert all(fold.any() and (labelled & ~fold).any() for fold in folds)
    else:
        assert max(frames, default=0) - min(frames, default=0) < stride


def test_a_hidden_keyframe_keeps_its_neighbours_but_not_the_frames_next_to_it():
    labelled = np.isin(np.arange(40), [0, 9, 10, 11, 20, 30])
    assert [np.flatnonzero(fold).tolist() for fold in hidden_in_turn(labelled, 10)] == [[0, 30], [9, 10, 11], [20]]


def test_every_file_of_a_report_holds_all_layers_with_their_names_as_text():
    names = ["=cmd|' /C calc'!A0", "$\\frac{<b>"]
    report = scores_of(**{names[0]: noisy(3), names[1]: noisy(9)})
    for file in REPORT_FILES:
        content = report_file(report, file)
        if file.endswith(".csv"):
            rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
            assert {row["layer"] for row in rows} == {f"'{names[0]}", names[1]}
        elif file.endswith(".svg"):
            assert ElementTree.fromstring(content).tag.endswith("svg")
            assert b"#0072b2" in content and b"#d55e00" in content
        elif file.endswith(".png"):
            assert content.startswith(b"\x89PNG")
        else:
            assert json.loads(content)["layers"][names[1]]["pck"] == report.layers[names[1]].pck
