import pytest

from posecore.propagate import expected_wrong, frame_doubt, review_queue
from posecore.sample import sample_track
from tests.posecore.propagate.making import take_away


@pytest.fixture
def track():
    track = sample_track(41)
    track.score[:] = 0.999
    track.score[::10] = 1
    return track


def test_wrong_joints_are_counted_by_their_chances_and_absent_ones_are_not():
    track = sample_track(3)
    track.score[1, :4], track.score[2, 0] = 0.75, 0.5
    take_away(track, 0, 5)
    assert frame_doubt(track).tolist() == [0, 1, 0.5] and expected_wrong(track) == 1.5


def test_the_middle_of_a_doubtful_stretch_comes_before_a_lone_worse_frame(track):
    track.score[4, 0], track.score[22:29, 3], track.score[22:29, 6] = 0, 0.7, 0.6
    first, second, *_ = review_queue(track)
    assert (first.frame, first.joints, second.frame, second.joints) == (25, (6, 3), 4, (0,))
    assert first.gain > second.gain > 1


def test_a_few_drags_that_mend_a_stretch_come_before_many_that_mend_one_frame(track):
    track.score[4], track.score[21:30, 3] = 0, 0.1
    first, second, *_ = review_queue(track)
    assert (first.frame, second.frame) == (25, 4) and first.gain < second.gain


def test_a_span_is_offered_once_and_a_keyframe_never(track):
    assert sorted(item.frame for item in review_queue(track)) == [5, 15, 25, 35]
    assert len(review_queue(track, limit=2)) == 2


def test_a_fix_is_not_credited_with_the_frames_past_a_keyframe(track):
    track.score[9, 0] = 0.5
    alone = review_queue(track)[0].gain
    track.score[11, 0] = 0.6
    assert review_queue(track)[0].gain == alone


def test_a_reviewed_track_has_an_empty_queue():
    assert review_queue(sample_track(20)) == review_queue(sample_track(0)) == []
