"""The trainers, run briefly on the drawn person. They must learn, and write what propagation reads."""

import cv2
import numpy as np
import pytest

from posecore.formats.coco import write_coco
from posecore.poses import PoseSet
from posecore.propagate import propagate_track
from posecore.propagate.limbs import LIMB_MODEL
from posecore.propagate.motion import LIMB_JOINTS, MOTION_MODEL
from posecore.propagate.network import layers, learnt_from, load_weights
from posecore.propagate.solve import CHOOSER_MODEL
from posecore.propagate.stage import as_points
from posecore.sample import sample_track, write_sample
from posecore.train import propagation, propagation_limbs
from posecore.train.propagation_examples import draw_examples
from posecore.train.propagation_fitting import backward, new_layers
from posecore.train.propagation_motion import Motions, fit_motion
from tests.posecore.propagate.making import sample
from tests.posecore.scenes import errors, keys_on


def write_labels(truth, path):
    write_coco(PoseSet.from_tracks(truth.skeleton, {1: truth}, len(truth), 480, 360), path)


def shapes(weights):
    return {name: array.shape for name, array in weights.items()}


def test_the_shipped_weights_learnt_from_the_sets_that_their_card_names():
    assert learnt_from(CHOOSER_MODEL) == ["animals", "jhmdb", "parkour", "penn", "posetrack"]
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


def test_the_motion_model_learns(tmp_path):
    truth = sample_track(120)
    xy = truth.xy[:, [truth.skeleton.index(name) for name in LIMB_JOINTS]]
    np.savez(path := tmp_path / "m.npz", poses=np.insert(xy, 2, 1, axis=2), lengths=[120], joints=LIMB_JOINTS)
    weights = fit_motion(path, steps=300)
    inputs, wanted, counts = Motions(path).draw(500, np.random.default_rng(1))
    offsets = as_points(layers(weights, "layer", inputs)[-1].reshape(500, -1, 2))
    assert abs(offsets - wanted)[counts].mean() < 0.85 * abs(wanted)[counts].mean()
    assert shapes(weights) == shapes(load_weights(MOTION_MODEL)["motion"])


def test_the_limb_model_learns(tmp_path, monkeypatch):
    monkeypatch.setattr(propagation_limbs, "VIEWS", 40)
    clip, truth = sample(70, 74)
    write_labels(truth, path := tmp_path / "people.json")
    (tmp_path / "people").mkdir()
    for number, picture in enumerate(clip.frames()):
        cv2.imwrite(tmp_path / "people" / f"{number:06d}.jpg", picture[..., ::-1])
    weights = propagation_limbs.fit_limbs([path], steps=200)
    inputs, wanted = map(
        np.concatenate, zip(*propagation_limbs.draw_samples(path, np.random.default_rng(1)), strict=True)
    )
    odds = layers(weights, "layer", inputs / propagation_limbs.INPUT_STEPS)[-1]
    assert odds[wanted > 50].mean() > odds[wanted == 0].mean() + 2
    assert shapes(weights) == shapes(load_weights(LIMB_MODEL)["limbs"])
