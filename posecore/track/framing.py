"""Whether a clip shows whole people or upper bodies, judged from a few frames."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from posecore.detect import Sighting
from posecore.detect.base import whole_box
from posecore.detect.modec.finder import shipped_finder
from posecore.poses import Poses
from posecore.skeleton import plain_name
from posecore.track.finding import CONVINCING, Start, sizes_at
from posecore.track.tcdbn.hold import merit
from posecore.video import Clip

LOOKS = 3
UPPER_LEAD = 0.55
"""By how much an upper body must beat the best whole one. Choosing it wrongly loses the legs."""
_CLEAREST_LEAD = 2.0
_CANDIDATES = 5


class Framing(NamedTuple):
    upper_body: bool
    reason: str
    """Goes on from "the ... tracker, as"."""


def judge_framing(clip: Clip, starts: Sequence[Start] = ()) -> Framing:
    """For the people of `starts`, or else the most prominent one."""
    for start in starts:
        start.check(clip)
        if start.pose is not None and _has_legs(start.pose):
            return Framing(False, "the labels have legs")
    frames = np.unique((np.arange(LOOKS) + 0.5) * len(clip) // LOOKS).astype(int).tolist()
    looks: list[tuple[int, Start | None]] = [(start.frame, start) for start in starts[:LOOKS]]
    looks = looks or [(frame, None) for frame in frames]
    leads = [lead for frame, start in looks if (lead := _upper_lead(clip.read(frame), start)) is not None]
    if not leads:
        return Framing(False, "no close-up of a person is seen")
    if np.mean(leads) > UPPER_LEAD:
        return Framing(True, "no legs are seen")
    return Framing(False, "legs are seen")


def _has_legs(pose: Poses) -> bool:
    joints = zip(pose.skeleton.joints, pose.state[0], strict=True)
    return any(state and plain_name(joint).endswith(("knee", "ankle")) for joint, state in joints)


def _upper_lead(image: np.ndarray, start: Start | None) -> float | None:
    """How far the best upper body is ahead of the best whole one. None if there is neither."""
    finder, everywhere = shipped_finder(), whole_box(image)
    found: tuple[list[Sighting], list[Sighting]] = [], []
    for depth in range(2):  # whoever is smaller has room for legs
        for kept, seen in zip(
            found, finder.scans(image, everywhere, list(sizes_at(image, depth)), _CANDIDATES), strict=True
        ):
            kept += [one for one in seen if one.score > finder.threshold and (start is None or _meant(one, start))]
        if any(one.score > finder.threshold + CONVINCING for kept in found for one in kept):
            break
    if not any(found):
        return None
    upper, whole = (max((merit(image, one) for one in kept), default=-np.inf) for kept in found)
    return float(np.clip(upper - whole, -_CLEAREST_LEAD, _CLEAREST_LEAD if found[1] else _alone(found[0])))


def _alone(upper: Sequence[Sighting]) -> float:
    """With no whole body to compare it with, a faint upper body is as likely to be furniture."""
    return min(max(one.score for one in upper) - shipped_finder().threshold, _CLEAREST_LEAD)


def _meant(found: Sighting, start: Start) -> bool:
    x, y, width, height = start.box
    left, top, right, bottom = found.box
    return bool(left <= x + width / 2 <= right and top <= y + height and bottom >= y)
