import numpy as np
import pytest

from posecore.poses import Track
from posecore.skeleton import BODY14
from tests.webapp.making import NUMBERED_FRAMES, WRIST, flat_track


def frames_with_a_pose(clip, person):
    return np.flatnonzero(clip.shown(person).state.any(axis=1)).tolist()


@pytest.fixture
def tracked(clip):
    clip.put_layer("tracked", flat_track(1))
    clip.label(100, {WRIST: (9, 9)})
    return clip


def test_leaving_hides_later_labels_without_deleting_them(tracked):
    tracked.on_frames("presence", 50, NUMBERED_FRAMES - 1, present=False)
    assert frames_with_a_pose(tracked, tracked.person) == list(range(50))
    tracked.on_frames("presence", 100, 100, present=True)
    assert tracked.shown().x[100, WRIST] == 9


def test_a_split_and_a_merge_cancel_out(tracked):
    before = tracked.shown()
    tracked.edit("split", person=tracked.person, frame=70)
    new = tracked.people()[1]
    assert frames_with_a_pose(tracked, tracked.person) == list(range(70))
    assert frames_with_a_pose(tracked, new) == list(range(70, NUMBERED_FRAMES))
    assert tracked.shown(new).x[100, WRIST] == 9
    tracked.edit("merge", person=tracked.person, other=new)
    assert tracked.people() == [tracked.person]
    assert (tracked.shown().xy == before.xy).all() and (tracked.shown().source == before.source).all()


def test_identities_swap_from_a_frame_on_which_one_is_absent(tracked):
    other, track = tracked.add_person(), flat_track(2)
    track[65:75] = Track.empty(BODY14, 10)
    tracked.put_layer("tracked", track, other)
    tracked.edit("swap_identity", person=tracked.person, other=other, frame=70)
    np.testing.assert_equal(tracked.shown().x[[69, 70, 100], WRIST], [1, np.nan, 2])
    np.testing.assert_equal(tracked.shown(other).x[[64, 70, 100], WRIST], [2, 1, 9])


def test_in_a_merge_labels_win_over_the_machine(tracked):
    other = tracked.add_person()
    tracked.put_layer("tracked", flat_track(2), other)
    tracked.label(30, {WRIST: (8, 8)}, other)
    tracked.edit("merge", person=tracked.person, other=other)
    assert tracked.shown().x[[29, 30, 100], WRIST].tolist() == [1, 8, 9]


def test_a_deleted_person_comes_back_whole_and_their_number_is_not_given_away(tracked):
    tracked.edit("delete_person", person=tracked.person)
    tracked.edit("add_person")
    assert [person["number"] for person in tracked.state()["people"]] == [2]
    tracked.edit("undo")
    tracked.edit("undo")
    assert tracked.shown().x[[99, 100], WRIST].tolist() == [1, 9]


def test_progress_counts_the_keyframes_on_which_each_person_is_there(tracked):
    def progress():
        return tracked.state()["keyframes_done"], tracked.state()["keyframes"]

    assert progress() == (0, 15)  # 0 to 130, and the last frame
    tracked.on_frames("accept", 5, 25)
    assert progress() == (2, 15)
    tracked.on_frames("presence", 15, 35, present=False)
    assert progress() == (1, 13)
    tracked.add_person()
    assert progress() == (1, 28)
    tracked.edit("set_clip", stride=3, trim=[1, 13])
    assert progress() == (3, 10)
