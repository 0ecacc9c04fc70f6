"""Propagation as edits come in."""

import numpy as np
import pytest

from posecore.poses import ABSENT, OCCLUDED, torso_sizes
from posecore.progress import no_progress
from posecore.video.videofile import VideoFile
from tests.webapp.making import ELBOW, SAMPLE_FRAMES, WRIST, flat_track
from webapp.jobs import live
from webapp.jobs.live import Propagator, settle


def stale(clip):
    return clip.state()["people"][0]["stale"]


@pytest.fixture
def asked(monkeypatch):
    """Swaps the solver for one that holds the first keyframe still, and lists the frames that it is asked for."""
    calls = []

    def hold_still(video, keys, frames, guide, **options):
        calls.append(frames)
        poses = keys[[keys.present.argmax()] * len(frames)]
        poses.score[:] = 0.5
        return poses

    monkeypatch.setattr(live, "propagate_frames", hold_still)
    return calls


def test_the_next_keyframe_and_the_frames_between_follow_the_fixes(project, sample, truth):
    def misses(frames, joints=slice(None)):
        apart = np.linalg.norm(sample.shown().xy - truth.xy, axis=-1) / torso_sizes(truth.skeleton, truth.xy)[:, None]
        return int((~(apart[frames, joints] < 0.2)).sum())

    tracked = truth.copy()
    tracked.xy[:, ELBOW] += 40
    sample.put_layer("tracked", tracked)
    sample.edit("set_clip", trim=[0, 29])
    assert misses(10, ELBOW) == 1
    sample.label_from(truth, [0])
    Propagator(project).step(sample.person)
    assert misses(10, ELBOW) == 0
    sample.label_from(truth, [10, 20])
    sample.label(10, {WRIST: truth.xy[10, WRIST]}, state=OCCLUDED)
    sample.label(20, {WRIST: (0, 0)}, state=ABSENT)
    settle(project, sample.id, no_progress)
    shown = sample.shown()
    assert misses(slice(20)) <= 3 and stale(sample) == []
    assert (shown.source[1:10] == "propagated").all() and (shown.score[1:10] < 1).all()
    assert shown.state[[1, 9, 11, 25], WRIST].tolist() == [2, OCCLUDED, OCCLUDED, ABSENT]


def test_a_fix_recomputes_the_spans_beside_it_first_and_far_ones_never(project, clip, asked):
    clip.label_from(flat_track(1), range(0, 140, 10))
    settle(project, clip.id, no_progress)
    asked.clear()
    clip.label(20, {WRIST: (5, 5)})
    clip.label(110, {WRIST: (5, 5)})
    settle(project, clip.id, no_progress)
    assert asked[0] == range(101, 120)
    assert {frame for frames in asked for frame in frames} == {*range(1, 40), *range(91, 130)}


def test_a_result_from_before_an_edit_is_dropped(project, clip, asked, monkeypatch):
    clip.label_from(flat_track(1), [0])
    solve = live.propagate_frames

    def overtaken(*arguments, **options):
        result = solve(*arguments, **options)
        monkeypatch.setattr(live, "propagate_frames", solve)
        clip.label_from(flat_track(2), [0])
        settle(project, clip.id, no_progress)
        return result

    monkeypatch.setattr(live, "propagate_frames", overtaken)
    Propagator(project).step(clip.person)
    assert (clip.shown().x == 2).all() and stale(clip) == []


def test_removing_the_last_label_hands_every_frame_back_to_the_tracker(project, clip, asked):
    clip.put_layer("tracked", flat_track(1))
    clip.label_from(flat_track(2), [70])
    settle(project, clip.id, no_progress)
    assert (clip.shown().x == 2).all()
    clip.edit("undo")
    settle(project, clip.id, no_progress)
    assert (clip.shown().source == "tracked").all()


def test_nobody_is_followed_through_their_absence(project, clip, asked):
    clip.label_from(flat_track(2), [0])
    settle(project, clip.id, no_progress)
    clip.on_frames("presence", 50, 59, present=False)
    settle(project, clip.id, no_progress)
    assert np.flatnonzero(clip.shown().state.any(axis=1)).tolist() == list(range(50))
    clip.label_from(flat_track(3), [100])
    settle(project, clip.id, no_progress)
    np.testing.assert_equal(clip.shown().x[[49, 50, 60, 139], WRIST], [2, np.nan, 3, 3])
    clip.edit("undo")
    clip.edit("undo")
    settle(project, clip.id, no_progress)
    assert (clip.shown().x == 2).all()


def test_a_joint_that_the_detector_lacks_is_placed_once_and_then_propagated(project, sample, truth):
    sample.put_layer("tracked", truth)
    sample.edit("set_clip", trim=[0, 12])
    joints = [*sample.state()["body"]["joints"], {"name": "heart"}]
    sample.api.post("/skeletons", name="body14", replaces="body14", joints=joints)
    heart = truth.xy[:, [2, 3, 8, 9]].mean(axis=1)
    sample.label(0, {14: heart[0]})
    settle(project, sample.id, no_progress)
    shown = sample.shown()
    assert np.abs(shown.xy[:13, 14] - heart[:13]).max() < 12
    assert (shown.source[:13, :14] == "tracked").all() and len(shown.xy) == SAMPLE_FRAMES


def test_an_announced_edit_is_propagated_alike_from_frames_read_ahead(project, sample, truth, monkeypatch):
    def after_a_fix(propagator):
        sample.label(10, {WRIST: truth.xy[10, WRIST] + 3})
        propagator.step(sample.person)
        return sample.shown().xy[:21]

    sample.label_from(truth, [0, 10, 20])
    unannounced = after_a_fix(Propagator(project))
    sample.edit("undo")
    Propagator(project).step(sample.person)
    assert not np.array_equal(sample.shown().xy[9], unannounced[9])
    sample.api.post(f"{sample.path}/prepare", person=sample.person, frame=10)
    assert sample.api.woken[-1] == ("live", sample.person, 10)
    (propagator := Propagator(project)).prepare(sample.person, 10)
    monkeypatch.delattr(VideoFile, "_decode")
    np.testing.assert_array_equal(after_a_fix(propagator), unannounced)


def test_a_deleted_person_is_not_propagated_until_they_are_back(project, clip):
    clip.label(0, {WRIST: (5, 5)})
    clip.edit("delete_person", person=clip.person)
    assert live._most_urgent(project) is None
    clip.edit("undo")
    assert live._most_urgent(project).id == clip.person
