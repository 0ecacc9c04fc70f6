import numpy as np

from posecore.propagate.footage import Footage
from posecore.propagate.limbs import Limbs
from posecore.propagate.stage import as_points
from posecore.skeleton import BODY14
from tests.posecore.propagate.making import gliding, sample
from tests.posecore.scenes import keys_on


def measured(clip, truth, offsets):
    """(inner frames, joints, offsets) how much the places around the true ones look like their joints."""
    span = Footage(clip, keys_on(truth, [0, 10])).between(0, 10)
    points = as_points(truth.xy / span.torso)
    return Limbs.of(span).measure(span, points[..., None] + np.complex64(offsets), points)[1:-1].sum(axis=-1)


def test_limb_joints_look_more_like_themselves_than_the_places_around():
    found = measured(*sample(70, 81), np.r_[0, 0.35 * np.exp(2j * np.pi * np.arange(8) / 8)])
    limbs = [n for n, name in enumerate(BODY14.joints) if name.endswith(("elbow", "wrist", "knee", "ankle"))]
    assert (found[:, limbs].argmax(axis=-1) == 0).mean() > 0.7
    assert not found[:, BODY14.index("neck")].any()


def test_nothing_is_said_of_a_body_without_limbs():
    assert not measured(*gliding([(40, 30)] * 11), np.array([0, 0.3])).any()
