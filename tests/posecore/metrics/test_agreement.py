import numpy as np
import pytest
from pycocotools.cocoeval import COCOeval

from posecore.metrics.agreement import agreement
from posecore.poses import ABSENT, VISIBLE, Track
from posecore.skeleton import COCO17


def track(seed, shift=0.0):
    made = Track.empty(COCO17, 3)
    made.xy[:], made.state[:] = np.random.default_rng(seed).uniform(0, 100, made.xy.shape) + shift, VISIBLE
    return made


def without(made, *place):
    made.xy[place], made.state[place] = np.nan, ABSENT
    return made


def test_it_is_cocos_oks_at_the_mean_area_whichever_comes_first():
    a, b = track(0), track(0, np.random.default_rng(1).normal(0, 6, (3, 17, 2)))
    area = np.mean([np.ptp(one.xy[0], axis=0).prod() for one in (a, b)])
    ours, theirs = ({"keypoints": np.c_[one.xy[0], one.state[0]].ravel(), "score": 1} for one in (a, b))
    judge = COCOeval(iouType="keypoints")
    judge._gts[1, 1], judge._dts[1, 1] = [ours | {"area": area, "bbox": [0, 0, 1, 1]}], [theirs]
    assert agreement([a], [b]).oks[0] == pytest.approx(judge.computeOks(1, 1)[0, 0], abs=1e-5)
    assert agreement([b], [a]).oks == pytest.approx(agreement([a], [b]).oks)


def test_people_are_paired_by_place_and_the_rest_counted():
    found = agreement([track(0), track(1, 300)], [without(track(1, 300), 2), without(track(0), slice(1, 3))])
    assert found.frame.tolist() == [0, 0, 1] and found.people.tolist() == [[0, 1], [1, 0], [1, 0]]
    assert found.oks.tolist() == [1, 1, 1] and found.unpaired == 1


def test_a_joint_that_only_one_has_disagrees_and_one_that_neither_has_is_left_out():
    found = agreement([without(track(0), 0, slice(0, 2))], [without(track(0), 0, 0)])
    assert found.oks[0] == pytest.approx(15 / 16)
