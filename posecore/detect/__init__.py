"""Finding people's poses in one picture."""

from collections.abc import Sequence

import numpy as np

from posecore.detect.base import Detector, Sighting, as_poses, in_box, stands_out, within_frame
from posecore.detect.catalogue import load_detector
from posecore.detect.sides import swap_orders
from posecore.poses import Poses

__all__ = ["MOST_PEOPLE", "Detector", "Sighting", "detect_people", "load_detector"]

MOST_PEOPLE = 50


def detect_people(
    detector: Detector, image: np.ndarray, people: int | None = 1, torsos: Sequence[np.ndarray] = ()
) -> Poses:
    """The best poses of so many people, with their own sides, best first. With None, all that are surely people.

    Given torso boxes as x, y, width and height, it finds one pose for each instead. Joints beyond the picture
    are absent.
    """
    search = getattr(detector, "search_largest_first", detector.search)
    found = [_on_torso(detector, image, torso) for torso in torsos] or search(image, people or MOST_PEOPLE)
    orders = swap_orders(detector.skeleton)
    kept = [one for one in found if people or len(torsos) or stands_out(detector, image, one)]
    sided = [one.reordered(orders[(detector.swap_gains(image, one) > 0) @ [1, 2]]) for one in kept]
    return within_frame(as_poses(detector.skeleton, sided), *image.shape[1::-1])


def _on_torso(detector: Detector, image: np.ndarray, torso: np.ndarray) -> Sighting:
    if own_way := getattr(detector, "on_torso", None):
        return own_way(image, torso)
    middle, height = torso[:2] + torso[2:] / 2, max(torso[3], 12)
    return in_box(detector, image, np.tile(middle, 2) + height * np.array([-0.7, -1.2, 0.7, 2.0]))
