"""Tracking and correcting with the network."""

from itertools import islice

import numpy as np
import pytest

from posecore.correct import correct_track
from posecore.formats.coco import read_coco
from posecore.poses import ABSENT, VISIBLE, Track
from posecore.track import Start, track_people
from posecore.track.following import Follower
from posecore.track.sampling import Samples
from posecore.video import MemoryClip, open_clip
from tests.posecore.scenes import errors, keys_on, moved, pck, pictures, sample

TRUTH = sample(30)[1]


def room():
    return np.full_like(pictures()[0], 150)


def pair(frames):
    return [np.hstack([picture, np.roll(picture, 1, axis=2)]) for picture in pictures()[:frames]]


def test_real_footage_is_tracked_on_every_frame_with_rising_progress(network, shared):
    told = []
    with open_clip(shared / "clips/jhmdb/golf_013.mp4") as clip:
        (found,) = track_people(clip, network, progress=lambda done, total: told.append(done / total))
    assert pck(found, read_coco(shared / "clips/jhmdb/golf_013.json").tracks(len(found))[1]) > 0.7
    assert found.present.all() and told == sorted(told) and told[-1] == 1


@pytest.mark.parametrize(("how", "side"), [("click", 0), ("box", 1), ("keys", 0), ("keys of the arms", 1)])
def test_the_user_picks_whom_to_follow_on_any_frame(network, how, side):
    truth = moved(TRUTH[:8], shift=(480 * side, 0))
    keys, low, high = keys_on(truth, [4]), truth.xy[4].min(axis=0), truth.xy[4].max(axis=0)
    if how == "keys of the arms":
        keys.xy[:, :6], keys.state[:, :6] = np.nan, ABSENT
    starts = {"click": Start(4, (*(low + high) / 2, 0, 0)), "box": Start(4, (*(low - 10), *(high - low + 20)))}
    (found,) = track_people(MemoryClip(pair(8)), network, starts=[starts.get(how) or Start.from_keys(keys)])
    assert found.present.all() and pck(found, truth) > 0.7


def test_everyone_gets_a_track_of_their_own(network):
    found = sorted(track_people(MemoryClip(pair(7)), network, people=None), key=lambda one: np.nanmean(one.xy[..., 0]))
    assert [pck(one, moved(TRUTH[:7], shift=(480 * n, 0))) > 0.7 for n, one in enumerate(found)] == [True, True]


def test_someone_who_leaves_between_two_samples_has_no_pose_until_they_are_back(network):
    (found,) = track_people(MemoryClip(pictures()[:11] + [room()] * 12 + pictures()[11:22]), network)
    assert found.present.tolist() == [True] * 11 + [False] * 12 + [True] * 11
    assert pck(found[found.present], TRUTH[:22]) > 0.7


def test_a_bystander_is_not_taken_for_someone_who_left(network):
    frames = pair(22)
    for frame in frames[8:]:
        frame[:, :480] = room()
    (found,) = track_people(MemoryClip(frames), network, starts=[Start.from_keys(keys_on(TRUTH, [0]))])
    assert found.present[:8].all() and not found.present[8:].any()


def test_a_later_keyframe_finds_someone_whom_nothing_else_would(network):
    """After a cut they wear other colours."""
    frames = pictures()[:8] + [np.roll(255 - picture, 200, axis=1) // 2 + 60 for picture in pictures()[8:16]]
    truth = TRUTH[:16].copy()
    truth.xy[8:, :, 0] += 200
    (found,) = track_people(MemoryClip(frames), network, starts=[Start.from_keys(keys_on(truth, [0, 13]), every=True)])
    assert found.present[9:].all() and np.median(errors(found, truth)[9:]) < 0.2


def test_the_real_empty_room_has_no_pose(network, shared):
    with open_clip(shared / "footage" / "intel_one-by-one-person-detection.mp4") as clip:
        (found,) = track_people(MemoryClip(list(islice(clip.frames(), 100)), clip.fps), network)
    assert not found.present[:58].any() and found.present[80:].all()


def test_a_follower_keeps_hold_frame_by_frame(network):
    first, *rest = pictures()[:12]
    follower = Follower(network, first, network.search(first, 1)[0])
    found = Track.empty(network.skeleton, len(rest))
    found.xy[:] = [follower.step(picture, ()).sighting.xy for picture in rest]
    assert pck(found, TRUTH[1:12]) > 0.7


def test_correction_carries_the_labellers_habit_far_from_the_keyframes(network):
    clip, habit = sample(30)[0], TRUTH.copy()
    habit.xy[:, 2:4] += 0.3 * (habit.xy[:, 8:10] - habit.xy[:, 2:4])
    (tracked,) = track_people(clip, network)
    corrected = correct_track(clip, tracked, keys_on(habit, [0, 4, 8]), detector=network)
    assert errors(corrected, habit)[20:, 2:4].mean() < 0.5 * errors(tracked, habit)[20:, 2:4].mean()
    assert pck(corrected, habit) > 0.85 and np.array_equal(corrected.xy[4], habit.xy[4])


def test_samples_spread_straight_but_not_over_a_jump_or_an_absence():
    samples = Samples(MemoryClip(pictures()[:11]), [4])
    assert samples.numbers.tolist() == [0, 3, 4, 6, 9, 10] and np.array_equal(samples.read(2), pictures()[4])
    track = TRUTH[[0] * 6]
    track.part_size[:] = 10
    track.xy[:] += np.array([0, 6, 6, 500, 0, 0])[:, None, None]
    track[[4, 5]] = Track.empty(track.skeleton, 1)
    whole, unsure = samples.spread(track)
    assert np.allclose((whole.xy - TRUTH.xy[0])[:9, 0, 0], [0, 2, 4, 6, 6, 6, 500, 500, 500])
    assert np.flatnonzero(unsure).tolist() == [5, 7, 8] and not whole.present[9:].any()


def test_someone_is_kept_while_they_pass_behind_a_person_whom_nobody_follows(network, shared):
    (labels,) = (shared / "clips/posetrack").glob("*.json")
    with open_clip(labels.with_suffix(".mp4")) as clip:
        truth = list(read_coco(labels).tracks(len(clip)).values())[1]
        (found,) = track_people(clip, network, starts=[Start.from_keys(truth)])
    assert found.present.all() and (errors(found, truth)[truth.state == VISIBLE] < 0.2).mean() > 0.9
