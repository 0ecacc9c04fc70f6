import numpy as np
import pytest

from posecore.errors import InputError
from posecore.poses import Poses
from posecore.sample.drawing import room
from posecore.skeleton import BODY14
from posecore.track import Start
from posecore.track.choice import Tracker
from posecore.track.online import track_live
from posecore.video.live import LiveFrame
from tests.posecore.scenes import pck, pictures, sample


def live(images, **options):
    frames = (LiveFrame(number, number / 25, image) for number, image in enumerate(images))
    rows = [Poses.empty(BODY14, 1) if one.pose is None else one.pose for one in track_live(frames, **options)]
    return Poses.join(BODY14, [row.as_skeleton(BODY14) for row in rows])


def test_a_person_is_found_followed_lost_and_found_again():
    empty = [np.asarray(room())[..., :3].astype(np.uint8)] * 15
    track = live(empty + pictures() + empty + pictures())
    assert not track.present[:15].any() and not track.present[55:60].any()
    for first in 15, 60:
        assert pck(track[first + 12 : first + 30], sample(30)[1][12:]) > 0.6


def test_each_pose_is_given_before_the_next_frame_is_asked_for():
    asked = []

    def frames():
        for number, image in enumerate(pictures()[:4]):
            asked.append(number)
            yield LiveFrame(number, number / 25, image)

    assert [len(asked) for _ in track_live(frames(), Tracker("yang"))] == [1, 2, 3, 4]


@pytest.mark.parametrize(("box", "side"), [((110, 60, 120, 280), 0), ((590, 60, 120, 280), 1)])
def test_a_box_says_whom_to_follow(box, side):
    track = live([np.hstack([image, image]) for image in pictures()[:8]], start=Start(0, box))
    assert set(np.median(track.xy[..., 0], axis=1) // 480) == {side}


def test_a_box_outside_the_picture_is_refused():
    with pytest.raises(InputError, match="outside its frames of 480x360"):
        live(pictures()[:1], start=Start(0, (900, 0, 50, 50)))
