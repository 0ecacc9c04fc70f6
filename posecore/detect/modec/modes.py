"""What T-CDBN asks of a detector: a pose and a score for each mode of each arm."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from posecore.detect.base import Detector, Sighting


@dataclass(frozen=True, eq=False)
class Offer:
    """The best pose of one arm in each of the modes that were searched."""

    modes: np.ndarray
    """(offered,)."""
    scores: np.ndarray
    """(offered,) log probabilities, but for a constant."""
    arms: np.ndarray
    """(offered, 3, 2): the shoulder, the elbow and the wrist in pixels."""
    sizes: np.ndarray
    """(offered,) the part size of the level at which each was found."""
    parts: np.ndarray
    """(offered, ...) whatever else the detector needs to make a sighting of each."""


@runtime_checkable
class ModeDetector(Protocol):
    finder: Detector
    """Finds and follows the body that the arms hang on."""
    mode_poses: np.ndarray
    """(modes, 3, 2): the typical shoulder, elbow and wrist of the arm on the picture's right, in torso widths."""

    def offers(self, image: np.ndarray, body: Sighting, priors: np.ndarray, most: int) -> list[Offer]:
        """For the arm on the picture's right and for the other, the `most` modes that are best worth a search.

        `priors` (2, modes) are their predicted log probabilities. A mode with -inf is not offered.
        """

    def joined(self, body: Sighting, offers: Sequence[Offer]) -> Sighting:
        """The body with the best pair of arms, by the offers' scores."""
