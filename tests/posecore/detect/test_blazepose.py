import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from posecore.detect import Sighting, detect_people
from posecore.detect.consensus import consensus
from posecore.formats.coco import read_coco
from posecore.skeleton import BODY14, PRESETS
from posecore.video import open_clip, read_image
from tests.posecore.scenes import moved, pck, pictures, sample


@pytest.fixture(scope="module")
def athletes(shared):
    """Twelve pictures that nothing was fitted on, each with its labels."""
    labels = read_coco(shared / "stills/lsp_test.json")
    files = [Path(labels.images[index].file_name).name for index in labels.image_index[:12]]
    return [(read_image(shared / "stills/lsp_test" / file), labels.poses[[row]]) for row, file in enumerate(files)]


def test_it_finds_athletes_with_their_own_sides_and_derives_head_and_neck(network, athletes):
    found = [(detect_people(network, image), truth) for image, truth in athletes]
    assert np.mean([pck(pose, truth) for pose, truth in found]) > 0.8
    head = replace(BODY14, joints=("neck", "head_top"), bones=())
    for pose, truth in found[:4]:
        miss = np.linalg.norm(pose.as_skeleton(head).xy - truth.as_skeleton(head).xy, axis=2)
        assert miss.max() < 0.6 * pose.part_size[0]
    assert all(found[0][0].as_skeleton(skeleton).state.all() for skeleton in PRESETS.values())


def test_a_crop_maps_back_to_the_picture_however_it_is_turned_or_mirrored(network):
    from posecore.detect.blazepose.aiming import LIMBS, crop_around

    image = pictures()[0]
    (found,) = network.search(image, 1)
    crop = crop_around(found.xy)
    plain = network.sight(image, crop)
    turned = replace(crop, centre=np.array([len(image) - 1 - crop.centre[1], crop.centre[0]])).varied(turn=math.pi / 2)
    x, y = network.sight(np.ascontiguousarray(np.rot90(image, -1)), turned).xy.T
    assert np.abs(np.c_[y, len(image) - 1 - x] - plain.xy).max() < 1
    mirrored = network.sight(image, crop.varied(mirror=True))
    assert np.median(np.linalg.norm(mirrored.xy - plain.xy, axis=1)[LIMBS]) < 0.2 * found.part_size


def test_it_finds_someone_upside_down_and_in_the_dark(network, athletes):
    image, truth = athletes[1]
    upside_down = detect_people(network, np.ascontiguousarray(image[::-1, ::-1]))
    assert pck(upside_down, moved(truth, -1, image.shape[1::-1])) > 0.7
    assert pck(detect_people(network, image // 8), truth) > 0.7


@pytest.mark.parametrize("cut_at", ["left_knee", "left_hip"])
def test_ankles_below_the_picture_are_absent(network, shared, cut_at):
    with open_clip(shared / "footage/sleap_dance.mp4") as clip:
        image = clip.read(20)
    whole = detect_people(network, image).as_skeleton(BODY14)
    pose = detect_people(network, image[: int(whole.xy[0, BODY14.index(cut_at), 1])]).as_skeleton(BODY14)
    ankles, shoulders = (
        [BODY14.index(f"{side}_{kind}") for side in ("left", "right")] for kind in ("ankle", "shoulder")
    )
    assert whole.state[0, ankles].all() and not pose.state[0, ankles].any()
    assert np.abs(pose.xy - whole.xy)[0, shoulders].max() < 0.4 * whole.part_size[0]


def test_asked_for_everyone_it_gives_each_person_once_and_nobody_in_scenery(network, shared):
    found = detect_people(network, np.hstack([pictures()[0], pictures()[20]]), None)
    assert sorted(found.xy[:, :, 0].mean(axis=1) // 480) == [0, 1]
    for file in sorted((shared / "stills/negatives").iterdir())[:3]:
        assert not len(detect_people(network, read_image(file), None))


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (40, 2)])
def test_any_picture_gets_a_finite_answer(network, shape):
    image = np.zeros((*shape, 3), np.uint8)
    for found in network.search(image, 1), network.scan(image, np.array([0.0, 0, *shape[::-1]]), [6.0], 1):
        assert np.isfinite(found[0].xy).all() and found[0].score < network.threshold


def test_threads_get_what_one_alone_gets(network):
    image = pictures()[0]
    (found,) = network.search(image, 1)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda turn: network.glance(image, found, turn).xy, range(8)))
    assert np.array_equal(together, [network.glance(image, found, turn).xy for turn in range(8)])


def test_a_consensus_outvotes_a_stray_joint_and_a_look_with_the_sides_swapped():
    xy = sample(30)[1].xy[0]
    right, stray = Sighting(xy, np.full(14, 0.8), 1, 30), xy.copy()
    stray[6] += 90
    looks = [replace(right, xy=stray), right, right, right.reordered(BODY14.mirror_order)]
    agreed = consensus(BODY14, looks)
    assert np.abs(agreed.xy - xy).max() < 0.1 and agreed.chances[6] < agreed.chances[7]


def test_the_fit_finds_a_labellers_habit_despite_gross_errors(blazepose_weights):
    from posecore.detect.blazepose.networks import LANDMARKS
    from posecore.detect.blazepose.readout import plain_blend
    from posecore.train.blazepose import fit_blend

    random = np.random.default_rng(0)
    landmarks, habit = random.normal(size=(300, len(LANDMARKS), 2)), plain_blend()
    habit[[2, 3]] = 0.92 * habit[[2, 3]] + 0.08 * habit[[8, 9]]
    joints = habit @ landmarks
    joints[:30] += random.normal(0, 3, joints[:30].shape)
    assert np.abs(fit_blend(landmarks, joints) - habit).max() < 0.01
