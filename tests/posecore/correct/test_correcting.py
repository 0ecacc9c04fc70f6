from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posecore.correct import correct_track
from posecore.poses import ABSENT, OCCLUDED, Track
from posecore.skeleton import BODY14, Skeleton
from posecore.track.voting import REACH
from posecore.video import MemoryClip
from tests.posecore.scenes import detector, errors, keys_on, pck, pictures, sample, tracked

CLIP, TRUTH = sample(30)


def correct(track, keys=None, clip=CLIP, **settings):
    return correct_track(clip, track, keys, detector=detector(), **settings)


def spoilt(frames=(7, 14, 21)):
    """The left forearm is off in the background on a few frames."""
    track = tracked()
    track.xy[np.ix_(frames, [track.skeleton.index(f"left_{part}") for part in ("forearm", "wrist")])] += [45, -30]
    return track


@pytest.mark.parametrize("mode", ["single", "double"])
def test_wrong_parts_come_back_and_right_ones_stay(mode):
    before, wrist = spoilt(), BODY14.index("left_wrist")
    after = correct(before, mode=mode)
    assert errors(after, TRUTH)[[7, 14, 21], wrist].max() < 0.2 < errors(before, TRUTH)[[7, 14, 21], wrist].min()
    assert pck(after, TRUTH) >= pck(tracked(), TRUTH)
    np.testing.assert_array_equal(before.xy, spoilt().xy)


def test_the_papers_rule_moves_each_part_to_its_best_window():
    track = tracked()
    track.xy[14, 0] += [40, 0]
    track.score[14, 0] = 0
    assert errors(correct(track, together=False), TRUTH)[14, BODY14.index("head_top")] < 0.2


def test_vlfeat_gives_the_same_correction():
    pytest.importorskip("cyvlfeat", reason="needs the extra vlfeat")
    clip, track = MemoryClip(pictures()[:5]), tracked()[:5]
    assert np.median(errors(correct(track, clip=clip, sift="vlfeat"), correct(track, clip=clip))) < 0.02


def test_frames_without_the_person_stay_empty():
    track = tracked()
    track[10:20] = track[29:] = Track.empty(track.skeleton, 1)
    np.testing.assert_array_equal(correct(track).present, track.present)
    assert not correct(Track.empty(track.skeleton, 30)).present.any()


def test_one_flat_frame_is_enough():
    assert correct(tracked()[:1], clip=MemoryClip([np.zeros((360, 480, 3), np.uint8)])).present.all()


def test_keyframes_are_kept_and_improve_the_frames_between():
    keys = keys_on(TRUTH, [0, 10, 20, 29])
    keys.state[10, 3] = OCCLUDED
    after = correct(tracked(), keys)
    assert after.skeleton == BODY14 and after.state[11, 3] == OCCLUDED
    np.testing.assert_array_equal(after.xy[keys.present], keys.xy[keys.present])
    np.testing.assert_array_equal(after.state[keys.present], keys.state[keys.present])
    assert errors(after, TRUTH).mean() < 0.7 * errors(tracked(), TRUTH).mean()


def test_one_keyframe_puts_the_sides_right_along_the_clip():
    track = tracked()
    track.xy[:] = track.xy[:, track.skeleton.mirror_order]
    assert pck(correct(track, keys_on(TRUTH, [0]))[REACH + 1 :], TRUTH[REACH + 1 :]) > 0.85


def test_joints_that_were_never_labelled_come_from_the_detector():
    keys = keys_on(TRUTH, [0, 10, 20, 29])
    keys.xy[:, 1:], keys.state[:, 1:] = np.nan, ABSENT
    assert pck(correct(tracked(), keys), TRUTH) > 0.85


def test_a_skeleton_that_no_detector_knows_is_corrected_near_its_keyframes():
    truth = replace(TRUTH, skeleton=Skeleton("beast", tuple("abcdefghijklmn"), BODY14.bones))
    after = correct(Track.empty(BODY14, 30), keys_on(truth, [0, 10]))
    np.testing.assert_array_equal(after.present, np.arange(30) <= 10 + REACH)
    assert (np.linalg.norm(after.xy - truth.xy, axis=2)[:10] < 12).mean() > 0.9


def test_progress_rises_to_its_end_and_can_cancel():
    steps = []
    correct(tracked(), keys_on(TRUTH, [0]), progress=lambda *step: steps.append(step))
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1]

    def cancel(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        correct(tracked(), progress=cancel)


@settings(max_examples=12)
@given(st.integers(0, 2**16), st.sampled_from([0.02, 0.2, 1]), st.sampled_from([0, 5, 3000]))
@pytest.mark.filterwarnings("error")
def test_any_labels_come_back_as_given_among_sound_values(seed, share, scatter):
    random = np.random.default_rng(seed)
    keys, track = TRUTH[:4].copy(), tracked()[:4]
    keys.xy[:] = keys.xy * bool(scatter) + random.normal(0, scatter, keys.xy.shape)
    for poses in keys, track:
        gone = random.random(poses.state.shape) > share
        poses.xy[gone], poses.state[gone] = np.nan, ABSENT
    track.part_size[:2] = np.nan
    after = correct(track, keys, MemoryClip(pictures()[:4]))
    np.testing.assert_array_equal(after.xy[keys.state > 0], keys.xy[keys.state > 0])
    np.testing.assert_array_equal(np.isfinite(after.xy).all(axis=2), after.state > 0)
    assert ((after.score >= 0) & (after.score <= 1)).all()
