"""The trainers, run briefly on the drawn person. They must learn, and write what propagation reads."""

import cv2
import numpy as np
import pytest

from posecore.errors import InputError
from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from posecore.propagate import propagate_track
from posecore.propagate.limbs import LIMB_MODEL
from posecore.propagate.motion import LIMB_JOINTS, MOTION_MODEL
from posecore.propagate.network import layers, learnt_from, load_weights
from posecore.propagate.paths import step_along
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.propagate.stage import as_points
from posecore.propagate.steps import STEP_MODEL
from posecore.sample import sample_track, write_sample
from posecore.train import propagation, propagation_limbs
from posecore.train.propagation_examples import draw_examples, puppet_examples
from posecore.train.propagation_fitting import backward, new_layers
from posecore.train.propagation_motion import Motions, fit_motion
from posecore.train.propagation_puppets import Puppets
from posecore.train.propagation_steps import draw_film, fit_steps
from tests.posecore.propagate.making import sample, take_away
from tests.posecore.scenes import errors, keys_on


def write_labels(truth, path):
    write_coco(PoseSet.from_tracks(truth.skeleton, {1: truth}, len(truth), 480, 360), path)


@pytest.fixture
def motions(tmp_path):
    truth = sample_track(120)
    xy = truth.xy[:, [truth.skeleton.index(name) for name in LIMB_JOINTS]]
    np.savez(path := tmp_path / "m.npz", poses=np.insert(xy, 2, 1, axis=2), lengths=[120], joints=LIMB_JOINTS)
    return path


@pytest.fixture
def stills(tmp_path):
    clip, truth = sample(70, 74)
    write_labels(truth, path := tmp_path / "people.json")
    (tmp_path / "people").mkdir()
    for number, picture in enumerate(clip.frames()):
        cv2.imwrite(tmp_path / "people" / f"{number:06d}.jpg", picture[..., ::-1])
    return path


def shapes(weights):
    return {name: array.shape for name, array in weights.items()}


def test_the_shipped_weights_learnt_from_the_sets_that_their_card_names():
    assert learnt_from(CHOOSER_MODEL) == ["animals", "jhmdb", "parkour", "penn", "posetrack", "puppets"]
    assert learnt_from(STEP_MODEL) == ["penn_motion", "lsp_train"]
    assert learnt_from(LIMB_MODEL) == ["lsp_train", "flic_train"] and learnt_from(MOTION_MODEL) == ["penn_motion"]


def test_slopes_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    weights = {name: array.astype(float) for name, array in new_layers("net", [3, 5, 4, 2], rng).items()}
    inputs, slope = rng.normal(size=(7, 3)), rng.normal(size=(7, 2))
    outputs = layers(weights, "net", inputs)
    for name, found in backward(weights, "net", outputs, slope)[0].items():
        nudge = 1e-7 * rng.normal(size=found.shape)
        change = layers(weights | {name: weights[name] + nudge}, "net", inputs)[-1] - outputs[-1]
        assert (change * slope).sum() == pytest.approx((found * nudge).sum(), rel=1e-3)


def test_a_chooser_trained_on_walking_follows_waving(tmp_path):
    (folder := tmp_path / "walks").mkdir()
    write_labels(write_sample(folder / "walk.mp4", 14), folder / "walk.json")
    examples, (clip, truth) = list(draw_examples(folder))[::3], sample(50, 61)

    def errors_after(steps):
        propagation.save_chooser(examples, path := tmp_path / f"{steps}.npz", steps=steps)
        assert learnt_from(path) == ["walks"]
        return errors(propagate_track(clip, keys_on(truth, [0, 10]), weights=path), truth)

    trained = errors_after(100)
    assert trained.mean() < 0.7 * errors_after(1).mean() and (trained < 0.2).mean() > 0.98


def test_the_motion_model_learns(motions):
    weights = fit_motion(motions, steps=300)
    inputs, wanted, counts = Motions(motions).draw(500, np.random.default_rng(1))
    offsets = as_points(layers(weights, "layer", inputs)[-1].reshape(500, -1, 2))
    assert abs(offsets - wanted)[counts].mean() < 0.85 * abs(wanted)[counts].mean()
    assert shapes(weights) == shapes(load_weights(MOTION_MODEL)["motion"])


def test_the_limb_model_learns(stills, monkeypatch):
    monkeypatch.setattr(propagation_limbs, "VIEWS", 40)
    weights = propagation_limbs.fit_limbs([stills], steps=200)
    inputs, wanted = map(
        np.concatenate, zip(*propagation_limbs.draw_samples(stills, np.random.default_rng(1)), strict=True)
    )
    odds = layers(weights, "layer", inputs / propagation_limbs.INPUT_STEPS)[-1]
    assert odds[wanted > 50].mean() > odds[wanted == 0].mean() + 2
    assert shapes(weights) == shapes(load_weights(LIMB_MODEL)["limbs"])


def test_the_step_model_learns_to_follow_new_puppets(motions, stills):
    puppets, rng = Puppets(motions, stills), np.random.default_rng(1)
    films = [draw_film(puppets, rng) for _ in range(4)]

    def error(weights):
        moves = ((truth, *step) for steps, truth in films for step in step_along(steps, weights, 1))
        return np.mean([abs(start + move - truth[frame + 1]).mean() for truth, frame, start, _, _, move in moves])

    weights = fit_steps(puppets, films=8, steps=240)
    assert error(weights) < 0.85 * error({name: 0 * array for name, array in weights.items()})
    assert shapes(weights) == shapes(load_weights(STEP_MODEL)["steps"])


@pytest.mark.parametrize("sighted", [False, True])
def test_a_puppets_labels_move_with_its_pictures(motions, stills, sighted):
    examples = list(puppet_examples(Puppets(motions, stills), 6, sighted=sighted))
    assert {example.evidence.seen is not None for example in examples} == {sighted}
    followed = [(e.evidence.first_estimate().points[~e.evidence.span.pinned], e.truth) for e in examples]
    assert np.median(np.concatenate([abs(found - truth) for found, truth in followed])) < 0.08


def test_puppets_need_whole_bodies(motions, tmp_path):
    truth = sample_track(2)
    take_away(truth, slice(None), truth.skeleton.index("left_ankle"))
    write_labels(truth, path := tmp_path / "halves.json")
    with pytest.raises(InputError, match=r"halves\.json: no person has all"):
        Puppets(motions, path)
