import numpy as np
import pytest
from click.testing import CliRunner

from posecore.detect import detect_people, load_detector
from posecore.detect.modec.body import PARTS
from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from posecore.sample import write_sample
from posecore.skeleton import Skeleton
from posecore.track.tcdbn.dynamics import load_dynamics
from posecore.train.tcdbn import fit_softmax
from tests.posecore.scenes import keys_on, pictures
from tests.posecore.upper_bodies import arm_pck
from webapp.cli import main

FRAMES = 24


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


def write_labels(path, track):
    write_coco(PoseSet.from_tracks(track.skeleton, {1: track}, len(track), 480, 360), path)
    return path


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    video = tmp_path_factory.mktemp("walk") / "walk.mp4"
    track = write_sample(video, FRAMES)
    return write_labels(video.with_suffix(".json"), track), track


def test_modec_learns_the_drawn_person(walk, tmp_path):
    result = train("modec", walk[0], "--modes", 3, "--steps", 30, "-o", tmp_path / "a.npz")
    assert result.exit_code == 0, result.output
    learnt = load_detector("modec", tmp_path / "a.npz")
    assert len(learnt.mode_poses) == 3
    assert arm_pck(detect_people(learnt, pictures()[0], torsos=[np.array([143.0, 118, 44, 66])])) > 0.8


def test_a_finder_learns_the_upper_half(walk, tmp_path):
    result = train("yang", "--upper-body", walk[0], "--steps", 20, "-o", tmp_path / "a.npz")
    assert result.exit_code == 0, result.output
    assert load_detector("yang", tmp_path / "a.npz").skeleton == PARTS


def test_dynamics_learn_that_arms_move_little(walk, tmp_path):
    result = train("tcdbn", walk[0].parent, "-o", tmp_path / "a.npz")
    assert result.exit_code == 0, result.output
    dynamics = load_dynamics(tmp_path / "a.npz")
    assert dynamics.votes.sum(axis=(1, 2))[:2].tolist() == [2 * (FRAMES - 1), 2 * (FRAMES - 2)]
    assert dynamics.softmax[0, 0] < 0


def test_transitions_come_from_the_motion_file(walk, tmp_path):
    poses = np.dstack([walk[1].xy, walk[1].state])
    np.savez(tmp_path / "m.npz", poses=np.r_[poses, poses], lengths=[FRAMES] * 2, joints=walk[1].skeleton.joints)
    assert train("tcdbn", walk[0], "--motion", tmp_path / "m.npz", "-o", tmp_path / "a.npz").exit_code == 0
    assert load_dynamics(tmp_path / "a.npz").votes[0].sum() == 4 * (FRAMES - 1)


def test_a_project_teaches_by_its_reviewed_frames(project, sample, truth, tmp_path):
    sample.label_from(truth, range(10))
    assert "and there are 9" in train("tcdbn", project.folder, "-o", tmp_path / "a.npz").output
    sample.label_from(truth, range(10, 21))
    assert train("tcdbn", project.folder, "-o", tmp_path / "a.npz").exit_code == 0
    assert load_dynamics(tmp_path / "a.npz").votes[0].sum() == 2 * 20


def test_the_softmax_recovers_its_weights():
    random, weights = np.random.default_rng(0), np.array([-2, 0.5, -1])
    clues = random.standard_normal((3000, 6, 3))
    wanted = (clues @ weights + random.gumbel(size=(3000, 6))).argmax(axis=1)
    assert np.allclose(fit_softmax(clues, wanted), weights, atol=0.15)


def test_unusable_material_is_explained_and_nothing_is_written(walk, tmp_path):
    labels, track = walk
    for name in "sparse", "armless":
        (tmp_path / f"{name}.mp4").write_bytes(labels.with_suffix(".mp4").read_bytes())
    sparse = write_labels(tmp_path / "sparse.json", keys_on(track, [0, 10, 20]))
    armless = write_labels(tmp_path / "armless.json", track.as_skeleton(Skeleton("legs", ("left_knee", "left_ankle"))))
    for arguments, cause in [
        (["modec", sparse], "32 modes need 32 poses"),
        (["modec", armless], "no pose with a head and both arms"),
        (["yang", "--upper-body", armless], "a head, both arms and both hips"),
        (["tcdbn", sparse], "neighbouring frames"),
        (["tcdbn", armless], "neighbouring frames"),
        (["tcdbn", write_labels(tmp_path / "alone.json", track)], "no video"),
        (["tcdbn", labels, "--motion", labels], "not an .npz of poses"),
    ]:
        result = train(*arguments, "-o", tmp_path / "a.npz")
        assert result.exit_code == 1 and cause in result.output, (arguments, result.output, result.exception)
    assert not (tmp_path / "a.npz").exists()
