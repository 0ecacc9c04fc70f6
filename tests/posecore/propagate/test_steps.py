import numpy as np

from posecore.propagate.candidates import Evidence
from posecore.propagate.footage import Footage
from posecore.propagate.stage import as_points
from posecore.video import MemoryClip
from tests.posecore.propagate.making import sample, texture
from tests.posecore.scenes import keys_on


def test_a_walker_is_followed_past_poles_that_catch_the_flow():
    clip, truth = sample(20, 31)
    pictures, poles = np.array(list(clip.frames())), texture(clip.height, clip.width, 3)
    hidden = np.arange(clip.width) % 60 < 14
    pictures[:, :, hidden] = poles[:, hidden]
    span = Footage(MemoryClip(pictures), keys_on(truth, [0, 10])).between(0, 10)
    evidence, true = Evidence.of(span), as_points(truth.xy / span.torso)
    by_flow, by_steps = (abs(trail.raw - true)[:, 1:-1].mean() for trail in (evidence.flow, evidence.stepped))
    assert by_steps < 0.7 * by_flow
