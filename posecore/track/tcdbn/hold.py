"""Keeping hold of one person with no look at later frames: finding, doubting the choice, losing and finding again."""

from collections.abc import Sequence

import cv2
import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import SURE, prominence, stands_out
from posecore.track.finding import CONVINCING, DEPTHS, Start, depth_of, find_start, is_free, look_around, sizes_at
from posecore.track.pursuit import KNOWN_AGAIN, Pursuit
from posecore.track.scenes import Scene
from posecore.track.trail import Trail

TRIAL = 1.5
"""Seconds for which a person whom nobody picked may still give way to a more prominent one."""
RIVAL_LEAD = 0.3
FIRST_WAIT, LONGEST_WAIT = 0.1, 0.6
"""Seconds between searches of the whole picture. The wait grows while they bring nothing."""
_SMALLEST_RIVAL = 0.6
_MOVED = 8
_FINEST_EVERY = 4
"""Searches. The finest depth is dear."""


def merit(image: np.ndarray, body: Sighting) -> float:
    """`prominence`, with more weight on size: small people are often imagined in a larger person's clothes."""
    return prominence(image, body) + 0.3 * float(np.log2(body.part_size))


class _Present(Trail):
    """A trail of one frame, for a pursuit that is never asked where it has been."""

    def put(self, frame: int, image: np.ndarray, sighting: Sighting) -> None:
        if not self.has(frame):
            super().put(frame, image, sighting)


class Hold:
    def __init__(self, finder: Detector, start: Start | None, loyal_for: float) -> None:
        """After a loss, only someone who looks like the person is taken up, for `loyal_for` seconds."""
        self.fresh = False
        """Whether the last step found the person anew, so that nothing carries over from the frame before."""
        self._finder, self._start, self._loyal_for = finder, start, loyal_for
        self._pursuit: Pursuit | None = None
        self._scene = Scene()
        self._searched: np.ndarray | None = None
        self._searches = 0
        self._seen_at = self._searched_at = -np.inf
        self._wait, self._trial_left, self._merit = FIRST_WAIT, 0.0, -np.inf

    def step(self, image: np.ndarray, time: float, others: Sequence[Sighting]) -> Sighting | None:
        self._scene.see(image)
        self.fresh = False
        if self._start:
            self._take_up(image, find_start(self._finder, image, self._start), trial=0)
            self._start = None
        elif self._pursuit and self._pursuit.follower:
            self._follow(self._pursuit, image, time, others)
        wanted = self._body is None or self._trial_left > 0
        if wanted and time - self._searched_at >= self._wait and self._scene.stirred_since(self._searched):
            self._search(image, time, others)
            self._searched_at, self._searched, self._wait = time, self._scene.now, min(1.6 * self._wait, LONGEST_WAIT)
        if self._body:
            self._seen_at = time
        return self._body

    @property
    def _body(self) -> Sighting | None:
        return self._pursuit.follower.sighting if self._pursuit and self._pursuit.follower else None

    def _follow(self, pursuit: Pursuit, image: np.ndarray, time: float, others: Sequence[Sighting]) -> None:
        if self._scene.cut:
            pursuit.lose()
        else:
            pursuit.advance(0, image, others)
        if body := self._body:
            self._merit += 0.2 * (merit(image, body) - self._merit)
            self._trial_left -= time - self._seen_at
        else:
            self._wait, self._searched, self._searched_at = FIRST_WAIT, None, -np.inf

    def _search(self, image: np.ndarray, time: float, others: Sequence[Sighting]) -> None:
        finder, body, lost = self._finder, self._body, None if self._body else self._pursuit
        found = self._people(image, others)
        self._searches += 1
        if lost:
            again = (one for one in found if lost.likeness(image, one) > KNOWN_AGAIN and self._could_be(lost, one))
            if known := next(again, None):
                lost.take_up(0, image, known)
                self.fresh = True
                return
            if self._trial_left <= 0 and time - self._seen_at < self._loyal_for:
                return
        if others:
            found = [one for one in found if stands_out(finder, image, one)]
        found = [one for one in found if one.score > finder.threshold + (0 if self._has_moved(image, one) else SURE)]
        if found and (body is None or merit(image, found[0]) > self._merit + RIVAL_LEAD):
            self._take_up(image, found[0], TRIAL if body is None else self._trial_left)

    def _people(self, image: np.ndarray, others: Sequence[Sighting]) -> list[Sighting]:
        """The likely ones, by prominence. Smaller ones are sought only while no convincing one is found."""
        finder, found = self._finder, list[Sighting]()
        if self._pursuit:
            deepest = max(depth_of(image, self._pursuit.last.part_size), 0 if self._body else 1)
        else:
            deepest = DEPTHS - 1 if self._searches % _FINEST_EVERY == 0 else 1
        for depth in range(deepest + 1):
            if found and depth == DEPTHS - 1 and not self._pursuit:
                break
            sizes = sizes_at(image, depth)
            sizes = sizes[sizes > _SMALLEST_RIVAL * self._body.part_size] if self._body else sizes
            seen = look_around(finder, image, sizes, len(others) + 3)
            found += [one for one in seen if one.score > finder.threshold and is_free(one, others)]
            if any(one.score > finder.threshold + (SURE if depth else CONVINCING) for one in found):
                break
        return sorted(found, key=lambda one: -merit(image, one))

    def _has_moved(self, image: np.ndarray, found: Sighting) -> bool:
        """Since the search before. Furniture can look faintly like a person, but it keeps still."""
        if self._searched is None or self._scene.now is None:
            return False
        cells = np.array(self._scene.now.shape[1::-1]) / image.shape[1::-1]
        x, y = (found.xy.clip(0, np.array(image.shape[1::-1]) - 1) * cells).astype(int).T
        changes = cv2.absdiff(self._searched, self._scene.now)[y, x].max(axis=1)
        return bool((changes > _MOVED).mean() > 0.2)

    def _could_be(self, lost: Pursuit, found: Sighting) -> bool:
        return not is_free(found, [lost.last]) or found.score > self._finder.threshold + SURE / 2

    def _take_up(self, image: np.ndarray, body: Sighting, trial: float) -> None:
        trail = _Present(self._finder, 1)
        trail.put(0, image, body)
        self._pursuit = Pursuit(self._finder, trail, 0, direction=0, persists=True)
        self._pursuit.take_up(0, image, body)
        self.fresh, self._trial_left, self._merit = True, trial, merit(image, body)
