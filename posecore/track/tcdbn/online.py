"""T-CDBN on frames as they come."""

from collections.abc import Sequence

import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import as_poses, within_frame
from posecore.detect.modec.modes import ModeDetector
from posecore.detect.sides import swap_orders
from posecore.errors import InputError
from posecore.features.flow import Glimpse
from posecore.poses import Poses
from posecore.skeleton import Skeleton
from posecore.threads import serial_blas
from posecore.track.finding import Start
from posecore.track.following import steadied
from posecore.track.tcdbn.dynamics import load_dynamics
from posecore.track.tcdbn.filtering import ArmFilter, Chain
from posecore.track.tcdbn.hold import Hold
from posecore.track.tcdbn.settings import Settings

LOYAL_FOR = 2.0
SIDE_MEMORY = 2.0
"""Seconds over which the evidence for the person's own sides fades."""
FACING_EVERY = 0.09
"""Seconds between looks at which way they face."""


def with_modes(detector: Detector) -> ModeDetector:
    if not isinstance(detector, ModeDetector):
        raise InputError("the tcdbn method needs a detector with modes, such as modec")
    return detector


def pose_in_view(skeleton: Skeleton, sighting: Sighting, swap: int, image: np.ndarray) -> Poses | None:
    """With the sides of that row of `swap_orders`. None if no joint is in the picture."""
    own_sides = sighting.reordered(swap_orders(skeleton)[swap])
    pose = within_frame(as_poses(skeleton, [own_sides]), *image.shape[1::-1])
    return pose if pose.present[0] else None


class OnlineTracker:
    """Follows the person of `start`, whose box is on the first frame given, or else the most prominent."""

    def __init__(
        self,
        detector: Detector,
        settings: Settings = Settings(),  # noqa: B008 (it is frozen)
        start: Start | None = None,
        loyal_for: float = LOYAL_FOR,
    ) -> None:
        """Once the person has been lost for `loyal_for` seconds, anybody may take their place."""
        self.body: Sighting | None = None
        """The person on the last frame, with the observer's sides."""
        self._detector, self._modes = detector, with_modes(detector)
        self._chain = Chain(load_dynamics(settings.dynamics), self._modes.mode_poses, settings)
        self._hold = Hold(self._modes.finder, start, loyal_for)
        self._arms: list[ArmFilter] = []
        self._last: tuple[Sighting, Glimpse] | None = None
        self._gain, self._faced_at = 0.0, -np.inf

    def step(self, image: np.ndarray, time: float, others: Sequence[Sighting] = ()) -> Poses | None:
        """One row of the detector's skeleton with the person's own sides, or None if they are not there.

        `time` is in seconds, and tells how many frames were dropped. It keeps off the `others`.
        """
        self._chain.tick(time)
        with serial_blas():
            self.body = self._hold.step(image, time, others)
            if self.body is None:
                return None
            found = self._posed(image, self.body)
            if self._hold.fresh or abs(time - self._faced_at) >= FACING_EVERY:
                self._gain *= np.exp(-abs(time - self._faced_at) / SIDE_MEMORY)
                self._gain, self._faced_at = self._gain + self._detector.swap_gains(image, found)[0], time
        return pose_in_view(self._detector.skeleton, found, 3 * (self._gain > 0), image)

    def _posed(self, image: np.ndarray, body: Sighting) -> Sighting:
        """Algorithm 1."""
        now = Glimpse.around(image, body.xy, body.part_size)
        if self._hold.fresh:
            self._arms, self._last = [ArmFilter(self._chain) for _ in range(2)], None
        last, before = self._last or (body, now)

        def carry(xy: np.ndarray) -> np.ndarray:
            return before.carry(xy.reshape(-1, 2), now)[0].reshape(xy.shape)

        priors = np.array([arm.predicted() for arm in self._arms])
        offers = self._modes.offers(image, body, priors, self._chain.settings.searched)
        posteriors = [arm.update(offer, carry) for arm, offer in zip(self._arms, offers, strict=True)]
        found = self._modes.joined(body, posteriors)
        if self._last:
            found = steadied(found, *before.carry(last.xy, now))
        self._last = found, now
        return found
