"""From a person's keyframes to every frame, and to the few frames worth checking."""

from posecore.propagate.fill import propagate_frames, propagate_track
from posecore.propagate.people import follow_keys, propagate_people
from posecore.propagate.plan import implied_absence, neighbouring_frames, stale_frames
from posecore.propagate.review import DOUBTFUL, Suggestion, expected_wrong, frame_doubt, review_queue
from posecore.propagate.slips import Slip, find_slips

__all__ = [
    "DOUBTFUL",
    "Slip",
    "Suggestion",
    "expected_wrong",
    "find_slips",
    "follow_keys",
    "frame_doubt",
    "implied_absence",
    "neighbouring_frames",
    "propagate_frames",
    "propagate_people",
    "propagate_track",
    "review_queue",
    "stale_frames",
]
