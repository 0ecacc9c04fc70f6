import numpy as np
import pytest

from posecore.errors import InputError
from posecore.sample.drawing import room
from posecore.skeleton import UPPER7
from posecore.track import Start
from posecore.track.framing import judge_framing
from posecore.video import MemoryClip
from tests.posecore.scenes import keys_on, pictures, sample
from tests.posecore.upper_bodies import upper_clip


def test_legs_in_view_decide():
    assert judge_framing(upper_clip()) == (True, "no legs are seen")
    assert judge_framing(MemoryClip(pictures()[:1])) == (False, "legs are seen")


@pytest.mark.parametrize("picture", [room(), np.zeros((2, 2, 3), np.uint8)], ids=["room", "sliver"])
def test_nobody_is_no_close_up(picture):
    assert not judge_framing(MemoryClip([picture])).upper_body


def test_labelled_legs_decide_but_unlabelled_ones_do_not():
    keys = keys_on(sample(30)[1], [0])
    assert judge_framing(upper_clip(), [Start.from_keys(keys)]) == (False, "the labels have legs")
    arms = [Start.from_keys(keys.as_skeleton(UPPER7))]
    assert judge_framing(upper_clip(), arms).upper_body and not judge_framing(sample(30)[0], arms).upper_body


def test_the_picked_person_decides():
    standing, seated = pictures()[0][:, 60:280], pictures()[0][:, 60:280].copy()
    seated[205:] = 120, 90, 60  # a desk
    clip = MemoryClip([np.hstack([standing, seated])])
    assert [judge_framing(clip, [Start(0, (x, 150, 0, 0))]).upper_body for x in (105, 325)] == [False, True]
    with pytest.raises(InputError, match="no frame 3"):
        judge_framing(clip, [Start(3, (1, 1, 0, 0))])
