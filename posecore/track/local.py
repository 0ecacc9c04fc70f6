"""The local-search tracker: find people once, then follow them forwards and backwards through the clip."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

import numpy as np

from posecore.detect import MOST_PEOPLE, Detector, Sighting
from posecore.detect.base import Aimed, stands_out, within_frame
from posecore.poses import Track
from posecore.progress import Progress, between, share
from posecore.track.finding import Start, depth_of, find_start, first_sightings, is_free, look_around, sizes_at
from posecore.track.pursuit import KNOWN_AGAIN, Pursuit
from posecore.track.reading import frames_from
from posecore.track.sampling import Samples
from posecore.track.scenes import Scene
from posecore.track.trail import Trail, sighting_on
from posecore.video import Clip

SEARCH_EVERY = 5
"""Frames between searches for someone who was just lost. The wait grows to `SEARCH_AT_LEAST_EVERY`."""
SEARCH_AT_LEAST_EVERY = 20
_SHRUNK = 0.75
"""The least share of their usual size at which someone is sought. One who comes back smaller is traced back later."""
_CHASE_SHARE = 0.4


def track_locally(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Track]:
    if isinstance(detector, Aimed):
        return _track_aimed(clip, detector, starts, people, progress)
    return [trail.track(clip.width, clip.height) for trail in _chase(clip, detector, starts, people, progress)]


def _track_aimed(
    clip: Clip, detector: Aimed, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Track]:
    """Only the chase must go frame by frame, so it takes a sample of the frames; then all are seen, on all cores."""
    from posecore.track.glancing import glance_through  # slow to import, and a part model needs none of it

    samples = Samples(clip, [one.frame for start in starts for one in (start, *start.others)])
    starts = [start.renumbered(samples.index) for start in starts]
    trails = _chase(samples, detector, starts, people, between(progress, 0, _CHASE_SHARE))
    everyone, tracks = [samples.spread(trail.whole_poses()) for trail in trails], []

    def around(person: int, frame: int) -> list[Sighting]:
        present = [whole for other, (whole, _) in enumerate(everyone) if other != person and whole.state[frame, 0]]
        return [
            *(sighting_on(whole, frame) for whole in present),
            *trails[person].bystanders.get(samples.index(frame), ()),
        ]

    for person, (expected, unsure) in enumerate(everyone):
        stage = share(between(progress, _CHASE_SHARE, 1), person, len(everyone))
        track = glance_through(clip, detector, expected, partial(around, person), samples.numbers, unsure, stage)
        tracks.append(within_frame(track, clip.width, clip.height))
    return tracks


def _chase(
    clip: Clip, detector: Detector, starts: Sequence[Start], people: int | None, progress: Progress
) -> list[Trail]:
    chase = _Chase(clip, detector, people or MOST_PEOPLE, progress)
    for frame, image, sighting in first_sightings(clip, detector, starts, people, progress):
        chase.add(frame, image, sighting)
    for trail, start in zip(chase.trails, starts if isinstance(detector, Aimed) else (), strict=False):
        with closing(clip.picked(other.frame for other in start.others)) as images:
            for other, image in zip(start.others, images, strict=True):
                progress(0, len(clip))
                chase.anchor(trail, other.frame, image, find_start(detector, image, other))
    chase.run()
    return chase.trails


class _Chase:
    """All the people of a clip, followed in step so that each keeps off the others."""

    def __init__(self, clip: Clip, detector: Detector, people: int, progress: Progress) -> None:
        self.trails: list[Trail] = []
        self._clip, self._detector, self._people, self._progress = clip, detector, people, progress
        self._waiting: dict[int, list[Pursuit]] = {1: [], -1: []}
        self._visited: set[int] = set()
        self._stride = clip.stride if isinstance(clip, Samples) else 1

    def add(self, frame: int, image: np.ndarray, sighting: Sighting, newcomer: bool = False) -> Pursuit:
        self.trails.append(trail := Trail(self._detector, len(self._clip)))
        trail.put(frame, image, sighting)
        self._waiting[-1].append(Pursuit(self._detector, trail, frame, -1, persists=not newcomer))
        ahead = Pursuit(self._detector, trail, frame, 1, persists=True)
        if not newcomer:
            self._waiting[1].append(ahead)
        return ahead

    def anchor(self, trail: Trail, frame: int, image: np.ndarray, sighting: Sighting) -> None:
        """A further frame on which the person is known. The pursuits on either side of it end there."""
        trail.put(frame, image, sighting)
        for direction, waiting in self._waiting.items():
            waiting.append(Pursuit(self._detector, trail, frame, direction, persists=True))

    def run(self) -> None:
        """Whoever is found in mid-clip is also followed the other way, as the search for them comes a little late."""
        for direction in 1, -1, 1:
            self._waiting[direction] = [one for one in self._waiting[direction] if one.has_ground_to_cover()]
            while self._waiting[direction]:
                self._sweep(direction)

    def _sweep(self, direction: int) -> None:
        """From the first waiting pursuit until none is under way."""
        waiting, scene = self._waiting[direction], Scene()
        pursuits: list[Pursuit] = []
        searched, wait, since = None, SEARCH_EVERY, 0
        first = direction * min(direction * pursuit.first_frame for pursuit in waiting)
        with closing(frames_from(self._clip, first, direction)) as frames:
            for frame, image in frames:
                scene.see(image)
                following = sum(pursuit.follower is not None for pursuit in pursuits)
                pursuits = self._advance(pursuits, frame, image, scene.cut)
                for pursuit in [pursuit for pursuit in waiting if pursuit.first_frame == frame]:
                    waiting.remove(pursuit)
                    if pursuit.trail.has(frame):
                        pursuit.take_up(frame, image, pursuit.last)
                        pursuits.append(pursuit)
                if not pursuits:
                    return
                since += self._stride
                if scene.cut or sum(pursuit.follower is not None for pursuit in pursuits) < following:
                    wait = since = SEARCH_EVERY
                room = direction > 0 and len(self.trails) < self._people and any(p.persists for p in pursuits)
                wanted = room or any(pursuit.follower is None for pursuit in pursuits)
                if wanted and since >= wait and scene.stirred_since(searched):
                    pursuits += self._search(pursuits, frame, image, direction, room)
                    searched, wait, since = scene.now, min(wait + 2, SEARCH_AT_LEAST_EVERY), 0
                self._visited.add(frame)
                self._progress(len(self._visited), len(self._clip))

    def _advance(self, pursuits: list[Pursuit], frame: int, image: np.ndarray, cut: bool) -> list[Pursuit]:
        """Take each followed person to this frame. Returns the pursuits that go on."""
        pursuits = [pursuit for pursuit in pursuits if not pursuit.trail.has(frame)]
        for pursuit in pursuits:
            if cut:
                pursuit.lose()
            elif pursuit.follower:
                pursuit.advance(frame, image, self._others(pursuits, pursuit, frame))
        return [pursuit for pursuit in pursuits if pursuit.follower or pursuit.persists]

    def _others(self, pursuits: list[Pursuit], asking: Pursuit | None, frame: int) -> list[Sighting]:
        """Where everyone else is: on this frame, or else on the last."""
        latest = {p.trail: p.follower.sighting for p in pursuits if p.follower}
        latest |= {trail: trail.sighting(frame) for trail in self.trails if trail.has(frame)}
        return [sighting for trail, sighting in latest.items() if asking is None or trail is not asking.trail]

    def _search(
        self, pursuits: list[Pursuit], frame: int, image: np.ndarray, direction: int, room: bool
    ) -> list[Pursuit]:
        """Look for the lost among the people who are not followed. Returns the pursuits of any newcomers."""
        taken, lost = self._others(pursuits, None, frame), [pursuit for pursuit in pursuits if not pursuit.follower]
        usual = min(pursuit.usual_size for pursuit in pursuits)
        sizes = np.concatenate([sizes_at(image, depth) for depth in range(depth_of(image, usual) + 1)])
        found = look_around(self._detector, image, sizes[sizes > _SHRUNK * usual], len(taken) + 6)
        free = [one for one in found if one.score > self._detector.threshold and is_free(one, taken)]
        pairs = [
            (pursuit.likeness(image, one), pursuit, one) for pursuit in lost for one in free if pursuit.could_be(one)
        ]
        for likeness, pursuit, one in sorted(pairs, key=lambda pair: -pair[0]):
            if likeness > KNOWN_AGAIN and not pursuit.follower and one in free:
                free.remove(one)
                pursuit.take_up(frame, image, one)
                self._waiting[-direction].append(
                    Pursuit(self._detector, pursuit.trail, frame, -direction, persists=False)
                )
        newcomers = []
        for one in free:
            if room and len(self.trails) < self._people and stands_out(self._detector, image, one):
                newcomers.append(self.add(frame, image, one, newcomer=True))
                newcomers[-1].take_up(frame, image, one)
        return newcomers
