"""Keeping hold of one person in one direction of time: following, doubting, losing and finding again."""

from collections.abc import Sequence

import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import SURE, same_pose
from posecore.track.finding import is_free
from posecore.track.following import Follower
from posecore.track.looks import colours_of
from posecore.track.trail import Trail

SCORE_SLACK = 0.7
"""A person who looks as usual is kept down to about this far below the detector's threshold, and twice that."""
PATIENCE = 4.0
"""The evidence against a person at which they count as lost."""
SCORE_DROP = 0.8
WIDER_EVERY = 6
KNOWN_AGAIN = 0.55
"""The likeness that a person must have to be taken for one who was lost."""
_WIDER = 2.5
"""Part sizes around the last pose that a wider search covers."""


class Pursuit:
    def __init__(self, detector: Detector, trail: Trail, frame: int, direction: int, persists: bool) -> None:
        """Go on from a frame that the trail has. Unless it `persists`, the pursuit ends when the person is lost."""
        self.trail, self.first_frame, self.persists = trail, frame, persists
        self.last = trail.sighting(frame)
        self.usual_size = self.last.part_size
        """From the clear frames. A follower that is losing someone shrinks onto scenery."""
        self.follower: Follower | None = None
        self._detector, self._direction = detector, direction
        self._doubt, self._doubted = 0.0, list[int]()
        self._usual_score, self._since_wider = self.last.score, 0

    def has_ground_to_cover(self) -> bool:
        following = self.first_frame + self._direction
        return 0 <= following < len(self.trail.poses) and not self.trail.has(following)

    def take_up(self, frame: int, image: np.ndarray, sighting: Sighting) -> None:
        self.follower = Follower(self._detector, image, sighting)
        self.last, self._doubt, self._doubted = sighting, 0.0, []
        self.trail.put(frame, image, sighting)
        self.trail.looks.learn(colours_of(self._detector.skeleton, image, sighting))

    def likeness(self, image: np.ndarray, sighting: Sighting) -> float:
        return self.trail.likeness(sighting, colours_of(self._detector.skeleton, image, sighting))

    def could_be(self, found: Sighting) -> bool:
        """A whole picture holds more false alarms than the spot where the person was, so elsewhere takes more."""
        return not is_free(found, [self.last]) or found.score > self._detector.threshold + SURE / 2

    def advance(self, frame: int, image: np.ndarray, others: Sequence[Sighting]) -> None:
        assert self.follower is not None
        step = self.follower.step(image, others)
        sighting, self._since_wider = step.sighting, self._since_wider + 1
        if (self._doubted or sighting.score < self._usual_score - SCORE_DROP) and self._since_wider >= WIDER_EVERY:
            self._since_wider = 0
            if better := self._search_wider(image, sighting, others):
                sighting, self.follower = better, Follower(self._detector, image, better)
        if not self.persists and any(same_pose(sighting, other) for other in others):
            self.lose()  # traced back to where they came out from behind someone
            return
        self.trail.note_motion(frame - self._direction, frame, step.expected)
        self.trail.put(frame, image, sighting)
        if step.bystanders:
            self.trail.bystanders[frame] = step.bystanders
        self._weigh(frame, image, sighting)

    def lose(self) -> None:
        """The frames since the doubt began probably show something else."""
        self.trail.erase(self._doubted)
        self.follower, self._doubted = None, []

    def _weigh(self, frame: int, image: np.ndarray, sighting: Sighting) -> None:
        colours = colours_of(self._detector.skeleton, image, sighting)
        margin, likeness = sighting.score - self._detector.threshold, self.trail.likeness(sighting, colours)
        in_frame = np.isfinite(colours[:, 0]).mean()
        evidence = min(margin, 0.3) + SCORE_SLACK + 2.5 * (min(likeness, 0.9) - 0.65) - 8 * max(0.3 - in_frame, 0)
        self._doubt = max(self._doubt - evidence, 0)
        if self._doubt > 0:
            self._doubted.append(frame)
        else:
            self.last, self._doubted = sighting, []
            self._usual_score += 0.05 * (sighting.score - self._usual_score)
            self.usual_size += 0.2 * min(max(margin - SURE / 2, 0), 1) * (sighting.part_size - self.usual_size)
            if margin > -0.3:
                self.trail.looks.learn(colours)
        if self._doubt > PATIENCE:
            self.lose()

    def _search_wider(self, image: np.ndarray, sighting: Sighting, others: Sequence[Sighting]) -> Sighting | None:
        box = sighting.box + _WIDER * sighting.part_size * np.array([-1, -1, 1, 1]) * [1, 0.5, 1, 0.5]
        box = np.clip(box, 0, [*image.shape[1::-1]] * 2)
        found = self._detector.scan(image, box, [self.last.part_size * zoom for zoom in (0.82, 1, 1.22)], 2)

        def merit(one: Sighting) -> float:
            return one.score + 2 * min(self.likeness(image, one), 1)

        best = max((one for one in found if is_free(one, others)), key=merit, default=None)
        if best and merit(best) > merit(sighting) + 0.4 and self.likeness(image, best) > KNOWN_AGAIN:
            return best
        return None
