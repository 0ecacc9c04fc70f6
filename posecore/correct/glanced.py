"""Correcting an aimed detector's poses: it takes no hints, so the clip's SVMs weigh its further looks instead."""

import numpy as np

from posecore.correct.tracked import TrackedDraft
from posecore.detect.base import Aimed, Sighting
from posecore.detect.consensus import sided_as
from posecore.features.view import View
from posecore.track.glancing import RULES
from posecore.track.voting import Rules

_TURNS = (2, 5)
"""Ways of looking that the tracker's own pass did not use on that frame."""
_EVIDENCE_WEIGHT = 0.05


class GlancedDraft(TrackedDraft):
    detector: Aimed

    @property
    def rules(self) -> Rules:
        return RULES

    def weights(self, row: int) -> np.ndarray:
        return self.trust[row]

    def looks(
        self, row: int, image: np.ndarray, view: View, evidence: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        def support(xy: np.ndarray) -> np.ndarray:
            x, y = view.to_places(xy).round().astype(int).clip(0, [view.columns - 1, view.rows - 1]).T
            return np.asarray(evidence[self.classes(row), y, x])

        expected, found = Sighting(self.xy[row], self.trust[row], 0.0, self.part_size[row]), []
        for turn in _TURNS:
            look = self.detector.glance(image, expected, self.frames[row] + turn)
            look = sided_as(self.detector.skeleton, look, expected)
            gain = np.exp(_EVIDENCE_WEIGHT * (support(look.xy) - support(expected.xy)))
            found.append((look.xy, np.minimum(look.chances * gain, 1)))
        return found
