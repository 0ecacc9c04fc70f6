"""A pose network's track as evidence. The tracks here are made up, so the weights are not needed."""

from dataclasses import replace

import numpy as np
import pytest

from posecore.poses import Track
from posecore.propagate import follow_keys, propagate_frames, propagate_track
from posecore.skeleton import Skeleton
from posecore.video import MemoryClip
from tests.posecore.scenes import errors, keys_on, moved, sample

CLIP, TRUTH = sample(21)
KEYS = keys_on(TRUTH, [0, 20])
BLIND = MemoryClip(np.random.default_rng(0).integers(0, 256, (len(CLIP), CLIP.height, CLIP.width, 3), np.uint8))


def sighted(track, chance=0.9):
    return replace(track, score=np.full(track.score.shape, chance))


def test_it_fills_what_the_pictures_do_not_show_and_keeps_the_labellers_offset():
    alone = errors(propagate_track(BLIND, KEYS), TRUTH)
    helped = errors(propagate_track(BLIND, KEYS, sighted=sighted(moved(TRUTH, shift=(0, 14)))), TRUTH)
    assert (
        helped.mean() < 0.6 * alone.mean() and helped.mean() < 0.5 * errors(moved(TRUTH, shift=(0, 14)), TRUTH).mean()
    )


@pytest.mark.parametrize(
    "track",
    [sighted(moved(TRUTH, shift=(150, 0))), sighted(TRUTH, 0.1), Track.empty(TRUTH.skeleton, len(TRUTH))],
    ids=["someone else", "mere guesses", "nobody"],
)
def test_a_track_that_is_no_evidence_changes_nothing(track):
    keys, frames = keys_on(TRUTH, [0, 5]), range(6)
    alone = propagate_frames(CLIP, keys, frames)
    assert np.array_equal(propagate_frames(CLIP, keys, frames, sighted=track).xy, alone.xy)


def test_swapped_sides_and_missing_frames_do_no_harm():
    track, keys = sighted(TRUTH.copy()), keys_on(TRUTH, [0, 10, 20])
    track.xy[3:7] = track.xy[3:7, track.skeleton.mirror_order]
    track[slice(12, 16)] = Track.empty(track.skeleton, 1)
    assert (errors(propagate_track(CLIP, keys, sighted=track), TRUTH) < 0.2).mean() > 0.97


def test_some_frames_are_what_they_are_in_the_whole_track_also_on_a_walk_backwards():
    keys, track = keys_on(TRUTH, [12, 20]), sighted(moved(TRUTH, shift=(3, 3)))
    whole = propagate_track(CLIP, keys, sighted=track)
    assert np.array_equal(propagate_frames(CLIP, keys, range(1, 15), sighted=track).xy, whole.xy[1:15])
    assert (errors(whole, TRUTH) < 0.2).mean() > 0.97


def test_the_network_is_not_set_on_an_animal(network):
    names = ("neck", "left_ear", "right_ear", *(f"paw_{number}" for number in range(11)))
    assert follow_keys(CLIP, network, [replace(KEYS, skeleton=Skeleton("dog", names))]) == [None]
