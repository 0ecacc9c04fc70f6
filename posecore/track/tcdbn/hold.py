"""Keeping hold of one person with no look at later frames: finding, doubting the choice, losing and finding again."""

from collections.abc import Sequence

import cv2
import numpy as np

from posecore.detect import Detector, Sighting
from posecore.detect.base import SURE, prominence, stands_out
from posecore.track.finding import CONVINCING, DEPTHS, Start, depth_of, find_start, is_free, look_around, sizes_at
from posecore.track.pursuit import KNOWN_AGAIN, Pursuit
from posecore.track.scenes import Scene, thumbnail
from posecore.track.trail import Trail

TRIAL = 1.5
"""Seconds for which a person whom nobody picked may still give way to a more prominent one."""
MOST_LEADS = 3
"""Candidates that are followed side by side during that time, so that no single frame decides."""
HOPELESS, INCUMBENT, NEWCOMER = 0.9, 0.05, 0.1
"""In merit: how far behind a lead is given up, what the chosen one is granted, and what a new one is docked."""
FIRST_WAIT, LONGEST_WAIT = 0.1, 0.6
"""Seconds between searches of the whole picture. The wait grows while they bring nothing."""
_MERIT_MEMORY = 0.75
_SMALLEST_RIVAL = 0.6
_MOVED = 6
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


class _Lead:
    """Something that is followed, and may be the person."""

    def __init__(self, finder: Detector, image: np.ndarray, body: Sighting, time: float) -> None:
        trail = _Present(finder, 1)
        trail.put(0, image, body)
        self.pursuit = Pursuit(finder, trail, 0, direction=0, persists=True)
        self.pursuit.take_up(0, image, body)
        self.merit, self.since = merit(image, body) - NEWCOMER, time
        self.credible = body.score > finder.threshold + SURE
        self._threshold, self._first = finder.threshold, thumbnail(image)

    @property
    def body(self) -> Sighting | None:
        return self.pursuit.follower.sighting if self.pursuit.follower else None

    def advance(self, image: np.ndarray, scene: Scene, others: Sequence[Sighting]) -> None:
        if scene.cut:
            self.pursuit.lose()
        else:
            self.pursuit.advance(0, image, others)
        if body := self.body:
            self.merit = _MERIT_MEMORY * self.merit + (1 - _MERIT_MEMORY) * merit(image, body)
            self.credible = self.credible or (body.score > self._threshold - SURE / 2 and self._has_moved(image, body))

    def _has_moved(self, image: np.ndarray, body: Sighting) -> bool:
        """Furniture can look faintly like a person, but it keeps still."""
        size = np.array(image.shape[1::-1])
        x, y = (body.xy.clip(0, size - 1) * self._first.shape[1::-1] / size).astype(int).T
        return bool((cv2.absdiff(self._first, thumbnail(image))[y, x].max(axis=1) > _MOVED).mean() > 0.2)


class Hold:
    def __init__(self, finder: Detector, start: Start | None, loyal_for: float) -> None:
        """After a loss, only someone who looks like the person is taken up, for `loyal_for` seconds."""
        self.fresh = False
        """Whether the last step found the person anew, so that nothing carries over from the frame before."""
        self._finder, self._start, self._loyal_for = finder, start, loyal_for
        self._leads: list[_Lead] = []
        self._chosen: _Lead | None = None
        self._scene = Scene()
        self._searched: np.ndarray | None = None
        self._seen_at = self._searched_at = -np.inf
        self._wait, self._trial_left, self._searches = FIRST_WAIT, 0.0, 0

    def step(self, image: np.ndarray, time: float, others: Sequence[Sighting]) -> Sighting | None:
        self._scene.see(image)
        held = self._chosen if self._body else None
        for lead in self._leads:
            lead.advance(image, self._scene, others)
        self._leads = [lead for lead in self._leads if lead.body and (lead.credible or time - lead.since < TRIAL)]
        if held and self._body:
            self._trial_left -= time - self._seen_at
        elif held:
            held, self._wait, self._searched, self._searched_at = None, FIRST_WAIT, None, -np.inf
        if self._start:
            self._chosen = _Lead(self._finder, image, find_start(self._finder, image, self._start), time)
            self._chosen.credible, self._start = True, None
        wanted = self._body is None or self._trial_left > 0
        if wanted and time - self._searched_at >= self._wait and self._scene.stirred_since(self._searched):
            self._search(image, time, others)
            self._searched_at, self._searched, self._wait = time, self._scene.now, min(1.6 * self._wait, LONGEST_WAIT)
        if self._is_open(time):
            self._choose()
        elif self._chosen and self._body:
            self._leads = [self._chosen]
        self.fresh = self._body is not None and self._chosen is not held
        if self._body:
            self._seen_at = time
        return self._body

    @property
    def _body(self) -> Sighting | None:
        return self._chosen.body if self._chosen else None

    def _is_open(self, time: float) -> bool:
        """Whether anybody may become the person."""
        return self._trial_left > 0 or (self._body is None and time - self._seen_at >= self._loyal_for)

    def _choose(self) -> None:
        self._leads.sort(key=lambda lead: -lead.merit - INCUMBENT * (lead is self._chosen))
        best = next((lead for lead in self._leads if lead.credible), None)
        if best:
            if self._body is None:
                self._trial_left = TRIAL
            self._chosen = best
        kept = (lead for lead in self._leads if lead is not best and (not best or lead.merit > best.merit - HOPELESS))
        self._leads = [*([best] if best else []), *kept][:MOST_LEADS]

    def _search(self, image: np.ndarray, time: float, others: Sequence[Sighting]) -> None:
        found = self._people(image, others)
        self._searches += 1
        if (lost := self._chosen) and not lost.body:
            again = filter(lost.pursuit.could_be, found)
            if known := next((one for one in again if lost.pursuit.likeness(image, one) > KNOWN_AGAIN), None):
                lost.pursuit.take_up(0, image, known)
                self._leads.append(lost)
        for one in found[:MOST_LEADS] if self._is_open(time) else ():
            followed = any(_same_fit(one, lead.body) for lead in self._leads if lead.body)
            if not followed and (not others or stands_out(self._finder, image, one)):
                self._leads.append(_Lead(self._finder, image, one, time))

    def _people(self, image: np.ndarray, others: Sequence[Sighting]) -> list[Sighting]:
        """The likely ones, by merit. Smaller ones are sought only while no convincing one is found."""
        finder, body, found = self._finder, self._body, list[Sighting]()
        if self._chosen:
            deepest = max(depth_of(image, self._chosen.pursuit.usual_size), 0 if body else 1)
        else:
            deepest = DEPTHS - 1 if self._searches % _FINEST_EVERY == 0 else 1
        for depth in range(deepest + 1):
            if found and depth == DEPTHS - 1 and not self._chosen:
                break
            sizes = sizes_at(image, depth)
            sizes = sizes[sizes > _SMALLEST_RIVAL * body.part_size] if body else sizes
            seen = look_around(finder, image, sizes, len(others) + MOST_LEADS)
            found += [one for one in seen if one.score > finder.threshold and is_free(one, others)]
            if any(one.score > finder.threshold + (SURE if depth else CONVINCING) for one in found):
                break
        return sorted(found, key=lambda one: -merit(image, one))


def _same_fit(a: Sighting, b: Sighting) -> bool:
    """Another fit of the same person, such as at another size, is a lead of its own."""
    return bool(np.median(np.linalg.norm(a.xy - b.xy, axis=1)) < 0.25 * a.part_size)
