from itertools import islice

import cv2
import numpy as np
import pytest

from posecore.errors import InputError
from posecore.poses import ABSENT
from posecore.sample.drawing import room
from posecore.track import Start, track_people
from posecore.video import MemoryClip, open_clip
from tests.posecore.scenes import detector, errors, keys_on, moved, pck, pictures, sample, tracked

TRUTH = sample(30)[1]


def track(frames, **settings):
    return track_people(MemoryClip(frames), detector(), **settings)


def stranger(picture):
    """The same figure in other colours."""
    return np.ascontiguousarray(picture[..., [1, 2, 0]])


def pair(frames=12):
    return [np.hstack([picture, stranger(picture)]) for picture in pictures()[:frames]]


def test_the_local_search_follows_the_sample_with_steady_sides():
    assert pck(tracked(), TRUTH) > 0.85
    shoulders = [TRUTH.skeleton.index(f"{side}_shoulder") for side in ("left", "right")]
    assert errors(tracked(), TRUTH)[:, shoulders].max() < 0.3


@pytest.mark.parametrize("method", ["full", "hog"])
def test_the_papers_other_methods_follow_it_too(method):
    (found,) = track([picture[::2, ::2] for picture in pictures()[:5]], method=method)
    assert found.present.all() and pck(found, moved(TRUTH[:5], 0.5)) > 0.7


@pytest.mark.parametrize("scale", [0.45, 4])
def test_any_resolution_works(scale):
    (found,) = track([cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA) for picture in pictures()[:6]])
    assert pck(found, moved(TRUTH[:6], scale)) > 0.75


def test_a_small_person_in_a_large_frame_is_found():
    (found,) = track([np.pad(picture, ((400, 320), (900, 540), (0, 0)), "edge") for picture in pictures()[:6]])
    assert pck(found, moved(TRUTH[:6], shift=(900, 400))) > 0.75


@pytest.mark.parametrize("how", ["click", "box", "keys", "keys without legs"])
@pytest.mark.parametrize("side", [0, 1])
def test_the_user_picks_whom_to_follow(how, side):
    truth = moved(TRUTH[:12], shift=(480 * side, 0))
    keys, low, high = keys_on(truth, [6]), truth.xy[6].min(axis=0), truth.xy[6].max(axis=0)
    if how == "keys without legs":
        legs = list(truth.skeleton.regions["left leg"] + truth.skeleton.regions["right leg"])
        keys.xy[:, legs], keys.state[:, legs] = np.nan, ABSENT
    starts = {"click": Start(6, (*(low + high) / 2, 0, 0)), "box": Start(6, (*(low - 10), *(high - low + 20)))}
    (found,) = track(pair(), starts=[starts.get(how) or Start.from_keys(keys)])
    assert found.present.all() and pck(found, truth) > 0.7


def test_everyone_gets_a_track_of_their_own():
    found = sorted(track(pair(), people=None), key=lambda one: np.nanmean(one.xy[..., 0]))
    assert len(found) == 2
    assert all(pck(one, moved(TRUTH[:12], shift=(480 * n, 0))) > 0.7 for n, one in enumerate(found))


def test_an_empty_room_has_no_track():
    assert track([room()] * 10) == []


def test_someone_who_leaves_has_no_pose_until_they_are_back():
    (found,) = track(pictures()[:12] + [room()] * 15 + pictures()[12:])
    assert not found.present[12:27].any()
    assert pck(found[np.r_[:12, 27:45]], TRUTH) > 0.8


def test_a_person_is_found_again_after_a_cut():
    elsewhere = [np.roll(picture, 200, axis=1) for picture in pictures()[15:]]
    (found,) = track(pictures()[:15] + elsewhere)
    assert pck(found[15:], moved(TRUTH[15:], shift=(200, 0))) > 0.75


def test_a_bystander_is_not_taken_for_someone_who_left():
    frames = pair(30)
    for frame in frames[10:]:
        frame[:, :480] = room()
    (found,) = track(frames, starts=[Start.from_keys(keys_on(TRUTH, [0]))])
    assert found.present[:10].all() and not found.present[10:].any()


def test_a_likeness_that_was_there_all_along_is_not_taken_for_someone_who_left():
    poster = pictures()[0]
    frames = [np.hstack([picture, poster]) for picture in pictures()[:10] + [room()] * 20]
    (found,) = track(frames, starts=[Start.from_keys(keys_on(TRUTH, [0]))])
    assert found.present[:10].all() and not found.present[10:].any()


@pytest.mark.parametrize(
    ("start", "cause"), [(Start(3, (5, 5, 0, 0)), "no frame 3"), (Start(0, (500, 5, 9, 9)), "outside its frames")]
)
def test_a_start_outside_the_clip_is_refused(start, cause):
    with pytest.raises(InputError, match=cause):
        track(pictures()[:3], starts=[start])


def test_the_real_empty_room_has_no_pose(shared):
    with open_clip(shared / "footage" / "intel_one-by-one-person-detection.mp4") as clip:
        (found,) = track(list(islice(clip.frames(), 130)))
    assert not found.present[:58].any() and found.present[80:].all()
