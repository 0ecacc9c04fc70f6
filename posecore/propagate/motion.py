"""How people move: a small network that says where the limbs probably are, given the keyframes and the sure joints."""

import numpy as np

from posecore.propagate.network import MODELS, layers, load_weights
from posecore.propagate.span import Span
from posecore.propagate.stage import as_points, as_xy

MOTION_MODEL = MODELS / "propagation_motion.npz"
LIMB_JOINTS = tuple(
    f"{side}_{kind}" for kind in ("shoulder", "hip", "elbow", "wrist", "knee", "ankle") for side in ("left", "right")
)
TRUNK = np.arange(len(LIMB_JOINTS)) < 4
_TIMINGS = (0.0, -0.7, 0.7)
"""Limbs seldom keep time, so the network is also asked about a little earlier and a little later."""


def motion_inputs(
    ends: np.ndarray, bend: np.ndarray, seen: np.ndarray, trust: np.ndarray, known: np.ndarray, clock: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The network's input rows, and the (rows, joints) places to which its outputs are added.

    `ends` is (2, rows, joints): the poses before and after. `bend` is the curve's offset from the straight line, `seen`
    the estimate so far, and `known` whether the joint exists. `clock` is (rows, 3): the share of the way from pose to
    pose, the frames between them (or since the only one), and whether there is only one.
    """
    share, frames, loose = clock.T[..., None]
    line = ends[0] + share * (ends[1] - ends[0])

    def centre(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weights = weights * (TRUNK + 0.05) * known + 1e-9
        return np.asarray((points * weights).sum(axis=-1, keepdims=True) / weights.sum(axis=-1, keepdims=True))

    base = line + centre(seen - line, trust + 0.01)
    first, last = ends - centre(ends, np.ones_like(trust))
    places = [first, last, last - first, first + share * (last - first), 3 * bend, 2 * trust * (seen - base)]
    columns = [as_xy(place * known).reshape(len(clock), -1) for place in places]
    timing = [4 * share - 2, 8 * share * (1 - share) - 1, np.log(frames / 10), loose]
    return np.hstack([*columns, trust * known, known, *timing]).astype(np.float32), base


def likely_places(span: Span, estimate: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(4, frames, joints) guesses, the first using every joint's estimate and the rest only the trunk's; and which
    joints the network knows. The others, and all of a body that is not a person's, keep their estimate."""
    place = {joint: n for n, joint in enumerate(span.joints.tolist())}
    columns = np.array([place.get(span.skeleton.index(name), -1) for name in LIMB_JOINTS])
    known = columns >= 0
    guesses, covered = np.array([estimate] * (1 + len(_TIMINGS))), np.zeros(len(span.joints), bool)
    if known.sum() < 4 or not known[TRUNK].any():
        return guesses, covered
    used = columns[known]
    loose = span.loose[:, used].mean(axis=1) > 0.5
    frames = np.median(np.where(span.loose, abs(span.frame - span.near), span.after - span.before)[:, used], axis=1)
    share = np.median(((span.frame - span.before) / np.maximum(span.after - span.before, 1))[:, used], axis=1)
    share = np.clip(share, 0, 1) * ~loose
    ends = np.array([span.on(span.line, span.before), span.on(span.line, span.after)])[..., columns]
    bend, trust = (span.curve - span.line)[:, columns], chance[:, columns]
    clock = np.vstack([np.c_[share + timing * share * (1 - share), frames.clip(1), loose] for timing in (0, *_TIMINGS)])
    heeded = np.vstack([trust, *[trust * TRUNK] * len(_TIMINGS)])
    ends, bend, seen = (np.tile(values, (len(guesses), 1)) for values in (ends, bend, estimate[:, columns]))
    inputs, base = motion_inputs(ends, bend, seen, heeded, np.broadcast_to(known, bend.shape), clock)
    offsets = layers(load_weights(MOTION_MODEL)["motion"], "layer", inputs)[-1]
    places = base + as_points(offsets.reshape(len(base), -1, 2))
    guesses[..., used] = places.reshape(len(guesses), len(estimate), -1)[..., known]
    covered[used] = True
    return guesses, covered
