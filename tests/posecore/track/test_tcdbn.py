import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from posecore.correct import correct_track
from posecore.detect.modec.modes import Offer
from posecore.errors import InputError
from posecore.sample.drawing import room
from posecore.track import Start, track_people
from posecore.track.tcdbn import OnlineTracker, Settings
from posecore.track.tcdbn.dynamics import SHIPPED, Dynamics, load_dynamics, state_clues
from posecore.track.tcdbn.filtering import ArmFilter, Chain
from posecore.video import MemoryClip
from tests.posecore.scenes import detector, keys_on, moved, sample
from tests.posecore.upper_bodies import WAIST, arm_pck, upper_clip, upper_pictures

DOWN, BENT = np.array([[[0, 0], [0, 1], [0, 2]], [[0, 0], [0, 1], [1, 1]]], float)
POSES = np.array([DOWN, BENT])
SOFTMAX = np.zeros((10, 3))
SOFTMAX[0, 0] = -np.log(3) / np.sqrt(2)  # the first model gives 3 to 1 for staying; the others are indifferent
TOY = Dynamics(np.array([[0, 1, 0, 2], [0, 1, 1, 1.0]]), np.array([[[6, 0], [2, 2]], [[0, 0], [0, 10.0]]]), SOFTMAX)
EMPTY = room()[:WAIST]


def tcdbn(pictures, **more):
    return track_people(MemoryClip(pictures), detector("modec"), method="tcdbn", **more)


def offer(*chances):
    return Offer(np.arange(2), np.log(chances), POSES, np.ones(2), POSES)


def beliefs(settings, *frames):
    """The last posterior, from (time, observed chances) of each frame."""
    arm = ArmFilter(chain := Chain(TOY, POSES, settings))
    for time, chances in frames:
        chain.tick(time)
        posterior = np.exp(arm.update(offer(*chances), lambda xy: xy).scores)
    return posterior


@pytest.mark.parametrize(
    ("decay", "wanted"), [("exponential", [0.9, 0.81, 0.729]), ("linear", [3, 2, 1]), ("none", [1, 1, 1])]
)
def test_the_weights_of_equation_5(decay, wanted):
    assert np.allclose(Settings(window=3, decay=decay).weights(30), wanted / np.sum(wanted))


def test_the_window_follows_the_frame_rate():
    assert [len(Settings().weights(fps)) for fps in (10, 30, 60, 10**6)] == [4, 6, 12, 60]


def test_transitions_are_decayed_votes_log_smoothed():
    smoothed = np.log(2 + np.array([[6, 0], [2, 2 + 0.9 * 10]]))
    found = TOY.transitions(POSES, Settings(window=2).weights(30), 30)
    assert np.allclose(found, smoothed / smoothed.sum(axis=1, keepdims=True))
    assert np.allclose(TOY.transitions(POSES[::-1], np.ones(1), 15)[0], np.log([12, 2]) / np.log(24))


def test_the_three_clues():
    assert np.allclose(
        state_clues(DOWN[None], np.array([2.0]), POSES, np.array([2.0, 8])), [[0, 0, 0], [0.5**0.5, 2, np.pi / 2]]
    )


def test_the_state_term_is_the_mean_of_the_top_models():
    clues = state_clues(DOWN[None], np.ones(1), POSES, np.ones(2))
    assert np.allclose([TOY.state_to_mode(clues, q)[0, 0] for q in (1, 2, 5)], [0.75, 0.625, 0.55])


@pytest.mark.parametrize("left_out", [None, "observation", "transition", "state"])
def test_the_posterior_of_equation_12(left_out):
    # The transitions are [[3/4, 1/4], [1/2, 1/2]], as log 8 = 3 log 2.
    before = np.array([0.5, 0.5] if left_out == "observation" else [0.8, 0.2])
    terms = {
        "observation": np.array([0.4, 0.6]),
        "transition": before @ [[0.75, 0.25], [0.5, 0.5]],
        "state": before @ [[0.75, 0.25], [0.25, 0.75]],
    }
    terms.pop(left_out, None)
    wanted = np.prod(list(terms.values()), axis=0)
    found = beliefs(Settings(window=1, top_modes=1, terms=tuple(terms)), (0, [0.8, 0.2]), (1 / 30, [0.4, 0.6]))
    assert np.allclose(found, wanted / wanted.sum())


def test_dropped_frames_age_the_past():
    steady = [(frame / 30, [0.99, 0.01]) for frame in range(10)]
    after = [beliefs(Settings(), *steady, ((10 + dropped) / 30, [0.5, 0.5]))[0] for dropped in (0, 3, 6)]
    assert min(after[:2]) > 0.55 and after[2] == pytest.approx(0.5)


@pytest.fixture(scope="module")
def track():
    return tcdbn(upper_pictures())[0]


def test_an_upper_body_is_followed(track):
    assert track.present.all() and arm_pck(track) > 0.8


def test_a_pose_does_not_change_with_later_frames(track):
    for later in (), upper_pictures()[:12:-1], [EMPTY] * 5:
        (other,) = tcdbn([*upper_pictures()[:12], *later])
        assert np.array_equal(other.xy[:12], track.xy[:12], equal_nan=True)
        assert np.array_equal(other.score[:12], track.score[:12])


def test_the_person_is_awaited_lost_and_found_again():
    pictures = [*[EMPTY] * 3, *upper_pictures()[:10], *[EMPTY] * 20, *upper_pictures()[10:]]
    (found,) = tcdbn(pictures)
    assert not found.present[:3].any() and not found.present[23:33].any() and found.present[[12, -1]].all()
    assert tcdbn([EMPTY] * 3) == []


def test_picked_people_keep_their_order_and_are_followed_back_from_a_later_start():
    pictures = [np.hstack([one[:, 60:330], one[:, 60:330]]) for one in upper_pictures()[:10]]
    truth = [moved(sample(30)[1][:10], shift=(x, 0)) for x in (210, -60)]
    picked, other = tcdbn(pictures, starts=[Start.from_keys(keys_on(truth[0], [4]))], people=2)
    assert picked.present.all() and arm_pck(picked, truth[0]) > 0.7 and arm_pck(other[5:], truth[1][5:]) > 0.7


class Puppet:
    """Another detector with modes: it knows two arm poses, and sees only the bent one, except on one frame."""

    mode_poses = POSES

    def __init__(self):
        self.finder = detector("modec").finder
        self.skeleton, self.swap_gains = self.finder.skeleton, self.finder.swap_gains
        self.asked, self.chosen = [], []

    def offers(self, image, body, priors, most):
        self.asked.append((priors, most))
        seen = offer(0.6, 0.4) if len(self.asked) == 5 else offer(0.02, 0.98)
        return [replace(seen, arms=body.xy[2] + body.part_size * POSES, sizes=np.full(2, body.part_size))] * 2

    def joined(self, body, offers):
        self.chosen.append(offers[0].scores.argmax())
        return body


@pytest.mark.parametrize(("terms", "flickers"), [(("observation",), True), (Settings().terms, False)])
def test_any_detector_with_modes_is_steadied(terms, flickers):
    tracker = OnlineTracker(puppet := Puppet(), Settings(terms=terms))
    assert all(tracker.step(picture, frame / 30) for frame, picture in enumerate(upper_pictures()[:6]))
    assert (0 in puppet.chosen) == flickers


def test_only_the_likeliest_of_the_modes_in_use_are_searched():
    modec, picture = detector("modec"), upper_pictures()[0]
    chain = Chain(load_dynamics(), modec.mode_poses, Settings(modes=6))
    priors = np.tile(ArmFilter(chain).predicted(), (2, 1))
    priors[:, chain.used[-1]] += 100
    for most in 3, 20:
        for one in modec.offers(picture, modec.finder.search(picture, 1)[0], priors, most):
            assert len(one.modes) == min(most, 6) and {chain.used[-1]} <= set(one.modes) <= set(chain.used)


@pytest.mark.parametrize("method", ["local", "full", "hog"])
def test_the_other_methods_take_modec(method):
    assert arm_pck(track_people(upper_clip(4), detector("modec"), method=method)[0]) > 0.6


def test_a_track_can_be_corrected(track):
    assert arm_pck(correct_track(upper_clip(8), track[:8], detector=detector("modec"))) > 0.7


def test_a_detector_without_modes_is_refused():
    with pytest.raises(InputError, match="needs a detector with modes"):
        track_people(upper_clip(4), detector(), method="tcdbn")


@pytest.mark.parametrize("bad", [{"modes": 0}, {"window": 61}, {"top_modes": 11}, {"decay": "x"}, {"terms": ("x",)}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(InputError, match="T-CDBN"):
        Settings(**bad)


@pytest.mark.parametrize(
    "spoilt", [{"votes": np.ones((1, 3, 3))}, {"softmax": np.full((10, 3), np.nan)}, {"format": 2}]
)
def test_bad_dynamics_are_refused_by_name(tmp_path, spoilt):
    np.savez(tmp_path / "a.npz", **dict(np.load(SHIPPED)) | spoilt)
    with pytest.raises(InputError, match=r"a\.npz: not a file of T-CDBN's dynamics"):
        load_dynamics(tmp_path / "a.npz")


def test_the_manuals_example_runs():
    manual = Path(__file__).parents[3] / "docs/upper-body.md"
    (code,) = re.findall(r"```python\n(.*?)```", manual.read_text("utf-8"), re.DOTALL)
    exec(code, names := {})
    assert arm_pck(names["pose"], sample(30)[1][[4]]) > 0.8
