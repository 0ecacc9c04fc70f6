from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posecore.poses import ABSENT, OCCLUDED, VISIBLE, Track
from posecore.propagate import DOUBTFUL, propagate_frames, propagate_track, stale_frames
from posecore.propagate.plan import GUIDED_REACH, LONGEST_SPAN
from posecore.skeleton import BODY14, Skeleton
from posecore.video import MemoryClip
from tests.posecore.propagate.making import gliding, sample, take_away
from tests.posecore.scenes import errors, keys_on

WRIST, ANKLE = BODY14.index("right_wrist"), BODY14.index("left_ankle")


def test_a_waving_hand_is_followed_where_a_straight_line_loses_it():
    clip, truth = sample(50, 81)
    filled = propagate_track(clip, keys_on(truth, [0, 10, 20, 30]))
    lines = truth.copy()
    for start in 0, 10, 20:
        lines.xy[start : start + 11] = np.linspace(truth.xy[start], truth.xy[start + 10], 11)
    assert (errors(lines, truth) > 0.2).sum() >= 5
    assert errors(filled, truth).max() < 0.2


def test_the_frames_before_the_first_keyframe_and_after_the_last_are_followed_ever_less_surely():
    clip, truth = sample(10, 41)
    filled = propagate_track(clip, keys_on(truth, [10, 20]))
    assert (filled.state == VISIBLE).all()
    for end, key in (0, 10), (30, 20):
        assert np.median(np.linalg.norm(truth.xy[end] - truth.xy[key], axis=-1)) > 20
        assert np.median(errors(filled, truth)[end]) < 0.1
    sure = filled.score.mean(axis=1)
    assert sure[0] < sure[5] < sure[9] < 1 > sure[21] > sure[25] > sure[30]


def test_a_joint_that_a_keyframe_leaves_out_is_filled_from_its_own_points():
    clip, truth = sample(60, 81)
    keys = keys_on(truth, [0, 10, 20])
    take_away(keys, 10, slice(0, None, 2))
    filled = propagate_track(clip, keys)
    assert errors(filled, truth)[10].max() < 0.2
    assert np.array_equal(filled.score[10] == 1, keys.state[10] != ABSENT)


def test_one_fixed_joint_draws_its_neighbouring_frames_along():
    clip, truth = sample(70, 81)
    keys = keys_on(truth, [0, 10])
    before = propagate_track(clip, keys)
    keys.xy[5, ANKLE], keys.state[5, ANKLE] = truth.xy[5, ANKLE] + (40, 0), VISIBLE
    moved = propagate_track(clip, keys).xy - before.xy
    assert moved[[4, 6], ANKLE, 0].min() > 15
    assert abs(moved[:, WRIST]).max() < 8


def test_a_joint_takes_the_state_of_its_nearest_point():
    clip, truth = sample(0, 15)
    keys = keys_on(truth, [2, 12])
    keys.state[2, WRIST] = OCCLUDED
    filled = propagate_track(clip, keys)
    assert filled.state[:, WRIST].tolist() == [OCCLUDED] * 8 + [VISIBLE] * 7
    assert (filled.state[:, ANKLE] == VISIBLE).all()


def test_a_joint_marked_absent_stays_so_until_its_next_point_whatever_the_guide_says():
    clip, truth = sample(0, 21)
    keys, gone = keys_on(truth, [0, 8, 16]), np.zeros(truth.state.shape, bool)
    take_away(keys, 8, WRIST)
    gone[8, WRIST] = True
    filled = propagate_track(clip, keys, truth, gone=gone)
    assert np.flatnonzero(filled.state[:, WRIST] == ABSENT).tolist() == list(range(8, 16))
    assert np.isnan(filled.xy[8:16, WRIST]).all() and not filled.score[8:16, WRIST].any()
    assert errors(filled, truth)[:6, WRIST].max() < 0.2


def test_a_joint_with_no_point_is_absent_or_the_guides():
    clip, truth = sample(0, 5)
    keys = keys_on(truth, [0, 4])
    take_away(keys, slice(None), WRIST)
    assert (propagate_track(clip, keys).state[:, WRIST] == ABSENT).all()
    guided = propagate_track(clip, keys, truth)
    assert np.array_equal(guided.xy[:, WRIST], truth.xy[:, WRIST]) and (guided.score[:, WRIST] < 1).all()
    assert not propagate_track(clip, keys_on(truth, [])).present.any()


def test_far_from_any_keyframe_the_guide_takes_over():
    clip, truth = gliding([(20 + 2 * frame, 30) for frame in range(GUIDED_REACH + 6)])
    guide = replace(truth, xy=truth.xy + 3)
    filled = propagate_track(clip, keys_on(truth, [0]), guide)
    assert np.array_equal(filled.xy[GUIDED_REACH + 1 :], guide.xy[GUIDED_REACH + 1 :])
    assert abs(filled.xy - truth.xy)[:5].max() < 2


def test_a_guide_that_follows_something_else_is_not_heeded():
    clip, truth = sample(20, 31)
    guide = replace(truth, xy=truth.xy[:, ::-1] + (90, 0))
    assert np.quantile(errors(propagate_track(clip, keys_on(truth, [0, 10]), guide), truth), 0.95) < 0.1


def test_a_gap_too_long_for_one_span_is_crossed_without_a_jump():
    frames = LONGEST_SPAN + 12
    clip, truth = gliding([(70 + 50 * np.sin(frame / 12), 30) for frame in range(frames)])
    filled = propagate_track(clip, keys_on(truth, [0, frames - 1]))
    assert abs(filled.xy - truth.xy).max() < 8
    assert abs(np.diff(filled.xy - truth.xy, axis=0)).max() < 2.5


def test_joints_that_leave_the_picture_become_absent():
    clip, truth = gliding([(120 + 4 * frame, 30) for frame in range(21)])
    filled = propagate_track(clip, keys_on(truth, [0]))
    assert (filled.state[:6] == VISIBLE).all()
    left = truth.xy[..., 0] > clip.width + 20
    assert left.any() and ((filled.state == ABSENT) | (filled.score < DOUBTFUL))[left].all()


def test_a_point_placed_beyond_the_picture_is_kept():
    clip, truth = gliding([(175, 30)] * 4)
    assert (propagate_track(clip, keys_on(truth, [0])).state == VISIBLE).all()


@pytest.mark.parametrize(
    "skeleton",
    [
        Skeleton("one", ("spot",)),
        Skeleton("two", ("nose", "tail"), ((0, 1),)),
        Skeleton("loose", ("a", "b", "c", "d")),
        Skeleton("ring", ("left_a", "right_a", "b", "c"), ((0, 1), (1, 2), (2, 3), (3, 0))),
    ],
    ids=lambda skeleton: skeleton.name,
)
def test_any_skeleton_is_followed_round_a_bend(skeleton):
    clip, truth = gliding([(40 + 3 * frame, 20 + 18 * np.sin(np.pi * frame / 10)) for frame in range(11)], skeleton)
    assert abs(propagate_track(clip, keys_on(truth, [0, 10])).xy - truth.xy).max() < 6  # a line misses by 18


def test_pictures_that_show_something_else_are_doubted():
    clip, truth = sample(10, 21)
    keys, pictures = keys_on(truth, [0, 10]), list(clip.frames())
    pictures[3:8] = [np.roll(picture[::-1], 50 * n, axis=1) for n, picture in enumerate(pictures[3:8])]
    clear, cut = (propagate_track(one, keys).score[5] for one in (clip, MemoryClip(pictures)))
    assert np.median(cut) < DOUBTFUL < np.median(clear)


@pytest.mark.parametrize(("size", "spread"), [((1, 1), 0), ((3, 900), 1e4), ((64, 64), 1e-9), ((64, 64), 1e7)])
def test_odd_pictures_and_points_give_finite_results(size, spread):
    keys = Track.empty(BODY14, 5)
    keys.xy[[1, 3]], keys.state[[1, 3]] = spread * np.random.default_rng(0).random((2, 14, 2)), VISIBLE
    filled = propagate_track(MemoryClip(np.zeros((5, *size, 3), np.uint8)), keys)
    assert (filled.state[1:4] == VISIBLE).all() and np.isfinite(filled.xy[filled.state != ABSENT]).all()
    assert ((filled.score >= 0) & (filled.score <= 1)).all()


def test_only_the_pictures_near_the_frames_are_read():
    class Watched(MemoryClip):
        def _decode(self, start, stop):
            read.update(range(start, stop))
            return super()._decode(start, stop)

    read, (clip, truth) = set(), sample()
    propagate_frames(Watched(list(clip.frames())), keys_on(truth, range(0, 96, 10)), range(41, 60))
    assert read == set(range(40, 61))


def test_progress_rises_to_its_total():
    clip, truth = gliding([(20, 30)] * 16)
    seen = []
    propagate_track(clip, keys_on(truth, [3, 8, 12]), progress=lambda *pair: seen.append(pair))
    assert seen == sorted(seen) and len(seen) > 2 and seen[-1][0] == seen[-1][1] == seen[0][1]


def test_keys_and_frames_must_fit_the_clip():
    clip, truth = sample(0, 5)
    with pytest.raises(ValueError, match="a row for each frame"):
        propagate_track(clip, truth[:4])
    with pytest.raises(ValueError, match="not a run of the clip's 5 frames"):
        propagate_frames(clip, truth, range(3, 7))


_FRAMES = 24
_POINTS = st.tuples(st.integers(0, _FRAMES - 1), st.sets(st.integers(0, 3), min_size=1), st.integers(ABSENT, VISIBLE))


def _placed(truth, edits):
    """Keys and absence marks after (frame, joints, state) edits."""
    keys, gone = keys_on(truth, []), np.zeros(truth.state.shape, bool)
    for frame, joints, state in edits:
        for joint in joints:
            keys.xy[frame, joint] = truth.xy[frame, joint] + 1 / 3 if state else np.nan
            keys.state[frame, joint], gone[frame, joint] = state, not state
    return keys, gone


@settings(max_examples=10)
@given(st.lists(_POINTS, min_size=2, max_size=8), st.integers(0, _FRAMES - 1), st.integers(1, 8))
def test_points_never_move_and_a_piece_or_an_edit_agrees_with_the_whole(edits, start, length):
    clip, truth = gliding([(20 + 4 * frame, 30 + frame) for frame in range(_FRAMES)])
    keys, gone = _placed(truth, edits)
    untouched, placed = keys.copy(), keys.state != ABSENT
    whole = propagate_track(clip, keys, gone=gone)
    assert np.array_equal(keys.xy, untouched.xy, equal_nan=True)
    assert np.array_equal(whole.xy[placed], keys.xy[placed]) and np.array_equal(whole.state[placed], keys.state[placed])
    assert np.array_equal(whole.score == 1, placed) and not whole.state[gone].any()
    assert np.array_equal(np.isnan(whole.xy[..., 0]), whole.state == ABSENT)

    frames = range(start, min(start + length, _FRAMES))
    piece = propagate_frames(clip, keys, frames, gone=gone)
    assert np.array_equal(piece.xy, whole.xy[frames], equal_nan=True)
    assert np.array_equal(piece.score, whole.score[frames])

    old_keys, old_gone = _placed(truth, edits[:-1])
    frame, joints, _ = edits[-1]
    fresh = np.setdiff1d(range(_FRAMES), stale_frames(keys, frame, gone, removed=list(joints)))
    assert np.array_equal(propagate_track(clip, old_keys, gone=old_gone).xy[fresh], whole.xy[fresh], equal_nan=True)


def test_rough_keyframes_lower_the_chances_between_them():
    clip, truth = sample(70, 81)
    exact = keys_on(truth, [0, 10])
    rough = replace(exact, xy=exact.xy + np.random.default_rng(0).normal(0, 7, exact.xy.shape))
    calm, wary = (1 - propagate_track(clip, keys).score[5].mean() for keys in (exact, rough))
    assert wary > 3 * calm
